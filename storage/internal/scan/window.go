package scan

import (
	"time"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/storage/internal/fileformat"
)

// window is the rows being filtered.
type window struct {
	columns []*column
	// batch has the columns that are loaded, for some rows of the window, and selects those that have passed so far.
	batch     vector.Batch
	rows      []int32 // Which rows of the window the batch has; nil for all.
	rowBuffer []int32
}

type column struct {
	expr.Column
	stored    int // Its number in the reader, or -1.
	partition int // Otherwise its position in a file's partition values.

	constant *vector.Vector
	spare    [2]*vector.Vector
	turn     int

	castFrom      types.Type
	cast          function.Kernel
	flat, widened *vector.Vector
}

// scratch returns a vector other than the one that it returned last, which may be the source of this one.
func (c *column) scratch() *vector.Vector {
	if c.turn ^= 1; c.spare[c.turn] == nil {
		c.spare[c.turn] = vector.New(c.Type)
	}
	return c.spare[c.turn]
}

// read filters a window of n rows. It returns nil if none passes.
func (s *scanner) read(n int) (*vector.Batch, error) {
	clear(s.batch.Cols)
	s.batch.Len, s.batch.Sel, s.rows = n, nil, nil
	order(s.steps)
	for i, step := range s.steps {
		if step.resting() {
			continue
		}
		for _, at := range step.columns {
			if err := s.load(at, s.steps[i:]); err != nil {
				return nil, err
			}
		}
		passed, err := step.run(&s.batch)
		if err != nil || len(passed) == 0 {
			return nil, err
		}
		if len(passed) < s.batch.Len {
			s.batch.Sel = passed
		}
	}
	s.compact(nil)
	for at := range s.out.Cols {
		if err := s.load(at, nil); err != nil {
			return nil, err
		}
		v := s.batch.Cols[at]
		if v.Dict != nil && v.Type.Layout() != types.LayoutBytes {
			v = s.columns[at].scratch().Flat(v, nil)
		}
		s.out.Cols[at] = v
	}
	s.out.Len, s.out.Sel = s.batch.Len, s.batch.Sel
	return &s.out, nil
}

// compact drops the rows that have failed, once they are so many that reading around them is cheaper.
func (s *scanner) compact(pending []*step) {
	passed := s.batch.Sel
	if passed == nil || 2*len(passed) > s.batch.Len {
		return
	}
	for at, v := range s.batch.Cols {
		if v != nil && (at < len(s.out.Cols) || reads(pending, at)) {
			s.batch.Cols[at] = s.columns[at].scratch()
			s.batch.Cols[at].Gather(v, passed)
		}
	}
	if s.rows == nil {
		s.rowBuffer = append(s.rowBuffer[:0], passed...)
	} else {
		for i, row := range passed {
			s.rowBuffer[i] = s.rowBuffer[row]
		}
	}
	s.rows, s.batch.Len, s.batch.Sel = s.rowBuffer[:len(passed)], len(passed), nil
}

func (s *scanner) load(at int, pending []*step) (err error) {
	if s.batch.Cols[at] != nil {
		return nil
	}
	s.compact(pending)
	c := s.columns[at]
	if c.stored < 0 {
		s.batch.Cols[at] = c.repeat(s.partitionValue(c), s.batch.Len)
		return nil
	}
	v, err := s.reader.Read(c.stored, s.rows)
	if err == nil && !v.Type.Equal(c.Type) {
		if v, err = c.widen(s.task.Env, v); err != nil {
			return usererr.New("column %s of %s: %v", c.Name, s.pieces[0].File.Path, err)
		}
	}
	s.batch.Cols[at] = v
	return err
}

func (c *column) repeat(value types.Value, n int) *vector.Vector {
	if c.constant == nil || c.constant.Len < n {
		c.constant = vector.New(c.Type)
		c.constant.Fill(value, n)
	}
	v := c.scratch()
	v.Slice(c.constant, 0, n)
	return v
}

// widen casts the values of a file whose column has a type other than the relation's.
func (c *column) widen(env *function.Env, v *vector.Vector) (_ *vector.Vector, err error) {
	if c.flat == nil || !c.flat.Type.Equal(v.Type) {
		c.flat = vector.New(v.Type)
	}
	if v = wantedFields(c.flat.Flat(v, nil), c.Type); v.Type.Equal(c.Type) {
		return v, nil
	}
	if c.cast == nil || !c.castFrom.Equal(v.Type) {
		call := expr.Call(expr.Cast, c.Type, expr.Column{ID: c.ID, Type: v.Type}.Ref())
		inUTC := *env // What a file holds does not depend on the session.
		inUTC.Zone = time.UTC
		if c.cast, err = function.Lookup(expr.Cast).Kernel(&inUTC, call); err != nil {
			return nil, err
		}
		c.castFrom, c.widened = v.Type, vector.New(c.Type)
	}
	c.widened.Reset(v.Len)
	return c.widened, c.cast(c.widened, []*vector.Vector{v})
}

// wantedFields returns a view of a flat vector whose structs have the fields that a type names, in its order, since a cast goes by position.
func wantedFields(v *vector.Vector, t types.Type) *vector.Vector {
	if v.Type.Kind == t.Kind && t.Layout() == types.LayoutList {
		view := &vector.Vector{Type: types.Type{Kind: t.Kind}, Len: v.Len, Nulls: v.Nulls, Spans: v.Spans}
		for i, field := range t.Fields {
			child := wantedFields(v.Children[i], field.Type)
			view.Children, view.Type.Fields = append(view.Children, child), append(view.Type.Fields, types.Field{Name: field.Name, Type: child.Type})
		}
		return view
	}
	if v.Type.Kind != types.KindStruct || t.Kind != types.KindStruct {
		return v
	}
	view := &vector.Vector{Type: types.Struct(), Len: v.Len, Nulls: v.Nulls}
	for i, field := range t.Fields {
		child := vector.New(field.Type)
		if at := fileformat.FindField(v.Type.Fields, t.Fields, i); at >= 0 {
			child = wantedFields(v.Children[at], field.Type)
		} else {
			child.Fill(types.NullValue, v.Len)
		}
		view.Children, view.Type.Fields = append(view.Children, child), append(view.Type.Fields, types.Field{Name: field.Name, Type: child.Type})
	}
	return view
}
