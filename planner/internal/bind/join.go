package bind

import (
	"slices"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
	"github.com/chert-sql/chert/planner/internal/logical"
)

var joinKinds = [...]expr.JoinKind{
	ast.InnerJoin: expr.InnerJoin, ast.LeftJoin: expr.LeftJoin, ast.RightJoin: expr.RightJoin,
	ast.FullJoin: expr.FullJoin, ast.SemiJoin: expr.SemiJoin, ast.AntiJoin: expr.AntiJoin,
}

func (s *scope) join(n *ast.Join, hints joinHints) (*relation, error) {
	left, err := s.relation(n.Left, hints)
	if err != nil {
		return nil, err
	}
	beside := s
	if isLateral(n.Right) {
		beside = s.reading(left)
	}
	right, err := beside.relation(n.Right, hints)
	if err != nil {
		return nil, err
	}
	join := &logical.Join{Kind: joinKinds[n.Kind], Left: left.plan, Right: right.plan, Condition: expr.Bool(true)}
	join.Lateral = beside != s && slices.ContainsFunc(logical.OuterColumns(right.plan), left.has)
	if join.Lateral && (join.Kind == expr.RightJoin || join.Kind == expr.FullJoin) {
		return nil, errorAt(n.Right, "the right side of a %s join cannot read columns of its left side", join.Kind)
	}
	if n.Natural || len(n.Using) > 0 {
		return s.joinUsing(n, join, left, right)
	}
	both := &relation{plan: join, columns: slices.Concat(left.columns, right.columns)}
	if n.On != nil {
		if both.plan, err = s.reading(both).joinOn(join, n.On); err != nil {
			return nil, err
		}
	}
	if !join.Kind.KeepsRightColumns() {
		return left.over(both.plan), nil
	}
	return both, nil
}

// isLateral reports whether a relation sees those before it. A table function does so even without the keyword.
func isLateral(node ast.Relation) bool {
	switch n := node.(type) {
	case *ast.Aliased:
		return isLateral(n.Input)
	case *ast.Sample:
		return isLateral(n.Input)
	case *ast.Derived:
		return n.Lateral
	case *ast.TableFunction:
		return true
	}
	return false
}

// joinOn gives a join its condition, and a place to each subquery in that.
func (s *scope) joinOn(join *logical.Join, on ast.Expr) (_ logical.Node, err error) {
	if join.Condition, err = s.in("ON", nested).condition(on); err != nil {
		return nil, err
	}
	if len(s.block.deferred) == 0 {
		return join, nil
	}
	left, right := join.Left.Columns(), join.Right.Columns()
	var spanning []*expr.Expr
	for _, c := range expr.Reads(join.Condition) {
		switch sources := logical.SetOf(s.block.deferredReads(c.Ref())); {
		case len(sources.Among(left)) == 0:
			join.Right = s.block.attach(join.Right, c.Ref())
		case len(sources.Among(right)) == 0:
			join.Left = s.block.attach(join.Left, c.Ref())
		default:
			spanning = append(spanning, c.Ref())
		}
	}
	if spanning == nil {
		return join, nil
	}
	condition := join.Condition
	join.Condition = expr.Bool(true)
	switch join.Kind {
	case expr.InnerJoin:
		return s.block.filter(join, condition), nil
	case expr.FullJoin:
		return nil, usererr.Unsupported(on.Where(), "a subquery that reads both sides of a FULL JOIN")
	case expr.RightJoin:
		join.Kind, join.Left, join.Right = expr.LeftJoin, join.Right, join.Left
	}
	join.Right, join.Lateral = s.block.filter(join.Right, condition), true
	return join, nil
}

// joinUsing joins on equal names. Each such pair is shown once, before the other columns.
func (s *scope) joinUsing(n *ast.Join, join *logical.Join, left, right *relation) (*relation, error) {
	names := n.Using
	if n.Natural {
		for _, c := range left.shown() {
			if len(right.matches(nil, c.Name)) > 0 {
				names = append(names, ast.Ident{At: n.At, Text: c.Name})
			}
		}
	}
	var conditions []*expr.Expr
	var merged []logical.Assignment
	var keys, originals []column
	isKey := logical.ColumnSet{}
	for _, name := range names {
		l, r, err := usingPair(name, left, right)
		if err != nil {
			return nil, err
		}
		equal, err := s.apply(name, expr.Equal, l.Ref(), r.Ref())
		if err != nil {
			return nil, err
		}
		key := l
		switch join.Kind {
		case expr.RightJoin:
			key = r
		case expr.FullJoin:
			either, err := s.apply(name, expr.Coalesce, l.Ref(), r.Ref())
			if err != nil {
				return nil, err
			}
			merged = append(merged, s.assign(l.Name, either))
			key = column{Column: merged[len(merged)-1].Column}
		}
		for _, c := range []column{l, r} {
			if isKey[c.ID], c.visibility = true, qualifiedOnly; c.ID != key.ID {
				originals = append(originals, c)
			}
		}
		conditions, keys = append(conditions, equal), append(keys, key)
	}
	join.Condition = expr.AllOf(conditions...)
	others := slices.Clone(left.columns)
	if join.Kind.KeepsRightColumns() {
		others = append(others, right.columns...)
	} else {
		originals = nil
	}
	others = slices.DeleteFunc(others, func(c column) bool { return isKey[c.ID] })
	return &relation{plan: logical.Extended(join, merged...), columns: slices.Concat(keys, originals, others)}, nil
}

func usingPair(name ast.Ident, left, right *relation) (l, r column, err error) {
	find := func(side string, rel *relation) (column, error) {
		if len(rel.matches(nil, name.Text)) == 0 {
			return column{}, errorAt(name, "the USING column %q is not on the %s side of the join", name.Text, side).Suggest(name.Text, rel.names())
		}
		return rel.only(nameOf(name))
	}
	if l, err = find("left", left); err == nil {
		r, err = find("right", right)
	}
	return l, r, err
}
