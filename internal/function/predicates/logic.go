package predicates

import (
	"math"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

func init() {
	// Package eval runs and, or and $try, because it chooses the rows that their arguments see.
	group.Operator(expr.And, "a AND b", "False if either is false, else NULL if either is NULL, else true.").
		Takes(function.Boolean, function.Boolean.Variadic()).Binds(connect(expr.And)).OnNulls().Safe()
	group.Operator(expr.Or, "a OR b", "True if either is true, else NULL if either is NULL, else false.").
		Takes(function.Boolean, function.Boolean.Variadic()).Binds(connect(expr.Or)).OnNulls().Safe()
	group.Operator(expr.Try, "", "").Takes(function.Any).ReturnsArg(0).OnNulls().Safe()

	not := group.Operator(expr.Not, "NOT a", "The opposite of a.").Alias("!").Takes(function.Boolean).Returns(types.Boolean).Safe()
	selects(not, func(*expr.Expr) function.Selector { return selectFalse })

	group.Define("isnull(x)", "Whether x is NULL.").Takes(function.Any).Returns(types.Boolean).Runs(testNull(true)).OnNulls().Safe()
	group.Define("isnotnull(x)", "Whether x is not NULL.").Takes(function.Any).Returns(types.Boolean).Runs(testNull(false)).OnNulls().Safe().
		Selector = func(*function.Env, *expr.Expr) function.Selector {
		return func(out, rows []int32, _ []*vector.Vector) []int32 { return out[:copy(out, rows)] }
	}
	group.Define("isnan(x)", "Whether x is NaN; false for NULL.").Takes(function.Double).Returns(types.Boolean).OnNulls().Safe().
		Runs(function.Rows(func(args []*vector.Vector, row int) (bool, error) {
			return !args[0].IsNull(row) && math.IsNaN(args[0].Floats[row]), nil
		}))
}

// connect flattens, so that a long chain stays shallow.
func connect(name string) func(*function.Env, []*expr.Expr) (*expr.Expr, error) {
	return func(_ *function.Env, args []*expr.Expr) (*expr.Expr, error) {
		var parts []*expr.Expr
		for _, arg := range args {
			if arg.IsCall(name) {
				parts = append(parts, arg.Args...)
			} else {
				parts = append(parts, arg)
			}
		}
		return expr.Call(name, types.Boolean, parts...), nil
	}
}

func selectFalse(out, rows []int32, args []*vector.Vector) []int32 {
	values, n := args[0].Bools, 0
	for _, row := range rows {
		out[n] = row
		n += vector.Bit(!values[row])
	}
	return out[:n]
}

func testNull(want bool) function.Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		if args[0].Nulls == nil {
			for row := range out.Bools {
				out.Bools[row] = !want
			}
		}
		for row, null := range args[0].Nulls {
			out.Bools[row] = null == want
		}
		return nil
	}
}
