package nested

import (
	"slices"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/format"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
)

func init() {
	mapGroup.Define("map(key, value, ...)", "A map of the keys and values.").Takes(anyValues).Binds(bindMap).Prepares(prepareMap).OnNulls()
	mapGroup.Define("map_from_arrays(keys, values)", "A map of two arrays of one length.").Takes(function.Array, function.Array).
		Binds(func(_ *function.Env, args []*expr.Expr) (*expr.Expr, error) {
			return mapCall("map_from_arrays", args[0].Type.Element(), args[1].Type.Element(), args...)
		}).Prepares(prepareFromArrays)
	mapGroup.Define("map_from_entries(entries)", "A map of an array of structs of a key and a value, or NULL if one of them is.").
		Takes(arrayOf("an array of structs", types.KindStruct, entryType(types.Map(types.Null, types.Null)))).
		Binds(bindFromEntries).Prepares(prepareFromEntries)
	mapGroup.Define("map_concat(map, ...)", "The entries of all the maps.").
		Takes(function.Map.Optional().Variadic()).Binds(bindMapConcat).Prepares(prepareMapConcat)
	for side, signature := range []string{"map_keys(map)", "map_values(map)"} {
		mapGroup.Define(signature, [...]string{"An array of the keys.", "An array of the values."}[side]).Takes(function.Map).
			ReturnsBy(func(args []*expr.Expr) types.Type { return types.Array(args[0].Type.Fields[side].Type) }).Safe().
			Runs(func(out *vector.Vector, args []*vector.Vector) error {
				out.Spans, out.Children = args[0].Spans, args[0].Children[side:side+1]
				return nil
			})
	}
	mapGroup.Define("map_entries(map)", "An array of structs of a key and a value.").Takes(function.Map).
		ReturnsBy(func(args []*expr.Expr) types.Type { return types.Array(entryType(args[0].Type)) }).Runs(entries).Safe()
	mapGroup.Define("map_contains_key(map, key)", "Whether the map has the key.").Takes(function.Map, function.Orderable).
		Binds(func(_ *function.Env, args []*expr.Expr) (*expr.Expr, error) {
			keys, key, err := meet("map_contains_key", expr.Call("map_keys", types.Array(args[0].Type.Fields[0].Type), args[0]), args[1])
			return expr.Call("array_contains", types.Boolean, keys, key), err
		})
}

func entryType(m types.Type) types.Type { return types.Struct(m.Fields...) }

func entries(out *vector.Vector, args []*vector.Vector) error {
	structs := out.Children[0]
	out.Spans, structs.Len, structs.Children = args[0].Spans, args[0].Children[0].Len, args[0].Children
	return nil
}

func mapCall(name string, key, value types.Type, args ...*expr.Expr) (*expr.Expr, error) {
	if function.HoldsMap(key) {
		return nil, usererr.New("the key of a map cannot be or hold a map, but is %s", key)
	}
	return expr.Call(name, types.Map(key, value), args...), nil
}

// bindMap puts all the keys before the values.
func bindMap(_ *function.Env, args []*expr.Expr) (*expr.Expr, error) {
	if len(args)%2 != 0 {
		return nil, usererr.New("map takes pairs of a key and a value, not %d arguments", len(args))
	}
	var keys, values []*expr.Expr
	for pair := range slices.Chunk(args, 2) {
		keys, values = append(keys, pair[0]), append(values, pair[1])
	}
	keys, keyType, err := function.Unify("map", keys)
	if err != nil {
		return nil, err
	}
	values, valueType, err := function.Unify("map", values)
	if err != nil {
		return nil, err
	}
	return mapCall("map", keyType, valueType, append(keys, values...)...)
}

func bindFromEntries(_ *function.Env, args []*expr.Expr) (*expr.Expr, error) {
	fields := args[0].Type.Element().Fields
	if len(fields) != 2 {
		return nil, usererr.At(args[0].Span, "map_from_entries takes structs of two fields, not %s", args[0].Type.Element())
	}
	return mapCall("map_from_entries", fields[0].Type, fields[1].Type, args...)
}

func bindMapConcat(_ *function.Env, args []*expr.Expr) (*expr.Expr, error) {
	if len(args) == 0 {
		return expr.Literal(types.Map(types.String, types.String), types.Value{}), nil
	}
	args, t, err := function.Unify("map_concat", args)
	return expr.Call("map_concat", t, args...), err
}

// mapBuilder makes maps whose keys are distinct and not NULL.
type mapBuilder struct {
	env      *function.Env
	lastWins bool
	set
	chooser
	valueRows []int32
}

func newMapBuilder(env *function.Env) *mapBuilder {
	return &mapBuilder{env: env, lastWins: settings.LastMapKeyWins.Get(env.Settings)}
}

// build makes row i of out, unless it is NULL, from the rows spans[i] of keys and values. It reads all of keys.
func (b *mapBuilder) build(out *vector.Vector, spans []vector.Span, keys, values *vector.Vector) error {
	b.over(keys)
	b.valueRows = vector.Resize(&b.valueRows, 0)
	err := b.spans(out, func(chosen []int32, row int) ([]int32, error) {
		if out.IsNull(row) {
			return chosen, nil
		}
		b.empty(spans[row].Len())
		for i := spans[row].Start; i < spans[row].End; i++ {
			switch e, fresh := b.add(i); {
			case keys.IsNull(int(i)):
				return nil, usererr.New("the key of a map cannot be NULL")
			case fresh:
				e.note = int32(len(chosen))
				chosen, b.valueRows = append(chosen, int32(i)), append(b.valueRows, int32(i))
			case b.lastWins:
				b.valueRows[e.note] = int32(i)
			default:
				return nil, usererr.New("duplicate map key %s", format.Append(nil, keys, int(i), b.env.Zone)).
					WithHint("SET %s=LAST_WIN keeps the later value", settings.LastMapKeyWins.Key)
			}
		}
		return chosen, nil
	})
	if err == nil {
		out.Children[0].GatherFlat(keys, b.chosen)
		out.Children[1].GatherFlat(values, b.valueRows)
		for i := range out.Children[0].Floats {
			out.Children[0].Floats[i] += 0 // Drops the sign of a zero.
		}
	}
	return err
}

func prepareMap(env *function.Env, call *expr.Expr) (function.Kernel, error) {
	var c chooser
	b, pool, all := newMapBuilder(env), vector.New(call.Type), vector.New(call.Type)
	return func(out *vector.Vector, args []*vector.Vector) error {
		all.Reset(out.Len)
		size := len(args) / 2
		c.interleave(all.Children[0], pool.Children[0], args[:size])
		c.interleave(all.Children[1], pool.Children[1], args[size:])
		evenSpans(all.Spans, size)
		return b.build(out, all.Spans, all.Children[0], all.Children[1])
	}, nil
}

func prepareFromArrays(env *function.Env, _ *expr.Expr) (function.Kernel, error) {
	var keys, values elements
	b := newMapBuilder(env)
	return func(out *vector.Vector, args []*vector.Vector) error {
		for row, span := range args[0].Spans {
			if other := args[1].Spans[row]; other.Len() != span.Len() {
				return usererr.New("map_from_arrays needs arrays of the same length, but has %d keys and %d values", span.Len(), other.Len())
			}
		}
		keys.gather(args[0])
		values.gather(args[1])
		return b.build(out, keys.spans, keys.columns[0], values.columns[0])
	}, nil
}

func prepareFromEntries(env *function.Env, _ *expr.Expr) (function.Kernel, error) {
	var e elements
	b := newMapBuilder(env)
	return func(out *vector.Vector, args []*vector.Vector) error {
		e.gather(args[0])
		structs := e.columns[0]
		for row, span := range e.spans {
			if hasNull(structs, span) {
				out.SetNull(row)
			}
		}
		return b.build(out, e.spans, structs.Children[0], structs.Children[1])
	}, nil
}

func prepareMapConcat(env *function.Env, call *expr.Expr) (function.Kernel, error) {
	var c chooser
	b, pool, all := newMapBuilder(env), vector.New(call.Type), vector.New(call.Type)
	return func(out *vector.Vector, args []*vector.Vector) error {
		pour(pool, args...)
		all.Reset(out.Len)
		err := c.lists(all, pool.Children, func(chosen []int32, row int) ([]int32, error) {
			for i := range args {
				chosen = appendSpan(chosen, pool.Spans[i*out.Len+row])
			}
			return chosen, nil
		})
		if err != nil {
			return err
		}
		return b.build(out, all.Spans, all.Children[0], all.Children[1])
	}, nil
}
