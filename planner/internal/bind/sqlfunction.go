package bind

import (
	"maps"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
	"github.com/chert-sql/chert/planner/internal/logical"
	"github.com/chert-sql/chert/planner/internal/syntax"
)

// findFunction returns a function written in SQL, or nil.
func (s *scope) findFunction(name *ast.Name) (*dataset.Function, error) {
	if len(name.Parts) == 1 {
		f, err := s.session.Catalog.Function(dataset.Name{Schema: statement.Temporary, Name: name.Parts[0]})
		if f != nil || err != nil {
			return f, err
		}
	}
	stored, err := s.storedName(name)
	if err != nil {
		return nil, err
	}
	return s.session.Catalog.Function(stored)
}

func functionName(call *ast.Call) *ast.Name {
	return &ast.Name{At: ast.At{Span: call.NameSpan}, Parts: strings.Split(call.Name, ".")}
}

// storedCall binds a call of a scalar function that is not built in.
func (s *scope) storedCall(call *ast.Call) (*expr.Expr, error) {
	f, err := s.findFunction(functionName(call))
	if err != nil {
		return nil, err
	}
	if f == nil {
		return nil, usererr.Locate(function.Unknown(call.Name), call.NameSpan)
	}
	body, def, err := s.invoke(call, f)
	if err != nil {
		return nil, err
	}
	if def.Query != nil {
		return nil, errorAt(call, "%s is a table function, which belongs in FROM", call.Name)
	}
	// The body's subqueries go where the call stands.
	body.block, body.clause, body.allows = s.block, s.clause, s.allows&nested
	remembered := s.block.subqueries
	s.block.subqueries = nil
	defer func() { s.block.subqueries = remembered }()
	value, err := body.scalarBody(def)
	if err != nil {
		return nil, body.source.explain(err)
	}
	return value, nil
}

func (s *scope) storedTableCall(call *ast.Call) (*relation, error) {
	f, err := s.findFunction(functionName(call))
	if err != nil {
		return nil, err
	}
	if refusal := function.Omitted(call.Name); f == nil && refusal != nil {
		return nil, usererr.Locate(refusal, call.NameSpan)
	}
	if f == nil {
		known := append(slices.Collect(maps.Keys(s.readers())), "range", "explode", "posexplode", "inline", "stack")
		return nil, usererr.At(call.NameSpan, "unknown table function %q", call.Name).Suggest(call.Name, known)
	}
	body, def, err := s.invoke(call, f)
	if err != nil {
		return nil, err
	}
	if def.Query == nil {
		return nil, errorAt(call, "%s is not a table function", call.Name)
	}
	rel, err := body.tableBody(def)
	if err != nil {
		return nil, body.source.explain(err)
	}
	return s.beneathArguments(body.variables, rel), nil
}

// beneathArguments computes the subqueries among a table function's arguments before its rows.
func (s *scope) beneathArguments(args []variable, rel *relation) *relation {
	if len(s.block.deferred) == 0 {
		return rel
	}
	left := s.block.attach(logical.OneRow(), mapAll(args, func(v variable) *expr.Expr { return v.value })...)
	return rel.over(lateral(left, rel.plan))
}

// invoke returns the scope of a function's body, in which its parameters have the call's values.
func (s *scope) invoke(call *ast.Call, f *dataset.Function) (*scope, *ast.CreateFunction, error) {
	if err := refuseModifiers(call); err != nil {
		return nil, nil, err
	}
	if err := s.defining.note(s, call, f.Name, statement.Function); err != nil {
		return nil, nil, err
	}
	body, err := s.enter(call, describe(statement.Function, f.Name), f.Text, f.Schema)
	if err != nil {
		return nil, nil, err
	}
	body.source.seesTemporary = func(string) bool { return statement.IsTemporary(f.Name.Schema) }
	tree, err := syntax.Parse(f.Text, s.syntaxOptions())
	def, ok := tree.(*ast.CreateFunction)
	if !ok {
		return nil, nil, errorAt(call, "the definition of %s cannot be read: %v", call.Name, err)
	}
	nodes, err := placeArguments(call, def.Params)
	if err != nil {
		return nil, nil, err
	}
	for i, param := range def.Params {
		var value *expr.Expr
		if nodes[i] != nil {
			value, err = s.argument(nodes[i], param)
		} else if value, err = s.scopeOf(body.source).in("a default", 0).argument(param.Default, param); err != nil {
			err = body.source.explain(err)
		}
		if err != nil {
			return nil, nil, err
		}
		if function.IsVolatile(value) {
			value = s.beforehand(param.Name.Text, value)
		}
		value = s.repeatable(param.Name.Text, value)
		body.variables = append(body.variables, variable{name: param.Name.Text, function: f.Name.Name, value: value})
	}
	return body, def, nil
}

// placeArguments returns the argument for each parameter, or nil where its default applies.
func placeArguments(call *ast.Call, params []*ast.ColumnDef) ([]ast.Expr, error) {
	if len(call.Args) > len(params) {
		return nil, errorAt(call, "%s takes %s, not %d", call.Name, counted(len(params), "argument"), len(call.Args))
	}
	names := mapAll(params, func(p *ast.ColumnDef) string { return fold(p.Name.Text) })
	nodes := make([]ast.Expr, len(params))
	for position, arg := range call.Args {
		if named, ok := arg.(*ast.NamedArg); ok {
			if position, arg = slices.Index(names, fold(named.Name.Text)), named.Value; position < 0 {
				return nil, errorAt(named.Name, "%s has no parameter %q", call.Name, named.Name.Text).Suggest(named.Name.Text, names)
			}
		}
		if nodes[position] != nil {
			return nil, errorAt(arg, "the parameter %q of %s is given twice", names[position], call.Name)
		}
		nodes[position] = arg
	}
	for i, param := range params {
		if nodes[i] == nil && param.Default == nil {
			return nil, errorAt(call, "%s needs a value for its parameter %q", call.Name, param.Name.Text)
		}
	}
	return nodes, nil
}

func (s *scope) argument(e ast.Expr, param *ast.ColumnDef) (*expr.Expr, error) {
	value, err := s.expr(e)
	if err != nil {
		return nil, err
	}
	if !function.CanCastImplicitly(value.Type, param.Type) {
		return nil, errorAt(e, "the parameter %q must be %s, not %s", param.Name.Text, param.Type, value.Type)
	}
	return function.Coerce(value, param.Type), nil
}

func (s *scope) scalarBody(def *ast.CreateFunction) (*expr.Expr, error) {
	body := def.Body
	if subquery, ok := body.(*ast.Subquery); ok {
		if only := soleExpression(subquery.Query); only != nil {
			body = only
		}
	}
	value, err := s.expr(body)
	if err != nil || def.Returns == nil {
		return value, err
	}
	value, err = function.Cast(s.env, value, *def.Returns)
	return value, usererr.Locate(err, body.Where())
}

// soleExpression returns x for the query SELECT x, and nil for any other.
func soleExpression(q *ast.Query) ast.Expr {
	node, ok := q.Body.(*ast.Select)
	if !ok || len(q.With) > 0 || hasTail(q) || len(node.Items) != 1 || node.From != nil ||
		node.Filter != nil || node.GroupBy != nil || node.Having != nil || node.Qualify != nil {
		return nil
	}
	return node.Items[0].Expr
}

func (s *scope) tableBody(def *ast.CreateFunction) (*relation, error) {
	rel, err := s.query(def.Query)
	if err != nil || len(def.Columns) == 0 {
		return rel, err
	}
	if len(def.Columns) != len(rel.columns) {
		return nil, errorAt(def.Query, "the query has %s, but the function returns %d", counted(len(rel.columns), "column"), len(def.Columns))
	}
	casts := rel.refs()
	for i, c := range def.Columns {
		if casts[i], err = function.Cast(s.env, casts[i], c.Type); err != nil {
			return nil, usererr.Locate(err, c.Span)
		}
	}
	return s.project(rel.plan, mapAll(def.Columns, func(c *ast.ColumnDef) string { return c.Name.Text }), casts), nil
}

func (s *scope) createFunction(n *ast.CreateFunction) (*Statement, error) {
	name, err := s.newName(n.Name, n.Temporary)
	if err != nil {
		return nil, err
	}
	if len(n.Name.Parts) == 1 && builtin(fold(name.Name)) != nil {
		return nil, errorAt(n.Name, "%s is a built-in function", name.Name).WithHint("choose another name")
	}
	if err := refuseRepeats(mapAll(n.Params, func(p *ast.ColumnDef) ast.Ident { return p.Name }), "parameter"); err != nil {
		return nil, err
	}
	for _, def := range slices.Concat(n.Params, n.Columns) {
		if def.NotNull {
			return nil, usererr.Unsupported(def.Span, "NOT NULL in a function's definition")
		}
	}
	s.defining = &definition{object: statement.Function, name: name}
	body := s.in("the body of a function", nested)
	for _, param := range n.Params {
		if param.Default != nil {
			if _, err := s.in("a default", 0).argument(param.Default, param); err != nil {
				return nil, err
			}
		}
		value := s.ids.New(param.Name.Text, param.Type).Ref()
		body.variables = append(body.variables, variable{name: param.Name.Text, function: name.Name, value: value})
	}
	if n.Query != nil {
		_, err = body.tableBody(n)
	} else {
		_, err = body.scalarBody(n)
	}
	if err != nil {
		return nil, err
	}
	create := &statement.CreateFunction{Function: dataset.Function{Name: name, Text: s.text(n), Schema: s.source.schema}}
	create.IfExists, err = ifExists(n, n.OrReplace, n.IfNotExists)
	return &Statement{Command: create}, err
}
