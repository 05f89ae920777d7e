package aggregates

import (
	"math/bits"
	"slices"

	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

// bag is the base of the accumulators that keep rows. They lie in the order in which they came, whatever
// their groups, and are arranged by group only when they are read. Its state is an array of a group's rows.
type bag struct {
	entries *vector.Vector // A struct of the columns.
	owners  []int32
	groups  int

	starts, order []int32 // Group g has the entries order[starts[g]:starts[g+1]]. Empty when out of date.
	rows, ids     []int32
	gathered      *vector.Vector
}

func newBag(columns ...types.Type) bag {
	return bag{entries: vector.New(tuple(columns...)), gathered: vector.New(tuple(columns...))}
}

func (b *bag) StateType() types.Type { return types.Array(b.entries.Type) }
func (b *bag) Grow(groups int)       { b.groups, b.starts = groups, b.starts[:0] }
func (b *bag) Size() int64           { return b.entries.Size() + int64(8*cap(b.owners)+4*b.groups) }

func (b *bag) Clear() {
	b.entries.Reset(0)
	b.owners, b.groups, b.starts = b.owners[:0], 0, b.starts[:0]
}

// keep adds the given rows (nil for all) of the leading columns.
func (b *bag) keep(groups []int32, columns []*vector.Vector, rows []int32) {
	for i, child := range b.entries.Children {
		child.Append(columns[i], rows)
	}
	known := len(b.owners)
	if rows == nil {
		copy(vector.Extend(&b.owners, known+len(groups))[known:], groups)
	} else {
		owners := vector.Extend(&b.owners, known+len(rows))[known:]
		for i, row := range rows {
			owners[i] = groups[row]
		}
	}
	b.entries.Len, b.starts = len(b.owners), b.starts[:0]
}

func (b *bag) Update(groups []int32, args []*vector.Vector) error {
	b.keep(groups, args, nil)
	return nil
}

// elementsOf returns the rows of the elements of the arrays, and the group of each.
func (b *bag) elementsOf(groups []int32, arrays *vector.Vector) (rows, ids []int32) {
	total := 0
	for _, span := range arrays.Spans[:len(groups)] {
		total += span.Len()
	}
	rows, ids, at := vector.Resize(&b.rows, total), vector.Resize(&b.ids, total), 0
	for i, g := range groups {
		for row := arrays.Spans[i].Start; row < arrays.Spans[i].End; row, at = row+1, at+1 {
			rows[at], ids[at] = int32(row), g
		}
	}
	return rows, ids
}

// unpack returns the entries of states as columns, and the group of each.
func (b *bag) unpack(groups []int32, states *vector.Vector) ([]int32, []*vector.Vector) {
	rows, ids := b.elementsOf(groups, states)
	b.gathered.GatherFlat(states.Children[0], rows)
	return ids, b.gathered.Children
}

func (b *bag) Merge(groups []int32, states *vector.Vector) error {
	rows, ids := b.elementsOf(groups, states)
	for i, child := range b.entries.Children {
		child.Append(states.Children[0].Children[i], rows)
	}
	copy(vector.Extend(&b.owners, b.entries.Len+len(ids))[b.entries.Len:], ids)
	b.entries.Len, b.starts = len(b.owners), b.starts[:0]
	return nil
}

// of returns the entries of a group, in the order in which they came. The caller must not change them.
func (b *bag) of(group int) []int32 {
	if len(b.starts) == 0 {
		// Counts lie two places on, so that placing the entries leaves each start where it belongs.
		starts, order := vector.Resize(&b.starts, b.groups+2), vector.Resize(&b.order, len(b.owners))
		clear(starts)
		for _, g := range b.owners {
			starts[g+2]++
		}
		for i := 1; i < len(starts); i++ {
			starts[i] += starts[i-1]
		}
		for entry, g := range b.owners {
			order[starts[g+1]] = int32(entry)
			starts[g+1]++
		}
	}
	return b.order[b.starts[group]:b.starts[group+1]]
}

// arrays sets each row of out to the rows of source that choose leaves of its group's entries, which it may reorder.
func (b *bag) arrays(out, source *vector.Vector, first int, choose func(entries []int32) []int32) {
	total := 0
	for row := range out.Len {
		total += len(b.of(first + row))
	}
	b.rows = vector.Resize(&b.rows, total)[:0]
	for row := range out.Len {
		start := len(b.rows)
		if b.rows = append(b.rows, b.of(first+row)...); choose != nil {
			b.rows = b.rows[:start+len(choose(b.rows[start:]))]
		}
		out.Spans[row] = vector.Span{Start: uint32(start), End: uint32(len(b.rows))}
	}
	out.Children[0].Append(source, b.rows)
}

func (b *bag) State(out *vector.Vector, first int) error {
	b.arrays(out, b.entries, first, nil)
	return nil
}

// tallies is a bag of the distinct values of each group, and how often each came.
type tallies struct {
	bag
	slots  []int32  // Entries, one too high.
	hashes []uint64 // By entry, of its group and value.

	batchHashes []uint64
	fresh       []int32
	counts      *vector.Vector
}

func newTallies(t types.Type) tallies {
	return tallies{bag: newBag(t, types.BigInt), counts: vector.New(types.BigInt)}
}

func (t *tallies) values() *vector.Vector { return t.entries.Children[0] }
func (t *tallies) countOf(entry int32) int64 {
	return t.entries.Children[1].Ints[entry]
}
func (t *tallies) Size() int64 { return t.bag.Size() + int64(4*len(t.slots)+8*cap(t.hashes)) }

func (t *tallies) Clear() {
	t.bag.Clear()
	t.slots, t.hashes = t.slots[:0], t.hashes[:0]
}

func (t *tallies) Update(groups []int32, args []*vector.Vector) error {
	t.count(groups, args[0], nil)
	return nil
}

func (t *tallies) Merge(groups []int32, states *vector.Vector) error {
	groups, columns := t.unpack(groups, states)
	t.count(groups, columns[0], columns[1].Ints)
	return nil
}

// count adds each value as often as its weight says, or once without weights.
func (t *tallies) count(groups []int32, v *vector.Vector, weights []int64) {
	t.reserve(len(t.hashes) + len(groups))
	hashes := vector.Resize(&t.batchHashes, len(groups))
	vector.Hash(hashes, []*vector.Vector{v})
	t.counts.Reset(len(groups))
	known, mask, fresh := len(t.hashes), uint64(len(t.slots)-1), vector.Resize(&t.fresh, len(groups))[:0]
	for row, g := range groups {
		hash, weight := vector.Mix(hashes[row], uint64(g)), int64(1)
		if weights != nil {
			weight = weights[row]
		}
		for at := hash & mask; ; at = (at + 1) & mask {
			switch entry := int(t.slots[at] - 1); {
			case entry < 0:
				t.hashes, fresh = append(t.hashes, hash), append(fresh, int32(row))
				t.slots[at], t.counts.Ints[row] = int32(len(t.hashes)), weight
			case t.hashes[entry] != hash:
				continue
			case entry < known && t.owners[entry] == g && vector.Compare(t.values(), entry, v, row) == 0:
				t.entries.Children[1].Ints[entry] += weight
			case entry >= known && groups[fresh[entry-known]] == g && vector.Compare(v, int(fresh[entry-known]), v, row) == 0:
				t.counts.Ints[fresh[entry-known]] += weight
			default:
				continue
			}
			break
		}
	}
	t.keep(groups, []*vector.Vector{v, t.counts}, fresh)
}

func (t *tallies) reserve(entries int) {
	if 2*entries < len(t.slots) {
		return
	}
	slots := vector.Resize(&t.slots, 2<<bits.Len(uint(entries)))
	clear(slots)
	mask := uint64(len(slots) - 1)
	for entry, hash := range t.hashes {
		at := hash & mask
		for slots[at] != 0 {
			at = (at + 1) & mask
		}
		slots[at] = int32(entry + 1)
	}
}

// notNull lists the rows of v that are not NULL.
func notNull(buffer *[]int32, v *vector.Vector) []int32 {
	*buffer = slices.DeleteFunc(append(vector.Resize(buffer, 0), vector.Sequence(v.Len)...), func(row int32) bool { return v.IsNull(int(row)) })
	return *buffer
}
