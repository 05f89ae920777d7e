// Package text registers the functions of strings that need no regular expression.
//
// Positions and lengths count characters in a string and bytes in a binary.
// A result that is a part of an argument shares its bytes.
package text

import (
	"math"
	"unicode/utf8"
	"unsafe"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/limits"
	"github.com/chert-sql/chert/internal/simd"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

const group function.Group = "Strings"

func checkRoom(name string, dst []byte, more int64) error {
	if int64(len(dst))+more > limits.ValueBytes {
		return function.TooLarge(name)
	}
	return nil
}

// unit is what positions count: characters, or else bytes.
type unit bool

const (
	characters unit = true
	bytes      unit = false
)

// byUnit prepares a kernel for the unit of the call's first argument.
func byUnit(kernel func(u unit) function.Kernel) func(*function.Env, *expr.Expr) (function.Kernel, error) {
	return func(_ *function.Env, call *expr.Expr) (function.Kernel, error) {
		return kernel(call.Args[0].Type.Kind == types.KindString), nil
	}
}

func (u unit) count(s string) int64 {
	if u == bytes || isASCII(s) {
		return int64(len(s))
	}
	return int64(utf8.RuneCountInString(s))
}

// skip returns the size of the first n units of s, or of all that it has.
func (u unit) skip(s string, n int64) (size int) {
	if u == bytes || n >= int64(len(s)) {
		return int(max(0, min(n, int64(len(s)))))
	}
	if n > 0 && isASCII(s[:n]) {
		return int(n)
	}
	for ; n > 0 && size < len(s); n-- {
		if s[size] < utf8.RuneSelf {
			size++
		} else {
			_, width := utf8.DecodeRuneInString(s[size:])
			size += width
		}
	}
	return size
}

// cutting makes a kernel whose results are parts of the argument at the position source.
func cutting(source int, cut func(s string, args []*vector.Vector, row int) (from, to int)) function.Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		v := args[source]
		out.Heap = v.Heap
		for row := range out.Len {
			from, to := cut(v.Str(row), args, row)
			start := v.Spans[row].Start
			out.Spans[row] = vector.Span{Start: start + uint32(from), End: start + uint32(to)}
		}
		return nil
	}
}

// sameKind casts the arguments at the positions to strings, unless they are all binary.
func sameKind(args []*expr.Expr, positions ...int) types.Type {
	t := types.Binary
	for _, i := range positions {
		if args[i].Type.Kind != types.KindBinary {
			t = types.String
		}
	}
	for _, i := range positions {
		args[i] = function.Coerce(args[i], t)
	}
	return t
}

func isASCII(s string) bool { return simd.IsASCII(unsafe.Slice(unsafe.StringData(s), len(s))) }

// extent returns the part of the heap that holds the first n rows, unless they fill little of it.
func extent(v *vector.Vector, n int) (whole vector.Span, dense bool) {
	whole, total := vector.Span{Start: math.MaxUint32}, 0
	for _, s := range v.Spans[:n] {
		whole.Start, whole.End, total = min(whole.Start, s.Start), max(whole.End, s.End), total+s.Len()
	}
	return whole, whole.Len() <= 2*total+8*n
}

// wholeASCII prepares a kernel that counts bytes in place of characters wherever one look at the heap shows them to be the same.
func wholeASCII(kernel func(u unit) function.Kernel) func(*function.Env, *expr.Expr) (function.Kernel, error) {
	return byUnit(func(u unit) function.Kernel {
		general, quick := kernel(u), kernel(bytes)
		return func(out *vector.Vector, args []*vector.Vector) error {
			if u == characters {
				if whole, dense := extent(args[0], out.Len); !dense || !simd.IsASCII(args[0].Heap[whole.Start:whole.End]) {
					return general(out, args)
				}
			}
			return quick(out, args)
		}
	})
}
