package bind

import (
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/planner/internal/ast"
	"github.com/chert-sql/chert/planner/internal/logical"
)

// block collects what the expressions of one query block need from its plan.
//
// An expression is first bound over the block's input, with a new column in the
// place of each aggregate, window function, subquery and shared value. Such a column
// is deferred: attach adds the node that computes it once it is known where that must go.
type block struct {
	*binder
	deferred map[expr.ColumnID]*deferred

	aggregates []expr.Aggregate
	calls      expr.Index[expr.Column] // Aggregate and window calls, so that equal ones share a column.
	windows    map[string]*ast.Window  // The WINDOW clause.
	groups     groups
	timeWindow *timeWindow

	// These are kept only under GROUP BY, whose keys must be recognised in other clauses.
	written    map[*expr.Expr]writtenCall
	subqueries map[string]*expr.Expr // By their spelling.
}

// trait says what an expression contains.
type trait uint8

const (
	aggregated trait = 1 << iota
	windowed
	generated
	nested // A subquery or a shared value: something that needs a plan beneath it.
)

type deferred struct {
	column expr.Column
	traits trait
	reads  []expr.Column
	// form is an *expr.Expr, a *logical.Join without its left side, a *windowCall or
	// a *groupingCall. It is nil for what the plan has, or gets by other means.
	form any
}

func (b *binder) newBlock() *block {
	return &block{binder: b, deferred: map[expr.ColumnID]*deferred{}, calls: expr.Index[expr.Column]{}}
}

func (k *block) postpone(c expr.Column, own trait, form any, reads []expr.Column) *expr.Expr {
	k.deferred[c.ID] = &deferred{column: c, traits: own | k.traitsOf(reads), reads: reads, form: form}
	return c.Ref()
}

func (k *block) traitsOf(reads []expr.Column) (traits trait) {
	for _, c := range reads {
		if d := k.deferred[c.ID]; d != nil {
			traits |= d.traits
		}
	}
	return traits
}

func (k *block) traits(exprs ...*expr.Expr) trait { return k.traitsOf(expr.Reads(exprs...)) }

// once returns a stand-in for a value that is computed once however often it is used.
func (k *block) once(name string, value *expr.Expr) *expr.Expr {
	if value.Kind != expr.KindCall {
		return value
	}
	return k.postpone(k.ids.New(name, value.Type), nested, value, expr.Reads(value))
}

// share lets another expression use a select item.
func (k *block) share(it *item) *expr.Expr {
	it.value = k.once(it.name, it.value)
	return it.value
}

// unshared undoes once.
func (k *block) unshared(e *expr.Expr) *expr.Expr {
	if d := k.deferred[e.ID]; d != nil {
		if value, ok := d.form.(*expr.Expr); ok {
			return value
		}
	}
	return e
}

// attach extends a plan with the deferred columns that the expressions read.
func (k *block) attach(plan logical.Node, exprs ...*expr.Expr) logical.Node {
	if len(k.deferred) == 0 {
		return plan
	}
	for _, layer := range k.layers(expr.Reads(exprs...)) {
		var values []logical.Assignment
		var windows []*windowCall
		for _, d := range layer {
			switch form := d.form.(type) {
			case *expr.Expr:
				values = append(values, logical.Assignment{Column: d.column, Expr: form})
			case *windowCall:
				windows = append(windows, form)
			case *logical.Join:
				form.Left = plan
				plan = form
			}
			d.form = nil
		}
		plan = logical.Extended(withWindows(plan, windows), values...)
		if !k.admits(plan) {
			break
		}
	}
	return plan
}

// layers orders what is still to be computed for the columns, so that each layer reads only earlier ones.
func (k *block) layers(columns []expr.Column) (layers [][]*deferred) {
	heights := map[*deferred]int{}
	var highest func(columns []expr.Column) int
	highest = func(columns []expr.Column) (height int) {
		for _, c := range columns {
			d := k.deferred[c.ID]
			if d == nil || d.form == nil {
				continue
			}
			if heights[d] == 0 {
				below := highest(d.reads)
				if heights[d] = below + 1; below == len(layers) {
					layers = append(layers, nil)
				}
				layers[below] = append(layers[below], d)
			}
			height = max(height, heights[d])
		}
		return height
	}
	highest(columns)
	return layers
}

// deferredReads returns the columns that are read by what is deferred for e.
func (k *block) deferredReads(e *expr.Expr) (reads []expr.Column) {
	for _, layer := range k.layers(expr.Reads(e)) {
		for _, d := range layer {
			reads = append(reads, d.reads...)
		}
	}
	return reads
}

// filter keeps the rows that pass a condition, which may be nil.
func (k *block) filter(plan logical.Node, condition *expr.Expr) logical.Node {
	if condition == nil {
		return plan
	}
	return logical.Filtered(k.attach(plan, condition), condition)
}

// permit refuses what the clause cannot contain.
func (s *scope) permit(at ast.Node, traits trait) error {
	switch refused := traits &^ s.allows; {
	case refused&aggregated != 0 && s.clause == "WHERE":
		return errorAt(at, "an aggregate function is not allowed in WHERE").WithHint("use HAVING")
	case refused&aggregated != 0:
		return errorAt(at, "an aggregate function is not allowed in %s", s.clause)
	case refused&windowed != 0 && (s.clause == "WHERE" || s.clause == "HAVING"):
		return errorAt(at, "a window function is not allowed in %s", s.clause).WithHint("use QUALIFY")
	case refused&windowed != 0:
		return errorAt(at, "a window function is not allowed in %s", s.clause)
	case refused&generated != 0:
		return errorAt(at, "the result of a generator is not allowed in %s", s.clause)
	case refused&nested != 0:
		return errorAt(at, "a subquery is not allowed in %s", s.clause)
	}
	return nil
}

// checked binds an expression, and also refuses what it brings into the clause through an alias.
func (s *scope) checked(e ast.Expr) (*expr.Expr, error) {
	bound, err := s.expr(e)
	if err != nil || len(s.block.deferred) == 0 {
		return bound, err
	}
	return bound, s.permit(e, s.block.traits(bound))
}

// refuseLambdaParams guards what is computed outside of the lambdas that it is written in.
func (b *binder) refuseLambdaParams(at ast.Node, what string, reads []expr.Column) error {
	if params := b.lambdaParams.Among(reads); len(params) > 0 {
		return errorAt(at, "%s cannot use the lambda parameter %q", what, params[0].Name)
	}
	return nil
}
