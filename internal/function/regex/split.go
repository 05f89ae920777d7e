package regex

import (
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

const entriesName = "$split_entries"

func init() {
	define("split(str, regexp[, limit])", "The parts of str between matches. With a positive limit, the last of that many has the rest.",
		listing(split), function.Int.Default(function.IntLiteral(-1))).Returns(stringArray)

	entries := types.Array(types.Struct(types.Field{Name: "key", Type: types.String}, types.Field{Name: "value", Type: types.String}))
	group.Define("str_to_map(str[, pairDelim[, keyDelim]])", "The map of pairs such as a:1,b:2. Both delimiters are regular expressions.").
		Takes(function.String, function.String.Default(function.StringLiteral(",")), function.String.Default(function.StringLiteral(":"))).
		Binds(func(env *function.Env, args []*expr.Expr) (*expr.Expr, error) {
			return function.Bind(env, "map_from_entries", expr.Call(entriesName, entries, args...))
		})
	group.Operator(entriesName, "", "").Prepares(prepareEntries)
}

// split appends the start and end of each part.
func split(parts []int, p *pattern, s string, limit int64) ([]int, error) {
	wanted := int(limit) // One to spare, for an empty match at the start, which splits nothing.
	if limit <= 0 {
		wanted = -1
	}
	found, err := p.find(s, wanted)
	done := 0
	for ; len(found) > 0 && limit != 1; found = found[p.stride():] {
		if found[1] > 0 && (p.text != "" || found[1] < len(s)) {
			parts, done, limit = append(parts, done, found[0]), found[1], limit-1
		}
	}
	return append(parts, done, len(s)), err
}

// share makes the rows of v the parts of a heap that spans gives.
func share(v *vector.Vector, heap []byte, spans []vector.Span) {
	v.Reset(len(spans))
	v.Heap = heap
	copy(v.Spans, spans)
}

func within(whole vector.Span, part []int) vector.Span {
	return vector.Span{Start: whole.Start + uint32(part[0]), End: whole.Start + uint32(part[1])}
}

// listing makes a kernel whose results are arrays of parts of the first argument, which share its bytes.
func listing(cut func(parts []int, p *pattern, s string, n int64) ([]int, error)) func(compiler) function.Kernel {
	return func(compiled compiler) function.Kernel {
		var parts []int
		var spans []vector.Span
		return func(out *vector.Vector, args []*vector.Vector) error {
			spans = spans[:0]
			for row := range out.Len {
				p, err := compiled(args[1].Str(row))
				if err != nil {
					return err
				}
				if parts, err = cut(parts[:0], p, args[0].Str(row), args[2].Ints[row]); err != nil {
					return err
				}
				out.Spans[row] = vector.Span{Start: uint32(len(spans)), End: uint32(len(spans) + len(parts)/2)}
				for i := 0; i < len(parts); i += 2 {
					spans = append(spans, within(args[0].Spans[row], parts[i:]))
				}
			}
			share(out.Children[0], args[0].Heap, spans)
			return nil
		}
	}
}

func prepareEntries(*function.Env, *expr.Expr) (function.Kernel, error) {
	splitPairs, keyDelimiter := listing(split)(function.Remember(compile)), function.Remember(compile)
	pairs, unlimited := vector.New(stringArray), vector.New(types.Int)
	var parts []int
	return func(out *vector.Vector, args []*vector.Vector) error {
		pairs.Reset(out.Len)
		unlimited.Fill(types.IntValue(-1), out.Len)
		if err := splitPairs(pairs, []*vector.Vector{args[0], args[1], unlimited}); err != nil {
			return err
		}
		copy(out.Spans, pairs.Spans)
		texts, entries := pairs.Children[0], out.Children[0]
		entries.Reset(texts.Len)
		keys, values := entries.Children[0], entries.Children[1]
		keys.Heap, values.Heap = texts.Heap, texts.Heap
		for row, span := range pairs.Spans {
			p, err := keyDelimiter(args[2].Str(row))
			if err != nil {
				return err
			}
			for i := int(span.Start); i < int(span.End); i++ {
				if parts, err = split(parts[:0], p, texts.Str(i), 2); err != nil {
					return err
				}
				if keys.Spans[i] = within(texts.Spans[i], parts); len(parts) > 2 {
					values.Spans[i] = within(texts.Spans[i], parts[2:])
				} else {
					values.SetNull(i)
				}
			}
		}
		return nil
	}, nil
}
