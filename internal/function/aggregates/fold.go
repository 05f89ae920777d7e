package aggregates

import (
	"math"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

func init() {
	define("min(x)", "The least value.", extreme(foldMin, least)).Takes(function.Orderable).ReturnsArg(0).Safe()
	define("max(x)", "The greatest value.", extreme(foldMax, greatest)).Takes(function.Orderable).ReturnsArg(0).Safe()
	define("bool_and(condition)", "Whether every value is true.", folding(foldMin)).Alias("every").
		Takes(function.Boolean).Returns(types.Boolean).Safe()
	define("bool_or(condition)", "Whether any value is true.", folding(foldMax)).Alias("any", "some").
		Takes(function.Boolean).Returns(types.Boolean).Safe()
	define("bit_and(x)", "The bitwise AND of the integers.", folding(foldAnd)).Takes(function.Integral).ReturnsArg(0).Safe()
	define("bit_or(x)", "The bitwise OR of the integers.", folding(foldOr)).Takes(function.Integral).ReturnsArg(0).Safe()
	define("bit_xor(x)", "The bitwise XOR of the integers.", folding(foldXor)).Takes(function.Integral).ReturnsArg(0).Safe()
}

type foldOperator uint8

const (
	foldMin foldOperator = iota
	foldMax
	foldAnd
	foldOr
	foldXor
)

var identities = [...]int64{foldMin: math.MaxInt64, foldMax: math.MinInt64, foldAnd: -1, foldOr: 0, foldXor: 0}

func folding(operator foldOperator) func(*expr.Expr) function.Accumulator {
	return func(call *expr.Expr) function.Accumulator { return &folder{operator: operator, t: call.Type} }
}

func extreme(operator foldOperator, rule pickRule) func(*expr.Expr) function.Accumulator {
	return func(call *expr.Expr) function.Accumulator {
		switch call.Type.Layout() {
		case types.LayoutBool, types.LayoutInt, types.LayoutFloat:
			return folding(operator)(call)
		}
		return newPicker(rule, false, call.Type)
	}
}

// folder combines values that each map to an int64 of the same order.
type folder struct {
	operator foldOperator
	t        types.Type
	values   []int64
	presence
	buffer []int64
	merged nonNull
}

func (f *folder) StateType() types.Type { return f.t }
func (f *folder) Size() int64           { return 9 * int64(cap(f.values)) }

func (f *folder) Grow(groups int) {
	old := len(f.values)
	added := vector.Extend(&f.values, groups)[old:]
	for i := range added {
		added[i] = identities[f.operator]
	}
	f.grow(groups)
}

func (f *folder) Clear() {
	f.values = f.values[:0]
	f.clear()
}

func (f *folder) integers(v *vector.Vector) []int64 {
	if v.Ints != nil {
		return v.Ints
	}
	out := vector.Resize(&f.buffer, v.Len)
	for i, x := range v.Bools {
		out[i] = int64(vector.Bit(x))
	}
	for i, x := range v.Floats {
		out[i] = sortKey(x)
	}
	return out
}

func (f *folder) Update(groups []int32, args []*vector.Vector) error {
	f.mark(groups)
	states, values := f.values, f.integers(args[0])[:len(groups)]
	switch f.operator {
	case foldMin:
		for i, g := range groups {
			states[g] = min(states[g], values[i])
		}
	case foldMax:
		for i, g := range groups {
			states[g] = max(states[g], values[i])
		}
	case foldAnd:
		for i, g := range groups {
			states[g] &= values[i]
		}
	case foldOr:
		for i, g := range groups {
			states[g] |= values[i]
		}
	case foldXor:
		for i, g := range groups {
			states[g] ^= values[i]
		}
	}
	return nil
}

func (f *folder) UpdateGroup(group int32, rows int, args []*vector.Vector) error {
	f.mark([]int32{group})
	state, values := f.values[group], f.integers(args[0])[:rows]
	switch f.operator {
	case foldMin:
		for _, x := range values {
			state = min(state, x)
		}
	case foldMax:
		for _, x := range values {
			state = max(state, x)
		}
	case foldAnd:
		for _, x := range values {
			state &= x
		}
	case foldOr:
		for _, x := range values {
			state |= x
		}
	case foldXor:
		for _, x := range values {
			state ^= x
		}
	}
	f.values[group] = state
	return nil
}

func (f *folder) Merge(groups []int32, states *vector.Vector) error {
	return f.Update(f.merged.of(groups, states))
}

func (f *folder) State(out *vector.Vector, first int) error { return f.Result(out, first) }

func (f *folder) Result(out *vector.Vector, first int) error {
	values := f.values[first:]
	copy(out.Ints, values)
	for i := range out.Bools {
		out.Bools[i] = values[i] == 1
	}
	for i := range out.Floats {
		out.Floats[i] = fromSortKey(values[i])
	}
	f.nullOthers(out, first)
	return nil
}
