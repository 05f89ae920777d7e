package aggregates

import (
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

func init() {
	arrayOfArg := func(args []*expr.Expr) types.Type { return types.Array(args[0].Type) }
	newList := func(call *expr.Expr) function.Accumulator { return &list{newBag(call.Type.Element())} }
	newSet := func(call *expr.Expr) function.Accumulator { return &set{newTallies(call.Type.Element())} }
	define("collect_list(x) [RESPECT NULLS]", "An array of the values, without NULLs unless they are respected.", newList).
		Alias("array_agg").Takes(function.Any).ReturnsBy(arrayOfArg).Safe()
	define("collect_set(x) [RESPECT NULLS]", "An array of the distinct values, without NULL unless it is respected.", newSet).
		Takes(function.Orderable).ReturnsBy(arrayOfArg).Safe()
	define(function.RespectingNulls("collect_list"), "", newList).Takes(function.Any).ReturnsBy(arrayOfArg).OnNulls().Safe()
	define(function.RespectingNulls("collect_set"), "", newSet).Takes(function.Orderable).ReturnsBy(arrayOfArg).OnNulls().Safe()
	define("collect_union(array)", "An array of the distinct elements of the arrays that are not NULL.", func(call *expr.Expr) function.Accumulator {
		return &union{set: set{newTallies(call.Type.Element())}, elements: vector.New(call.Type.Element())}
	}).Takes(function.OrderableArray).ReturnsArg(0).Safe()
}

type list struct{ bag }

func (l *list) Result(out *vector.Vector, first int) error {
	l.arrays(out, l.entries.Children[0], first, nil)
	return nil
}

func (l *list) OverFrames(out *vector.Vector, args []*vector.Vector, frames function.Frames) error {
	out.Children[0].Slice(args[0], 0, args[0].Len)
	for i, from := range frames.From {
		out.Spans[i] = vector.Span{Start: uint32(from), End: uint32(frames.To[i])}
	}
	return nil
}

type set struct{ tallies }

func (s *set) Result(out *vector.Vector, first int) error {
	s.arrays(out, s.values(), first, nil)
	return nil
}

type union struct {
	set
	elements *vector.Vector
	present  nonNull
}

func (u *union) Update(groups []int32, args []*vector.Vector) error {
	rows, ids := u.elementsOf(groups, args[0])
	u.elements.GatherFlat(args[0].Children[0], rows)
	return u.set.Update(u.present.of(ids, u.elements))
}
