package optimize

import (
	"slices"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/planner/internal/logical"
)

// hoistVolatile computes the volatile calls of an aggregate or a window beneath it. They then see
// the partitions and the order of its input, as spark_partition_id must, and not those after a shuffle.
func hoistVolatile(o *optimizer, node logical.Node) logical.Node {
	h := hoister{optimizer: o, columns: map[*expr.Expr]*expr.Expr{}}
	var hoisted logical.Node
	switch n := node.(type) {
	case *logical.Aggregate:
		own := *n
		own.Keys, own.Calls = slices.Clone(n.Keys), slices.Clone(n.Calls)
		for i, key := range n.Keys {
			own.Keys[i].Expr = h.hoist(key.Expr, isVolatileCall) // Spark draws for every row here, whatever the guard.
		}
		for i, c := range n.Calls {
			own.Calls[i].Call, own.Calls[i].Filter = h.guardByFilter(c.Call, c.Filter)
		}
		hoisted = &own
	case *logical.Window:
		own := *n
		own.Calls = slices.Clone(n.Calls)
		for i, c := range n.Calls {
			own.Calls[i].Call, own.Calls[i].Filter = h.guardByFilter(c.Call, c.Filter)
		}
		hoisted = &own
	default:
		return node
	}
	hoisted = logical.MapExprs(hoisted, func(e *expr.Expr) *expr.Expr { return h.hoist(e, isVolatileCallOrGuard) })
	if len(h.items) == 0 {
		return node
	}
	input := logical.Extended(logical.Extended(logical.Inputs(node)[0], h.filters...), h.items...)
	return selected(logical.WithInput(hoisted, input), node.Columns())
}

type hoister struct {
	*optimizer
	filters, items []logical.Assignment
	columns        map[*expr.Expr]*expr.Expr // The bounds of a RANGE frame repeat its key.
}

// hoist makes a column of each outermost call that moves.
func (h *hoister) hoist(e *expr.Expr, moves func(*expr.Expr) bool) *expr.Expr {
	switch {
	case e.Kind != expr.KindCall:
		return e
	case !moves(e):
		return e.MapArgs(func(arg *expr.Expr) *expr.Expr { return h.hoist(arg, moves) })
	case h.columns[e] == nil:
		item := h.define(e.Name, e)
		h.items, h.columns[e] = append(h.items, item), item.Column.Ref()
	}
	return h.columns[e]
}

// guardByFilter keeps a hoisted argument from failing on the rows that its call's FILTER leaves out.
func (h *hoister) guardByFilter(call, filter *expr.Expr) (_, _ *expr.Expr) {
	needsGuard := func(arg *expr.Expr) bool { return function.IsVolatile(arg) && function.CanFail(arg) }
	if filter == nil || !slices.ContainsFunc(call.Args, needsGuard) {
		return call, filter
	}
	item := h.define("filter", filter)
	h.filters, filter = append(h.filters, item), item.Column.Ref()
	return call.MapArgs(func(arg *expr.Expr) *expr.Expr {
		if !needsGuard(arg) {
			return arg
		}
		return expr.Call(expr.Case, arg.Type, filter, arg, expr.Null(arg.Type))
	}), filter
}

func isVolatileCall(call *expr.Expr) bool { return function.Lookup(call.Name).Volatile }

// isVolatileCallOrGuard also holds for what decides whether a volatile call is computed, or may fail.
func isVolatileCallOrGuard(call *expr.Expr) bool {
	switch call.Name {
	case expr.Case, expr.Coalesce, expr.And, expr.Or, expr.Try:
		return function.IsVolatile(call)
	}
	return isVolatileCall(call)
}
