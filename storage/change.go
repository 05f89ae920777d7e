package storage

import (
	"fmt"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/storage/internal/catalog"
	"github.com/chert-sql/chert/storage/internal/filesystem"
	"github.com/chert-sql/chert/storage/internal/publish"
	"github.com/chert-sql/chert/storage/internal/write"
)

// Apply carries out, atomically and durably, a command on the catalog that has no query.
func (s *Snapshot) Apply(command statement.Command) error {
	switch c := command.(type) {
	case *statement.Refresh:
		return nil // Every statement looks at its files afresh.
	case *statement.Analyze:
		r, err := s.Relation(c.Table)
		for field := 0; err == nil && field < len(r.Schema()); field++ {
			r.Stats(field)
		}
		return err
	case *statement.Create:
		c, planned, err := s.planCreate(c)
		if err != nil || planned == nil {
			return err
		}
		command = c
	}
	return s.tables.Catalog.Update(func(next *catalog.State) error { return next.Define(command) })
}

// planCreate checks a table, and makes its location absolute so that it means the same from any directory.
func (s *Snapshot) planCreate(given *statement.Create) (_ *statement.Create, planned *catalog.Table, err error) {
	c := *given
	if c.Entry.Location != "" {
		c.Entry.Location, err = filesystem.Resolve(c.Entry.Location)
	}
	if err == nil && c.Entry.Location != "" {
		err = s.CheckPath(c.Entry.Location, false)
	}
	if err == nil {
		err = s.pin()
	}
	if err == nil {
		planned, err = s.state.Plan(&c)
	}
	if err == nil && planned != nil && planned.View == nil && planned.Location == "" {
		err = s.tables.Check(planned)
	}
	return &c, planned, err
}

// Write is a statement's rows on their way to a table or to files.
type Write struct {
	destination interface {
		Sink() dataset.Sink
		Commit([]write.File) error
		Close()
	}
	then  func() error // Runs after the commit, if set.
	files []write.File
}

// BeginWrite begins a Create, Write or Copy whose query has some columns. It returns nil if there is nothing to do.
func (s *Snapshot) BeginWrite(command statement.Command, columns []types.Field) (w *Write, err error) {
	w = &Write{}
	switch c := command.(type) {
	case *statement.Create:
		c, planned, err := s.planCreate(c)
		if err != nil || planned == nil {
			return nil, err
		}
		if err := s.beginCreate(w, c, planned); err != nil {
			return nil, err
		}
	case *statement.Write:
		err = s.beginChange(w, c)
	case *statement.Copy:
		target := publish.Target{Path: c.Path, Format: c.Format, Options: c.Options, Schema: columns, PartitionBy: c.PartitionBy}
		if c.Directory {
			target.Mode = publish.Replace
		}
		err = s.beginFiles(w, target)
	default:
		err = fmt.Errorf("%T writes no rows", command)
	}
	if err != nil {
		return nil, err
	}
	return w, nil
}

func (s *Snapshot) beginFiles(w *Write, target publish.Target) (err error) {
	if err := s.CheckPath(target.Path, true); err != nil { // Before the path's links are followed, and can show in a message.
		return err
	}
	target.Database = s.tables.Catalog.Dir()
	w.destination, err = publish.Begin(s.users, target)
	return err
}

func targetOf(t *catalog.Table, mode publish.Mode) publish.Target {
	return publish.Target{Path: t.Location + "/", Format: t.Format, Options: t.Options, Schema: t.Fields(), PartitionBy: t.PartitionBy, Mode: mode}
}

func (s *Snapshot) beginCreate(w *Write, c *statement.Create, planned *catalog.Table) (err error) {
	old := s.state.Table(planned.Name)
	if planned.Location == "" {
		w.destination, err = s.tables.BeginCreate(c, planned, old)
		return err
	}
	lasting := *c
	lasting.Entry.Options = publish.WithoutMode(c.Entry.Options)
	w.then = func() error { return s.Apply(&lasting) }
	if old != nil && old.Location == planned.Location {
		return s.beginFiles(w, targetOf(planned, publish.Replace))
	}
	return s.beginFiles(w, targetOf(planned, publish.ByOptions))
}

func (s *Snapshot) beginChange(w *Write, c *statement.Write) error {
	t, err := s.find(c.Table)
	switch {
	case err != nil:
		return err
	case t.Location == "":
		w.destination, err = s.tables.BeginWrite(c, t)
		return err
	}
	return s.beginInsert(w, c, t)
}

// Sink returns what the plan's write needs.
func (w *Write) Sink() dataset.Sink { return w.destination.Sink() }

// Add takes rows of the job's result, in order.
func (w *Write) Add(b *vector.Batch) error {
	files, err := write.Described(b)
	w.files = append(w.files, files...)
	return err
}

// Commit makes the files that were added count, and returns their rows.
func (w *Write) Commit() (rows int64, err error) {
	defer w.Abort()
	for _, file := range w.files {
		rows += file.Rows
	}
	if err = w.destination.Commit(w.files); err == nil && w.then != nil {
		err = w.then()
	}
	return rows, err
}

// Abort removes whatever has not been committed.
func (w *Write) Abort() { w.destination.Close() }
