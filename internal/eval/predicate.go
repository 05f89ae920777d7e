package eval

import (
	"slices"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/vector"
)

// predicate writes to out those of rows for which a condition is true, and returns them.
// There is at least one row. out is as long as rows, and may be the same memory.
type predicate func(out, rows []int32, b *vector.Batch) ([]int32, error)

func compilePredicate(env *function.Env, input []expr.Column, e *expr.Expr, dictionaries bool) (predicate, error) {
	if dictionaries {
		if column, ok := soleColumn(e); ok {
			return perEntryPredicate(env, input, column, e)
		}
	}
	s := &scope{env: env, input: input, dictionaries: dictionaries}
	var p predicate
	switch {
	case e.IsCall(expr.And):
		p = allOf(s, e.Args)
	case e.IsCall(expr.Or):
		p = anyOf(s, e.Args)
	default:
		p = bySelector(s, e)
	}
	return p, s.err
}

func (s *scope) predicates(conditions []*expr.Expr) []predicate {
	parts := make([]predicate, len(conditions))
	for i, condition := range conditions {
		parts[i] = s.predicate(condition)
	}
	return parts
}

func allOf(s *scope, conditions []*expr.Expr) predicate {
	parts := s.predicates(conditions)
	return func(out, rows []int32, b *vector.Batch) (_ []int32, err error) {
		for _, part := range parts {
			if rows, err = part(out[:len(rows)], rows, b); err != nil || len(rows) == 0 {
				break
			}
		}
		return rows, err
	}
}

func anyOf(s *scope, conditions []*expr.Expr) predicate {
	parts := s.predicates(conditions)
	var remaining, matches []int32
	var marks rowMarks
	return func(out, rows []int32, b *vector.Batch) ([]int32, error) {
		open := rows
		for i := 0; i < len(parts) && len(open) > 0; i++ {
			passed, err := parts[i](vector.Resize(&matches, len(open)), open, b)
			if err != nil {
				return nil, err
			}
			if len(passed) > 0 {
				open = marks.subtract(vector.Resize(&remaining, len(open)), open, passed)
			}
		}
		return marks.subtract(out, rows, open), nil
	}
}

// rowMarks is scratch space that is all false between calls.
type rowMarks []bool

// subtract writes to out those of rows that are not among some, its subset. out may be the same memory as rows.
func (m *rowMarks) subtract(out, rows, some []int32) []int32 {
	if len(some) == len(rows) {
		return out[:0]
	}
	if last := int(rows[len(rows)-1]); last >= len(*m) {
		*m = make([]bool, 2*last+1)
	}
	marks, n := *m, 0
	for _, row := range some {
		marks[row] = true
	}
	for _, row := range rows {
		out[n] = row
		n += vector.Bit(!marks[row])
		marks[row] = false
	}
	return out[:n]
}

func byValue(s *scope, e *expr.Expr) predicate {
	compute := s.evaluators(e)[0]
	return func(out, rows []int32, b *vector.Batch) ([]int32, error) {
		v, err := compute(b, rows)
		if err != nil {
			return nil, err
		}
		n := 0
		for i, row := range rows {
			out[n] = row
			n += vector.Bit(v.Bools[i] && !v.IsNull(i))
		}
		return out[:n], nil
	}
}

func isCall(e *expr.Expr) bool { return e.Kind == expr.KindCall }

// bySelector uses the function's shortcut, if it has one, wherever the arguments allow, and otherwise byValue.
// It compiles no argument for both, or each condition within a condition would double the work.
func bySelector(s *scope, e *expr.Expr) predicate {
	if !isCall(e) || function.Lookup(e.Name).Selector == nil {
		return byValue(s, e)
	}
	selector := function.Lookup(e.Name).Selector(s.env, e)
	rejectsNulls := function.IsStrict(e) || e.IsCall(expr.IsNotNull)
	if selector == nil || !rejectsNulls && slices.ContainsFunc(e.Args, isCall) {
		return byValue(s, e)
	}
	arguments := newSelectorArgs(s, e.Args)
	var general predicate
	if !rejectsNulls {
		general = byValue(s, e)
	}
	var buffer []int32
	return func(out, rows []int32, b *vector.Batch) ([]int32, error) {
		args, inPlace, err := arguments.load(b, rows)
		if err != nil {
			return nil, err
		}
		if !rejectsNulls && slices.ContainsFunc(args, func(v *vector.Vector) bool { return v.Nulls != nil }) {
			return general(out, rows, b)
		}
		found, candidates := out, rows
		if !inPlace {
			found, candidates = vector.Resize(&buffer, len(rows)), vector.Sequence(len(rows))
		}
		for _, arg := range args {
			candidates = withoutNulls(found, candidates, arg)
		}
		if len(candidates) == 0 {
			return out[:0], nil
		}
		found = selector(found[:len(candidates)], candidates, args)
		if inPlace {
			return out[:copy(out, found)], nil
		}
		for i, at := range found {
			out[i] = rows[at]
		}
		return out[:len(found)], nil
	}
}

// selectorArgs gives a selector its arguments, where they lie if all are flat columns or literals.
type selectorArgs struct {
	columns  []int                        // The position of an argument that is a column, or -1.
	literals []func(n int) *vector.Vector // The source of one that is a literal, or nil.
	program  *program
	steps    []*step
	args     []*vector.Vector
}

func newSelectorArgs(s *scope, exprs []*expr.Expr) *selectorArgs {
	a := &selectorArgs{program: newProgram(s.env, s.input, s.dictionaries), args: make([]*vector.Vector, len(exprs)),
		literals: make([]func(int) *vector.Vector, len(exprs))}
	a.steps, s.err = a.program.compileAll(exprs)
	for i, e := range exprs {
		a.columns = append(a.columns, expr.IndexOf(s.input, e.ID))
		if e.Kind == expr.KindLiteral {
			a.literals[i] = repeater(e)
		}
	}
	return a
}

// load returns vectors that are indexed by the batch's rows if inPlace, and otherwise by position in rows.
func (a *selectorArgs) load(b *vector.Batch, rows []int32) (args []*vector.Vector, inPlace bool, err error) {
	inPlace = true
	for i := 0; i < len(a.args) && inPlace; i++ {
		switch {
		case a.literals[i] != nil:
			a.args[i] = a.literals[i](b.Len)
		case a.columns[i] >= 0 && b.Cols[a.columns[i]].Dict == nil:
			a.args[i] = b.Cols[a.columns[i]]
		default:
			inPlace = false
		}
	}
	if inPlace {
		return a.args, true, nil
	}
	if err := a.program.run(b, rows); err != nil {
		return nil, false, err
	}
	for i, s := range a.steps {
		a.args[i] = s.flat()
	}
	return a.args, false, nil
}
