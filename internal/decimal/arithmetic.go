package decimal

import "math/bits"

const (
	maxDigits   = 38
	maxDigits64 = 18
)

var powers = func() (table [maxDigits + 1]Int128) {
	power := uint256{1}
	for i := range table {
		table[i] = Int128{Lo: power[0], Hi: int64(power[1])}
		power, _ = power.mulWord(10)
	}
	return table
}()

// SmallPow10 returns 10 to the power n, for n up to 18.
func SmallPow10(n int) int64 { return int64(powers[:maxDigits64+1][n].Lo) }

// Sub returns a - b, wrapping on overflow.
func (a Int128) Sub(b Int128) Int128 { return a.Add(b.Neg()) }

// Abs returns the magnitude of a.
func (a Int128) Abs() Int128 { return a.negatedIf(a.Hi < 0) }

func (a Int128) negatedIf(negate bool) Int128 {
	if negate {
		return a.Neg()
	}
	return a
}

// IsZero reports whether a is 0.
func (a Int128) IsZero() bool { return a == Int128{} }

// Sign returns -1, 0 or 1.
func (a Int128) Sign() int { return a.Cmp(Int128{}) }

// Fits reports whether a has at most that many digits.
func (a Int128) Fits(precision int) bool {
	a, limit := a.Abs(), powers[precision]
	return uint64(a.Hi) < uint64(limit.Hi) || a.Hi == limit.Hi && a.Lo < limit.Lo
}

// Digits returns the number of digits in a, which is 1 for 0.
func (a Int128) Digits() int {
	n := 1
	for n < maxDigits && !a.Fits(n) {
		n++
	}
	return n
}

// Mul64 returns the whole product of a and b.
func Mul64(a, b int64) Int128 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return Int128{Lo: lo, Hi: int64(hi) - a>>63&b - b>>63&a}
}

// Rounding says what becomes of dropped digits.
type Rounding uint8

// The ways to round.
const (
	HalfUp Rounding = iota // Halves go away from zero.
	HalfEven
	Down // Towards zero.
	Floor
	Ceiling
)

// In what follows, ok is false if the result has over 38 digits, and a divisor is never zero.

// Rescale returns a times 10 to the power by, which may be negative.
func Rescale(a Int128, by int, mode Rounding) (_ Int128, ok bool) {
	if by >= 0 {
		m, ok := magnitude(a).raise(by)
		result, fits := m.signed(a.Hi < 0)
		return result, ok && fits
	}
	if a.Fits64() && -by <= maxDigits64 {
		return From64(lower64(int64(a.Lo), SmallPow10(-by), mode)), true
	}
	if x, divisor := a.Abs(), powers[min(-by, maxDigits64)].Lo; -by <= maxDigits64 && uint64(x.Hi) < divisor/2 {
		// The quotient fits a word. Its last bit stays with the remainder, for rounding to even.
		q, r := bits.Div64(uint64(x.Hi), x.Lo, divisor)
		sign := a.Hi>>63 | 1
		return From64(sign * int64(q&^1)).Add(From64(lower64(sign*int64(q&1*divisor+r), int64(divisor), mode))), true
	}
	// Any larger divisor rounds the same way.
	return magnitude(a).lower(min(-by, maxDigits+2), mode, a.Hi < 0).signed(a.Hi < 0)
}

func lower64(x, divisor int64, mode Rounding) int64 {
	q, r := x/divisor, x%divisor
	var away bool
	switch twice := 2 * max(r, -r); mode {
	case HalfUp:
		away = twice >= divisor
	case HalfEven:
		away = twice+q&1 > divisor
	case Floor:
		away = r < 0
	case Ceiling:
		away = r > 0
	}
	if away {
		q += x>>63 | 1
	}
	return q
}

// Mul returns a times b with the last drop digits rounded off, half up.
func Mul(a, b Int128, drop int) (_ Int128, ok bool) {
	negative := a.Hi^b.Hi < 0
	return product(magnitude(a), magnitude(b)).lower(drop, HalfUp, negative).signed(negative)
}

// Div returns a times 10 to the power raise, divided by b and rounded half up.
func Div(a, b Int128, raise int) (_ Int128, ok bool) {
	negative := a.Hi^b.Hi < 0
	if x, y := a.Abs(), b.Abs(); x.Hi|y.Hi == 0 && raise <= maxDigits {
		if q, ok := divideWords(x.Lo, y.Lo, raise); ok {
			return q.negatedIf(negative), q.Fits(maxDigits)
		}
	}
	dividend, ok := magnitude(a).raise(raise)
	result, fits := dividend.divide(magnitude(b), HalfUp, negative).signed(negative)
	return result, ok && fits
}

// divideWords is Div by long division, in one or two steps of a word's digits. It gives up if the first outgrows a word.
func divideWords(x, y uint64, raise int) (q Int128, ok bool) {
	last := min(raise, wordDigits)
	high, low := bits.Mul64(x, powers[raise-last].Lo)
	if high >= y/2 {
		return q, false
	}
	head, x := bits.Div64(high, low, y)
	high, low = bits.Mul64(x, powers[last].Lo)
	tail, rest := bits.Div64(high, low, y)
	if rest >= y-rest {
		tail++
	}
	high, low = bits.Mul64(head, powers[last].Lo)
	return Int128{Lo: low, Hi: int64(high)}.Add(Int128{Lo: tail}), true
}

// AddScaled raises a and b by up to 38 digits each, adds them, and rounds the last drop digits off, half up.
func AddScaled(a Int128, raiseA int, b Int128, raiseB, drop int) (_ Int128, ok bool) {
	x, _ := magnitude(a).raise(raiseA)
	y, _ := magnitude(b).raise(raiseB)
	negative := a.Hi < 0
	switch {
	case a.Hi^b.Hi >= 0:
		x = x.add(y)
	case x.cmp(y) >= 0:
		x = x.sub(y)
	default:
		x, negative = y.sub(x), !negative
	}
	return x.lower(drop, HalfUp, negative).signed(negative)
}

// QuoRem raises one of a and b by up to 38 digits, and divides towards zero. The remainder always fits.
func QuoRem(a Int128, raiseA int, b Int128, raiseB int) (quotient, remainder Int128, ok bool) {
	x, _ := magnitude(a).raise(raiseA)
	y, _ := magnitude(b).raise(raiseB)
	q, r := x.quoRem(y)
	quotient, ok = q.signed(a.Hi^b.Hi < 0)
	remainder, _ = r.signed(a.Hi < 0)
	return quotient, remainder, ok
}

// DivHalfUp returns a / b, with halves rounded away from zero. The quotient must fit.
func DivHalfUp(a, b int64) int64 {
	q, r := a/b, a%b
	if 2*uint64(max(r, -r)) >= uint64(max(b, -b)) {
		q += (a^b)>>63 | 1
	}
	return q
}
