package aggregates

import (
	"slices"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
)

func init() {
	joined := define("listagg([DISTINCT] x[, delimiter]) [WITHIN GROUP (ORDER BY key, ...)]",
		"The strings or binaries that are not NULL, with the delimiter between them.", newJoiner).Alias("string_agg").OnNulls().Safe()
	joined.Bind = func(env *function.Env, args []*expr.Expr) (*expr.Expr, error) { return bindJoin(env, args, nil, false) }
	joined.WithinGroup = bindJoin
}

// bindJoin gives the call its value, its delimiter, and for each key the key and whether it is descending and has NULLs first.
func bindJoin(env *function.Env, args []*expr.Expr, order []expr.SortKey, distinct bool) (*expr.Expr, error) {
	text := function.String
	if len(args) > 0 && args[0].Type.Kind == types.KindBinary {
		text = function.Binary
	}
	bound, err := function.Args(env, "listagg", args, text, text.Const().Optional())
	if err != nil {
		return nil, err
	}
	if len(bound) == 1 {
		bound = append(bound, expr.Null(bound[0].Type))
	}
	for _, key := range order {
		if !key.Expr.Type.IsOrderable() {
			return nil, usererr.At(key.Expr.Span, "listagg cannot order by %s", key.Expr.Type)
		}
		if distinct && !key.Expr.Same(args[0]) {
			return nil, usererr.At(key.Expr.Span, "listagg with DISTINCT can only be ordered by its own argument")
		}
		bound = append(bound, key.Expr, expr.Bool(key.Descending), expr.Bool(key.NullsFirst))
	}
	return expr.Call("listagg", bound[0].Type, bound...), nil
}

type joiner struct {
	bag
	delimiter string
	order     []expr.SortKey
	columns   []*vector.Vector
	sorted    []int32
}

func newJoiner(call *expr.Expr) function.Accumulator {
	j, columns := &joiner{delimiter: call.Args[1].Value.Str}, []types.Type{call.Type}
	for key := range slices.Chunk(call.Args[2:], 3) {
		j.order = append(j.order, expr.SortKey{Descending: key[1].IsBool(true), NullsFirst: key[2].IsBool(true)})
		columns = append(columns, key[0].Type)
	}
	j.bag = newBag(columns...)
	return j
}

func (j *joiner) Update(groups []int32, args []*vector.Vector) error {
	j.columns = append(j.columns[:0], args[0])
	for i := range j.order {
		j.columns = append(j.columns, args[2+3*i])
	}
	j.keep(groups, j.columns, notNull(&j.rows, args[0]))
	return nil
}

func (j *joiner) compare(a, b int32) int {
	for i, key := range j.order {
		v := j.entries.Children[1+i]
		reversed := key.Descending
		if v.IsNull(int(a)) || v.IsNull(int(b)) {
			reversed = !key.NullsFirst
		}
		if order := vector.Compare(v, int(a), v, int(b)); order != 0 {
			return order * (1 - 2*vector.Bit(reversed))
		}
	}
	return int(a - b)
}

func (j *joiner) Result(out *vector.Vector, first int) error {
	for row := range out.Len {
		j.sorted = append(j.sorted[:0], j.of(first+row)...)
		if len(j.sorted) == 0 {
			out.SetNull(row)
		} else if len(j.order) > 0 {
			slices.SortFunc(j.sorted, j.compare)
		}
		heap := out.Heap
		for i, entry := range j.sorted {
			if i > 0 {
				heap = append(heap, j.delimiter...)
			}
			heap = append(heap, j.entries.Children[0].Bytes(int(entry))...)
		}
		out.SetAppended(row, heap)
	}
	return nil
}
