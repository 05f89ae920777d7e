package aggregates

import (
	"math"

	"github.com/chert-sql/chert/internal/decimal"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

// double reads a number, a time or an interval.
func double(v *vector.Vector, row int) float64 {
	switch {
	case v.Floats != nil:
		return v.Floats[row]
	case v.Type.Kind == types.KindDecimal:
		return decimal.ToFloat(v.Decimal(row), v.Type.Scale)
	}
	return float64(v.Ints[row])
}

// setDouble is the inverse of double. It drops the fraction of a whole number.
func setDouble(v *vector.Vector, row int, x float64) {
	switch {
	case v.Type.Kind == types.KindFloat:
		v.Floats[row] = float64(float32(x))
	case v.Floats != nil:
		v.Floats[row] = x
	case v.Type.Kind == types.KindDecimal:
		unscaled, ok := decimal.FromFloat(x, v.Type.Scale)
		if v.SetDecimal(row, unscaled); !ok || !unscaled.Fits(v.Type.Precision) {
			v.SetNull(row)
		}
	case x >= math.MaxInt64:
		v.Ints[row] = math.MaxInt64
	default:
		v.Ints[row] = int64(x)
	}
}

// sortKey maps doubles to integers of the same order, with NaN last.
func sortKey(x float64) int64 {
	if x != x {
		x = math.NaN() // Whose sign is positive.
	}
	return flipNegative(int64(math.Float64bits(x)))
}

func fromSortKey(key int64) float64 { return math.Float64frombits(uint64(flipNegative(key))) }

// flipNegative turns a float's bits into an integer of the same order, and back.
func flipNegative(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }
