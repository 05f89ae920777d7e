package jsontext

import (
	"encoding/base64"
	"errors"
	"strconv"
	"strings"

	"github.com/chert-sql/chert/internal/calendar"
	"github.com/chert-sql/chert/internal/decimal"
	"github.com/chert-sql/chert/internal/format"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
)

// Outcome says how well a value suited its type.
type Outcome uint8

// The outcomes, from best to worst.
const (
	Whole   Outcome = iota
	Partial         // Some field of a struct did not, and is NULL.
	Failed          // The value is NULL.
)

// Decoder sets a row of out, which is in its own buffers, to a value.
type Decoder func(out *vector.Vector, row int, d *Document, n Node) Outcome

// NewDecoder returns the decoder of a type. Names are matched in their case.
func NewDecoder(t types.Type, times Times) (Decoder, error) {
	parts := make([]Decoder, len(t.Fields))
	for i, f := range t.Fields {
		var err error
		if parts[i], err = NewDecoder(f.Type, times); err != nil {
			return nil, err
		}
	}
	var decode Decoder
	switch t.Kind {
	case types.KindStruct:
		decode = structDecoder(t, parts)
	case types.KindArray:
		decode = arrayDecoder(parts[0])
	case types.KindMap:
		if t.Fields[0].Type.Kind != types.KindString {
			return nil, usererr.New("the keys of a map in JSON must be strings, not %s", t.Fields[0].Type)
		}
		decode = mapDecoder(parts[1])
	default:
		decode = func(out *vector.Vector, row int, d *Document, n Node) Outcome {
			return Failed * Outcome(vector.Bit(!d.decodeAtom(out, row, n, times)))
		}
	}
	return func(out *vector.Vector, row int, d *Document, n Node) (outcome Outcome) {
		if out.Nulls != nil {
			out.Nulls[row] = false
		}
		if d.Kind(n) != Null {
			outcome = decode(out, row, d, n)
		}
		if d.Kind(n) == Null || outcome == Failed {
			out.SetNull(row)
		}
		return outcome
	}, nil
}

func structDecoder(t types.Type, fields []Decoder) Decoder {
	positions := map[string]int{}
	for i, f := range t.Fields {
		positions[f.Name] = i
	}
	seen := make([]bool, len(fields))
	return func(out *vector.Vector, row int, d *Document, n Node) (outcome Outcome) {
		if d.Kind(n) != Object {
			return Failed
		}
		clear(seen)
		next := 0 // Members mostly come in the order of the fields.
		for name, value := range d.Members(n) {
			at, known := next, next < len(fields) && t.Fields[next].Name == name
			if !known {
				at, known = positions[name]
			}
			if known {
				outcome = max(outcome, min(fields[at](out.Children[at], row, d, value), Partial))
				seen[at], next = true, at+1
			}
		}
		for i, found := range seen {
			if !found {
				out.Children[i].SetNull(row)
			}
		}
		return outcome
	}
}

func arrayDecoder(element Decoder) Decoder {
	return func(out *vector.Vector, row int, d *Document, n Node) (outcome Outcome) {
		if d.Kind(n) != Array {
			return Failed
		}
		elements := out.Children[0]
		at := elements.Len
		elements.Grow(d.Len(n))
		out.Spans[row] = vector.Span{Start: uint32(at), End: uint32(elements.Len)}
		for value := range d.Elements(n) {
			outcome, at = max(outcome, element(elements, at, d, value)), at+1
		}
		return outcome
	}
}

func mapDecoder(value Decoder) Decoder {
	return func(out *vector.Vector, row int, d *Document, n Node) (outcome Outcome) {
		if d.Kind(n) != Object {
			return Failed
		}
		keys, values := out.Children[0], out.Children[1]
		at, entries := keys.Len, d.Len(n)/2
		keys.Grow(entries)
		values.Grow(entries)
		out.Spans[row] = vector.Span{Start: uint32(at), End: uint32(keys.Len)}
		for name, member := range d.Members(n) {
			keys.SetStr(at, name)
			outcome, at = max(outcome, value(values, at, d, member)), at+1
		}
		return outcome
	}
}

func (d *Document) decodeAtom(out *vector.Vector, row int, n Node, times Times) (ok bool) {
	t, kind := &out.Type, d.Kind(n)
	if t.Kind == types.KindString {
		out.SetAppended(row, d.AppendUnquoted(out.Heap, n))
		return true
	}
	text, isNumber := d.Text(n), kind == Integer || kind == Fraction
	switch {
	case t.Kind == types.KindBoolean:
		out.Bools[row] = kind == True
		return kind == True || kind == False
	case t.IsIntegral() && kind == Integer:
		out.Ints[row], ok = format.ParseInt(text)
		return ok && function.Wrap(out.Ints[row], function.IntBits(*t)) == out.Ints[row]
	case t.IsFloating() && (isNumber || kind == String && d.Syntax.NonNumbers && isNonNumber(text)):
		out.Floats[row], _ = strconv.ParseFloat(text, 32+32*vector.Bit(t.Kind == types.KindDouble)) // Too large is infinite.
		if text == "-0" {
			out.Floats[row] = 0
		}
		return true
	case t.Kind == types.KindDecimal && (isNumber || kind == String):
		return SetDecimal(out, row, text)
	case t.Kind == types.KindTimestamp && kind == Integer:
		seconds, ok := format.ParseInt(text)
		out.Ints[row] = seconds * calendar.Second
		return ok && out.Ints[row]/calendar.Second == seconds
	case kind != String || t.IsNumeric() || t.Kind == types.KindNull:
		return false
	case t.Kind == types.KindBinary:
		heap, err := base64.StdEncoding.AppendDecode(out.Heap, []byte(text))
		out.SetAppended(row, heap)
		return err == nil
	case function.IsDatetime(*t):
		out.Ints[row], ok = times.Parse(text, t.Kind)
		return ok
	}
	value, ok := format.TryParse(text, *t, times.Zone)
	if ok {
		out.SetValue(row, value)
	}
	return ok
}

// SetDecimal reads a number that may have commas between its digits, and reports whether it fits.
func SetDecimal(out *vector.Vector, row int, text string) bool {
	x, err := decimal.Parse(text, out.Type.Scale)
	if errors.Is(err, decimal.ErrSyntax) {
		x, err = decimal.Parse(strings.ReplaceAll(text, ",", ""), out.Type.Scale)
	}
	if err != nil || !x.Fits(out.Type.Precision) {
		return false
	}
	out.SetDecimal(row, x)
	return true
}
