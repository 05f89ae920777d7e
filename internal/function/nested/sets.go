package nested

import (
	"math/bits"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

func init() {
	arrayGroup.Define("array_distinct(array)", "The array without repeated elements.").
		Takes(function.OrderableArray).ReturnsArg(0).Prepares(combining(union)).Safe()
	ofTwoArrays("array_union(a, b)", "The distinct elements of either array.", nil).Prepares(combining(union))
	ofTwoArrays("array_intersect(a, b)", "The distinct elements of a that are in b.", nil).Prepares(combining(intersection))
	ofTwoArrays("array_except(a, b)", "The distinct elements of a that are not in b.", nil).Prepares(combining(difference))
	ofTwoArrays("arrays_overlap(a, b)", "Whether the arrays share an element; NULL if only a NULL could make it so.", &types.Boolean).
		Prepares(stateful(overlap))
}

func ofTwoArrays(signature, description string, result *types.Type) *function.Definition {
	d := arrayGroup.Define(signature, description).Takes(function.OrderableArray, function.OrderableArray).Safe()
	return d.Binds(func(_ *function.Env, args []*expr.Expr) (*expr.Expr, error) {
		element, err := commonType(d.Name, args[0].Type.Element(), args[1].Type.Element())
		t := types.Array(element)
		call := expr.Call(d.Name, t, function.Coerce(args[0], t), function.Coerce(args[1], t))
		if result != nil {
			call.Type = *result
		}
		return call, err
	})
}

// set holds distinct rows of one vector, in which NULL is a value like any other.
type set struct {
	values *vector.Vector
	hashes []uint64
	slots  []entry
}

type entry struct {
	row  int32 // One too high; 0 for an empty slot.
	note int32 // For the caller, and at first 0.
}

func (s *set) over(values *vector.Vector) {
	s.values = values
	vector.Hash(vector.Resize(&s.hashes, values.Len), []*vector.Vector{values})
}

// empty makes room for that many rows.
func (s *set) empty(room int) { vector.Zeroed(&s.slots, 2<<bits.Len(uint(room))) }

// add returns the entry of a row's value, and whether it is new.
func (s *set) add(row uint32) (_ *entry, fresh bool) {
	hash, mask := s.hashes[row], uint64(len(s.slots)-1)
	for at := hash & mask; ; at = (at + 1) & mask {
		e := &s.slots[at]
		if e.row == 0 {
			e.row = int32(row) + 1
			return e, true
		}
		if s.hashes[e.row-1] == hash && vector.Compare(s.values, int(e.row-1), s.values, int(row)) == 0 {
			return e, false
		}
	}
}

// pair is a set over the elements of one or two arguments.
type pair struct {
	set
	pool *vector.Vector
	rows int
}

func (p *pair) pour(args []*vector.Vector) {
	pour(p.pool, args...)
	p.rows = args[0].Len
	p.over(p.pool.Children[0])
}

// start empties the set, and returns a row's elements in each argument.
func (p *pair) start(row int) (a, b vector.Span) {
	if a = p.pool.Spans[row]; p.pool.Len > p.rows {
		b = p.pool.Spans[p.rows+row]
	}
	p.empty(a.Len() + b.Len())
	return a, b
}

func combining(combine func(chosen []int32, s *set, a, b vector.Span) []int32) func(*function.Env, *expr.Expr) (function.Kernel, error) {
	return stateful(func(call *expr.Expr) function.Kernel {
		var c chooser
		p := pair{pool: vector.New(call.Type)}
		return func(out *vector.Vector, args []*vector.Vector) error {
			p.pour(args)
			return c.lists(out, p.pool.Children, func(chosen []int32, row int) ([]int32, error) {
				a, b := p.start(row)
				return combine(chosen, &p.set, a, b), nil
			})
		}
	})
}

func (s *set) appendFresh(chosen []int32, span vector.Span) []int32 {
	for i := span.Start; i < span.End; i++ {
		if _, fresh := s.add(i); fresh {
			chosen = append(chosen, int32(i))
		}
	}
	return chosen
}

// mark adds rows, and notes 1 in their entries.
func (s *set) mark(span vector.Span) {
	for i := span.Start; i < span.End; i++ {
		e, _ := s.add(i)
		e.note = 1
	}
}

func union(chosen []int32, s *set, a, b vector.Span) []int32 {
	return s.appendFresh(s.appendFresh(chosen, a), b)
}

func difference(chosen []int32, s *set, a, b vector.Span) []int32 {
	s.mark(b)
	return s.appendFresh(chosen, a)
}

func intersection(chosen []int32, s *set, a, b vector.Span) []int32 {
	s.mark(b)
	for i := a.Start; i < a.End; i++ {
		if e, _ := s.add(i); e.note == 1 {
			chosen, e.note = append(chosen, int32(i)), 0
		}
	}
	return chosen
}

func overlap(call *expr.Expr) function.Kernel {
	p := pair{pool: vector.New(call.Args[0].Type)}
	rows := function.Rows(func(_ []*vector.Vector, row int) (bool, error) {
		a, b := p.start(row)
		p.mark(b)
		for i := a.Start; i < a.End; i++ {
			if e, _ := p.add(i); e.note == 1 && !p.values.IsNull(int(i)) {
				return true, nil
			}
		}
		if a.Len() > 0 && b.Len() > 0 && (hasNull(p.values, a) || hasNull(p.values, b)) {
			return false, function.ErrNull
		}
		return false, nil
	})
	return func(out *vector.Vector, args []*vector.Vector) error {
		p.pour(args)
		return rows(out, args)
	}
}
