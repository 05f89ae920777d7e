package ast

import (
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
)

// Statement is a *Query or one of the nodes in this file and in command.go.
type Statement interface {
	Node
	statement()
}

// Option is one entry of OPTIONS, TBLPROPERTIES or COPY's list. Key keeps its letter case.
type Option struct {
	At
	Key, Value string
}

// ColumnDef defines a column of a table, a view or a function's result, or a function's parameter.
type ColumnDef struct {
	At
	Name        Ident
	Type        types.Type
	Length      int  // The n of VARCHAR(n) or CHAR(n); otherwise 0.
	Padded      bool // CHAR(n).
	NotNull     bool
	Default     Expr
	DefaultText string // Default as it was written.
	Comment     string
}

// CreateTable is CREATE [OR REPLACE] TABLE. Typed columns in PARTITIONED BY are appended to Columns.
type CreateTable struct {
	At
	Name                              *Name
	OrReplace, IfNotExists, Temporary bool
	Columns                           []*ColumnDef
	Format                            string // USING or STORED AS, in lower case.
	Options, Properties               []Option
	PartitionBy                       []Ident
	Location, Comment                 string
	Like                              *Name
	Query                             *Query
	Ignored                           []Ident // Clauses that have no effect, such as PRIMARY KEY; each is due a warning.
}

// CreateView has a Query, or else reads files: CREATE TEMP VIEW v USING csv OPTIONS (path '...').
type CreateView struct {
	At
	Name                                      *Name
	OrReplace, IfNotExists, Temporary, Global bool
	Alter                                     bool         // ALTER VIEW ... AS.
	Columns                                   []*ColumnDef // They have types only with Format.
	Comment                                   string
	Properties                                []Option
	Query                                     *Query
	Text                                      string // Query as it was written.
	Format                                    string
	Options                                   []Option
}

// CreateSchema is CREATE SCHEMA, DATABASE or NAMESPACE.
type CreateSchema struct {
	At
	Name        *Name
	IfNotExists bool
	Comment     string
	Properties  []Option
}

// CreateFunction defines a scalar function by Body, or a table function by Query.
type CreateFunction struct {
	At
	Name                              *Name
	OrReplace, IfNotExists, Temporary bool
	Params                            []*ColumnDef
	Returns                           *types.Type  // Nil when it is left to Body.
	Columns                           []*ColumnDef // Of RETURNS TABLE (...), if they are listed.
	Comment                           string
	Body                              Expr // RETURN SELECT ... in a scalar function is a Subquery.
	Query                             *Query
	Text                              string // Body or Query as it was written; it parses on its own.
}

// Drop is DROP TABLE, VIEW, SCHEMA, FUNCTION or VARIABLE.
type Drop struct {
	At
	Object                       statement.Object
	Name                         *Name
	IfExists, Temporary, Cascade bool
}

// PartitionValue is one entry of PARTITION (...). Value is nil for a dynamic partition column.
type PartitionValue struct {
	Column Ident
	Value  Expr
}

// Insert is INSERT INTO or OVERWRITE. A leading WITH is moved into Query.
// DEFAULT among the values is the Name "DEFAULT".
type Insert struct {
	At
	Table             *Name
	Overwrite, ByName bool
	Partition         []PartitionValue
	Columns           []Ident
	Query             *Query
}

// MultiInsert is FROM source INSERT ... SELECT ... INSERT ... SELECT ....
// Each of Inserts is an *Insert or a *Copy, whose query has its own copy of the FROM.
type MultiInsert struct {
	At
	Inserts []Statement
}

// Copy is COPY ... TO 'path', or INSERT OVERWRITE DIRECTORY, which sets Directory.
type Copy struct {
	At
	Query       *Query
	Path        string
	Directory   bool
	Format      string // In lower case; empty when it is left to the path's extension.
	PartitionBy []Ident
	Options     []Option // One without a value has "true".
}

// Assignment is Column = Value.
type Assignment struct {
	Column *Name
	Value  Expr
}

// Update is UPDATE Table [Alias] SET ... [WHERE Filter].
type Update struct {
	At
	Table  *Name
	Alias  Ident
	Set    []Assignment
	Filter Expr
}

// Delete is DELETE FROM Table [Alias] [WHERE Filter].
type Delete struct {
	At
	Table  *Name
	Alias  Ident
	Filter Expr
}

// Merge is MERGE INTO Table [Alias] USING Source ON On WHEN ....
type Merge struct {
	At
	Table   *Name
	Alias   Ident
	Source  Relation
	On      Expr
	Clauses []*MergeClause
}

// MergeMatch says which rows a MergeClause is for.
type MergeMatch uint8

// The cases. A NotMatched clause inserts; the others update or delete.
const (
	Matched MergeMatch = iota
	NotMatched
	NotMatchedBySource
)

// MergeClause is one WHEN of a Merge.
type MergeClause struct {
	At
	Match     MergeMatch
	Condition Expr
	Delete    bool
	Star      bool         // UPDATE SET * or INSERT *.
	Set       []Assignment // In INSERT VALUES (...) without a column list, each Column is nil.
}

// Truncate is TRUNCATE TABLE.
type Truncate struct {
	At
	Table     *Name
	Partition []PartitionValue
}

// Alter is ALTER TABLE or ALTER VIEW, with exactly one change set.
type Alter struct {
	At
	Object                statement.Object
	Name                  *Name
	RenameTo              *Name
	AddColumns            []*ColumnDef
	DropColumns           []Ident
	RenameColumn, NewName Ident
	DropPartitions        [][]PartitionValue
	SetProperties         []Option
	UnsetProperties       []string
	Comment               *string // Of the column Commented, or else of the table.
	Commented             Ident
	IfExists              bool // Of what is dropped or unset.
}

// Analyze is ANALYZE TABLE. Statistics are gathered for Columns, or for all if there are none.
type Analyze struct {
	At
	Table   *Name
	Columns []Ident
}

func (*Query) statement()          {}
func (*CreateTable) statement()    {}
func (*CreateView) statement()     {}
func (*CreateSchema) statement()   {}
func (*CreateFunction) statement() {}
func (*Drop) statement()           {}
func (*Insert) statement()         {}
func (*MultiInsert) statement()    {}
func (*Copy) statement()           {}
func (*Update) statement()         {}
func (*Delete) statement()         {}
func (*Merge) statement()          {}
func (*Truncate) statement()       {}
func (*Alter) statement()          {}
func (*Analyze) statement()        {}
