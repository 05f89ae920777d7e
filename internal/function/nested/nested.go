// Package nested registers the functions of arrays, maps and structs, those that take lambdas, and the generators.
//
// Most kernels only work out which elements make up each result, and then gather them a column at a time.
// The children of a list may be shared with far more rows than a batch has, so they are read only through spans.
package nested

import (
	"errors"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/limits"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
)

const (
	arrayGroup function.Group = "Arrays"
	mapGroup   function.Group = "Maps and structs"
)

func checkSize(name string, elements uint64) error {
	if elements > limits.Elements {
		return usererr.New("%s would make over %d elements at once", name, limits.Elements).
			WithHint("use range() for a long series, or lower chert.sql.batchSize")
	}
	return nil
}

var collection = function.OneOf(function.Array, function.Map)

// arrayOf returns the parameter that takes arrays whose elements are of one kind.
func arrayOf(want string, kind types.Kind, ofNull types.Type) function.Param {
	return function.Matching(want, func(t types.Type) bool {
		return t.Kind == types.KindArray && t.Element().Kind == kind
	}, types.Array(ofNull))
}

// commonType is the type in which elements, keys and the values compared with them meet. Strings meet only strings.
func commonType(name string, a, b types.Type) (types.Type, error) {
	common, ok := function.CommonType(a, b)
	mixed := a.Kind != types.KindNull && b.Kind != types.KindNull && (a.Kind == types.KindString) != (b.Kind == types.KindString)
	if !ok || mixed {
		return common, usererr.New("%s cannot mix %s with %s", name, a, b)
	}
	return common, nil
}

// stateful adapts the maker of a kernel that only needs buffers of its own.
func stateful(create func(call *expr.Expr) function.Kernel) func(*function.Env, *expr.Expr) (function.Kernel, error) {
	return func(_ *function.Env, call *expr.Expr) (function.Kernel, error) { return create(call), nil }
}

func spanOf(from, to int) vector.Span { return vector.Span{Start: uint32(from), End: uint32(to)} }

// expect stops a gathering of lists that share their elements, as the rows of a constant do, at the limit.
func expect(rows []int32, more int) {
	if len(rows)+more > limits.Elements {
		panic(vector.ErrTooManyElements)
	}
}

func appendSpan(rows []int32, span vector.Span) []int32 {
	expect(rows, span.Len())
	for element := span.Start; element < span.End; element++ {
		rows = append(rows, int32(element))
	}
	return rows
}

func appendCopies(rows []int32, row int32, count int) []int32 {
	expect(rows, count)
	for range count {
		rows = append(rows, row)
	}
	return rows
}

// absent stands among chosen rows for a NULL.
const absent = -1

// chooser builds lists out of rows of other vectors.
type chooser struct{ chosen []int32 }

// spans asks choose to append each row's elements to the chosen ones, and sets the spans of out. It may return function.ErrNull.
func (c *chooser) spans(out *vector.Vector, choose func(chosen []int32, row int) ([]int32, error)) error {
	chosen := vector.Resize(&c.chosen, 0)
	for row := range out.Len {
		switch longer, err := choose(chosen, row); {
		case err == nil:
			out.Spans[row], chosen = spanOf(len(chosen), len(longer)), longer
		case errors.Is(err, function.ErrNull):
			out.SetNull(row)
		default:
			return err
		}
	}
	c.chosen = chosen
	return nil
}

// lists is spans, and then gathers the elements from sources.
func (c *chooser) lists(out *vector.Vector, sources []*vector.Vector, choose func(chosen []int32, row int) ([]int32, error)) error {
	if err := c.spans(out, choose); err != nil {
		return err
	}
	for i, child := range out.Children {
		child.GatherOrNull(sources[i], c.chosen)
	}
	return nil
}

// values sets each row of out to the row of source that choose names.
func (c *chooser) values(out, source *vector.Vector, choose func(row int) (int32, error)) (err error) {
	chosen := vector.Resize(&c.chosen, out.Len)
	for row := range chosen {
		if chosen[row], err = choose(row); err != nil {
			return err
		}
	}
	out.GatherOrNull(source, chosen)
	return nil
}

// choosing makes a kernel whose results are elements of its first argument.
func choosing(choose func(chosen []int32, args []*vector.Vector, row int) ([]int32, error)) func(*function.Env, *expr.Expr) (function.Kernel, error) {
	return stateful(func(*expr.Expr) function.Kernel {
		var c chooser
		return func(out *vector.Vector, args []*vector.Vector) error {
			return c.lists(out, args[0].Children, func(chosen []int32, row int) ([]int32, error) { return choose(chosen, args, row) })
		}
	})
}

// elements is the elements of a batch of lists, row after row with no gaps.
type elements struct {
	rows    []int32 // Where each is in the lists' children.
	owners  []int32 // The row of its list.
	spans   []vector.Span
	columns []*vector.Vector
}

func (e *elements) gather(lists *vector.Vector) {
	rows, owners := vector.Resize(&e.rows, 0), vector.Resize(&e.owners, 0)
	spans := vector.Resize(&e.spans, lists.Len)
	for row, span := range lists.Spans {
		if lists.IsNull(row) {
			span = vector.Span{}
		}
		spans[row] = spanOf(len(rows), len(rows)+span.Len())
		rows, owners = appendSpan(rows, span), appendCopies(owners, int32(row), span.Len())
	}
	e.rows, e.owners = rows, owners
	for i, child := range lists.Children {
		if i == len(e.columns) {
			e.columns = append(e.columns, vector.New(child.Type))
		}
		e.columns[i].GatherFlat(child, rows)
	}
}

// pour sets pool to the rows of all the vectors, one vector after another, so that one row number can name any of them.
func pour(pool *vector.Vector, vectors ...*vector.Vector) {
	pool.Reset(0)
	for _, v := range vectors {
		pool.Append(v, nil)
	}
}

// view makes out show all of v.
func view(out, v *vector.Vector) { out.Slice(v, 0, v.Len) }

// indexOf returns the first row within span of values that equals a row of wanted, which is not NULL, or absent.
func indexOf(values *vector.Vector, span vector.Span, wanted *vector.Vector, row int) int32 {
	switch {
	case values.Ints != nil && wanted.Ints != nil:
		for i, x := range values.Ints[span.Start:span.End] {
			if x == wanted.Ints[row] && !values.IsNull(int(span.Start)+i) {
				return int32(span.Start) + int32(i)
			}
		}
	case values.Type.Layout() == types.LayoutBytes:
		text := wanted.Str(row)
		for i := int(span.Start); i < int(span.End); i++ {
			if values.Str(i) == text && !values.IsNull(i) {
				return int32(i)
			}
		}
	default:
		for i := int(span.Start); i < int(span.End); i++ {
			if vector.Compare(values, i, wanted, row) == 0 {
				return int32(i)
			}
		}
	}
	return absent
}
