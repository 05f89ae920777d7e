package misc

import (
	"encoding/binary"
	"math"

	"github.com/chert-sql/chert/internal/function/hashes"
)

// xorShift draws what Spark draws from the same seed.
type xorShift struct {
	state    uint64
	spare    float64 // Normal values come in pairs.
	hasSpare bool
}

func newXorShift(seed int64) *xorShift {
	const scalaArraySeed = 0x3c074a61
	word := binary.BigEndian.AppendUint64(nil, uint64(seed))
	low := hashes.Murmur3(word, scalaArraySeed)
	return &xorShift{state: uint64(hashes.Murmur3(word, low))<<32 | uint64(uint32(low))}
}

func (x *xorShift) next(width int) uint64 {
	x.state ^= x.state << 21
	x.state ^= x.state >> 35
	x.state ^= x.state << 4
	return x.state & (1<<width - 1)
}

func (x *xorShift) double() float64 { return float64(x.next(26)<<27+x.next(27)) / (1 << 53) }

// gaussian uses Marsaglia's polar method.
func (x *xorShift) gaussian() float64 {
	if x.hasSpare = !x.hasSpare; !x.hasSpare {
		return x.spare
	}
	for {
		u, v := 2*x.double()-1, 2*x.double()-1
		if s := float64(u*u) + float64(v*v); s > 0 && s < 1 {
			factor := math.Sqrt(-2 * math.Log(s) / s)
			x.spare = v * factor
			return u * factor
		}
	}
}
