package session

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/chert-sql/chert/internal/arrowconv"
	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/result"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
)

// Register copies records, and makes them a temporary view in place of any that has the name.
func (s *Session) Register(ctx context.Context, name string, records array.RecordReader) error {
	fields, err := registeredFields(name, records)
	if err != nil {
		return err
	}
	return s.act(ctx, &Request{}, func(e *execution) error {
		rows := &recordStream{ctx: e.ctx, records: records, columns: result.TypesOf(fields)}
		path, err := e.shared.catalog.Hold(e.ctx, fields, rows)
		if err != nil {
			return err
		}
		entry := &dataset.Entry{Name: dataset.Name{Schema: statement.Temporary, Name: name}, Location: path, Format: "arrow"}
		for _, field := range fields {
			entry.Columns = append(entry.Columns, dataset.Column{Name: field.Name, Type: field.Type})
		}
		files := e.shared.catalog
		s.registered.add(path, func() { files.LetGo(path) })
		e.catalog.held = append(e.catalog.held, path)
		if err = s.views.create(statement.View, name, entry, dataset.Replace); err == nil {
			e.outdateCaches(&statement.Create{Entry: *entry, IfExists: dataset.Replace})
		}
		return err
	})
}

func registeredFields(name string, records array.RecordReader) ([]types.Field, error) {
	if name == "" {
		return nil, usererr.New("the name of the table is empty")
	}
	if records == nil || records.Schema() == nil || records.Schema().NumFields() == 0 {
		return nil, usererr.New("the Arrow data for %q has no columns", name)
	}
	fields, err := arrowconv.Fields(records.Schema().Fields())
	seen := map[string]bool{}
	for _, field := range fields {
		if seen[strings.ToLower(field.Name)] {
			return nil, usererr.New("the Arrow data for %q has two columns named %q", name, field.Name)
		}
		seen[strings.ToLower(field.Name)] = true
	}
	return fields, err
}

// recordStream is a vector.Stream of Arrow records.
type recordStream struct {
	ctx     context.Context
	records array.RecordReader
	columns []types.Type

	record arrow.Record
	given  int64 // Of its rows.
}

// sliceRows cuts up a large record, so that several tasks can share it.
const sliceRows = 1 << 14

func (r *recordStream) Next() (*vector.Batch, error) {
	for r.record == nil || r.given == r.record.NumRows() {
		if !r.records.Next() {
			return nil, r.records.Err()
		}
		r.record, r.given = r.records.Record(), 0
		if !slices.EqualFunc(r.record.Schema().Fields(), r.records.Schema().Fields(), func(a, b arrow.Field) bool { return arrow.TypeEqual(a.Type, b.Type) }) {
			return nil, usererr.New("an Arrow record has other columns than its reader's schema")
		}
	}
	if r.ctx.Err() != nil {
		return nil, context.Cause(r.ctx)
	}
	slice := r.record.NewSlice(r.given, min(r.given+sliceRows, r.record.NumRows()))
	defer slice.Release() // The reader still holds its buffers.
	r.given += slice.NumRows()
	return arrowconv.Batch(slice, r.columns)
}

func (r *recordStream) Close() {}

// registered has the files behind a session's registered views. One lasts while it has a view, or a statement that reads it.
type registered struct {
	mutex sync.Mutex
	files map[string]*registeredFile
}

type registeredFile struct {
	readers int
	remove  func()
}

// add counts the caller as a reader.
func (r *registered) add(path string, remove func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.files == nil {
		r.files = map[string]*registeredFile{}
	}
	r.files[path] = &registeredFile{readers: 1, remove: remove}
}

// hold reports whether a path is that of a registered view, and if so counts the caller as a reader.
func (r *registered) hold(path string) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	file := r.files[path]
	if file != nil {
		file.readers++
	}
	return file != nil
}

// letGo ends a reader of each path, and then removes the files that nothing needs.
func (r *registered) letGo(paths []string, views *namespace[dataset.Entry]) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.files) == 0 {
		return
	}
	for _, path := range paths {
		r.files[path].readers--
	}
	named := map[string]bool{}
	for _, view := range views.all() {
		named[view.Location] = true
	}
	for path, file := range r.files {
		if file.readers == 0 && !named[path] {
			file.remove()
			delete(r.files, path)
		}
	}
}
