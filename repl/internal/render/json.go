package render

import (
	"encoding/base64"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/chert-sql/chert/internal/result"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
)

// jsonRows writes an object for each row, on a line of its own.
type jsonRows struct {
	source
	array   bool
	keys    [][]byte
	started bool
}

func newJSON(s source, array bool) layout {
	j := &jsonRows{source: s, array: array}
	taken, isColumn := map[string]bool{}, map[string]bool{}
	for _, field := range s.Schema {
		isColumn[field.Name] = true
	}
	for _, field := range s.Schema {
		name := field.Name
		// A reader would keep only one of two equal keys. A new one must not be that of a later column.
		for n := 2; taken[name] || name != field.Name && isColumn[name]; n++ {
			name = fmt.Sprintf("%s_%d", field.Name, n)
		}
		taken[name] = true
		j.keys = append(j.keys, append(appendJSONString(nil, []byte(name)), ':'))
	}
	return j
}

func (j *jsonRows) begin(out []byte) []byte {
	if j.array {
		out = append(out, '[')
	}
	return out
}

func (j *jsonRows) row(out []byte, columns []*vector.Vector, row int) []byte {
	if j.array && j.started {
		out = append(out, ",\n "...)
	}
	j.started = true
	out = append(out, '{')
	for i, column := range columns {
		out = j.value(append(comma(out, i), j.keys[i]...), j.Schema[i].Type, column, row)
	}
	out = append(out, '}')
	if !j.array {
		out = append(out, '\n')
	}
	return out
}

func (j *jsonRows) end(out []byte) []byte {
	if j.array {
		out = append(out, "]\n"...)
	}
	return out
}

func (j *jsonRows) value(out []byte, t types.Type, v *vector.Vector, row int) []byte {
	v, row = result.Resolve(v, row)
	if v.IsNull(row) {
		return append(out, "null"...)
	}
	switch t.Kind {
	case types.KindBinary:
		return append(base64.StdEncoding.AppendEncode(append(out, '"'), v.Bytes(row)), '"')
	case types.KindArray:
		out = append(out, '[')
		for i := range v.Spans[row].Len() {
			out = j.value(comma(out, i), t.Element(), v.Children[0], int(v.Spans[row].Start)+i)
		}
		return append(out, ']')
	case types.KindMap:
		out = append(out, '{')
		for i := range v.Spans[row].Len() {
			entry := int(v.Spans[row].Start) + i
			key, _ := j.text(v.Children[0], entry)
			out = j.value(append(appendJSONString(comma(out, i), key), ':'), t.Fields[1].Type, v.Children[1], entry)
		}
		return append(out, '}')
	case types.KindStruct:
		out = append(out, '{')
		for i, field := range t.Fields {
			out = j.value(append(appendJSONString(comma(out, i), []byte(field.Name)), ':'), field.Type, v.Children[i], row)
		}
		return append(out, '}')
	}
	text, _ := j.text(v, row)
	notFinite := t.IsFloating() && (math.IsNaN(v.Floats[row]) || math.IsInf(v.Floats[row], 0))
	if t.Kind == types.KindBoolean || t.IsNumeric() && !notFinite {
		return append(out, text...)
	}
	return appendJSONString(out, text)
}

func comma(out []byte, position int) []byte {
	if position > 0 {
		out = append(out, ',')
	}
	return out
}

// appendJSONString does the work of encoding/json without its allocations for each value.
func appendJSONString(out, text []byte) []byte {
	out = append(out, '"')
	for _, r := range string(text) {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r == '\t':
			out = append(out, `\t`...)
		case r < ' ':
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return append(out, '"')
}
