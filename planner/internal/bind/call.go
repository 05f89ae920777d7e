package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
)

// writtenCall is a call as the user wrote it, before its function rewrote it.
type writtenCall struct {
	name string
	args []*expr.Expr
}

// builtin returns the function that users know by the name, or nil.
func builtin(name string) *function.Function {
	if strings.HasPrefix(name, "$") {
		return nil
	}
	return function.Lookup(name)
}

func (s *scope) call(call *ast.Call) (*expr.Expr, error) {
	if s.precedence == keysFirst {
		if key := s.block.groups.byText[s.spelling(call)]; key != nil && !s.hides(key) {
			return key, nil // Its names mean columns, as they did in GROUP BY.
		}
	}
	f := builtin(call.Name)
	switch {
	case f == nil:
		return s.storedCall(call)
	case call.Over != nil && (f.Class == function.Aggregate || f.Class == function.Window):
		return s.windowCall(call, f)
	case f.Class == function.Aggregate:
		return s.aggregateCall(call, f)
	case f.Class == function.Window:
		return nil, errorAt(call, "the window function %s needs an OVER clause", call.Name)
	case f.Class == function.Generator:
		return nil, errorAt(call, "the generator %s must be a whole select item", call.Name).WithHint("or use LATERAL VIEW")
	}
	if err := refuseModifiers(call); err != nil {
		return nil, err
	}
	switch f.Name {
	case "struct":
		return s.structOf(call, call.Args)
	case "window", "session_window":
		return s.timeWindowCall(call)
	case "range":
		return nil, errorAt(call, "range is a table function, which belongs in FROM").WithHint("sequence gives an array")
	case "input_file_name", "input_file_block_start", "input_file_block_length":
		return s.originCall(call)
	case "grouping", "grouping_id":
		return s.groupingCall(call)
	}
	args, err := s.arguments(call, f)
	if err != nil {
		return nil, err
	}
	return s.apply(call, call.Name, args...)
}

// refuseModifiers is for a call that is neither an aggregate nor a window function.
func refuseModifiers(call *ast.Call) error {
	var modifier string
	switch {
	case call.Over != nil:
		modifier = "OVER"
	case call.Distinct:
		modifier = "DISTINCT"
	case call.Filter != nil:
		modifier = "FILTER"
	case call.WithinGroup != nil:
		modifier = "WITHIN GROUP"
	case call.Nulls != ast.NullsUnstated:
		modifier = "IGNORE NULLS or RESPECT NULLS"
	default:
		return nil
	}
	return errorAt(call, "%s does not take %s, since it is not an aggregate function", call.Name, modifier)
}

// apply binds a function to bound arguments.
func (s *scope) apply(at ast.Node, name string, args ...*expr.Expr) (*expr.Expr, error) {
	args, err := s.padChars(name, args)
	if err != nil {
		return nil, err
	}
	bound, args, err := s.bindCompactly(at, name, args)
	if err != nil {
		return nil, usererr.Locate(err, at.Where())
	}
	bound = located(bound, s.span(at))
	if s.block.written != nil && bound.Kind == expr.KindCall && !slices.Contains(args, bound) {
		s.block.written[bound] = writtenCall{name, args}
	}
	return bound, nil
}

// arguments binds those of a built-in function. A star stands for its columns.
func (s *scope) arguments(call *ast.Call, f *function.Function) ([]*expr.Expr, error) {
	nodes, err := positional(call, f)
	if err != nil {
		return nil, err
	}
	args := make([]*expr.Expr, 0, len(nodes))
	for _, node := range nodes {
		var arg *expr.Expr
		switch e := node.(type) {
		case *ast.Star:
			if f.Name == function.Count && len(call.Args) == 1 && e.Qualifier == nil && e.Except == nil && !call.Distinct {
				continue
			}
			items, err := s.star(e)
			if err != nil {
				return nil, err
			}
			args = append(args, values(items)...)
			continue
		case *ast.Lambda:
			arg, err = s.lambda(e, f, args)
		default:
			arg, err = s.expr(e)
		}
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	return args, nil
}

// positional puts any named arguments of a built-in function in their places.
func positional(call *ast.Call, f *function.Function) ([]ast.Expr, error) {
	if f.ArgNames == nil || !slices.ContainsFunc(call.Args, func(e ast.Expr) bool { _, ok := e.(*ast.NamedArg); return ok }) {
		return call.Args, nil
	}
	params := mapAll(f.ArgNames, func(name string) *ast.ColumnDef {
		param := &ast.ColumnDef{Name: ast.Ident{Text: name}}
		if fallback := f.ArgDefaults[name]; fallback != nil {
			param.Default = &ast.Literal{Type: fallback.Type, Value: fallback.Value}
		}
		return param
	})
	nodes, err := placeArguments(call, params)
	for i := range nodes {
		nodes[i] = cmp.Or(nodes[i], params[i].Default)
	}
	return nodes, err
}

func (s *scope) lambda(e *ast.Lambda, f *function.Function, before []*expr.Expr) (*expr.Expr, error) {
	if f.LambdaParams == nil {
		return nil, errorAt(e, "%s does not take a lambda", f.Name)
	}
	paramTypes, err := f.LambdaParams(before, len(before), len(e.Params))
	if err != nil {
		return nil, usererr.Locate(err, e.Span)
	}
	if len(paramTypes) != len(e.Params) {
		return nil, errorAt(e, "this lambda of %s must have %s", f.Name, counted(len(paramTypes), "parameter"))
	}
	if err := refuseRepeats(e.Params, "parameter"); err != nil {
		return nil, err
	}
	inner := *s
	inner.variables = slices.Clip(s.variables)
	params := make([]expr.Column, len(e.Params))
	for i, param := range e.Params {
		params[i] = s.ids.New(param.Text, paramTypes[i])
		s.lambdaParams[params[i].ID] = true
		inner.variables = append(inner.variables, variable{name: param.Text, value: params[i].Ref()})
	}
	body, err := inner.expr(e.Body)
	if err != nil {
		return nil, err
	}
	lambda := expr.Lambda(params, body)
	lambda.Span = s.span(e)
	return lambda, nil
}

func refuseRepeats(names []ast.Ident, what string) error {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[fold(name.Text)] {
			return errorAt(name, "the %s %q appears twice", what, name.Text)
		}
		seen[fold(name.Text)] = true
	}
	return nil
}

var comparisons = []string{expr.Equal, expr.NotEqual, expr.Less, expr.LessEqual, expr.Greater, expr.GreaterEqual, expr.NullSafeEqual, expr.In, "between"}

// padChars pads to one length the CHAR columns and string literals that are compared with each other.
func (b *binder) padChars(name string, args []*expr.Expr) ([]*expr.Expr, error) {
	isChar := func(e *expr.Expr) bool { return b.charWidths[e.ID] > 0 }
	if len(b.charWidths) == 0 || !slices.Contains(comparisons, name) || !slices.ContainsFunc(args, isChar) {
		return args, nil
	}
	width := 0
	for _, arg := range args {
		if !isChar(arg) && !arg.IsNullLiteral() && (arg.Kind != expr.KindLiteral || arg.Type.Kind != types.KindString) {
			return args, nil
		}
		width = max(width, b.charWidths[arg.ID], len([]rune(arg.Value.Str)))
	}
	f := formula{env: b.env}
	return mapAll(args, func(arg *expr.Expr) *expr.Expr {
		if b.charWidths[arg.ID] == width {
			return arg
		}
		return function.Folded(b.env, f.call("rpad", arg, function.IntLiteral(int64(width))))
	}), f.err
}
