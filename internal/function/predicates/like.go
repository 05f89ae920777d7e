package predicates

import (
	"strings"
	"unicode/utf8"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/simd"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
)

const defaultEscape = `\`

func init() {
	params := []function.Param{function.String, function.String, function.String.Const().Optional()}
	like := group.Operator(expr.Like, "str LIKE pattern [ESCAPE c]", "Whether str matches pattern, in which % is any text and _ any character.").
		Takes(params...).Binds(bindLike).Prepares(prepareLike).OnNulls()
	like.Strict = true
	like.NeverFails = func(call *expr.Expr) bool { return constantPattern(call) != nil }
	like.Selector = func(_ *function.Env, call *expr.Expr) function.Selector {
		if p := constantPattern(call); p != nil {
			return p.selectRows
		}
		return nil
	}
	group.Operator("ilike", "str ILIKE pattern [ESCAPE c]", "LIKE, ignoring case.").Takes(params...).
		Binds(func(env *function.Env, args []*expr.Expr) (*expr.Expr, error) {
			for i, arg := range args[:2] {
				args[i] = expr.Call("lower", types.String, arg)
			}
			return bindLike(env, args)
		})
}

func bindLike(env *function.Env, args []*expr.Expr) (*expr.Expr, error) {
	args[1] = function.Folded(env, args[1])
	if len(args) == 3 && utf8.RuneCountInString(args[2].Value.Str) != 1 {
		return nil, usererr.New("the ESCAPE of LIKE must be one character")
	}
	if len(args) == 3 && args[2].Value.Str == defaultEscape {
		args = args[:2]
	}
	return expr.Call(expr.Like, types.Boolean, args...), nil
}

func escapeOf(call *expr.Expr) string {
	if len(call.Args) == 3 {
		return call.Args[2].Value.Str
	}
	return defaultEscape
}

// constantPattern returns nil unless the pattern is a valid constant.
func constantPattern(call *expr.Expr) *pattern {
	p := &pattern{}
	if call.Args[1].Kind != expr.KindLiteral || p.compile(call.Args[1].Value.Str, escapeOf(call)) != nil {
		return nil
	}
	return p
}

func prepareLike(_ *function.Env, call *expr.Expr) (function.Kernel, error) {
	if p := constantPattern(call); p != nil {
		return strictKernel(p.selectRows), nil
	}
	escape := escapeOf(call)
	patternOf := function.Remember(func(text string) (*pattern, error) {
		p := &pattern{}
		return p, p.compile(text, escape)
	})
	return function.Rows(func(args []*vector.Vector, row int) (bool, error) {
		if args[0].IsNull(row) || args[1].IsNull(row) {
			return false, function.ErrNull
		}
		p, err := patternOf(args[1].Str(row))
		return err == nil && p.matches(args[0].Str(row)), err
	}), nil
}

// pattern is the segments between percent signs. The first is anchored at the start, and the last at the end.
type pattern struct{ segments []segment }

// segment is literal text, in which anyCharacter stands for an underscore.
type segment struct {
	text     string
	wildcard bool
	rare     int // The position of the byte that is likely the least common.
}

const (
	anyCharacter = 0xff // No UTF-8 text has this byte.
	commonBytes  = " etaoinsrlhdcu01mfpgwy2.,-b3456789vk"
)

func (p *pattern) compile(text, escape string) error {
	var current []byte
	for rest := text; ; rest = rest[1:] {
		after, escaped := strings.CutPrefix(rest, escape)
		switch {
		case escaped && strings.HasPrefix(after, escape):
			current, rest = append(current, escape...), after[len(escape)-1:]
		case escaped && after != "" && (after[0] == '%' || after[0] == '_'):
			current, rest = append(current, after[0]), after
		case escaped:
			return usererr.New("invalid LIKE pattern %q: the escape character must precede %%, _ or itself", text)
		case rest == "" || rest[0] == '%':
			p.segments, current = append(p.segments, newSegment(string(current))), current[:0]
			if rest == "" {
				return nil
			}
		case rest[0] == '_':
			current = append(current, anyCharacter)
		default:
			current = append(current, rest[0])
		}
	}
}

func newSegment(text string) segment {
	s := segment{text: text, wildcard: strings.IndexByte(text, anyCharacter) >= 0}
	rarity := func(i int) uint { return uint(strings.IndexByte(commonBytes, text[i])) }
	for i := range len(text) {
		if rarity(i) > rarity(s.rare) {
			s.rare = i
		}
	}
	return s
}

func (p *pattern) selectRows(out, rows []int32, args []*vector.Vector) []int32 {
	v, n := args[0], 0
	if first := p.segments[0]; len(p.segments) == 1 && !first.wildcard {
		return selectEqualString(out, rows, v, first.text, 0)
	}
	if part := p.longestInner(); part != "" && simd.Accelerated {
		searcher := v.Searcher(part)
		for _, row := range rows {
			out[n] = row
			n += vector.Bit(searcher.Index(int(v.Spans[row].Start), int(v.Spans[row].End)) >= 0)
		}
		if rows, n = out[:n], 0; len(p.segments) == 3 && p.segments[0].text == "" && p.segments[2].text == "" {
			return rows
		}
	}
	for _, row := range rows {
		out[n] = row
		n += vector.Bit(p.matches(v.Str(int(row))))
	}
	return out[:n]
}

// longestInner returns text that every match contains, and that is not anchored.
func (p *pattern) longestInner() (longest string) {
	for i := 1; i < len(p.segments)-1; i++ {
		if g := &p.segments[i]; !g.wildcard && len(g.text) > len(longest) {
			longest = g.text
		}
	}
	return longest
}

// matches takes each inner segment at its first occurrence, which never needs undoing.
func (p *pattern) matches(s string) bool {
	last, ok := len(p.segments)-1, true
	if first := &p.segments[0]; first.text != "" {
		s, ok = first.cutPrefix(s)
	}
	if last == 0 || !ok {
		return ok && s == ""
	}
	if final := &p.segments[last]; final.text != "" {
		s, ok = final.cutSuffix(s)
	}
	for i := 1; i < last && ok; i++ {
		s, ok = p.segments[i].cutThrough(s)
	}
	return ok
}

func (g *segment) cutPrefix(s string) (rest string, ok bool) {
	if !g.wildcard {
		return strings.CutPrefix(s, g.text)
	}
	for _, c := range []byte(g.text) {
		size := 1
		if s == "" || c != anyCharacter && c != s[0] {
			return "", false
		} else if c == anyCharacter {
			_, size = utf8.DecodeRuneInString(s)
		}
		s = s[size:]
	}
	return s, true
}

func (g *segment) cutSuffix(s string) (rest string, ok bool) {
	if !g.wildcard {
		return strings.CutSuffix(s, g.text)
	}
	for i := len(g.text) - 1; i >= 0; i-- {
		size := 1
		if c := g.text[i]; s == "" || c != anyCharacter && c != s[len(s)-1] {
			return "", false
		} else if c == anyCharacter {
			_, size = utf8.DecodeLastRuneInString(s)
		}
		s = s[:len(s)-size]
	}
	return s, true
}

// cutThrough returns what follows the segment's first occurrence.
func (g *segment) cutThrough(s string) (rest string, ok bool) {
	if g.wildcard {
		for start := range s {
			if rest, ok = g.cutPrefix(s[start:]); ok {
				break
			}
		}
		return rest, ok
	}
	// Looking for one rare byte is far quicker than a general search, until it turns out to be common.
	const falseStarts = 4
	for try := 0; try < falseStarts && g.text != ""; try++ {
		if len(s) < len(g.text) {
			return "", false
		}
		at := strings.IndexByte(s[g.rare:], g.text[g.rare])
		if at < 0 {
			return "", false
		}
		if rest, ok = strings.CutPrefix(s[at:], g.text); ok {
			return rest, true
		}
		s = s[at+1:]
	}
	_, rest, ok = strings.Cut(s, g.text)
	return rest, ok
}
