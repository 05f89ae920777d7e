package maths

import (
	"math"
	"strconv"
	"strings"

	"github.com/chert-sql/chert/internal/decimal"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
)

func init() {
	digits := function.Int.Const()
	toNearest := func(signature, description string, mode decimal.Rounding) {
		d := group.Define(signature, description).Takes(function.Numeric, digits.Default(function.IntLiteral(0))).
			ReturnsBy(roundedType).Prepares(prepareRound(mode))
		d.NeverFails = roundsFraction
	}
	toNearest("round(x[, digits])", "x rounded to that many digits after the point, with halves going away from zero.", decimal.HalfUp)
	toNearest("bround(x[, digits])", "Like round, with halves going to the even digit.", decimal.HalfEven)

	directed := func(signature, description string, mode decimal.Rounding) *function.Definition {
		d := group.Define(signature, description).Takes(function.OneOf(function.Numeric, function.String), digits.Optional()).Prepares(prepareRound(mode))
		d.NeverFails = roundsFraction
		return d.Binds(bindDirected(d.Name))
	}
	directed("floor(x[, digits])", "x rounded down: a BIGINT, or a DECIMAL if x is one or digits is given.", decimal.Floor)
	directed("ceil(x[, digits])", "x rounded up: a BIGINT, or a DECIMAL if x is one or digits is given.", decimal.Ceiling).Alias("ceiling")
}

func roundsFraction(call *expr.Expr) bool { return call.Args[1].Value.Int >= 0 }

// roundedType leaves room for one more digit before a decimal's point.
func roundedType(args []*expr.Expr) types.Type {
	t, digits := args[0].Type, int(args[1].Value.Int)
	if t.Kind != types.KindDecimal {
		return t
	}
	scale := max(min(t.Scale, digits), 0)
	return types.Decimal(min(max(t.Precision-t.Scale+1+scale, 1-digits), types.MaxPrecision), scale)
}

func bindDirected(name string) func(*function.Env, []*expr.Expr) (*expr.Expr, error) {
	return func(_ *function.Env, args []*expr.Expr) (*expr.Expr, error) {
		x := args[0]
		if len(args) == 2 {
			if args[1].Value.Null {
				return nil, usererr.At(args[1].Span, "the digits of %s must not be NULL", name)
			}
			args[0] = function.Coerce(x, function.ImplicitDecimal(x.Type))
			return expr.Call(name, roundedType(args), args...), nil
		}
		if x.Type.Kind == types.KindString {
			x = function.Coerce(x, types.Double)
		}
		args = []*expr.Expr{x, function.IntLiteral(0)}
		switch {
		case x.Type.IsFloating():
			return expr.Call(name, types.BigInt, args...), nil
		case x.Type.IsIntegral():
			return function.Coerce(x, types.BigInt), nil
		case x.Type.Scale == 0:
			return x, nil
		}
		return expr.Call(name, roundedType(args), args...), nil
	}
}

func prepareRound(mode decimal.Rounding) func(*function.Env, *expr.Expr) (function.Kernel, error) {
	return func(_ *function.Env, call *expr.Expr) (function.Kernel, error) {
		const beyondAnyNumber = 400
		from, to := call.Args[0].Type, call.Type
		digits := int(max(-beyondAnyNumber, min(call.Args[1].Value.Int, beyondAnyNumber)))
		switch {
		case from.IsFloating() && mode == decimal.Floor:
			return function.Map1(func(x float64) int64 { return function.Saturate(math.Floor(x)) }), nil
		case from.IsFloating() && mode == decimal.Ceiling:
			return function.Map1(func(x float64) int64 { return function.Saturate(math.Ceil(x)) }), nil
		case from.Kind == types.KindFloat:
			return function.Map1(func(x float64) float64 { return float64(float32(roundDouble(x, digits, mode))) }), nil
		case from.Kind == types.KindDouble:
			return function.Map1(func(x float64) float64 { return roundDouble(x, digits, mode) }), nil
		case digits >= from.Scale:
			return function.Share, nil
		}
		return roundExact(from.Scale, to, digits, mode), nil
	}
}

func roundExact(scale int, to types.Type, digits int, mode decimal.Rounding) function.Kernel {
	drop := scale - digits
	return function.Try1(func(x decimal.Int128) (decimal.Int128, error) {
		rounded, ok := decimal.Rescale(x, -drop, mode)
		if digits < 0 && !rounded.IsZero() {
			rounded, ok = decimal.Rescale(rounded, -digits, mode)
		}
		if !ok || !function.Holds(&to, rounded) {
			return rounded, usererr.New("rounding %s overflows %s", decimal.Append(nil, x, scale), strings.ToUpper(to.String()))
		}
		return rounded, nil
	})
}

// roundDouble rounds the digits that print x, not its binary value, so 1.005 goes to 1.01. It never gives -0.0.
func roundDouble(x float64, digits int, mode decimal.Rounding) float64 {
	if unscaled, ok := decimal.Nearest(x, digits); ok {
		return float64(unscaled) / math.Pow10(digits)
	}
	if !isOrdinary(x) {
		return x + 0
	}
	const significand = 16 // Digits after the first that a DOUBLE may print.
	var buffer [48]byte
	mantissa, exponentText, _ := strings.Cut(string(strconv.AppendFloat(buffer[:0], x, 'e', -1, 64)), "e")
	exponent, _ := strconv.Atoi(exponentText)
	if exponent+digits >= significand {
		return x
	}
	unscaled, _ := decimal.Parse(mantissa, significand)
	rounded, _ := decimal.Rescale(unscaled, exponent+digits-significand, mode)
	text := strconv.AppendInt(append(decimal.Append(buffer[:0], rounded, 0), 'e'), int64(-digits), 10)
	result, _ := strconv.ParseFloat(string(text), 64)
	return result
}
