package jsontext

import (
	"bytes"
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/chert-sql/chert/internal/decimal"
	"github.com/chert-sql/chert/internal/format"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

func appendUnit(dst []byte, unit rune) []byte {
	const digits = "0123456789ABCDEF"
	return append(dst, '\\', 'u', digits[unit>>12], digits[unit>>8&15], digits[unit>>4&15], digits[unit&15])
}

// appendString writes text in quotes, and the characters beyond 16 bits as escaped pairs, if asked to.
func appendString(dst []byte, text string, pairs bool) []byte {
	dst = append(dst, '"')
	plain := 0
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' && (c < 0xf0 || !pairs) {
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		dst, plain = append(dst, text[plain:i]...), i+size
		if short := strings.IndexByte(escapedBytes, c); short >= 0 {
			dst = append(dst, '\\', escapeLetters[short])
		} else if size == 1 {
			dst = appendUnit(dst, r)
		} else {
			high, low := utf16.EncodeRune(r)
			dst = appendUnit(appendUnit(dst, high), low)
		}
	}
	return append(append(dst, text[plain:]...), '"')
}

// appendFloat quotes what is no number in JSON.
func appendFloat(dst []byte, x float64, write func([]byte, float64) []byte) []byte {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return append(write(append(dst, '"'), x), '"')
	}
	return write(dst, x)
}

// Append writes a value with no spaces, and its strings and numbers in their normal form.
func (d *Document) Append(dst []byte, n Node) []byte {
	if kind := d.Kind(n); d.Verbatim && (kind == Integer || kind == Fraction) {
		return append(dst, d.Text(n)...)
	}
	switch kind := d.Kind(n); kind {
	case String:
		return appendString(dst, d.Text(n), !d.NoPairs)
	case Integer:
		if x, ok := format.ParseInt(d.Text(n)); ok {
			return strconv.AppendInt(dst, x, 10)
		}
	case Fraction:
		x, _ := strconv.ParseFloat(d.Text(n), 64) // Too large is infinite.
		return appendFloat(dst, x, format.AppendDouble)
	case Array, Object:
		brackets, separators, i := "[]", ",,", 0
		if kind == Object {
			brackets, separators = "{}", ",:"
		}
		dst = append(dst, brackets[0])
		for part := range d.Elements(n) {
			if i > 0 {
				dst = append(dst, separators[i%2])
			}
			dst, i = d.Append(dst, part), i+1
		}
		return append(dst, brackets[1])
	}
	return append(dst, d.Text(n)...)
}

// AppendUnquoted is Append that writes the contents of a string.
func (d *Document) AppendUnquoted(dst []byte, n Node) []byte {
	if d.Kind(n) == String {
		return append(dst, d.Text(n)...)
	}
	return d.Append(dst, n)
}

// Encoder writes values as JSON.
type Encoder struct {
	Times
	NullFields bool // Write the fields of a struct that are NULL.
	Pretty     bool
	SortKeys   bool

	depth   int
	scratch []byte
}

// Append writes a row of a flat vector.
func (e *Encoder) Append(dst []byte, v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(dst, "null"...)
	}
	switch kind := v.Type.Kind; kind {
	case types.KindString:
		return appendString(dst, v.Str(row), false)
	case types.KindBinary:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Bytes(row)), '"')
	case types.KindFloat:
		return appendFloat(dst, v.Floats[row], format.AppendFloat)
	case types.KindDouble:
		return appendFloat(dst, v.Floats[row], format.AppendDouble)
	case types.KindDecimal:
		return AppendDecimal(dst, v.Decimal(row), v.Type.Scale)
	case types.KindDate, types.KindTimestamp, types.KindTimestampNTZ:
		return e.quote(dst, e.Times.Append(e.scratch[:0], v.Ints[row], kind))
	case types.KindYearMonth, types.KindDayTime, types.KindCalendar:
		return e.quote(dst, format.Append(e.scratch[:0], v, row, e.Zone))
	case types.KindArray:
		return e.appendArray(dst, v.Children[0], v.Spans[row])
	case types.KindMap, types.KindStruct:
		return e.appendObject(dst, v, row)
	}
	return format.Append(dst, v, row, e.Zone)
}

// AppendDecimal gives an exponent to a number below a millionth, as Java does.
func AppendDecimal(dst []byte, x decimal.Int128, scale int) []byte {
	if exponent := x.Digits() - 1 - scale; exponent < -6 {
		return strconv.AppendInt(append(decimal.Append(dst, x, x.Digits()-1), 'E'), int64(exponent), 10)
	}
	return decimal.Append(dst, x, scale)
}

func (e *Encoder) quote(dst, text []byte) []byte {
	e.scratch = text
	return appendString(dst, unsafe.String(unsafe.SliceData(text), len(text)), false)
}

func (e *Encoder) space(dst []byte) []byte {
	if e.Pretty {
		return append(dst, ' ')
	}
	return dst
}

func (e *Encoder) newLine(dst []byte) []byte {
	if e.Pretty {
		dst = append(dst, '\n')
		for range e.depth {
			dst = append(dst, "  "...)
		}
	}
	return dst
}

func (e *Encoder) appendArray(dst []byte, elements *vector.Vector, span vector.Span) []byte {
	dst = append(dst, '[')
	for i := span.Start; i < span.End; i++ {
		if i > span.Start {
			dst = append(dst, ',')
		}
		dst = e.Append(e.space(dst), elements, int(i))
	}
	return append(e.space(dst), ']')
}

// member returns the value of a struct's field or a map's entry.
func member(v *vector.Vector, row, position int) (*vector.Vector, int) {
	if v.Spans == nil {
		return v.Children[position], row
	}
	return v.Children[1], int(v.Spans[row].Start) + position
}

func (e *Encoder) appendName(dst []byte, v *vector.Vector, row, position int) []byte {
	if v.Spans == nil {
		return append(dst, v.Type.Fields[position].Name...)
	}
	return format.Append(dst, v.Children[0], int(v.Spans[row].Start)+position, e.Zone)
}

func (e *Encoder) appendObject(dst []byte, v *vector.Vector, row int) []byte {
	count, written := len(v.Children), false
	if v.Spans != nil {
		count = v.Spans[row].Len()
	}
	order := vector.Sequence(count)
	if e.SortKeys {
		order = slices.SortedStableFunc(slices.Values(order), func(a, b int32) int {
			return bytes.Compare(e.appendName(nil, v, row, int(a)), e.appendName(nil, v, row, int(b)))
		})
	}
	dst = append(dst, '{')
	e.depth++
	for _, position := range order {
		values, at := member(v, row, int(position))
		if values.IsNull(at) && v.Spans == nil && !e.NullFields {
			continue
		}
		if written {
			dst = append(dst, ',')
		}
		dst = e.quote(e.newLine(dst), e.appendName(e.scratch[:0], v, row, int(position)))
		dst, written = e.Append(e.space(append(e.space(dst), ':')), values, at), true
	}
	if e.depth--; written {
		return append(e.newLine(dst), '}')
	}
	return append(e.space(dst), '}')
}
