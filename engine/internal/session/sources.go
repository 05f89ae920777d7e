package session

import (
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
)

// sources is what a plan was made from.
type sources struct {
	entries   map[dataset.Name]*dataset.Entry // Nil where a name was not there.
	functions map[dataset.Name]*dataset.Function
	variables map[string]*statement.Variable
	versions  map[dataset.Name]int64 // Of the stored tables.
	paths     []string               // Of other files.
	kept      []*keptRows
	system    bool
}

func newSources() *sources {
	return &sources{
		entries: map[dataset.Name]*dataset.Entry{}, functions: map[dataset.Name]*dataset.Function{}, versions: map[dataset.Name]int64{},
		variables: map[string]*statement.Variable{},
	}
}

func (s *sources) addKept(rows *keptRows) {
	s.kept = append(append(s.kept, rows), rows.sources.kept...)
	maps.Copy(s.entries, rows.sources.entries)
	maps.Copy(s.functions, rows.sources.functions)
	maps.Copy(s.variables, rows.sources.variables)
	maps.Copy(s.versions, rows.sources.versions)
	s.paths = append(s.paths, rows.sources.paths...)
	s.system = s.system || rows.sources.system
}

func (s *sources) onlySystemTables() bool {
	return s.system && len(s.versions)+len(s.paths)+len(s.kept) == 0
}

// areAsIn reports whether c has the same definitions and stored rows.
func (s *sources) areAsIn(c *catalog) bool {
	variable := func(name string) (*statement.Variable, error) { return c.Variable(name), nil }
	return unchanged(s.variables, variable) && unchanged(s.entries, c.Entry) && unchanged(s.functions, c.Function) && unchanged(s.versions, c.Version)
}

func unchanged[K comparable, T any](then map[K]T, lookUp func(K) (T, error)) bool {
	for name, old := range then {
		if now, err := lookUp(name); err != nil || !reflect.DeepEqual(old, now) {
			return false
		}
	}
	return true
}

// mayRead reports whether a write to path could change the files. It errs towards yes.
func (s *sources) mayRead(path string) bool {
	written := fixedPrefix(path)
	return slices.ContainsFunc(s.paths, func(pattern string) bool {
		read := fixedPrefix(pattern)
		return strings.HasPrefix(read, written) || strings.HasPrefix(written, read)
	})
}

func fixedPrefix(pattern string) string {
	if at := strings.IndexAny(pattern, "*?[{"); at >= 0 {
		pattern = pattern[:at]
	}
	pattern = strings.Replace(pattern, "s3a://", "s3://", 1)
	absolute, _ := filepath.Abs(strings.TrimPrefix(pattern, "file:")) // On an error it is empty, and matches all.
	return absolute
}

// watchedCatalog notes what the planner asks for.
type watchedCatalog struct {
	*catalog
	*sources
}

func (w watchedCatalog) Entry(name dataset.Name) (entry *dataset.Entry, err error) {
	entry, err = w.catalog.Entry(name)
	w.entries[name] = entry
	return entry, err
}

func (w watchedCatalog) Function(name dataset.Name) (function *dataset.Function, err error) {
	function, err = w.catalog.Function(name)
	w.functions[name] = function
	return function, err
}

func (w watchedCatalog) Variable(name string) *statement.Variable {
	w.variables[name] = w.catalog.Variable(name)
	return w.variables[name]
}

func (w watchedCatalog) Relation(name dataset.Name) (dataset.Relation, error) {
	entry, err := w.Entry(name)
	if entry != nil && entry.Location != "" {
		w.paths = append(w.paths, entry.Location)
	} else if entry != nil {
		w.versions[name], err = w.Version(name)
	}
	if err != nil {
		return nil, err
	}
	return w.catalog.Relation(name)
}

func (w watchedCatalog) Files(paths []string, format string, options map[string]string, schema []types.Field) (dataset.Relation, error) {
	w.paths = append(w.paths, paths...)
	return w.catalog.Files(paths, format, options, schema)
}

func (w watchedCatalog) SystemTable(name string) *statement.Rows {
	w.system = true
	return w.catalog.SystemTable(name)
}
