package optimize

import (
	"slices"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/planner/internal/logical"
)

// worthwhileRepeats is how many times more rows than either side a join must give for a semi join to be the cheaper.
const worthwhileRepeats = 2

// semiJoinsForSets turns an inner join that only repeats the rows of one side into a semi join, wherever nothing above counts
// repeats: beneath IN, EXISTS, DISTINCT, min and max. It runs last, since a semi join would bind the order of the joins.
func (o *optimizer) semiJoinsForSets(top *logical.Definition) {
	s := setFinder{optimizer: o, counted: definitionSet{top: true}}
	for _, d := range slices.Backward(producersFirst(top)) {
		o.run([]rule{{"semi joins for sets", func(_ *optimizer, root logical.Node) logical.Node { return s.rewrite(root, !s.counted[d]) }, false}}, d)
	}
	if s.changed {
		o.estimator.ForgetRows() // A Use stays the same node when its definition changes.
	}
}

type setFinder struct {
	*optimizer
	counted definitionSet // Those of which some use counts repeats.
	changed bool
}

// rewrite may change how often n gives a row if isSet, but never whether it does.
func (s *setFinder) rewrite(node logical.Node, isSet bool) logical.Node {
	switch n := node.(type) {
	case *logical.Use:
		s.counted[n.Definition] = s.counted[n.Definition] || !isSet
	case *logical.Filter, *logical.Union:
	case *logical.Project:
		if join, ok := n.Input.(*logical.Join); ok && isSet && !computesVolatile(n) {
			node = logical.WithInput(n, s.asSemiJoin(join, logical.Exprs(n)))
		}
	case *logical.Aggregate:
		isSet = !slices.ContainsFunc(n.Calls, countsRepeats)
	case *logical.Join:
		steady := !computesVolatile(n)
		tests := !n.Kind.KeepsRightColumns()
		left := s.rewrite(n.Left, steady && isSet)
		right := s.rewrite(n.Right, steady && (tests || isSet && n.Kind != expr.SingleJoin))
		if left == n.Left && right == n.Right {
			return n
		}
		join := *n
		join.Left, join.Right = left, right
		return &join
	default:
		isSet = false
	}
	isSet = isSet && !computesVolatile(node)
	return logical.MapInputs(node, func(input logical.Node) logical.Node { return s.rewrite(input, isSet) })
}

func countsRepeats(call expr.Aggregate) bool {
	return !call.Distinct && call.Call.Name != "min" && call.Call.Name != "max"
}

// asSemiJoin returns n itself unless it multiplies rows and the outputs read only one side.
func (s *setFinder) asSemiJoin(n *logical.Join, outputs []*expr.Expr) logical.Node {
	larger := max(s.estimator.Rows(n.Left), s.estimator.Rows(n.Right))
	if n.Kind != expr.InnerJoin || computesVolatile(n) || s.estimator.Rows(n) < worthwhileRepeats*larger {
		return n
	}
	if anyNode(n, func(node logical.Node) bool { _, ok := node.(*logical.Hint); return ok }) {
		return n // A semi join cannot follow every hint.
	}
	for _, sides := range [][2]logical.Node{{n.Left, n.Right}, {n.Right, n.Left}} {
		if kept, tested := sides[0], sides[1]; !slices.ContainsFunc(outputs, logical.SetOf(tested.Columns()).Touches) {
			s.changed = true
			return joined(expr.SemiJoin, kept, tested, n.Condition)
		}
	}
	return n
}
