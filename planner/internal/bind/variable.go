package bind

import (
	"slices"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
	"github.com/chert-sql/chert/planner/internal/logical"
)

// variablePrefix returns how many parts of a name are the "session" or "system.session" before a variable.
func variablePrefix(parts []string) int {
	switch {
	case len(parts) > 2 && fold(parts[0]) == statement.System && fold(parts[1]) == "session":
		return 2
	case len(parts) > 1 && fold(parts[0]) == "session":
		return 1
	}
	return 0
}

// sessionVariable returns the value that a name begins with, or nil, and how many parts that takes.
func (s *scope) sessionVariable(name *ast.Name) (value *expr.Expr, used int, err error) {
	prefix := variablePrefix(name.Parts)
	v := s.session.Catalog.Variable(name.Parts[prefix])
	if v == nil {
		return nil, 0, nil
	}
	err = s.defining.note(s, name, dataset.Name{Schema: statement.Temporary, Name: v.Name}, statement.VariableObject)
	return &expr.Expr{Type: v.Type, Value: v.Value, Span: s.span(name)}, prefix + 1, err
}

// variableNamed returns the variable, or if there is none one that has only its name.
func (s *scope) variableNamed(name *ast.Name) (v statement.Variable, exists bool, err error) {
	prefix := variablePrefix(name.Parts)
	if len(name.Parts) > prefix+1 {
		return v, false, errorAt(name, "a variable can only be in the schema session")
	}
	if found := s.session.Catalog.Variable(name.Parts[prefix]); found != nil {
		return *found, true, nil
	}
	return statement.Variable{Name: name.Parts[prefix]}, false, nil
}

func (s *scope) existingVariable(name *ast.Name) (statement.Variable, error) {
	v, exists, err := s.variableNamed(name)
	if err == nil && !exists {
		err = errorAt(name, "unknown variable %q", dotted(name)).WithHint("make it with DECLARE")
	}
	return v, err
}

func (s *scope) declare(n *ast.Declare) (*Statement, error) {
	value := expr.Null(types.Null)
	var err error
	if n.Default != nil {
		value, err = s.in("a default", 0).expr(n.Default)
	} else if n.Type == nil {
		err = errorAt(n, "a variable needs a type or a default")
	}
	if n.Type != nil && err == nil {
		value, err = function.Cast(s.env, value, *n.Type)
	}
	if err != nil {
		return nil, err
	}
	variables, err := tryAll(n.Names, func(name *ast.Name) (statement.Variable, error) {
		v, exists, err := s.variableNamed(name)
		if exists && !n.OrReplace {
			err = errorAt(name, "the variable %q already exists", v.Name).WithHint("use DECLARE OR REPLACE")
		}
		return statement.Variable{Name: v.Name, Type: value.Type, Default: n.DefaultText}, err
	})
	if err != nil {
		return nil, err
	}
	return s.assignVariables("DECLARE", variables, logical.OneRow(), slices.Repeat([]*expr.Expr{value}, len(variables)))
}

func (s *scope) setVariables(n *ast.SetVariables) (*Statement, error) {
	variables, err := tryAll(n.Names, s.existingVariable)
	if err != nil {
		return nil, err
	}
	names := mapAll(n.Names, func(name *ast.Name) ast.Ident { return ast.Ident{At: name.At, Text: name.Parts[len(name.Parts)-1]} })
	if err := refuseRepeats(names, "variable"); err != nil {
		return nil, err
	}
	if n.Query != nil {
		rel, err := s.query(n.Query)
		if err != nil {
			return nil, err
		}
		if len(rel.columns) != len(variables) {
			return nil, errorAt(n.Query, "the query has %s for %s", counted(len(rel.columns), "column"), counted(len(variables), "variable"))
		}
		single := &logical.Join{Kind: expr.SingleJoin, Left: logical.OneRow(), Right: rel.plan, Condition: expr.Bool(true), Lateral: true}
		return s.assignVariables("SET", variables, single, rel.refs())
	}
	values := make([]*expr.Expr, len(variables))
	for i, v := range variables {
		if values[i], err = s.in("SET VAR", nested).valueFor(n.Values[i], dataset.Column{Name: v.Name, Type: v.Type, Default: v.Default}); err != nil {
			return nil, err
		}
	}
	return s.assignVariables("SET", variables, s.block.attach(logical.OneRow(), values...), values)
}

// assignVariables takes values over a plan that has exactly one row.
func (s *scope) assignVariables(verb string, variables []statement.Variable, plan logical.Node, values []*expr.Expr) (*Statement, error) {
	for i, v := range variables {
		cast, err := function.Cast(s.env, values[i], v.Type)
		if err != nil {
			return nil, usererr.Locate(err, values[i].Span)
		}
		values[i] = cast
	}
	row := s.project(plan, mapAll(variables, func(v statement.Variable) string { return v.Name }), values)
	return &Statement{Command: &statement.SetVariables{Verb: verb, Variables: variables}, Query: row.query()}, nil
}

func (s *scope) dropVariable(n *ast.Drop, drop *statement.Drop) error {
	v, _, err := s.variableNamed(n.Name)
	if drop.Name.Name = v.Name; !n.IfExists {
		_, err = s.existingVariable(n.Name)
	}
	return err
}

// identifier computes the argument of IDENTIFIER, while its statement is still being read.
func (b *binder) identifier(text string, e ast.Expr) (string, error) {
	literal, err := b.scopeOf(&source{text: text, schema: b.env.Schema, isStatement: true}).constant(e, "the argument of IDENTIFIER")
	if err != nil {
		return "", err
	}
	if literal.Value.Null || literal.Type.Kind != types.KindString {
		return "", errorAt(e, "the argument of IDENTIFIER must be a string")
	}
	return literal.Value.Str, nil
}
