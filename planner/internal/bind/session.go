package bind

import (
	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
)

// Session is all that the meaning of a statement depends on.
type Session struct {
	Settings settings.Values
	Now      int64  // When the statement began, in microseconds since the epoch.
	Schema   string // The current schema; empty for the default one.
	Catalog  Catalog
	Warn     func(*usererr.Error) // May be nil.
	// Cached returns what CACHE TABLE keeps of a table or view, or nil. It may be nil.
	Cached func(dataset.Name) dataset.Relation

	// Positional and Named are literals for the parameters ? and :name.
	Positional []*expr.Expr
	Named      map[string]*expr.Expr
}

// Catalog is one statement's view of what has a name. Names compare without
// regard to case. Temporary views and functions are in the schema statement.Temporary.
type Catalog interface {
	// Schemas lists the stored schemas.
	Schemas() ([]string, error)
	// Entry returns a table or view, or nil if there is none.
	Entry(name dataset.Name) (*dataset.Entry, error)
	// Names lists the tables and views of a schema, statement.System too. It only serves hints.
	Names(schema string) []string
	// Relation opens an entry that has no View.
	Relation(name dataset.Name) (dataset.Relation, error)
	// Function returns a function written in SQL, or nil if there is none.
	Function(name dataset.Name) (*dataset.Function, error)
	// Variable returns what DECLARE made under a name, or nil.
	Variable(name string) *statement.Variable
	// Files opens files, folders or globs. An empty format goes by extension, and a nil schema is inferred.
	Files(paths []string, format string, options map[string]string, schema []types.Field) (dataset.Relation, error)
	// Formats lists the formats that Files takes, in lower case.
	Formats() []string
	// SystemTable returns the present rows of system.name, which is in lower case, or nil if there is none.
	SystemTable(name string) *statement.Rows
}
