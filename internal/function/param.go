package function

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
)

// Param describes the arguments that a function takes in one position.
type Param struct {
	want     string
	accepts  func(types.Type) bool               // As it is.
	implicit func(types.Type) (types.Type, bool) // After a cast.

	optional, variadic, constant bool
	fallback                     *expr.Expr
}

// Parameters of one type, to which other types are cast by Spark's implicit rules.
var (
	Boolean      = Of(types.Boolean)
	Int          = Of(types.Int)
	BigInt       = Of(types.BigInt)
	Double       = Of(types.Double)
	String       = Of(types.String)
	Binary       = Of(types.Binary)
	Date         = Of(types.Date)
	Timestamp    = Of(types.Timestamp)
	TimestampNTZ = Of(types.TimestampNTZ)
)

// Parameters that leave an argument its own type.
var (
	Any       = Matching("any value", func(types.Type) bool { return true }, types.Null)
	Orderable = Matching("a value that can be ordered", types.Type.IsOrderable, types.Null)
	// Numeric reads a string as a DOUBLE.
	Numeric      = Matching("a number", types.Type.IsNumeric, types.Double).orString(types.Double)
	Integral     = Matching("an integer", types.Type.IsIntegral, types.Int)
	Interval     = Matching("an interval", IsInterval, types.DayTime)
	Array        = OfKind(types.KindArray, types.Array(types.Null))
	Map          = OfKind(types.KindMap, types.Map(types.Null, types.Null))
	Struct       = OfKind(types.KindStruct, types.Struct())
	Text         = OneOf(String, Binary)
	AnyTimestamp = OneOf(Timestamp, TimestampNTZ)

	OrderableArray = Matching("an array of values that can be ordered", func(t types.Type) bool {
		return t.Kind == types.KindArray && t.IsOrderable()
	}, types.Array(types.Null))
)

// Of returns the parameter of type t.
func Of(t types.Type) Param {
	return Param{want: t.String(), accepts: t.Equal, implicit: func(from types.Type) (types.Type, bool) {
		return t, CanCastImplicitly(from, t)
	}}
}

// Matching returns a parameter that takes the types that pass a test. A bare NULL is given the type ofNull.
func Matching(want string, test func(types.Type) bool, ofNull types.Type) Param {
	return Param{want: want, accepts: test, implicit: func(from types.Type) (types.Type, bool) {
		return ofNull, from.Kind == types.KindNull
	}}
}

// OfKind returns a parameter that takes any type of a kind. A bare NULL is given the type ofNull.
func OfKind(kind types.Kind, ofNull types.Type) Param {
	return Matching(kind.String(), func(t types.Type) bool { return t.Kind == kind }, ofNull)
}

func (p Param) orString(to types.Type) Param {
	p.implicit = func(from types.Type) (types.Type, bool) {
		return to, from.Kind == types.KindNull || from.Kind == types.KindString
	}
	return p
}

// OneOf returns a parameter that takes what any of the choices takes as it is, or else casts to the first that can.
func OneOf(choices ...Param) Param {
	wants := make([]string, len(choices))
	for i, choice := range choices {
		wants[i] = choice.want
	}
	return Param{
		want: strings.Join(slices.Compact(wants), " or "),
		accepts: func(t types.Type) bool {
			return slices.ContainsFunc(choices, func(choice Param) bool { return choice.accepts(t) })
		},
		implicit: func(from types.Type) (types.Type, bool) {
			for _, choice := range choices {
				if to, ok := choice.implicit(from); ok {
					return to, true
				}
			}
			return from, false
		},
	}
}

// Exact turns implicit casts off, except that of a bare NULL.
func (p Param) Exact() Param {
	implicit := p.implicit
	p.implicit = func(from types.Type) (types.Type, bool) {
		to, ok := implicit(from)
		return to, ok && from.Kind == types.KindNull
	}
	return p
}

// FromStringsOnly turns implicit casts off, except those of a string or a bare NULL.
func (p Param) FromStringsOnly() Param {
	to, _ := p.implicit(types.Null)
	return p.orString(to)
}

// Optional lets a call leave the argument out, and so have fewer arguments.
func (p Param) Optional() Param { p.optional = true; return p }

// Default lets a call leave the argument out, and puts value in its place.
func (p Param) Default(value *expr.Expr) Param { p.optional, p.fallback = true, value; return p }

// Variadic lets the last parameter take one or more arguments, or with Optional any number.
func (p Param) Variadic() Param { p.variadic = true; return p }

// Const wants a constant, and makes it a literal (which may be NULL).
func (p Param) Const() Param { p.constant = true; return p }

// Args checks the arguments of the named function, casts them, and adds defaults.
func Args(env *Env, name string, args []*expr.Expr, params ...Param) ([]*expr.Expr, error) {
	if err := checkCount(name, len(args), params); err != nil {
		return nil, err
	}
	bound := make([]*expr.Expr, len(args))
	for i, arg := range args {
		var err error
		if bound[i], err = params[min(i, len(params)-1)].bind(env, name, i+1, arg); err != nil {
			return nil, err
		}
	}
	for len(bound) < len(params) && params[len(bound)].fallback != nil {
		bound = append(bound, params[len(bound)].fallback)
	}
	return bound, nil
}

func (p Param) bind(env *Env, name string, position int, arg *expr.Expr) (*expr.Expr, error) {
	if !p.accepts(arg.Type) {
		to, ok := p.implicit(arg.Type)
		if !ok {
			return nil, withUsage(usererr.At(arg.Span, "argument %d of %s must be %s, not %s", position, name, p.want, arg.Type), name)
		}
		arg = Coerce(arg, to)
	}
	if !p.constant || arg.Kind == expr.KindLiteral {
		return arg, nil
	}
	value, ok, err := env.Fold(arg)
	if err != nil {
		return nil, err
	}
	if !ok {
		return nil, usererr.At(arg.Span, "argument %d of %s must be a constant", position, name)
	}
	return expr.Literal(arg.Type, value), nil
}

func checkCount(name string, count int, params []Param) error {
	least, most := 0, len(params)
	for least < most && !params[least].optional {
		least++
	}
	variadic := most > 0 && params[most-1].variadic
	if count >= least && (count <= most || variadic) {
		return nil
	}
	want, last := fmt.Sprintf("%d to %d", least, most), most
	if variadic {
		want, last = fmt.Sprint("at least ", least), least
	} else if least == most {
		want = fmt.Sprint(least)
	}
	noun := "arguments"
	if last == 1 {
		noun = "argument"
	}
	return withUsage(usererr.New("%s takes %s %s, not %d", name, want, noun, count), name)
}

func withUsage(err *usererr.Error, name string) error {
	if f := Lookup(name); f != nil && f.Signature != "" {
		return err.WithHint("usage: %s", f.Signature)
	}
	return err
}
