package casts

import (
	"math"
	"strconv"

	"github.com/chert-sql/chert/internal/calendar"
	"github.com/chert-sql/chert/internal/decimal"
	"github.com/chert-sql/chert/internal/format"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

const microsScale = 6

// scaleOf reads an integer as a decimal, and a timestamp as a decimal of seconds.
func scaleOf(t types.Type) int {
	if t.Kind == types.KindTimestamp {
		return microsScale
	}
	return t.Scale
}

// number converts among numbers, booleans and timestamps.
func (c *cast) number() converter {
	switch {
	case c.from.Kind == types.KindBoolean:
		return c.fromBoolean()
	case c.to.Kind == types.KindBoolean:
		return c.eachRow(func(out, in *vector.Vector, row int) bool {
			if in.Floats != nil {
				out.Bools[row] = in.Floats[row] != 0
			} else {
				out.Bools[row] = !in.Decimal(row).IsZero()
			}
			return true
		})
	case c.from.IsFloating():
		return c.fromFloating()
	case c.to.IsFloating():
		return c.toFloating
	}
	return c.rescale()
}

func (c *cast) fromBoolean() converter {
	ints := vector.New(types.TinyInt)
	rest := cast{from: ints.Type, to: c.to, zone: c.zone, lenient: c.lenient}
	convert := rest.converter()
	return func(out, in *vector.Vector) error {
		ints.Reset(in.Len)
		copyNulls(ints, in)
		for row, b := range in.Bools {
			ints.Ints[row] = int64(vector.Bit(b))
		}
		return convert(out, ints)
	}
}

// store sets a row if the value belongs to the target type.
func (c *cast) store(out *vector.Vector, row int, x decimal.Int128) bool {
	ok := function.Holds(&c.to, x)
	if ok {
		out.SetDecimal(row, x)
	}
	return ok
}

func (c *cast) rescale() converter {
	by := scaleOf(c.to) - scaleOf(c.from)
	if by == 0 && !function.CastCanFail(c.from, c.to) {
		return share
	}
	mode := decimal.Down
	if c.to.Kind == types.KindDecimal {
		mode = decimal.HalfUp
	} else if c.from.Kind == types.KindTimestamp {
		mode = decimal.Floor
	}
	checked := c.eachRow(func(out, in *vector.Vector, row int) bool {
		x, ok := decimal.Rescale(in.Decimal(row), by, mode)
		return ok && c.store(out, row, x)
	})
	if by < 0 || by > types.MaxNarrowPrecision {
		return checked
	}
	factor, limit := decimal.SmallPow10(by), function.MaxInt(c.to)
	return func(out, in *vector.Vector) error {
		var union int64
		results := out.Ints[:len(in.Ints)]
		for row, x := range in.Ints {
			results[row] = x * factor
			union |= x
		}
		if in.Wide != nil || !function.Below(limit, function.Bound(in.Ints, union), factor, 0, 0) {
			return checked(out, in)
		}
		copyNulls(out, in)
		return nil
	}
}

func (c *cast) toFloating(out, in *vector.Vector) error {
	copyNulls(out, in)
	scale, results := scaleOf(c.from), out.Floats
	switch {
	case in.Wide != nil || scale > 22:
		for row := range results {
			results[row] = decimal.ToFloat(in.Decimal(row), scale)
		}
	case scale > 0:
		divisor := math.Pow10(scale)
		for row, x := range in.Ints {
			if results[row] = float64(x) / divisor; uint64(x+1<<53) >= 1<<54 {
				results[row] = decimal.ToFloat(decimal.From64(x), scale)
			}
		}
	case c.to.Kind == types.KindFloat:
		for row, x := range in.Ints {
			results[row] = float64(float32(x))
		}
	default:
		for row, x := range in.Ints {
			results[row] = float64(x)
		}
	}
	if c.to.Kind == types.KindFloat {
		if c.from.Kind == types.KindDecimal {
			breakTies(results, in)
		}
		function.RoundToFloat(results)
	}
	return nil
}

// breakTies goes back to a decimal's digits where its DOUBLE lies halfway between two FLOATs, since rounding twice may then be wrong.
func breakTies(doubles []float64, decimals *vector.Vector) {
	const half = 1 << 28 // A DOUBLE has 29 bits more.
	for row, f := range doubles {
		if math.Float64bits(f)%(2*half) == half && !decimals.IsNull(row) {
			doubles[row], _ = strconv.ParseFloat(string(decimal.Append(nil, decimals.Decimal(row), decimals.Type.Scale)), 32)
		}
	}
}

func (c *cast) fromFloating() converter {
	switch c.to.Kind {
	case types.KindDouble:
		return share
	case types.KindFloat:
		return func(out, in *vector.Vector) error {
			copyNulls(out, in)
			copy(out.Floats, in.Floats)
			function.RoundToFloat(out.Floats)
			return nil
		}
	case types.KindDecimal:
		return c.eachRow(func(out, in *vector.Vector, row int) bool {
			f := in.Floats[row]
			if math.IsNaN(f) || math.IsInf(f, 0) {
				out.SetNull(row)
				return true
			}
			x, ok := decimal.FromFloat(f, c.to.Scale)
			return ok && c.store(out, row, x)
		})
	}
	factor, bits := math.Pow10(scaleOf(c.to)), function.IntBits(c.to)
	return c.eachRow(func(out, in *vector.Vector, row int) bool {
		f := in.Floats[row] * factor
		x := function.Saturate(f)
		out.Ints[row] = x
		return math.Abs(f) <= 1<<63 && function.Wrap(x, bits) == x
	})
}

// interval converts to or from a count of the interval's smallest unit.
func (c *cast) interval() converter {
	return c.eachRow(func(out, in *vector.Vector, row int) bool {
		var x decimal.Int128
		ok := true
		switch {
		case c.from.Kind == c.to.Kind:
			x = in.Decimal(row)
			if c.to.To != types.Second {
				x = decimal.From64(in.Ints[row] - in.Ints[row]%format.UnitLength(c.to.To))
			}
		case function.IsInterval(c.to):
			x, ok = decimal.Mul(in.Decimal(row), decimal.From64(format.UnitLength(c.to.To)), c.from.Scale)
		case c.to.Kind == types.KindDecimal && format.UnitLength(c.from.To) == calendar.Second:
			x, ok = decimal.Rescale(in.Decimal(row), c.to.Scale-microsScale, decimal.HalfUp)
		default:
			x, ok = decimal.Rescale(decimal.From64(in.Ints[row]/format.UnitLength(c.from.To)), c.to.Scale, decimal.HalfUp)
		}
		return ok && c.store(out, row, x)
	})
}
