// Package predicates has comparisons, IN, LIKE, logic and the conditional expressions.
package predicates

import (
	"slices"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
)

const group function.Group = "Predicates"

// comparison restates an operator as a test for equality or for less, perhaps of swapped operands, perhaps negated.
type comparison struct {
	less, swap bool
	flip       int // 1 to negate.
}

func init() {
	defineComparison(expr.Equal, "Whether a equals b.", comparison{}).Alias("==")
	defineComparison(expr.NotEqual, "Whether a differs from b.", comparison{flip: 1}).Alias("<>")
	defineComparison(expr.Less, "Whether a is below b.", comparison{less: true})
	defineComparison(expr.GreaterEqual, "Whether a is at least b.", comparison{less: true, flip: 1})
	defineComparison(expr.Greater, "Whether a is above b.", comparison{less: true, swap: true})
	defineComparison(expr.LessEqual, "Whether a is at most b.", comparison{less: true, swap: true, flip: 1})

	nullSafe := group.Operator(expr.NullSafeEqual, "a <=> b", "Like =, but true for two NULLs and false for one.").
		Alias("equal_null").Takes(function.Any, function.Any).Binds(bindComparison(expr.NullSafeEqual)).OnNulls().Safe()
	nullSafe.Selector = func(*function.Env, *expr.Expr) function.Selector { return comparison{}.selectRows }
	nullSafe.Prepares(func(*function.Env, *expr.Expr) (function.Kernel, error) {
		equal := marking(comparison{}.selectRows)
		return func(out *vector.Vector, args []*vector.Vector) error {
			equal(out, args)
			for i := 0; i < out.Len && (args[0].Nulls != nil || args[1].Nulls != nil); i++ {
				if a, b := args[0].IsNull(i), args[1].IsNull(i); a || b {
					out.Bools[i] = a == b
				}
			}
			return nil
		}, nil
	})

	group.Operator("between", "x BETWEEN low AND high", "Whether x is at least low and at most high.").
		Takes(function.Any, function.Any, function.Any).Binds(bindBetween)
}

func defineComparison(name, description string, c comparison) *function.Definition {
	d := group.Operator(name, "a "+name+" b", description).Takes(function.Any, function.Any).Binds(bindComparison(name)).Safe()
	return selects(d, func(*expr.Expr) function.Selector { return c.selectRows })
}

// selects defines a strict predicate by a selector that is safe on whatever lies under a NULL.
func selects(d *function.Definition, selector func(call *expr.Expr) function.Selector) *function.Definition {
	d.SeesNulls, d.Strict = true, true
	d.Selector = func(_ *function.Env, call *expr.Expr) function.Selector { return selector(call) }
	return d.Prepares(func(_ *function.Env, call *expr.Expr) (function.Kernel, error) {
		return strictKernel(selector(call)), nil
	})
}

func strictKernel(selector function.Selector) function.Kernel {
	mark := marking(selector)
	return func(out *vector.Vector, args []*vector.Vector) error {
		mark(out, args)
		function.InheritNulls(out, args)
		return nil
	}
}

// marking turns selected rows into booleans.
func marking(selector function.Selector) func(out *vector.Vector, args []*vector.Vector) {
	var rows []int32
	return func(out *vector.Vector, args []*vector.Vector) {
		clear(out.Bools)
		for _, row := range selector(vector.Resize(&rows, out.Len), vector.Sequence(out.Len), args) {
			out.Bools[row] = true
		}
	}
}

func bindComparison(name string) func(*function.Env, []*expr.Expr) (*expr.Expr, error) {
	return func(env *function.Env, args []*expr.Expr) (*expr.Expr, error) {
		common, err := comparedType(args)
		if err != nil {
			return nil, err
		}
		unified := []*expr.Expr{function.Coerce(args[0], common), function.Coerce(args[1], common)}
		for side, arg := range args {
			constant := function.Folded(env, unified[1-side])
			unified[1-side] = constant
			if constant.Kind == expr.KindLiteral && arg.Kind != expr.KindLiteral && keepsOrder(arg.Type, constant) {
				if narrowed, ok := narrow(env, constant, arg.Type); ok {
					unified[side], unified[1-side] = arg, narrowed
					break
				}
			}
		}
		return expr.Call(name, types.Boolean, unified...), nil
	}
}

// comparedType is the common type of values that are compared, in which structs match by position.
func comparedType(args []*expr.Expr) (types.Type, error) {
	common := args[0].Type
	for _, arg := range args[1:] {
		next, ok := function.CommonType(common, renamed(arg.Type, common))
		if !ok {
			return next, usererr.New("cannot compare %s with %s", common, arg.Type)
		}
		common = next
	}
	if !common.IsOrderable() {
		return common, usererr.New("values of type %s cannot be compared", common)
	}
	return common, nil
}

// renamed returns t with the field names of model, where their shapes agree.
func renamed(t, model types.Type) types.Type {
	if t.Kind == model.Kind && len(t.Fields) == len(model.Fields) {
		t.Fields = slices.Clone(t.Fields)
		for i, f := range model.Fields {
			t.Fields[i] = types.Field{Name: f.Name, Type: renamed(t.Fields[i].Type, f.Type)}
		}
	}
	return t
}

// keepsOrder reports whether casting from a type to the constant's never fails, and keeps
// different values different near the constant. Then the constant can be cast instead.
func keepsOrder(from types.Type, constant *expr.Expr) bool {
	to := constant.Type
	switch {
	case from.Equal(to) || function.CastCanFail(from, to):
		return false
	case to.Kind == types.KindDouble:
		f := constant.Value.Float()
		return from.Kind == types.KindFloat || from.IsIntegral() && f > -1<<53 && f < 1<<53
	case from.IsNumeric():
		return to.Scale >= from.Scale
	}
	return from.Kind == types.KindDate
}

// narrow returns the constant as a value of another type, if that loses nothing.
func narrow(env *function.Env, constant *expr.Expr, to types.Type) (_ *expr.Expr, ok bool) {
	if constant.Value.Null {
		return expr.Null(to), true
	}
	narrowed := function.Folded(env, function.Coerce(constant, to))
	back := function.Folded(env, function.Coerce(narrowed, constant.Type))
	return narrowed, narrowed.Kind == expr.KindLiteral && back.Kind == expr.KindLiteral && back.Value.Identical(constant.Value)
}

func bindBetween(env *function.Env, args []*expr.Expr) (*expr.Expr, error) {
	if function.IsVolatile(args[0]) {
		unified, _, err := function.Unify("between", args)
		return expr.Call(betweenOnce, types.Boolean, unified...), err
	}
	low, err := function.Bind(env, expr.GreaterEqual, args[0], args[1])
	if err != nil {
		return nil, err
	}
	high, err := function.Bind(env, expr.LessEqual, args[0], args[2])
	return expr.AllOf(low, high), err
}

// betweenOnce is BETWEEN for a value that must not be computed twice.
const betweenOnce = "$between"

func init() {
	group.Operator(betweenOnce, "", "").OnNulls().Safe().Runs(function.Rows(func(args []*vector.Vector, row int) (bool, error) {
		x, low, high := args[0], args[1], args[2]
		switch {
		case x.IsNull(row):
			return false, function.ErrNull
		case !low.IsNull(row) && vector.Compare(x, row, low, row) < 0, !high.IsNull(row) && vector.Compare(x, row, high, row) > 0:
			return false, nil
		case low.IsNull(row) || high.IsNull(row):
			return false, function.ErrNull
		}
		return true, nil
	}))
}
