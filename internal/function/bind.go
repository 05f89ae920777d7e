package function

import (
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/format"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
)

// Bind looks a function up by its name or symbol, and binds a call of it.
func Bind(env *Env, name string, args ...*expr.Expr) (*expr.Expr, error) {
	f := Lookup(strings.ToLower(name))
	if f == nil {
		return nil, Unknown(name)
	}
	if f.Bind == nil {
		return nil, usererr.New("%s cannot be used here", name).WithHint("usage: %s", f.Signature)
	}
	for _, arg := range args {
		if arg.Kind == expr.KindLambda && f.LambdaParams == nil {
			return nil, usererr.At(arg.Span, "%s does not take a lambda", name)
		}
	}
	return f.Bind(env, slices.Clone(args))
}

// Coerce casts e without checking that the cast exists.
func Coerce(e *expr.Expr, to types.Type) *expr.Expr {
	if e.Type.Equal(to) {
		return e
	}
	cast := expr.Call(expr.Cast, to, e)
	if e.IsNullLiteral() {
		cast = expr.Null(to)
	} else if e.Kind == expr.KindLiteral && e.Type.IsIntegral() && to.IsIntegral() && e.Type.Kind < to.Kind {
		cast = expr.Literal(to, e.Value)
	}
	cast.Span = e.Span
	return cast
}

// Cast binds an explicit CAST.
func Cast(env *Env, e *expr.Expr, to types.Type) (*expr.Expr, error) {
	if !CanCast(e.Type, to) {
		return nil, castRefusal(e.Type, to)
	}
	if e.Kind == expr.KindLiteral && e.Type.Kind == types.KindString && IsDatetime(to) {
		if wall, ok := format.ParseSpecial(e.Value.Str, env.Now, env.Zone); ok {
			if wall == 0 && to.Kind == types.KindTimestamp {
				return expr.Literal(to, types.IntValue(0)), nil // The epoch is one instant everywhere.
			}
			e = expr.Literal(types.TimestampNTZ, types.IntValue(wall))
		}
	}
	return Coerce(e, to), nil
}

// TryCast binds TRY_CAST.
func TryCast(env *Env, e *expr.Expr, to types.Type) (*expr.Expr, error) {
	cast, err := Cast(env, e, to)
	if err != nil || cast == e || cast.Kind != expr.KindCall || !CastCanFail(e.Type, to) {
		return cast, err
	}
	if keyCastCanFail(e.Type, to) {
		return nil, usererr.New("cannot try_cast %s to %s, because a map's key cannot be NULL", e.Type, to).WithHint("use CAST")
	}
	cast.Name = TryCastName
	return cast, nil
}

func keyCastCanFail(from, to types.Type) bool {
	if from.Kind != to.Kind {
		return false
	}
	return from.Kind == types.KindMap && CastCanFail(from.Fields[0].Type, to.Fields[0].Type) ||
		!eachField(from, to, func(from, to types.Type) bool { return !keyCastCanFail(from, to) })
}

func castRefusal(from, to types.Type) error {
	err := usererr.New("cannot cast %s to %s", from, to)
	switch {
	case from.IsNumeric() && to.Kind == types.KindDate:
		return err.WithHint("use date_from_unix_date or to_date")
	case from.Kind == types.KindDate && to.IsNumeric():
		return err.WithHint("use unix_date")
	}
	return err
}

// StoreAssign casts e to the type of the column that it is stored in. Beyond Spark's
// rule, it reads a string as a date or timestamp, as the INSERTs of other databases do.
func StoreAssign(e *expr.Expr, to types.Type) (*expr.Expr, error) {
	if !canStore(e.Type, to) && (e.Type.Kind != types.KindString || !IsDatetime(to)) {
		err := usererr.At(e.Span, "cannot safely store %s as %s", e.Type, to)
		if CanCast(e.Type, to) {
			err = err.WithHint("write CAST(... AS %s)", strings.ToUpper(to.String()))
		}
		return nil, err
	}
	return Coerce(e, to), nil
}

// Unify casts the arguments of the named function to their common type.
func Unify(name string, args []*expr.Expr) ([]*expr.Expr, types.Type, error) {
	all := make([]types.Type, len(args))
	for i, arg := range args {
		all[i] = arg.Type
	}
	common, ok := CommonType(all...)
	if !ok {
		return nil, common, usererr.New("the arguments of %s have no common type: %s", name, listTypes(all))
	}
	unified := make([]*expr.Expr, len(args))
	for i, arg := range args {
		unified[i] = Coerce(arg, common)
	}
	return unified, common, nil
}

func listTypes(all []types.Type) string {
	var names []string
	for _, t := range all {
		if !slices.Contains(names, t.String()) {
			names = append(names, t.String())
		}
	}
	return strings.Join(names, ", ")
}

// FieldPosition finds a struct's field by its name, in any letter case.
func FieldPosition(t types.Type, name string) (int, error) {
	matches := func(f types.Field) bool { return strings.EqualFold(f.Name, name) }
	position := slices.IndexFunc(t.Fields, matches)
	if position < 0 {
		names := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			names[i] = f.Name
		}
		return 0, usererr.New("unknown field %q in %s", name, t).Suggest(name, names)
	}
	if slices.ContainsFunc(t.Fields[position+1:], matches) {
		return 0, usererr.New("field %q is ambiguous in %s", name, t)
	}
	return position, nil
}

// IntLiteral returns an INT constant.
func IntLiteral(v int64) *expr.Expr { return expr.Literal(types.Int, types.IntValue(v)) }

// BigIntLiteral returns a BIGINT constant.
func BigIntLiteral(v int64) *expr.Expr { return expr.Literal(types.BigInt, types.IntValue(v)) }

// StringLiteral returns a STRING constant.
func StringLiteral(v string) *expr.Expr { return expr.Literal(types.String, types.StringValue(v)) }

// DoubleLiteral returns a DOUBLE constant.
func DoubleLiteral(v float64) *expr.Expr { return expr.Literal(types.Double, types.FloatValue(v)) }

// Folded returns e as a literal if it is a constant that can be computed without an error, and otherwise e.
func Folded(env *Env, e *expr.Expr) *expr.Expr {
	if e.Kind != expr.KindCall || env.Fold == nil {
		return e
	}
	value, ok, err := env.Fold(e)
	if !ok || err != nil {
		return e
	}
	literal := expr.Literal(e.Type, value)
	literal.Span = e.Span
	return literal
}
