package bind

import (
	"fmt"
	"slices"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
	"github.com/chert-sql/chert/planner/internal/logical"
	"github.com/chert-sql/chert/planner/internal/syntax"
)

// stored returns the query that gives a table's rows, from a value for each of its columns.
func (s *scope) stored(table *dataset.Entry, plan logical.Node, values []*expr.Expr) (*Query, error) {
	checked := make([]*expr.Expr, len(values))
	for i, c := range table.Columns {
		value, err := s.assignable(values[i], c)
		if err == nil {
			checked[i], err = s.constrained(value, c)
		}
		if err != nil {
			return nil, err
		}
	}
	return s.project(plan, fieldNames(table.Fields()), checked).query(), nil
}

// assignable casts a value to a column's type.
func (s *scope) assignable(value *expr.Expr, c dataset.Column) (*expr.Expr, error) {
	cast, err := function.StoreAssign(value, c.Type)
	if e := usererr.As(err); e != nil {
		return nil, &usererr.Error{Span: e.Span, Msg: fmt.Sprintf("%s in the column %q", e.Msg, c.Name), Hint: e.Hint}
	}
	return cast, err
}

// constrained makes a value of a column's type fail where it is too long, or NULL against NOT NULL.
func (s *scope) constrained(value *expr.Expr, c dataset.Column) (*expr.Expr, error) {
	f := formula{env: s.env}
	refuse := func(format string, args ...any) *expr.Expr {
		return function.Coerce(f.call("raise_error", function.StringLiteral(fmt.Sprintf(format, args...))), c.Type)
	}
	checked := value
	if c.Length > 0 {
		// Spaces beyond the length are cut off.
		length, kind, fit := function.IntLiteral(int64(c.Length)), "VARCHAR", "left"
		if c.Padded {
			kind, fit = "CHAR", "rpad"
		}
		checked = choose(f.call(expr.Greater, f.call("length", f.call("rtrim", value)), length),
			refuse("a value is too long for the column %q of type %s(%d)", c.Name, kind, c.Length), f.call(fit, value, length))
	}
	if c.NotNull {
		checked = expr.Call(expr.Coalesce, c.Type, checked, refuse("the column %q is NOT NULL, but got a NULL", c.Name))
	}
	return located(checked, value.Span), f.err
}

func (s *scope) defaultValue(e ast.Expr, c dataset.Column) (*expr.Expr, error) {
	value, err := s.scopeOf(s.source).in("a default", 0).expr(e)
	if err != nil {
		return nil, err
	}
	if value.Kind == expr.KindLiteral && value.Type.Kind == types.KindString && function.CanCast(value.Type, c.Type) {
		return function.Coerce(value, c.Type), nil // Other databases quote any default.
	}
	return s.assignable(value, c)
}

// defaultOf returns what a column holds when it is given no value.
func (s *scope) defaultOf(at ast.Node, c dataset.Column) (*expr.Expr, error) {
	if c.Default == "" {
		return expr.Null(c.Type), nil
	}
	inner := s.scopeOf(&source{text: c.Default, schema: s.source.schema, parent: s.source, what: fmt.Sprintf("the default of %q", c.Name), site: s.span(at)})
	tree, err := syntax.ParseExpr(c.Default, s.syntaxOptions())
	if err != nil {
		return nil, inner.source.explain(err)
	}
	value, err := inner.defaultValue(tree, c)
	return value, inner.source.explain(err)
}

// valueFor binds an expression that is stored in a column, and may be DEFAULT.
func (s *scope) valueFor(e ast.Expr, c dataset.Column) (*expr.Expr, error) {
	if isWord(e, "default") && len(s.input.matches(nil, "default")) == 0 {
		return s.defaultOf(e, c)
	}
	return s.checked(e)
}

// byName reorders the fields of structs, at any depth, to follow those of a type that has the same names.
func (s *scope) byName(at ast.Node, value *expr.Expr, t types.Type) (*expr.Expr, error) {
	switch {
	case value.Type.Kind != t.Kind || len(value.Type.Fields) != len(t.Fields) || hasNamesOf(value.Type, t):
		return value, nil
	case t.Kind == types.KindStruct:
		fields, err := tryAll(t.Fields, func(f types.Field) (*item, error) {
			field, err := s.field(value, ast.Ident{At: ast.At{Span: at.Where()}, Text: f.Name})
			if err == nil {
				field, err = s.byName(at, field, f.Type)
			}
			return &item{name: f.Name, value: field}, err
		})
		if err != nil {
			return nil, err
		}
		return s.rebuilt(at, value, fields)
	}
	params, last := s.newColumns(value.Type.Fields), len(t.Fields)-1
	body, err := s.byName(at, params[last].Ref(), t.Fields[last].Type)
	if err != nil {
		return nil, err
	}
	return s.apply(at, either(t.Kind == types.KindArray, "transform", "transform_values"), value, expr.Lambda(params, body))
}

func hasNamesOf(t, model types.Type) bool {
	return slices.EqualFunc(t.Fields, model.Fields, func(a, b types.Field) bool { return fold(a.Name) == fold(b.Name) && hasNamesOf(a.Type, b.Type) })
}
