package jsontext

import (
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/format"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
)

// Inference finds types for values.
type Inference struct {
	Times
	AllStrings, Decimals, Timestamps bool
	DropNullFields                   bool
}

// TypeOf returns the narrowest type of a value, with void where it has only NULLs. Fields are sorted by name.
func (in Inference) TypeOf(d *Document, n Node) types.Type {
	switch kind := d.Kind(n); {
	case kind == Null || kind == String && d.Text(n) == "":
		return types.Null
	case kind == Array:
		element := types.Null
		for value := range d.Elements(n) {
			element = Merge(element, in.TypeOf(d, value))
		}
		return types.Array(element)
	case kind == Object:
		var fields []types.Field
		for name, value := range d.Members(n) {
			fields = append(fields, types.Field{Name: strings.Clone(name)})
			fields[len(fields)-1].Type = in.TypeOf(d, value)
		}
		return mergeFields(fields)
	case kind == String && in.Timestamps:
		if _, ok := in.Parse(d.Text(n), types.KindTimestamp); ok {
			return types.Timestamp
		}
	case kind == String || in.AllStrings:
	case kind == True || kind == False:
		return types.Boolean
	default:
		return in.numberType(d.Text(n), kind)
	}
	return types.String
}

func (in Inference) numberType(text string, kind Kind) types.Type {
	if _, fits := format.ParseInt(text); fits && kind == Integer {
		return types.BigInt
	}
	whole, fraction, _ := strings.Cut(strings.TrimLeft(text, "-0"), ".")
	if digits := len(whole) + len(fraction); (kind == Integer || in.Decimals) && digits <= types.MaxPrecision && !strings.ContainsAny(text, "eEIN") {
		return types.Decimal(digits, len(fraction))
	}
	return types.Double
}

func mergeFields(fields []types.Field) types.Type {
	slices.SortStableFunc(fields, func(a, b types.Field) int { return strings.Compare(a.Name, b.Name) })
	merged := fields[:0]
	for _, f := range fields {
		if last := len(merged) - 1; last >= 0 && merged[last].Name == f.Name {
			merged[last].Type = Merge(merged[last].Type, f.Type)
		} else {
			merged = append(merged, f)
		}
	}
	return types.Struct(merged...)
}

// Merge returns the type for values of two types that TypeOf gave: STRING if nothing else holds both.
func Merge(a, b types.Type) types.Type {
	switch {
	case a.Kind == types.KindNull || a.Equal(b):
		return b
	case b.Kind == types.KindNull:
		return a
	case a.IsNumeric() && b.IsNumeric():
		a, b = function.AsDecimal(a), function.AsDecimal(b)
		scale := max(a.Scale, b.Scale)
		if precision := max(a.Precision-a.Scale, b.Precision-b.Scale) + scale; a.Kind == b.Kind && precision <= types.MaxPrecision {
			return types.Decimal(precision, scale)
		}
		return types.Double
	case a.Kind == types.KindArray && b.Kind == a.Kind:
		return types.Array(Merge(a.Element(), b.Element()))
	case a.Kind == types.KindStruct && b.Kind == a.Kind:
		return mergeFields(slices.Concat(a.Fields, b.Fields))
	}
	return types.String
}

// Settle makes void STRING, and drops empty structs. It reports whether anything is left.
func (in Inference) Settle(t types.Type) (types.Type, bool) {
	if t.Kind == types.KindNull {
		return types.String, !in.DropNullFields
	}
	if t.Kind != types.KindArray && t.Kind != types.KindStruct {
		return t, true
	}
	settled := types.Type{Kind: t.Kind}
	for _, f := range t.Fields {
		if fieldType, ok := in.Settle(f.Type); ok && f.Name != "" {
			settled.Fields = append(settled.Fields, types.Field{Name: f.Name, Type: fieldType})
		}
	}
	return settled, len(settled.Fields) > 0
}
