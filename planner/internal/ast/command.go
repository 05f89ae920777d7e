package ast

import (
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
)

// Explain is EXPLAIN [ANALYZE]. Spark's EXTENDED, FORMATTED and COST all give the one form.
type Explain struct {
	At
	Analyze   bool
	Statement Statement
}

// Set is SET key = value, SET key, or with no Key a bare SET. Quotes around the value are removed.
// SET TIME ZONE z sets spark.sql.session.timeZone.
type Set struct {
	At
	Key      Ident
	Value    string
	HasValue bool
	Verbose  bool // SET -v.
}

// Reset is RESET key, or with no Key a RESET of all settings.
type Reset struct {
	At
	Key Ident
}

// Declare is DECLARE [OR REPLACE] VARIABLE.
type Declare struct {
	At
	Names       []*Name
	OrReplace   bool
	Type        *types.Type // Nil when it is left to Default.
	Default     Expr
	DefaultText string // Default as it was written.
}

// SetVariables is SET VAR a = x, b = y, or with a Query SET VAR (a, b) = (query).
type SetVariables struct {
	At
	Names  []*Name
	Values []Expr
	Query  *Query
}

// Execute is EXECUTE IMMEDIATE Text [INTO variables] [USING values].
type Execute struct {
	At
	Text  Expr
	Into  []*Name
	Using []SelectItem
}

// Use is USE schema.
type Use struct {
	At
	Schema *Name
}

// Show is SHOW .... Name is the table for the kinds from ShowColumns on, and otherwise the schema, if given.
type Show struct {
	At
	Kind    statement.ShowKind
	Name    *Name
	Pattern string // After LIKE, or the key of SHOW TBLPROPERTIES t ('key').
}

// Describe has a Query (also for DESCRIBE 'file'), or else an Object and its Name. A view counts as a table.
type Describe struct {
	At
	Object   statement.Object
	Name     *Name
	Column   *Name
	Query    *Query
	Extended bool
}

// Summarize profiles a query; a table or file is SELECT * from it.
type Summarize struct {
	At
	Query *Query
}

// Cache is CACHE [LAZY] TABLE t [AS query].
type Cache struct {
	At
	Table   *Name
	Lazy    bool
	Options []Option
	Query   *Query
	Text    string // Query as it was written.
}

// Uncache is UNCACHE TABLE, or with no Table CLEAR CACHE.
type Uncache struct {
	At
	Table    *Name
	IfExists bool
}

// Refresh is REFRESH TABLE. A table's partitions are whatever its files hold, so it is
// also MSCK REPAIR TABLE, RECOVER PARTITIONS and, with Partitions, ADD PARTITION.
type Refresh struct {
	At
	Table      *Name
	Partitions [][]PartitionValue
}

// Cancel ends a job or stage by ID, or a group or tag by Name.
type Cancel struct {
	At
	Kind statement.CancelKind
	ID   int64
	Name string
}

// Worker is ADD WORKER 'address' or REMOVE WORKER 'address'.
type Worker struct {
	At
	Remove  bool
	Address string
}

// Submit is SUBMIT name AS statement, which starts it in the background.
type Submit struct {
	At
	Name      Ident
	Statement Statement
	Text      string // Statement as it was written.
}

// Await is AWAIT name, which collects the result of a Submit.
type Await struct {
	At
	Name Ident
}

func (*Explain) statement()      {}
func (*Set) statement()          {}
func (*Reset) statement()        {}
func (*Declare) statement()      {}
func (*SetVariables) statement() {}
func (*Execute) statement()      {}
func (*Use) statement()          {}
func (*Show) statement()         {}
func (*Describe) statement()     {}
func (*Summarize) statement()    {}
func (*Cache) statement()        {}
func (*Uncache) statement()      {}
func (*Refresh) statement()      {}
func (*Cancel) statement()       {}
func (*Worker) statement()       {}
func (*Submit) statement()       {}
func (*Await) statement()        {}
