package nested

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

func init() {
	searching("array_contains(array, value)", "Whether the array has the value; NULL if it does not, but has a NULL.", &types.Boolean).
		Runs(function.Rows(contains))
	searching("array_position(array, value)", "The first index of the value, counted from 1, or 0.", &types.BigInt).
		Runs(function.Rows(position))
	searching("array_remove(array, value)", "The array without the elements that equal the value.", nil).Prepares(choosing(remove))

	elementType := func(args []*expr.Expr) types.Type { return args[0].Type.Element() }
	arrayGroup.Define("array_min(array)", "The least element that is not NULL.").
		Takes(function.OrderableArray).ReturnsBy(elementType).Prepares(extreme(-1)).Safe()
	arrayGroup.Define("array_max(array)", "The greatest element that is not NULL.").
		Takes(function.OrderableArray).ReturnsBy(elementType).Prepares(extreme(1)).Safe()
	arrayGroup.Define("sort_array(array[, ascending])", "The array in order. NULLs count as the least.").
		Takes(function.OrderableArray, function.Boolean.Exact().Default(expr.Bool(true))).ReturnsArg(0).Safe().
		Prepares(choosing(func(chosen []int32, args []*vector.Vector, row int) ([]int32, error) {
			return appendSorted(chosen, args[0], row, args[1].Bools[row], args[1].Bools[row]), nil
		}))
	arrayGroup.Define("shuffle(array[, seed])", "The array in random order.").
		Takes(function.Array, function.BigInt.Const().Optional()).Binds(bindShuffle).Prepares(prepareShuffle).Safe().Volatile = true
}

// searching defines a function of an array and a value to look for. Without a result type, it gives such an array.
func searching(signature, description string, result *types.Type) *function.Definition {
	d := arrayGroup.Define(signature, description).Takes(function.OrderableArray, function.Orderable).Safe()
	return d.Binds(func(_ *function.Env, args []*expr.Expr) (*expr.Expr, error) {
		array, value, err := meet(d.Name, args[0], args[1])
		return expr.Call(d.Name, *cmp.Or(result, &array.Type), array, value), err
	})
}

func contains(args []*vector.Vector, row int) (bool, error) {
	values, span := args[0].Children[0], args[0].Spans[row]
	found := indexOf(values, span, args[1], row) != absent
	if !found && hasNull(values, span) {
		return false, function.ErrNull
	}
	return found, nil
}

func position(args []*vector.Vector, row int) (int64, error) {
	span := args[0].Spans[row]
	if found := indexOf(args[0].Children[0], span, args[1], row); found != absent {
		return int64(found) - int64(span.Start) + 1, nil
	}
	return 0, nil
}

func remove(chosen []int32, args []*vector.Vector, row int) ([]int32, error) {
	for rest := args[0].Spans[row]; ; {
		found := indexOf(args[0].Children[0], rest, args[1], row)
		if found == absent {
			return appendSpan(chosen, rest), nil
		}
		chosen = appendSpan(chosen, vector.Span{Start: rest.Start, End: uint32(found)})
		rest.Start = uint32(found) + 1
	}
}

func extreme(sign int) func(*function.Env, *expr.Expr) (function.Kernel, error) {
	return stateful(func(*expr.Expr) function.Kernel {
		var c chooser
		return func(out *vector.Vector, args []*vector.Vector) error {
			values := args[0].Children[0]
			return c.values(out, values, func(row int) (int32, error) {
				best := absent
				for i := int(args[0].Spans[row].Start); i < int(args[0].Spans[row].End); i++ {
					if !values.IsNull(i) && (best == absent || vector.Compare(values, i, values, best) == sign) {
						best = i
					}
				}
				return int32(best), nil
			})
		}
	})
}

// appendSorted appends the elements of one of the arrays, in stable order.
func appendSorted(chosen []int32, arrays *vector.Vector, row int, ascending, nullsFirst bool) []int32 {
	values, sign, start := arrays.Children[0], 2*vector.Bit(ascending)-1, len(chosen)
	chosen = appendSpan(chosen, arrays.Spans[row])
	slices.SortFunc(chosen[start:], func(a, b int32) int {
		var order int
		switch aNull, bNull := values.IsNull(int(a)), values.IsNull(int(b)); {
		case aNull != bNull:
			return 1 - 2*vector.Bit(aNull == nullsFirst)
		case aNull:
		case values.Ints != nil:
			order = cmp.Compare(values.Ints[a], values.Ints[b])
		default:
			order = vector.Compare(values, int(a), values, int(b))
		}
		return cmp.Or(sign*order, int(a-b))
	})
	return chosen
}

func bindShuffle(env *function.Env, args []*expr.Expr) (*expr.Expr, error) {
	if len(args) == 1 {
		args = append(args, function.BigIntLiteral(env.NewSeed()))
	}
	return expr.Call("shuffle", args[0].Type, args...), nil
}

func prepareShuffle(env *function.Env, call *expr.Expr) (function.Kernel, error) {
	random := rand.New(rand.NewPCG(uint64(call.Args[1].Value.Int), uint64(env.Partition)))
	return choosing(func(chosen []int32, args []*vector.Vector, row int) ([]int32, error) {
		longer := appendSpan(chosen, args[0].Spans[row])
		added := longer[len(chosen):]
		random.Shuffle(len(added), func(i, j int) { added[i], added[j] = added[j], added[i] })
		return longer, nil
	})(env, call)
}
