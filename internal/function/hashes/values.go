package hashes

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

const firstSeed = 42

func init() {
	value := function.Matching("a value with no map in it", func(t types.Type) bool { return !function.HoldsMap(t) }, types.Null).Variadic()
	define := func(signature, description string, result types.Type, hash func(data []byte, seed int64) int64) {
		group.Define(signature, description).Takes(value).Returns(result).Safe().OnNulls().
			Prepares(func(*function.Env, *expr.Expr) (function.Kernel, error) { return (&hasher{bytes: hash}).kernel, nil })
	}
	define("hash(value, ...)", "The 32-bit Murmur3 hash of the values, as Spark computes it.", types.Int, Murmur3)
	define("xxhash64(value, ...)", "The 64-bit xxHash of the values, as Spark computes it.", types.BigInt, xxhash64)
}

// Murmur3 has Spark's departure from the standard: each byte of the tail is mixed in as a signed word.
func Murmur3(data []byte, seed int64) int64 {
	h, length := uint32(seed), uint32(len(data))
	mix := func(word uint32) {
		h = bits.RotateLeft32(h^bits.RotateLeft32(word*0xcc9e2d51, 15)*0x1b873593, 13)*5 + 0xe6546b64
	}
	for ; len(data) >= 4; data = data[4:] {
		mix(binary.LittleEndian.Uint32(data))
	}
	for _, b := range data {
		mix(uint32(int8(b)))
	}
	h ^= length
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return int64(int32(h ^ h>>16))
}

func xxhash64(data []byte, seed int64) int64 {
	var digest xxhash.Digest
	digest.ResetWithSeed(uint64(seed))
	_, _ = digest.Write(data)
	return int64(digest.Sum64())
}

// hasher chains the values of a row: the hash of each is the seed of the next, and NULL changes nothing.
type hasher struct {
	bytes   func(data []byte, seed int64) int64
	scratch [16]byte
}

func (h *hasher) kernel(out *vector.Vector, args []*vector.Vector) error {
	for row := range out.Ints {
		out.Ints[row] = firstSeed
	}
	for _, arg := range args {
		for row, seed := range out.Ints {
			out.Ints[row] = h.value(arg, row, seed)
		}
	}
	return nil
}

func (h *hasher) integer(n int64, size int, seed int64) int64 {
	binary.LittleEndian.PutUint64(h.scratch[:], uint64(n))
	return h.bytes(h.scratch[:size], seed)
}

func (h *hasher) value(v *vector.Vector, row int, seed int64) int64 {
	if v.IsNull(row) {
		return seed
	}
	switch v.Type.Kind {
	case types.KindBoolean:
		return h.integer(int64(vector.Bit(v.Bools[row])), 4, seed)
	case types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindDate, types.KindYearMonth:
		return h.integer(v.Ints[row], 4, seed)
	case types.KindFloat:
		return h.integer(int64(math.Float32bits(float32(canonical(v.Floats[row])))), 4, seed)
	case types.KindDouble:
		return h.integer(int64(math.Float64bits(canonical(v.Floats[row]))), 8, seed)
	case types.KindString, types.KindBinary:
		return h.bytes(v.Bytes(row), seed)
	case types.KindCalendar:
		months, days, micros := v.Children[0].Ints[row], v.Children[1].Ints[row], v.Children[2].Ints[row]
		return h.integer(months, 4, h.integer(days, 4, h.integer(micros, 8, seed)))
	case types.KindArray:
		for i := v.Spans[row].Start; i < v.Spans[row].End; i++ {
			seed = h.value(v.Children[0], int(i), seed)
		}
		return seed
	case types.KindStruct:
		for _, field := range v.Children {
			seed = h.value(field, row, seed)
		}
		return seed
	}
	if v.Type.Layout() == types.LayoutDecimal {
		return h.wideDecimal(v, row, seed)
	}
	return h.integer(v.Ints[row], 8, seed)
}

// canonical gives one zero, and Java's one NaN.
func canonical(f float64) float64 {
	switch {
	case f == 0:
		return 0
	case math.IsNaN(f):
		return math.Float64frombits(0x7ff8 << 48)
	}
	return f
}

// wideDecimal hashes the fewest big-endian bytes that keep the unscaled value's sign.
func (h *hasher) wideDecimal(v *vector.Vector, row int, seed int64) int64 {
	unscaled := v.Decimal(row)
	data := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(h.scratch[:0], uint64(unscaled.Hi)), unscaled.Lo)
	for len(data) > 1 && data[0] == byte(int8(data[1])>>7) {
		data = data[1:]
	}
	return h.bytes(data, seed)
}
