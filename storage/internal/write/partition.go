package write

import (
	"cmp"
	"math"
	"slices"

	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

// vectorOverhead is roughly what an empty vector takes.
const vectorOverhead = 512

// partitioner holds rows by partition. When they are too many it writes the largest
// partitions out as whole files, so neither memory nor open files grow with their number.
type partitioner struct {
	*writer
	held     []types.Type
	byHash   map[uint64][]*partition
	all      []*partition
	bytes    int64
	keys     []*vector.Vector
	scratch  []*vector.Vector
	hashes   []uint64
	selected []*partition
}

type partition struct {
	hash    uint64
	key     []*vector.Vector // Of one row.
	rows    *vector.Batch
	bytes   int64
	pending []int32
}

func newPartitioner(w *writer) *partitioner {
	p := &partitioner{writer: w, byHash: map[uint64][]*partition{}, keys: make([]*vector.Vector, w.sink.PartitionBy)}
	for i, field := range w.sink.Schema {
		if i < len(w.request.Schema) {
			p.held = append(p.held, field.Type)
		} else {
			p.scratch = append(p.scratch, vector.New(field.Type))
		}
	}
	return p
}

func (p *partitioner) run(input vector.Stream) error {
	if err := p.drain(input, p.add); err != nil {
		return err
	}
	return p.flush(0)
}

func (p *partitioner) add(b *vector.Batch) error {
	for i, scratch := range p.scratch {
		p.keys[i] = scratch.Flat(b.Cols[len(p.held)+i], b.Sel)
	}
	vector.Hash(vector.Resize(&p.hashes, b.Rows()), p.keys)
	var current *partition
	for i, row := range b.Selected() {
		if current == nil || !p.matches(current, i) {
			current = p.find(i)
		}
		if len(current.pending) == 0 {
			p.selected = append(p.selected, current)
		}
		current.pending = append(current.pending, row)
	}
	for _, part := range p.selected {
		part.rows.Append(&vector.Batch{Cols: b.Cols, Len: b.Len, Sel: part.pending})
		bytes := part.rows.Size() + int64(vectorOverhead*len(b.Cols)+4*cap(part.pending))
		p.bytes, part.bytes, part.pending = p.bytes+bytes-part.bytes, bytes, part.pending[:0]
	}
	p.selected = p.selected[:0]
	if p.mayHold(p.bytes) {
		return nil
	}
	slices.SortStableFunc(p.all, func(a, b *partition) int { return cmp.Compare(b.bytes, a.bytes) })
	return p.flush(p.bytes / 2)
}

func (p *partitioner) matches(part *partition, row int) bool {
	same := part.hash == p.hashes[row]
	for i := 0; same && i < len(p.keys); i++ {
		same = vector.Compare(part.key[i], 0, p.keys[i], row) == 0
		if same && p.keys[i].Type.Layout() == types.LayoutFloat {
			same = keyValue(part.key[i], 0).Identical(keyValue(p.keys[i], row))
		}
	}
	return same
}

// keyValue returns the value that names a row's partition. As in Spark, 0.0 and -0.0 have one each, and all NaNs share one.
func keyValue(key *vector.Vector, row int) types.Value {
	value := key.Value(row)
	if key.Type.Layout() == types.LayoutFloat && math.IsNaN(value.Float()) {
		return types.FloatValue(math.NaN())
	}
	return value
}

func (p *partitioner) find(row int) *partition {
	hash := p.hashes[row]
	for _, part := range p.byHash[hash] {
		if p.matches(part, row) {
			return part
		}
	}
	part := &partition{hash: hash, rows: vector.NewBatch(p.held)}
	for _, key := range p.keys {
		part.key = append(part.key, vector.Of(key.Type, key.Value(row)))
	}
	p.byHash[hash], p.all = append(p.byHash[hash], part), append(p.all, part)
	return part
}

// flush writes partitions out, in order, until at most keep bytes are held.
func (p *partitioner) flush(keep int64) error {
	for ; p.bytes > keep; p.all[0], p.all = nil, p.all[1:] {
		part := p.all[0]
		if err := p.store(part); err != nil {
			return err
		}
		p.bytes -= part.bytes
		if p.byHash[part.hash] = slices.DeleteFunc(p.byHash[part.hash], func(other *partition) bool { return other == part }); len(p.byHash[part.hash]) == 0 {
			delete(p.byHash, part.hash)
		}
	}
	return nil
}

func (p *partitioner) store(part *partition) error {
	values := make([]types.Value, len(part.key))
	for i, key := range part.key {
		values[i] = keyValue(key, 0)
	}
	some := vector.NewBatch(p.held)
	for from := 0; from < part.rows.Len; from += some.Len {
		some.Len = min(p.task.BatchSize, part.rows.Len-from)
		for i, v := range some.Cols {
			v.Slice(part.rows.Cols[i], from, from+some.Len)
		}
		if err := cmp.Or(p.task.Ctx.Err(), p.write(some, values)); err != nil {
			return err
		}
	}
	return p.finish()
}
