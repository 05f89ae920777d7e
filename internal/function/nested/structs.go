package nested

import (
	"fmt"
	"slices"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
)

var anyValues = function.Any.Optional().Variadic()

func init() {
	mapGroup.Define("struct(value, ...)", "A struct of the values, whose fields are named after their columns.").
		Takes(anyValues).Binds(bindStruct).Runs(makeStruct).OnNulls().Safe()
	mapGroup.Define("named_struct(name, value, ...)", "A struct with the given fields.").Takes(anyValues).Binds(bindNamedStruct)
	mapGroup.Operator(expr.Field, "", "").Takes(function.Struct, function.Int.Const()).OnNulls().Safe().Prepares(prepareField).
		ReturnsBy(func(args []*expr.Expr) types.Type { return args[0].Type.Fields[args[1].Value.Int].Type }).Strict = true
}

// nameOf returns the name of the column or field that e reads, or else fallback.
func nameOf(e *expr.Expr, fallback string) string {
	switch {
	case e.Kind == expr.KindColumn:
		return e.Name
	case e.IsCall(expr.Field):
		return e.Args[0].Type.Fields[e.Args[1].Value.Int].Name
	case e.IsCall(eachField):
		return e.Args[0].Type.Element().Fields[e.Args[1].Value.Int].Name
	}
	return fallback
}

func structOf(values []*expr.Expr, name func(position int) string) *expr.Expr {
	fields := make([]types.Field, len(values))
	for i, value := range values {
		fields[i] = types.Field{Name: name(i), Type: value.Type}
	}
	return expr.Call("struct", types.Struct(fields...), values...)
}

func bindStruct(_ *function.Env, args []*expr.Expr) (*expr.Expr, error) {
	return structOf(args, func(i int) string { return nameOf(args[i], fmt.Sprint("col", i+1)) }), nil
}

func bindNamedStruct(env *function.Env, args []*expr.Expr) (*expr.Expr, error) {
	if len(args)%2 != 0 {
		return nil, usererr.New("named_struct takes pairs of a name and a value, not %d arguments", len(args))
	}
	var names []string
	var values []*expr.Expr
	for i := 0; i < len(args); i += 2 {
		name := function.Folded(env, args[i])
		if name.Kind != expr.KindLiteral || name.Type.Kind != types.KindString || name.Value.Null {
			return nil, usererr.At(args[i].Span, "argument %d of named_struct must be a constant string", i+1)
		}
		names, values = append(names, name.Value.Str), append(values, args[i+1])
	}
	return structOf(values, func(i int) string { return names[i] }), nil
}

func makeStruct(out *vector.Vector, args []*vector.Vector) error {
	for i, child := range out.Children {
		view(child, args[i])
	}
	return nil
}

func prepareField(_ *function.Env, call *expr.Expr) (function.Kernel, error) {
	position := call.Args[1].Value.Int
	var nulls []bool
	return func(out *vector.Vector, args []*vector.Vector) error {
		parent := args[0]
		out.Slice(parent.Children[position], 0, out.Len)
		if slices.Contains(parent.Nulls, true) {
			for row := range vector.Resize(&nulls, out.Len) {
				nulls[row] = parent.Nulls[row] || out.IsNull(row)
			}
			out.Nulls, out.Const = nulls, false
		}
		return nil
	}, nil
}
