// Package sorting orders rows as Spark does, stably: the sort operator, top-N, and the filters that spare them rows.
package sorting

import (
	"context"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

// Order is the direction of each key. It does not compute their expressions.
type Order []expr.SortKey

// Exprs returns the keys' expressions.
func (o Order) Exprs() []*expr.Expr {
	exprs := make([]*expr.Expr, len(o))
	for i, key := range o {
		exprs[i] = key.Expr
	}
	return exprs
}

// Compare orders row i of the flat keys a and row j of b.
func (o Order) Compare(a []*vector.Vector, i int, b []*vector.Vector, j int) int {
	for k, key := range o {
		x, y := a[k], b[k]
		var c int
		switch xNull, yNull := x.IsNull(i), y.IsNull(j); {
		case xNull != yNull:
			return 1 - 2*vector.Bit(xNull == key.NullsFirst)
		case xNull:
		case x.Ints != nil && y.Ints != nil:
			c = vector.Bit(x.Ints[i] > y.Ints[j]) - vector.Bit(x.Ints[i] < y.Ints[j])
		default:
			c = vector.Compare(x, i, y, j)
		}
		if c != 0 && key.Descending {
			return -c
		} else if c != 0 {
			return c
		}
	}
	return 0
}

// entry is a row with one word of its normalised key: a number that sorts as that part of the key does.
type entry struct {
	word uint64
	row  int32
}

// entryBytes is what sorting needs for each row.
const entryBytes = 2 * 16

// sorter sorts by one word, and then each run of ties by the next word. So it
// never builds the whole of a key, and reads a later key only where it matters.
type sorter struct {
	ctx   context.Context
	order Order
	keys  []*vector.Vector
	spare []entry

	unchecked int  // Entries handled since ctx was last looked at.
	stopped   bool // Whether it had ended then.
}

const (
	fewRows      = 8       // Up to here, comparing whole keys beats making words.
	fewEntries   = 32      // Up to here, insertion beats a radix pass.
	manyEntries  = 1 << 14 // So many are handled between two checks for cancellation.
	mostWords    = 64      // Of a text. Longer ties are compared, which bounds the recursion.
	bytesPerWord = 7       // The eighth says how many bytes are left.
)

// sort returns the rows 0 to n-1 in order. If ctx ends, the order is unfinished.
func (s *sorter) sort(buffer *[]entry, n int) []entry {
	entries := vector.Resize(buffer, n)
	for i := range entries {
		if entries[i].row = int32(i); i%manyEntries == 0 && s.ctx.Err() != nil {
			return entries
		}
	}
	vector.Resize(&s.spare, n)
	s.byKey(entries, 0)
	return entries
}

// cancelled counts entries over all steps, since a long sort may consist only of short ones.
func (s *sorter) cancelled(entries int) bool {
	if s.unchecked += entries; s.unchecked >= manyEntries {
		s.unchecked, s.stopped = 0, s.ctx.Err() != nil
	}
	return s.stopped
}

// byKey sorts entries that tie on the keys before k.
func (s *sorter) byKey(entries []entry, k int) {
	if k == len(s.keys) || len(entries) < 2 || s.cancelled(len(entries)) {
		return
	}
	v := s.keys[k]
	if layout := v.Type.Layout(); len(entries) <= fewRows || layout == types.LayoutList || layout == types.LayoutStruct {
		s.byComparing(entries, k)
		return
	}
	if v.Nulls != nil {
		var nulls []entry
		nulls, entries = s.splitNulls(entries, v.Nulls, s.order[k].NullsFirst)
		s.byKey(nulls, k+1)
	}
	s.byWord(entries, k, 0)
}

func (s *sorter) byComparing(entries []entry, k int) {
	order, keys := s.order[k:], s.keys[k:]
	slices.SortStableFunc(entries, func(a, b entry) int {
		if s.cancelled(1) {
			return 0
		}
		return order.Compare(keys, int(a.row), keys, int(b.row))
	})
}

func (s *sorter) splitNulls(entries []entry, isNull []bool, nullsFirst bool) (nulls, others []entry) {
	front, back := entries[:0], s.spare[:0]
	for _, e := range entries {
		if isNull[e.row] == nullsFirst {
			front = append(front, e)
		} else {
			back = append(back, e)
		}
	}
	copy(entries[len(front):], back)
	if nullsFirst {
		return front, entries[len(front):]
	}
	return entries[len(front):], front
}

// byWord sorts entries that are not NULL in key k, and tie on its words before depth.
func (s *sorter) byWord(entries []entry, k, depth int) {
	if s.cancelled(len(entries)) {
		return
	}
	v := s.keys[k]
	fillWords(entries, v, depth)
	var flip uint64
	if s.order[k].Descending {
		flip = math.MaxUint64
		for i := range entries {
			entries[i].word ^= flip
		}
	}
	s.radix(entries)
	if k == len(s.keys)-1 && v.Wide == nil && v.Spans == nil {
		return
	}
	for len(entries) > 1 && !s.cancelled(1) {
		word, n := entries[0].word, 1
		for n < len(entries) && entries[n].word == word {
			n++
		}
		switch {
		case n == 1:
		case depth == mostWords:
			s.byComparing(entries[:n], k)
		case v.Wide != nil && depth == 0, v.Spans != nil && byte(word^flip) > bytesPerWord:
			s.byWord(entries[:n], k, depth+1)
		default:
			s.byKey(entries[:n], k+1)
		}
		entries = entries[n:]
	}
}

func fillWords(entries []entry, v *vector.Vector, depth int) {
	const sign = 1 << 63
	switch {
	case v.Ints != nil:
		for i, e := range entries {
			entries[i].word = uint64(v.Ints[e.row]) ^ sign
		}
	case v.Floats != nil:
		for i, e := range entries {
			entries[i].word = uint64(vector.FloatKey(v.Floats[e.row])) ^ sign
		}
	case v.Bools != nil:
		for i, e := range entries {
			entries[i].word = uint64(vector.Bit(v.Bools[e.row]))
		}
	case v.Wide != nil && depth == 0:
		for i, e := range entries {
			entries[i].word = uint64(v.Wide[e.row].Hi) ^ sign
		}
	case v.Wide != nil:
		for i, e := range entries {
			entries[i].word = v.Wide[e.row].Lo
		}
	default:
		for i, e := range entries {
			entries[i].word = textWord(v.Bytes(int(e.row))[depth*bytesPerWord:])
		}
	}
}

// radix sorts by word, stably, from the highest bits in which the words differ.
func (s *sorter) radix(entries []entry) {
	if len(entries) <= fewEntries {
		insertionSort(entries)
		return
	}
	low, high, descents := entries[0].word, entries[0].word, 0
	for i, e := range entries[1:] {
		low, high = min(low, e.word), max(high, e.word)
		descents += vector.Bit(e.word < entries[i].word)
	}
	if descents == 0 || s.cancelled(len(entries)) {
		return
	}
	const maxDigit = 10
	digit := min(maxDigit, bits.Len(uint(len(entries)))-2)
	shift := max(0, bits.Len64(high-low)-digit)
	var counts [1 << maxDigit]int32
	ends := counts[:(high-low)>>shift+1]
	for _, e := range entries {
		ends[(e.word-low)>>shift]++
	}
	var start int32
	for i, count := range ends {
		ends[i], start = start, start+count
	}
	if s.cancelled(len(entries)) {
		return
	}
	spare := s.spare[:len(entries)]
	for piece := range slices.Chunk(entries, manyEntries) {
		if len(entries) > manyEntries && s.ctx.Err() != nil {
			return
		}
		for _, e := range piece {
			end := &ends[(e.word-low)>>shift]
			spare[*end] = e
			*end++
		}
	}
	copy(entries, spare)
	if shift == 0 {
		return
	}
	start = 0
	for _, end := range ends {
		if end-start > fewEntries {
			s.radix(entries[start:end])
		} else {
			insertionSort(entries[start:end])
		}
		start = end
	}
}

func insertionSort(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].word > e.word; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}

func textWord(text []byte) uint64 {
	if len(text) > bytesPerWord {
		return binary.BigEndian.Uint64(text)&^0xff | (bytesPerWord + 1)
	}
	word := uint64(len(text))
	for i, c := range text {
		word |= uint64(c) << (56 - 8*i)
	}
	return word
}
