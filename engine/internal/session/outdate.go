package session

import (
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/statement"
)

// outdateReadersOf follows a change of a table or view. For stored tables it only
// frees memory sooner than the next use would; for files it is how a change becomes known.
func (e *execution) outdateReadersOf(name dataset.Name) {
	key := e.session.keyOf(name)
	e.shared.cache.outdate(func(rows *keptRows) bool { return slices.Contains(rows.uses, key) })
}

func (e *execution) outdateReadersAt(path string) {
	e.shared.cache.outdate(func(rows *keptRows) bool { return path != "" && rows.sources.mayRead(path) })
}

func (e *execution) outdateRowsOf(table dataset.Name) {
	e.outdateReadersOf(table)
	if entry, _ := e.catalog.Entry(table); entry != nil {
		e.outdateReadersAt(entry.Location)
	}
}

// outdateWritten follows each commit of a query's rows, whatever then becomes of its statement.
func (e *execution) outdateWritten(command statement.Command) {
	switch c := command.(type) {
	case *statement.Write:
		e.outdateRowsOf(c.Table)
	case *statement.Create:
		e.outdateReadersAt(c.Entry.Location)
	case *statement.Copy:
		e.outdateReadersAt(c.Path)
	}
}

// outdateCaches follows a command that has been carried out.
func (e *execution) outdateCaches(command statement.Command) {
	switch c := command.(type) {
	case *statement.Explain:
		if c.Analyze {
			e.outdateCaches(c.Command)
		}
	case *statement.Truncate:
		e.outdateRowsOf(c.Table)
	case *statement.Refresh:
		e.outdateReadersOf(c.Table)
	case *statement.Create:
		if c.IfExists == dataset.Replace {
			e.outdateReadersOf(c.Entry.Name)
			e.removeFromCache(c.Entry.Name)
		}
	case *statement.Alter:
		e.outdateReadersOf(c.Name)
		if c.RenameTo != nil {
			for _, old := range e.removeFromCache(c.Name) {
				renamed := e.session.keyOf(*c.RenameTo)
				renamed.client = old.client
				e.shared.cache.add(renamed)
			}
		}
	case *statement.Drop:
		switch c.Object {
		case statement.Schema:
			e.shared.cache.remove(func(key cacheKey) bool { return strings.EqualFold(key.schema, c.Name.Name) })
		case statement.Table, statement.View:
			e.outdateReadersOf(c.Name)
			e.removeFromCache(c.Name)
		}
	}
}
