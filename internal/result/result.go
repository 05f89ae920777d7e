// Package result is the outcome of a statement in chert's own types. The public
// API presents it as Arrow records; the shell reads it as it is.
package result

import (
	"time"

	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

// Result is what a statement gives: rows, or only a status.
type Result struct {
	Schema []types.Field
	Rows   vector.Stream  // Nil if the statement gives no rows. The receiver closes it.
	Zone   *time.Location // In which its timestamps are shown.
	// Verbatim means that the one value is text laid out for people, such as a plan.
	Verbatim bool

	// Status says what was done, such as "CREATE TABLE". Any rows beside it only repeat the statement, as SET's do.
	Status   string
	Affected int64 // Rows written or changed.
}

// Behind returns what an *engine.Result presents. Package engine sets it, so
// that the shell has these types without their becoming public API.
var Behind func(public any) *Result

// Of returns a result with constant rows.
func Of(schema []types.Field, rows [][]types.Value) *Result {
	r := &Result{Schema: schema, Zone: time.UTC}
	batch := vector.NewBatch(r.Types())
	for _, row := range rows {
		for i, value := range row {
			batch.Cols[i].AppendValue(value)
		}
	}
	batch.Len = len(rows)
	r.Rows = &oneBatch{batch}
	return r
}

// Types returns the types of the columns.
func (r *Result) Types() []types.Type { return TypesOf(r.Schema) }

// TypesOf returns the types of a schema's columns.
func TypesOf(schema []types.Field) []types.Type {
	columns := make([]types.Type, len(schema))
	for i, field := range schema {
		columns[i] = field.Type
	}
	return columns
}

type oneBatch struct{ unread *vector.Batch }

func (s *oneBatch) Next() (*vector.Batch, error) {
	batch := s.unread
	s.unread = nil
	if batch == nil || batch.Len == 0 {
		return nil, nil
	}
	return batch, nil
}

func (s *oneBatch) Close() { s.unread = nil }

// EachRow calls visit for each row that is left in the stream, until one of them fails.
func EachRow(rows vector.Stream, visit func(columns []*vector.Vector, row int) error) error {
	for {
		batch, err := rows.Next()
		if batch == nil || err != nil {
			return err
		}
		for _, row := range batch.Selected() {
			if err := visit(batch.Cols, int(row)); err != nil {
				return err
			}
		}
	}
}

// Resolve restates a row of a vector of any form as a row of a flat one.
func Resolve(v *vector.Vector, row int) (*vector.Vector, int) {
	if v.Dict != nil {
		return v.Dict, int(v.Codes[row])
	}
	return v, row
}
