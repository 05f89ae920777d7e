package bind

import (
	"slices"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/planner/internal/ast"
	"github.com/chert-sql/chert/planner/internal/logical"
)

// subquery binds a query within an expression as a deferred lateral join.
func (s *scope) subquery(node ast.Expr) (value *expr.Expr, err error) {
	if err := s.permit(node, nested); err != nil {
		return nil, err
	}
	remembers, spelling := s.block.subqueries != nil && len(s.variables) == 0, s.spelling(node)
	if known := s.block.subqueries[spelling]; remembers && known != nil {
		return known, nil
	}
	seeds := s.env.Seeds
	switch e := node.(type) {
	case *ast.Subquery:
		value, err = s.scalarSubquery(e)
	case *ast.Exists:
		value, err = s.exists(e)
	case *ast.Quantified:
		value, err = s.quantified(e)
	}
	if remembers && err == nil && s.env.Seeds == seeds { // Each draws its own random values.
		s.block.subqueries[spelling] = value
	}
	return value, err
}

func (s *scope) scalarSubquery(e *ast.Subquery) (*expr.Expr, error) {
	rel, err := s.query(e.Query)
	if err != nil {
		return nil, err
	}
	if len(rel.columns) != 1 {
		return nil, errorAt(e, "a subquery used as a value must have one column, not %d", len(rel.columns))
	}
	return s.deferJoin(e, rel.columns[0].Column, &logical.Join{Kind: expr.SingleJoin, Right: rel.plan, Condition: expr.Bool(true)})
}

func (s *scope) exists(e *ast.Exists) (*expr.Expr, error) {
	rel, err := s.query(e.Query)
	if err != nil {
		return nil, err
	}
	mark := s.ids.New("exists", types.Boolean)
	return s.deferJoin(e, mark, &logical.Join{Kind: expr.MarkJoin, Right: rel.plan, Condition: expr.Bool(true), Mark: mark})
}

// quantified binds ANY, and ALL as: not ANY of the opposite comparison.
func (s *scope) quantified(e *ast.Quantified) (*expr.Expr, error) {
	rel, err := s.query(e.Query)
	if err != nil {
		return nil, err
	}
	left, err := s.operands(e.Left, rel)
	if err != nil {
		return nil, err
	}
	op := e.Op
	if e.All {
		op = logical.Opposite(op)
	}
	if len(left) > 1 && op != expr.Equal && op != expr.NotEqual {
		return nil, errorAt(e, "only = and != can compare several columns with a subquery")
	}
	pairs := make([]*expr.Expr, len(left))
	for i, c := range rel.columns {
		if pairs[i], err = s.apply(e, op, left[i], c.Ref()); err != nil {
			return nil, err
		}
	}
	join := &logical.Join{Kind: expr.MarkJoin, Right: rel.plan, Condition: expr.AllOf(pairs...), NullAware: true}
	if join.Mark = s.ids.New("any", types.Boolean); op == expr.NotEqual {
		join.Condition = expr.AnyOf(pairs...)
	}
	mark, err := s.deferJoin(e, join.Mark, join)
	if err == nil && e.All {
		mark = test(expr.Not, mark)
	}
	return mark, err
}

// operands binds what is compared with a subquery, as one value for each of its columns.
func (s *scope) operands(left ast.Expr, rel *relation) ([]*expr.Expr, error) {
	nodes := []ast.Expr{left}
	isStruct := len(rel.columns) == 1 && rel.columns[0].Type.Kind == types.KindStruct
	if row, ok := left.(*ast.Row); ok && !isStruct {
		nodes = row.Items
	}
	operands, err := tryAll(nodes, s.expr)
	if err != nil {
		return nil, err
	}
	if len(operands) != len(rel.columns) {
		return nil, errorAt(left, "%s cannot be compared with a subquery of %s", counted(len(operands), "value"), counted(len(rel.columns), "column"))
	}
	for i, operand := range operands {
		if function.IsVolatile(operand) {
			operands[i] = s.beforehand("operand", operand) // Or it would differ for each row of the subquery.
		}
	}
	return operands, nil
}

func (s *scope) deferJoin(at ast.Node, result expr.Column, join *logical.Join) (*expr.Expr, error) {
	join.Lateral, join.Span = true, s.span(at)
	reads := joinReads(join)
	return s.block.postpone(result, nested, join, reads), s.refuseLambdaParams(at, "a subquery", reads)
}

// joinReads returns what a deferred join needs from its left side, or from further out.
func joinReads(join *logical.Join) []expr.Column {
	own := logical.SetOf(join.Right.Columns())
	compared := slices.DeleteFunc(expr.Reads(join.Condition), func(c expr.Column) bool { return own[c.ID] })
	return append(logical.OuterColumns(join.Right), compared...)
}
