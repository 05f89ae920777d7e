package text

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/limits"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

func init() {
	group.Define("replace(str, old[, new])", "str with each old replaced by new, or removed.").
		Takes(function.String, function.String, function.String.Default(function.StringLiteral(""))).Returns(types.String).Safe().Runs(replacing)
	group.Define("translate(str, from, to)", "str with each character of from replaced by the one at its place in to, or removed.").
		Takes(function.String, function.String, function.String).Returns(types.String).Safe().
		Prepares(func(*function.Env, *expr.Expr) (function.Kernel, error) {
			return function.Append3(new(translator).append), nil
		})
	group.Define("overlay(str, new, pos[, len])", "str with new in place of the len characters from pos; by default as many as new has.").
		Takes(function.Text, function.Text, function.Int, function.Int.Default(function.IntLiteral(-1))).Safe().
		ReturnsBy(func(args []*expr.Expr) types.Type { return sameKind(args, 0, 1) }).
		Prepares(byUnit(func(u unit) function.Kernel { return function.AppendRows(u.overlay) }))
	group.Define("repeat(str, n)", "str, n times.").Takes(function.String, function.Int).Returns(types.String).
		Runs(function.Append2(func(dst []byte, s string, n int64) ([]byte, error) { return appendCopies("repeat", dst, s, n) }))
	group.Define("space(n)", "n spaces.").Takes(function.Int).Returns(types.String).
		Runs(function.Append1(func(dst []byte, n int64) ([]byte, error) { return appendCopies("space", dst, " ", n) }))
	group.Define("chr(n)", "The character whose code is n modulo 256; empty if n is negative.").Alias("char").
		Takes(function.BigInt).Returns(types.String).Safe().
		Runs(function.Append1(func(dst []byte, n int64) ([]byte, error) {
			if n < 0 {
				return dst, nil
			}
			return utf8.AppendRune(dst, rune(n&0xff)), nil
		}))
	group.Define("quote(str)", "str in single quotes, with a backslash before each one within it.").Takes(function.String).Returns(types.String).Safe().
		Runs(function.Append1(func(dst []byte, s string) ([]byte, error) {
			dst, err := replace(append(dst, '\''), s, "'", `\'`)
			return append(dst, '\''), err
		}))
	definePad("lpad", "left")
	definePad("rpad", "right")
}

func replace(dst []byte, s, old, replacement string) ([]byte, error) {
	if len(dst)+len(s)*len(replacement) > limits.ValueBytes && old != "" {
		if err := checkRoom("replace", dst, int64(len(s)+strings.Count(s, old)*(len(replacement)-len(old)))); err != nil {
			return nil, err
		}
	}
	for old != "" {
		before, after, found := strings.Cut(s, old)
		if !found {
			break
		}
		dst, s = append(append(dst, before...), replacement...), after
	}
	return append(dst, s...), nil
}

// replacing looks for a constant in all the rows at once, if replacing it makes nothing longer.
func replacing(out *vector.Vector, args []*vector.Vector) error {
	if !args[1].Const || !args[2].Const || len(args[1].Str(0)) < max(len(args[2].Str(0)), 1) {
		return function.Append3(replace)(out, args)
	}
	v, old, replacement := args[0], args[1].Str(0), args[2].Str(0)
	searcher := v.Searcher(old)
	return function.AppendRows(func(dst []byte, _ []*vector.Vector, row int) ([]byte, error) {
		for from, to := int(v.Spans[row].Start), int(v.Spans[row].End); ; {
			at := searcher.Index(from, to)
			if at < 0 {
				return append(dst, v.Heap[from:to]...), nil
			}
			dst, from = append(append(dst, v.Heap[from:from+at]...), replacement...), from+at+len(old)
		}
	})(out, args)
}

// translator keeps the table for the last from and to that it saw.
type translator struct {
	from, to string
	ascii    [utf8.RuneSelf]rune
	others   map[rune]rune
}

const removed = -1

func (t *translator) compile(from, to string) {
	t.from, t.to, t.others = strings.Clone(from), strings.Clone(to), map[rune]rune{}
	for _, c := range from {
		replacement, size := utf8.DecodeRuneInString(to)
		if to = to[size:]; size == 0 || replacement == 0 { // Spark marks a removal with NUL.
			replacement = removed
		}
		if _, seen := t.others[c]; !seen {
			t.others[c] = replacement
		}
	}
	for c := range rune(utf8.RuneSelf) {
		t.ascii[c] = t.lookUp(c)
	}
}

func (t *translator) lookUp(c rune) rune {
	if replacement, found := t.others[c]; found {
		return replacement
	}
	return c
}

func (t *translator) append(dst []byte, s, from, to string) ([]byte, error) {
	if t.others == nil || from != t.from || to != t.to {
		t.compile(from, to)
	}
	for _, c := range s {
		if c < utf8.RuneSelf {
			c = t.ascii[c]
		} else {
			c = t.lookUp(c)
		}
		if c != removed {
			dst = utf8.AppendRune(dst, c)
		}
	}
	return dst, nil
}

func (u unit) overlay(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
	s, replacement, pos, length := args[0].Str(row), args[1].Str(row), args[2].Ints[row], args[3].Ints[row]
	if length < 0 {
		length = u.count(replacement)
	}
	from, to := u.substring(s, pos+length, math.MaxInt32)
	return append(append(append(dst, s[:u.skip(s, pos-1)]...), replacement...), s[from:to]...), nil
}

func appendCopies(name string, dst []byte, s string, n int64) ([]byte, error) {
	if err := checkRoom(name, dst, n*int64(len(s))); err != nil {
		return nil, err
	}
	for ; n > 0 && s != ""; n-- {
		dst = append(dst, s...)
	}
	return dst, nil
}

func definePad(name, side string) {
	group.Define(name+"(str, len[, pad])", "str cut to len, or filled to it on the "+side+" with pad: by default spaces, or zero bytes in a binary.").
		Takes(function.Text, function.Int, function.Text.Optional()).
		Binds(func(_ *function.Env, args []*expr.Expr) (*expr.Expr, error) {
			if len(args) == 2 && args[0].Type.Kind == types.KindBinary {
				args = append(args, expr.Literal(types.Binary, types.StringValue("\x00")))
			} else if len(args) == 2 {
				args = append(args, function.StringLiteral(" "))
			}
			return expr.Call(name, sameKind(args, 0, 2), args...), nil
		}).
		Prepares(byUnit(func(u unit) function.Kernel {
			return function.Append3(func(dst []byte, s string, length int64, pad string) ([]byte, error) {
				missing := length - u.count(s)
				if missing <= 0 || pad == "" {
					return append(dst, s[:u.skip(s, length)]...), nil
				}
				before, after := s, ""
				if side == "left" {
					before, after = "", s
				}
				dst, err := appendCopies(name, append(dst, before...), pad, missing/u.count(pad))
				return append(append(dst, pad[:u.skip(pad, missing%u.count(pad))]...), after...), err
			})
		}))
}
