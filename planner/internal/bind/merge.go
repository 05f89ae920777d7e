package bind

import (
	"slices"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/planner/internal/ast"
	"github.com/chert-sql/chert/planner/internal/logical"
)

// merging is a MERGE. Its new table is the old rows, each joined with its one match, and then the source's rows that match none.
type merging struct {
	*scope
	node   *ast.Merge
	source *relation
	use    func(ast.Node) (*relation, error)
}

// outcome is the rows of one of those two parts, each with the number of the clause that applies to it, or 0.
type outcome struct {
	plan   logical.Node
	clause *expr.Expr
	kept   *relation // The rows to store.
}

func (s *scope) merge(n *ast.Merge) (*Statement, error) {
	source, err := s.relation(n.Source, nil)
	if err != nil {
		return nil, err
	}
	source = &relation{plan: source.plan, columns: source.shown()}
	m := &merging{scope: s, node: n, source: source, use: s.reusable("source", s.project(source.plan, source.names(), source.refs()))}
	inserts := func(c *ast.MergeClause) bool { return c.Match == ast.NotMatched }
	t, err := s.target("MERGE", n.Table, n.Alias)
	if err != nil {
		return nil, err
	}
	write := t.rewrite("MERGE")
	var parts []*outcome
	changes := slices.DeleteFunc(slices.Clone(n.Clauses), inserts)
	if write.Overwrite = len(changes) > 0; write.Overwrite {
		part, err := m.oldRows(t, changes)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	if len(changes) < len(n.Clauses) {
		part, err := m.newRows(slices.DeleteFunc(slices.Clone(n.Clauses), func(c *ast.MergeClause) bool { return !inserts(c) }))
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	rows := &logical.Union{Cols: s.newColumns(t.Fields())}
	affected := &logical.Union{Cols: []expr.Column{s.ids.New("clause", types.Int)}}
	for _, part := range parts {
		rows.Inputs = append(rows.Inputs, part.kept.plan)
		changed := logical.Filtered(part.plan, test(expr.NotEqual, part.clause, function.IntLiteral(0)))
		affected.Inputs = append(affected.Inputs, s.project(changed, []string{"clause"}, []*expr.Expr{part.clause}).plan)
	}
	return &Statement{Command: write, Query: relationOf(rows).query(), Affected: s.rowCount(affected)}, nil
}

// sourceRows returns a new use of the source, under its names.
func (m *merging) sourceRows() (*relation, error) {
	rows, err := m.use(m.node.Source)
	if err != nil {
		return nil, err
	}
	return rows.namedLike(m.source), nil
}

func (m *merging) oldRows(t *target, clauses []*ast.MergeClause) (*outcome, error) {
	source, err := m.sourceRows()
	if err != nil {
		return nil, err
	}
	both := &relation{columns: slices.Concat(t.rows.columns, source.columns)}
	marker := m.assign("matched", expr.Bool(true))
	join := &logical.Join{Kind: expr.SingleJoin, Left: t.rows.plan, Right: logical.Extended(source.plan, marker), Span: m.span(m.node.On)}
	matched := test(expr.IsNotNull, marker.Column.Ref())
	needsOneMatch := func(c *ast.MergeClause) bool { return c.Match == ast.Matched && (!c.Delete || c.Condition != nil) }
	if !slices.ContainsFunc(clauses, needsOneMatch) {
		join.Kind, join.Mark = expr.MarkJoin, m.ids.New("matched", types.Boolean)
		matched = join.Mark.Ref()
	}
	if both.plan, err = m.reading(both).joinOn(join, m.node.On); err != nil {
		return nil, err
	}
	s := m.reading(both).in("MERGE", nested)
	branches, err := tryAll(clauses, func(c *ast.MergeClause) (branch, error) {
		if c.Match == ast.Matched {
			return s.branch(t, source, c, matched)
		}
		alone := *s
		alone.input = t.rows
		return alone.branch(t, source, c, test(expr.Not, matched))
	})
	if err != nil {
		return nil, err
	}
	return s.outcome(t, branches, t.rows.refs()), nil
}

func (m *merging) newRows(clauses []*ast.MergeClause) (*outcome, error) {
	t, err := m.target("MERGE", m.node.Table, m.node.Alias)
	if err != nil {
		return nil, err
	}
	source, err := m.sourceRows()
	if err != nil {
		return nil, err
	}
	both := &relation{columns: slices.Concat(t.rows.columns, source.columns)}
	unmatched, err := m.reading(both).joinOn(&logical.Join{Kind: expr.AntiJoin, Left: source.plan, Right: t.rows.plan}, m.node.On)
	if err != nil {
		return nil, err
	}
	s := m.reading(source.over(unmatched)).in("MERGE", nested)
	branches, err := tryAll(clauses, func(c *ast.MergeClause) (branch, error) { return s.branch(t, source, c, expr.Bool(true)) })
	if err != nil {
		return nil, err
	}
	return s.outcome(t, branches, nil), nil
}

// branch is a bound WHEN clause.
type branch struct {
	condition *expr.Expr
	row       []*expr.Expr // Nil for DELETE. A nil value leaves its column as it was.
}

func (s *scope) branch(t *target, source *relation, c *ast.MergeClause, applies *expr.Expr) (b branch, err error) {
	if b.condition, err = s.condition(c.Condition); err != nil {
		return b, err
	}
	if b.condition == nil {
		b.condition = applies
	} else {
		b.condition = choose(applies, b.condition, expr.Bool(false))
	}
	switch {
	case c.Delete:
		return b, nil
	case c.Star:
		b.row, err = s.sameNames(t, source, c)
		return b, err
	}
	set := slices.Clone(c.Set)
	if len(set) > 0 && set[0].Column == nil {
		if len(set) != len(t.Columns) {
			return b, errorAt(c, "INSERT gives %s for %s", counted(len(set), "value"), counted(len(t.Columns), "column"))
		}
		for i, column := range t.Columns {
			set[i].Column = &ast.Name{At: c.At, Parts: []string{column.Name}}
		}
	}
	if b.row, err = s.assignments(t, set); err != nil || c.Match != ast.NotMatched {
		return b, err
	}
	for i, column := range t.Columns {
		if b.row[i] != nil && slices.ContainsFunc(expr.Reads(b.row[i]), t.rows.has) {
			return b, errorAt(c, "INSERT cannot set single fields of %q", column.Name)
		}
		if b.row[i] == nil {
			if b.row[i], err = s.defaultOf(c, column); err == nil {
				b.row[i], err = s.constrained(b.row[i], column)
			}
			if err != nil {
				return b, err
			}
		}
	}
	return b, nil
}

// sameNames is the row of UPDATE SET * and INSERT *.
func (s *scope) sameNames(t *target, source *relation, at *ast.MergeClause) ([]*expr.Expr, error) {
	row := make([]*expr.Expr, len(t.Columns))
	for i, c := range t.Columns {
		if len(source.matches(nil, c.Name)) == 0 {
			return nil, errorAt(at, "the source has no column %q", c.Name).Suggest(c.Name, source.names())
		}
		from, err := source.only(&ast.Name{At: at.At, Parts: []string{c.Name}})
		if err == nil {
			row[i], err = s.byName(at, from.Ref(), c.Type)
		}
		if err == nil {
			row[i], err = s.assignable(row[i], c)
		}
		if err != nil {
			return nil, err
		}
	}
	return s.constrainedRow(t, row)
}

// outcome applies the first branch that fits each row. A row that none fits becomes otherwise, or is dropped if that is nil.
func (s *scope) outcome(t *target, branches []branch, otherwise []*expr.Expr) *outcome {
	var cases, dropped []*expr.Expr
	for i, b := range branches {
		cases = append(cases, b.condition, function.IntLiteral(int64(i+1)))
	}
	clause := s.block.once("clause", choose(append(cases, function.IntLiteral(0))...))
	is := func(number int) *expr.Expr { return test(expr.Equal, clause, function.IntLiteral(int64(number))) }
	if otherwise == nil {
		dropped, otherwise = append(dropped, is(0)), mapAll(t.Fields(), func(f types.Field) *expr.Expr { return expr.Null(f.Type) })
	}
	columns := make([][]*expr.Expr, len(otherwise))
	for i, b := range branches {
		if b.row == nil {
			dropped = append(dropped, is(i+1))
		}
		for position, value := range b.row {
			if value != nil {
				columns[position] = append(columns[position], is(i+1), value)
			}
		}
	}
	row := make([]*expr.Expr, len(columns))
	for i := range row {
		row[i] = choose(append(columns[i], otherwise[i])...)
	}
	plan := s.block.attach(s.input.plan, clause)
	kept := s.block.attach(logical.Filtered(plan, test(expr.Not, expr.AnyOf(dropped...))), row...)
	return &outcome{plan: plan, clause: clause, kept: s.project(kept, t.rows.names(), row)}
}
