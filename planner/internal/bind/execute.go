package bind

import (
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/planner/internal/ast"
	"github.com/chert-sql/chert/planner/internal/syntax"
)

// execute binds the statement in a string, with the values after USING as its parameters.
func (s *scope) execute(n *ast.Execute) (*Statement, error) {
	text, err := s.constant(n.Text, "the statement of EXECUTE IMMEDIATE")
	if err != nil {
		return nil, err
	}
	if text.Value.Null || text.Type.Kind != types.KindString {
		return nil, errorAt(n.Text, "the statement of EXECUTE IMMEDIATE must be a string")
	}
	session := *s.session
	session.Positional, session.Named = nil, map[string]*expr.Expr{}
	positions, isAlias := map[string]int{}, map[string]bool{}
	for i, item := range n.Using {
		value, err := s.constant(item.Expr, "a value after USING")
		if err != nil {
			return nil, err
		}
		name := s.columnName(item.Expr)
		if len(item.Aliases) > 0 {
			if name = item.Aliases[0].Text; isAlias[name] {
				return nil, errorAt(item.Aliases[0], "the name %q is given to two values", name)
			}
			isAlias[name] = true
		}
		session.Positional, session.Named[name], positions[name] = append(session.Positional, value), value, i
	}
	inner, err := s.enter(n.Text, "the statement of EXECUTE IMMEDIATE", text.Value.Str, s.source.schema)
	if err != nil {
		return nil, err
	}
	s.session, inner.source.isStatement = &session, true
	isUsed := map[int]bool{}
	bound, err := inner.executed(n.Into, func(p *ast.Parameter) {
		if p.Name == "" {
			isUsed[p.Position] = true
		} else {
			isUsed[positions[p.Name]] = true
		}
	})
	for i, item := range n.Using {
		if err == nil && !isUsed[i] { // Spark accepts it.
			s.warn(errorAt(item.Expr, "this value has no effect, since no parameter of the statement takes it"))
		}
	}
	return bound, inner.source.explain(err)
}

func (s *scope) executed(into []*ast.Name, onParameter func(*ast.Parameter)) (*Statement, error) {
	options := s.syntaxOptions()
	options.Parameter = onParameter
	tree, err := syntax.Parse(s.source.text, options)
	if err != nil {
		return nil, err
	}
	if len(into) == 0 {
		return s.statement(tree)
	}
	q, ok := tree.(*ast.Query)
	if !ok {
		return nil, errorAt(tree, "INTO needs a query")
	}
	return s.setVariables(&ast.SetVariables{Names: into, Query: q})
}
