// Package catalog keeps the schemas, tables, views and functions of a database, and the list of each table's files.
//
// The whole catalog is held in memory as a State that never changes. A commit makes the next
// State, stores the difference in one synced Badger transaction, and only then shows it to readers.
// docs/storage.md describes the directory and its records.
package catalog

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
)

// State is the catalog at one moment. Its keys are in lower case.
type State struct {
	version   uint64 // Counts the commits of this process.
	lastID    uint64 // Of tables and files.
	schemas   map[string]*dataset.Schema
	tables    tableMap
	functions map[dataset.Name]*dataset.Function
}

// Table is a table or a view. It never changes.
type Table struct {
	dataset.Entry
	Files []*File // In the order of their rows.

	id uint64
	// stored has the name that files use for each column. It outlasts renaming, and is never given to another column.
	stored  []string
	retired []string
	changed uint64 // The version at which its rows last changed.
}

// File is one of a table's files.
type File struct {
	Path       string // Beneath the folder of data.
	Size, Rows int64
	Partition  []types.Value

	id uint64
}

func newState() *State {
	return &State{
		schemas:   map[string]*dataset.Schema{dataset.DefaultSchema: {Name: dataset.DefaultSchema}},
		functions: map[dataset.Name]*dataset.Function{},
	}
}

func (s *State) next() *State {
	return &State{s.version + 1, s.lastID, maps.Clone(s.schemas), s.tables, maps.Clone(s.functions)}
}

func (s *State) newID() uint64 {
	s.lastID++
	return s.lastID
}

func fold(name dataset.Name) dataset.Name {
	return dataset.Name{Schema: strings.ToLower(name.Schema), Name: strings.ToLower(name.Name)}
}

// Schemas returns the names of the schemas, sorted.
func (s *State) Schemas() []string { return slices.Sorted(maps.Keys(s.schemas)) }

// Schema returns a schema, or nil.
func (s *State) Schema(name string) *dataset.Schema { return s.schemas[strings.ToLower(name)] }

// Table returns a table or view, or nil.
func (s *State) Table(name dataset.Name) *Table { return s.tables.get(fold(name)) }

// Tables returns the tables and views of a schema, by name.
func (s *State) Tables(schema string) []*Table { return inSchema(s.tables.all(), schema) }

// Function returns a function, or nil.
func (s *State) Function(name dataset.Name) *dataset.Function { return s.functions[fold(name)] }

// Functions returns the functions of a schema, by name.
func (s *State) Functions(schema string) []*dataset.Function { return inSchema(s.functions, schema) }

func inSchema[T any](all map[dataset.Name]*T, schema string) (found []*T) {
	var names []string
	schema = strings.ToLower(schema)
	for name := range all {
		if name.Schema == schema {
			names = append(names, name.Name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		found = append(found, all[dataset.Name{Schema: schema, Name: name}])
	}
	return found
}

// Find returns a table that must exist and must not be a view.
func (s *State) Find(name dataset.Name) (*Table, error) {
	t := s.Table(name)
	switch {
	case t == nil:
		return nil, s.missing("table", name)
	case t.View != nil:
		return nil, usererr.New("%s is a view, not a table", name)
	}
	return t, nil
}

func (s *State) missing(kind string, name dataset.Name) error {
	var known []string
	for _, t := range s.Tables(name.Schema) {
		known = append(known, t.Name.Name)
	}
	return usererr.New("%s %s does not exist", kind, name).Suggest(name.Name, known)
}

// Version returns, within this process, the moment at which the table's rows last changed.
func (t *Table) Version() int64 { return int64(t.changed) }

// StoredFields returns the table's columns under the names that its files use.
func (t *Table) StoredFields() []types.Field {
	fields := t.Fields()
	for i := range fields {
		fields[i].Name = t.stored[i]
	}
	return fields
}

// Matches reports whether a partition of the table has some values.
func (t *Table) Matches(partition []types.Value, values map[string]types.Value) bool {
	for i, column := range t.Columns[len(t.Columns)-t.PartitionBy:] {
		value, given := values[column.Name]
		bothNaN := column.Type.Layout() == types.LayoutFloat && math.IsNaN(value.Float()) && math.IsNaN(partition[i].Float())
		if given && !bothNaN && !value.Identical(partition[i]) {
			return false
		}
	}
	return true
}

// edit replaces a table with a copy that may be changed.
func (s *State) edit(t *Table) *Table {
	changed := *t
	changed.Columns, changed.stored, changed.Files = slices.Clone(t.Columns), slices.Clone(t.stored), slices.Clone(t.Files)
	changed.retired, changed.Properties = slices.Clip(t.retired), maps.Clone(t.Properties)
	s.tables.set(fold(t.Name), &changed)
	return &changed
}
