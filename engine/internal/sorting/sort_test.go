package sorting

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/chert-sql/chert/engine/internal/basic"
	"github.com/chert-sql/chert/engine/internal/operator"
	"github.com/chert-sql/chert/engine/internal/operator/operatortest"
	"github.com/chert-sql/chert/internal/expr"
	_ "github.com/chert-sql/chert/internal/function/builtin"
	"github.com/chert-sql/chert/internal/physical"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/internal/vector/vectortest"
)

func newSort(t testing.TB, ctx *operator.Context, columns []expr.Column, spec *physical.Sort, batches []*vector.Batch) vector.Stream {
	s, err := New(ctx, &physical.Operator{Inputs: [][]expr.Column{columns}, Output: columns}, spec, basic.Batches(batches...), nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// plainSort orders by the leading columns, with none of the package's code.
func plainSort(keys []expr.SortKey, columns []expr.Column, batches []*vector.Batch) []types.Value {
	all := vector.NewBatch(expr.Types(columns))
	for _, b := range batches {
		all.Append(b)
	}
	all.Sel = slices.Clone(vector.Sequence(all.Len))
	slices.SortStableFunc(all.Sel, func(i, j int32) int {
		for k, key := range keys {
			v := all.Cols[k]
			c, reversed := vector.Compare(v, int(i), v, int(j)), key.Descending
			if v.IsNull(int(i)) || v.IsNull(int(j)) {
				reversed = !key.NullsFirst
			}
			if c != 0 {
				return c * (1 - 2*vector.Bit(reversed))
			}
		}
		return 0
	})
	return vectortest.Rows(all)
}

func TestSortAndTopNAgreeWithAPlainSort(t *testing.T) {
	orderable := slices.DeleteFunc(slices.Clone(vectortest.Types), func(t types.Type) bool { return !t.IsOrderable() })
	for seed := range 120 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			var ids expr.Columns
			var columns []expr.Column
			var keys []expr.SortKey
			for k := range 1 + random.IntN(3) {
				columns = append(columns, ids.New("key", orderable[(seed+k*random.IntN(99))%len(orderable)]))
				key := columns[k].Ref()
				if random.IntN(3) == 0 {
					key = expr.Call(expr.Coalesce, key.Type, key, expr.Null(key.Type))
				}
				keys = append(keys, expr.SortKey{Expr: key, Descending: random.IntN(2) == 0, NullsFirst: random.IntN(2) == 0})
			}
			columns = append(columns, ids.New("payload", types.BigInt))
			var batches []*vector.Batch
			for range random.IntN(12) {
				batches = append(batches, vectortest.Batch(random, expr.Types(columns), 1+random.IntN(400)))
			}
			want, ctx := plainSort(keys, columns, batches), operatortest.Context(t, 1000, operatortest.Pick[int64](random, 1<<30, 1<<30, 1))
			for _, limit := range []int{-1, 0, 1, random.IntN(400), 1 << 62} {
				got, err := vectortest.Drain(newSort(t, ctx, columns, &physical.Sort{Keys: keys, Limit: int64(limit)}, batches))
				if err != nil {
					t.Fatal(err)
				}
				vectortest.Same(t, got, want[:min(uint(limit), uint(len(want)))])
			}
		})
	}
}

func TestLongCommonPrefixesNeedLittleStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	columns := []expr.Column{{ID: 1, Type: types.String}, {ID: 2, Type: types.BigInt}}
	keys := []expr.SortKey{{Expr: columns[0].Ref(), Descending: true}, {Expr: columns[1].Ref()}}
	b := vector.NewBatch(expr.Types(columns))
	for ; b.Len < 20; b.Len++ {
		b.Cols[0].AppendValue(types.StringValue(strings.Repeat("x", 200_000) + fmt.Sprint(b.Len%3)))
		b.Cols[1].AppendValue(types.IntValue(int64(-b.Len)))
	}
	input := []*vector.Batch{b}
	got, err := vectortest.Drain(newSort(t, operatortest.Context(t, 1000, 1<<30), columns, &physical.Sort{Keys: keys, Limit: -1}, input))
	if err != nil {
		t.Fatal(err)
	}
	vectortest.Same(t, got, plainSort(keys, columns, input))
}

func randomNumbers(batches int) (columns []expr.Column, keys []expr.SortKey, input []*vector.Batch) {
	columns = []expr.Column{{ID: 1, Type: types.BigInt}}
	random := rand.New(rand.NewPCG(1, 0))
	for range batches {
		v := vector.New(types.BigInt)
		for range 4096 {
			v.AppendValue(types.IntValue(random.Int64()))
		}
		input = append(input, &vector.Batch{Cols: []*vector.Vector{v}, Len: v.Len})
	}
	return columns, []expr.SortKey{{Expr: columns[0].Ref()}}, input
}

func TestASortOverTheBudgetMergesRunsStably(t *testing.T) {
	columns := []expr.Column{{ID: 1, Type: types.Boolean}, {ID: 2, Type: types.BigInt}}
	keys, random := []expr.SortKey{{Expr: columns[0].Ref()}}, rand.New(rand.NewPCG(2, 0))
	var input []*vector.Batch
	for i := range 3 * fanIn {
		input = append(input, vectortest.Batch(random, expr.Types(columns), operatortest.Pick(random, 10, 100*i, 9000)+1))
	}
	got, err := vectortest.Drain(newSort(t, operatortest.Spilling(t, 1000), columns, &physical.Sort{Keys: keys, Limit: -1}, input))
	if err != nil {
		t.Fatal(err)
	}
	vectortest.Same(t, got, plainSort(keys, columns, input))
}

func TestTopNNeedsNoDisk(t *testing.T) {
	columns, keys, input := randomNumbers(20)
	ctx := operatortest.Context(t, 1000, 2<<20)
	if _, err := vectortest.Drain(newSort(t, ctx, columns, &physical.Sort{Keys: keys, Limit: 10}, input)); err != nil || ctx.Scratch.Bytes > 0 {
		t.Errorf("spilled %d bytes: %v", ctx.Scratch.Bytes, err)
	}
}

func BenchmarkMillionNumbers(b *testing.B) {
	columns, keys, input := randomNumbers(256)
	for _, limit := range []int64{-1, 100} {
		b.Run(fmt.Sprint("limit=", limit), func(b *testing.B) {
			for b.Loop() {
				s := newSort(b, operatortest.Context(b, 1000, 1<<30), columns, &physical.Sort{Keys: keys, Limit: limit}, input)
				if _, err := s.Next(); err != nil {
					b.Fatal(err)
				}
				s.Close()
			}
		})
	}
}
