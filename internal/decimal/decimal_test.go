package decimal

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

func toBig(a Int128) *big.Int {
	b := big.NewInt(a.Hi)
	return b.Lsh(b, 64).Add(b, new(big.Int).SetUint64(a.Lo))
}

func raised(a Int128, digits int) *big.Int {
	b := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil)
	return b.Mul(b, toBig(a))
}

func halfUp(a, b *big.Int) *big.Int {
	rounded, _ := new(big.Int).SetString(new(big.Rat).SetFrac(a, b).FloatString(0), 10)
	return rounded
}

func rounded(a, b *big.Int, mode Rounding) *big.Int {
	floor, rest := new(big.Int).DivMod(a, b, new(big.Int))
	half := new(big.Int).Lsh(rest, 1).Cmp(b)
	if rest.Sign() != 0 && (mode == Ceiling || mode == Down && a.Sign() < 0 || mode == HalfEven && (half > 0 || half == 0 && floor.Bit(0) == 1)) {
		floor.Add(floor, big.NewInt(1))
	}
	return floor
}

// awkward favours runs of ones and zeros, where carries and the division's guesses go wrong.
func awkward(r *rand.Rand) Int128 {
	word := func() uint64 {
		return [...]uint64{0, ^uint64(0), 1 << 63, r.Uint64(), r.Uint64()}[r.IntN(5)] >> (r.IntN(2) * r.IntN(64))
	}
	a := Int128{Lo: word(), Hi: int64(word() >> 2 * uint64(r.IntN(2)))}
	if r.IntN(8) == 0 {
		a = powers[r.IntN(39)].Sub(From64(1))
	}
	return a.negatedIf(r.IntN(2) == 0)
}

func TestArithmeticAgreesWithBigIntegers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	one, limit := From64(1), toBig(powers[38])
	for range 30_000 {
		a, b, j, k := awkward(r), awkward(r), r.IntN(39), r.IntN(39)
		check := func(name string, want *big.Int) func(Int128, bool) {
			return func(got Int128, ok bool) {
				if ok != (want.CmpAbs(limit) < 0) || ok && toBig(got).Cmp(want) != 0 {
					t.Fatalf("%s of %v, %v with %d, %d = %v, %v; want %v", name, toBig(a), toBig(b), j, k, toBig(got), ok, want)
				}
			}
		}
		check("Mul", halfUp(new(big.Int).Mul(toBig(a), toBig(b)), raised(one, j+k)))(Mul(a, b, j+k))
		check("AddScaled", halfUp(new(big.Int).Add(raised(a, j), toBig(b)), raised(one, k)))(AddScaled(a, j, b, 0, k))
		check("Rescale", halfUp(raised(a, j), raised(one, k)))(Rescale(a, j-k, HalfUp))
		for _, mode := range []Rounding{HalfEven, Down, Floor, Ceiling} {
			check("Rescale", rounded(toBig(a), raised(one, k), mode))(Rescale(a, -k, mode))
		}
		parsed, err := Parse(string(Append(nil, a, k)), j)
		check("Parse", halfUp(raised(a, j), raised(one, k)))(parsed, err == nil)
		x, y := int64(a.Lo), int64(b.Lo)
		check("Mul64", new(big.Int).Mul(big.NewInt(x), big.NewInt(y)))(Mul64(x, y), true)
		if y == 0 || y == -1 {
			continue
		}
		check("DivHalfUp", halfUp(big.NewInt(x), big.NewInt(y)))(From64(DivHalfUp(x, y)), true)
		check("Div", halfUp(raised(a, j+k), toBig(b)))(Div(a, b, j+k))
		for _, raise := range [][2]int{{j, 0}, {0, k}} {
			q, rem := new(big.Int).QuoRem(raised(a, raise[0]), raised(b, raise[1]), new(big.Int))
			quotient, remainder, ok := QuoRem(a, raise[0], b, raise[1])
			check("quotient", q)(quotient, ok)
			check("remainder", rem)(remainder, true)
		}
	}
}

func TestRoundingModes(t *testing.T) {
	inputs := []int64{25, -25, 35, 21, -21, 20}
	for mode, want := range map[Rounding][]int64{
		HalfUp: {3, -3, 4, 2, -2, 2}, HalfEven: {2, -2, 4, 2, -2, 2}, Down: {2, -2, 3, 2, -2, 2},
		Floor: {2, -3, 3, 2, -3, 2}, Ceiling: {3, -2, 4, 3, -2, 2},
	} {
		for i, x := range inputs {
			if got, _ := Rescale(From64(x), -1, mode); got != From64(want[i]) {
				t.Errorf("mode %d rounds %d to %v, want %d", mode, x, toBig(got), want[i])
			}
		}
	}
}
