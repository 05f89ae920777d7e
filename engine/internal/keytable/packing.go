package keytable

import (
	"math"
	"math/bits"

	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

// hasOrdinals reports whether each value of t has an int64 that is equal and ordered as it is.
func hasOrdinals(t types.Type) bool {
	layout := t.Layout()
	return layout == types.LayoutInt || layout == types.LayoutFloat || layout == types.LayoutBool
}

// ordinals returns those integers for rows from to to of a flat vector.
func ordinals(v *vector.Vector, from, to int, buffer *[]int64) []int64 {
	if v.Ints != nil {
		return v.Ints[from:to]
	}
	out := vector.Resize(buffer, to-from)
	if v.Floats != nil {
		for i, x := range v.Floats[from:to] {
			out[i] = vector.FloatKey(x)
		}
	} else {
		for i, x := range v.Bools[from:to] {
			out[i] = int64(vector.Bit(x))
		}
	}
	return out
}

// extent bounds the ordinals of a column.
type extent struct {
	low, high int64
	nulls     bool
}

var emptyExtent = extent{low: math.MaxInt64, high: math.MinInt64}

func (e extent) including(values []int64, nulls []bool) extent {
	low, high := e.low, e.high
	if nulls == nil {
		for _, x := range values {
			low, high = min(low, x), max(high, x)
		}
		return extent{low, high, e.nulls}
	}
	for i, x := range values {
		if nulls[i] {
			e.nulls = true
		} else {
			low, high = min(low, x), max(high, x)
		}
	}
	return extent{low, high, e.nulls}
}

// width returns high - low.
func (e extent) width() uint64 {
	if e.low > e.high {
		return 0
	}
	return uint64(e.high - e.low)
}

// field is one column's part of a word: its ordinal less base, and above that a flag if it may be NULL.
type field struct {
	base        int64
	bits, shift uint
	nullable    bool
}

// packing puts columns side by side in a word, the first in the highest bits.
type packing struct {
	fields []field
	bits   uint
	buffer []int64
}

// newPacking gives each column what its extent needs, and spare more bits for values to come.
func newPacking(extents []extent, spare uint) packing {
	p := packing{fields: make([]field, len(extents))}
	for i := len(extents) - 1; i >= 0; i-- {
		e := extents[i]
		size := min(uint(bits.Len64(e.width()))+spare, 64)
		// The field must not wrap around the ends of int64, or its words would not be ordered as its values are.
		slack, roomBelow, roomAbove := uint64(1)<<size-1-e.width(), uint64(e.low-math.MinInt64), uint64(math.MaxInt64-e.high)
		below := max(min(slack/2, roomBelow), slack-min(slack, roomAbove))
		p.fields[i] = field{base: e.low - int64(below), bits: size, shift: p.bits, nullable: e.nulls}
		if e.low > e.high {
			p.fields[i].base = 0
		}
		p.bits += size + uint(vector.Bit(e.nulls))
	}
	return p
}

// misfit marks the word of a row that does not fit a packing of under 64 bits.
const misfit = math.MinInt64

// pack sets words from the rows of flat columns that start at from, and reports whether all of them fit.
func (p *packing) pack(words []int64, columns []*vector.Vector, from int) bool {
	clear(words)
	fits := true
	for i, f := range p.fields {
		values := ordinals(columns[i], from, from+len(words), &p.buffer)
		if columns[i].Nulls == nil && f.packAll(words, values) {
			continue
		}
		var nulls []bool
		if columns[i].Nulls != nil {
			nulls = columns[i].Nulls[from:]
		}
		fits = f.packEach(words, values, nulls) && fits
	}
	return fits
}

func (f field) packAll(words, values []int64) (fits bool) {
	var used int64
	base, shift := f.base, f.shift&63
	words = words[:len(values)]
	for i, x := range values {
		x -= base
		used |= x
		words[i] |= x << shift
	}
	return uint64(used)>>f.bits == 0
}

func (f field) packEach(words, values []int64, nulls []bool) (fits bool) {
	null := int64(misfit)
	if f.nullable {
		null = 1 << (f.shift + f.bits)
	}
	fits = true
	for i, x := range values {
		x -= f.base
		switch {
		case nulls != nil && nulls[i]:
			words[i] |= null
			fits = fits && f.nullable
		case uint64(x)>>f.bits != 0:
			words[i] |= misfit
			fits = false
		default:
			words[i] |= x << f.shift
		}
	}
	return fits
}

// scramble hashes a word to 32 bits. Its constants differ from vector.Hash's, so that
// the keys of one shuffle partition, whose hashes agree in some bits, still spread evenly.
func scramble(word uint64) uint32 {
	hi, lo := bits.Mul64(word^0xa4093822299f31d0, 0xd6e8feb86659fd93)
	return uint32((hi ^ lo) * 0xbf58476d1ce4e5b9 >> 32)
}

// geometry addresses a power of two of slots. A search wraps within its region, so that regions can be filled at once.
type geometry struct {
	shift      uint
	regionMask uint32
}

// newGeometry returns one region, which that many keys fill to a half at most.
func newGeometry(keys int) geometry {
	size := uint(bits.Len(uint(max(2*keys, 16) - 1)))
	return geometry{shift: 32 - size, regionMask: 1<<size - 1}
}

func (g geometry) size() int               { return 1 << (32 - g.shift) }
func (g geometry) home(hash uint32) uint32 { return hash >> (g.shift & 31) }
func (g geometry) next(slot uint32) uint32 { return slot&^g.regionMask | (slot+1)&g.regionMask }

// cachedSlots is about how many slots stay in a core's own cache.
const cachedSlots = 1 << 15
