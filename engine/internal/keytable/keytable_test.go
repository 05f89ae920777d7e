package keytable

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chert-sql/chert/engine/internal/operator"
	"github.com/chert-sql/chert/engine/internal/operator/operatortest"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/internal/vector/vectortest"
)

// randomKeys returns rows whose keys are few or many, and may rise for a while before they scatter.
func randomKeys(random *rand.Rand, n int) (columns []types.Type, rows []operatortest.Row) {
	var pools [][]types.Value
	for c := range operatortest.Pick(random, 1, 1, 2, 3) {
		columns = append(columns, operatortest.Pick(random, types.BigInt, types.Int, types.String, operatortest.Orderable(random)))
		pools = append(pools, operatortest.Pool(random, columns[c], operatortest.Pick(random, 2, 30, n)))
	}
	rows = operatortest.Draw(random, n, pools...)
	if columns[0].Kind == types.KindBigInt {
		step, run := operatortest.Pick[int64](random, 1, -1, 1000, 1<<40), operatortest.Pick(random, 1, 5)
		for i := range operatortest.Pick(random, 0, n/2, n) {
			rows[i][0] = types.IntValue(int64(i/run) * step)
		}
	}
	if random.IntN(3) == 0 { // Whole keys come in runs.
		for i := range rows {
			rows[i] = rows[i-i%4]
		}
	}
	return columns, rows
}

func selected(b *vector.Batch) []*vector.Vector {
	keys := make([]*vector.Vector, len(b.Cols))
	for c, column := range b.Cols {
		if keys[c] = column; b.Sel != nil {
			keys[c] = vector.New(column.Type)
			keys[c].Gather(column, b.Sel)
		}
	}
	return keys
}

func TestTableNumbersKeysAsAMapDoes(t *testing.T) {
	operatortest.Seeds(t, 150, func(t *testing.T, seed int, random *rand.Rand) {
		columns, rows := randomKeys(random, operatortest.Pick(random, 10, 300, 300, 2000)+20000*vector.Bit(seed < 3))
		table := New(columns)
		for range 2 {
			idOf, keyOf := map[string]int32{}, map[int32]string{}
			for _, b := range operatortest.Batches(random, columns, rows) {
				ids, values, before := make([]int32, b.Rows()), vectortest.Rows(b), table.Len()
				for i, row := range table.Insert(ids, selected(b)) {
					key := operatortest.RowKey(columns, values[row].Items)
					if _, known := idOf[key]; known {
						t.Fatalf("%s is new twice", key)
					}
					idOf[key], keyOf[int32(before+i)] = int32(before+i), key
				}
				for i, id := range ids {
					if key := operatortest.RowKey(columns, values[i].Items); keyOf[id] != key {
						t.Fatalf("%s got the id of %s", key, keyOf[id])
					}
				}
			}
			stored := vector.NewBatch(columns)
			stored.Len = table.Len()
			for c, column := range stored.Cols {
				table.Keys(column, c, 0, stored.Len)
			}
			for id, row := range vectortest.Rows(stored) {
				if key := operatortest.RowKey(columns, row.Items); key != keyOf[int32(id)] {
					t.Fatalf("key %d is stored as %s, want %s", id, key, keyOf[int32(id)])
				}
			}
			table.Clear()
		}
	})
}

func TestTheLeastKeyDoesNotAscendFromTheGreatest(t *testing.T) {
	table, ids := New([]types.Type{types.BigInt, types.BigInt}), make([]int32, 1)
	for i, key := range []int64{math.MaxInt64, math.MinInt64, 0, math.MaxInt64} {
		table.Insert(ids, []*vector.Vector{vector.Of(types.BigInt, types.IntValue(key)), vector.Of(types.BigInt, types.IntValue(1))})
		if want := int32(i % 3); ids[0] != want {
			t.Errorf("%d got the id %d, want %d", key, ids[0], want)
		}
	}
}

func TestIndexFindsWhatAMapDoes(t *testing.T) {
	operatortest.Seeds(t, 100, func(t *testing.T, seed int, random *rand.Rand) {
		columns, rows := randomKeys(random, operatortest.Pick(random, 10, 300, 2000)+50000*vector.Bit(seed < 2))
		built, nullSafe := vector.NewBatch(columns), make([]bool, len(columns))
		for c := range nullSafe {
			nullSafe[c] = random.IntN(3) == 0
		}
		for _, b := range operatortest.Batches(random, columns, rows[:len(rows)*3/4]) {
			built.Append(b)
		}
		builder := Builder{Ctx: t.Context(), Team: &operator.Team{}, Reserve: func(int64) error { return nil }}
		index, err := builder.Build(built.Cols, nullSafe)
		if err != nil {
			t.Fatal(err)
		}
		idOf, owner := map[string]int32{}, map[int32]string{}
		for r, row := range rows[:built.Len] {
			id, key, matchable := int32(r), operatortest.RowKey(columns, row), true
			if index.OfRow != nil {
				id = index.OfRow[r]
			}
			for c, value := range row {
				matchable = matchable && (nullSafe[c] || !value.Null)
			}
			if earlier, known := idOf[key]; matchable != (id >= 0) || known && (earlier != id || index.Unique) || !known && owner[id] != "" {
				t.Fatalf("%s has the id %d", key, id)
			} else if matchable {
				idOf[key], owner[id] = id, key
			}
		}
		finder := index.NewFinder()
		for _, b := range operatortest.Batches(random, columns, rows) {
			found, ids := finder.Find(b.Cols, b.Sel)
			for i, row := range vectortest.Rows(b) {
				if id, known := idOf[operatortest.RowKey(columns, row.Items)]; known {
					if len(found) == 0 || found[0] != b.Selected()[i] || ids[0] != id {
						t.Fatalf("%v was not found as %d", row.Items, id)
					}
					found, ids = found[1:], ids[1:]
				}
			}
			if len(found) > 0 {
				t.Fatalf("%d absent keys were found", len(found))
			}
		}
	})
}

// The index is too large for the cache, and the share of keys that it has changes from batch to batch.
func TestLargeIndexOfScatteredWords(t *testing.T) {
	const keys, gap = 4 * cachedSlots, 1_000_003
	built := vector.New(types.BigInt)
	for i := range int64(keys) {
		built.AppendValue(types.IntValue(i * gap))
	}
	builder := Builder{Ctx: t.Context(), Team: &operator.Team{}, Reserve: func(int64) error { return nil }}
	index, err := builder.Build([]*vector.Vector{built}, []bool{false})
	if err != nil || index.present == nil {
		t.Fatalf("no bits of presence: %v", err)
	}
	finder, probe := index.NewFinder(), vector.New(types.BigInt)
	for _, every := range []int{7, 1, 1, 2, 100} {
		var want []int32
		probe.Reset(keys)
		for i := range keys {
			if probe.Ints[i] = int64(i*gap + i%every); i%every == 0 {
				want = append(want, int32(i))
			}
		}
		if rows, ids := finder.Find([]*vector.Vector{probe}, nil); !slices.Equal(rows, want) || !slices.Equal(ids, want) {
			t.Errorf("with 1 key in %d present, found %d, want %d", every, len(rows), len(want))
		}
	}
}
