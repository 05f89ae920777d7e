package csv

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/chert-sql/chert/internal/format"
	"github.com/chert-sql/chert/internal/jsontext"
	"github.com/chert-sql/chert/internal/spreadsheet"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/storage/internal/fileformat"
	"github.com/chert-sql/chert/storage/internal/spelling"
)

type printer struct {
	*options
	schema                             []types.Field
	times                              jsontext.Times
	header, bom, quoteAll, spreadsheet bool
	decimalComma                       bool
	special                            [256]bool // The bytes that call for quotes.
	scratch                            []byte
}

func newPrinter(request fileformat.WriteRequest, o *options, separator string) *printer {
	p := &printer{options: o, schema: request.Schema, times: o.TimesToWrite(), header: o.Flag("header", true),
		quoteAll: o.Flag("quoteAll", false), spreadsheet: o.Flag("spreadsheet", false), decimalComma: o.Text("", "decimalSeparator") == ","}
	p.bom, p.Separator = o.Flag("bom", false), cmp.Or(o.Separator, separator)
	special := "\r\n" + p.Separator
	if p.spreadsheet {
		special += spreadsheet.Separators
	}
	for _, c := range []byte(special) {
		p.special[c] = true
	}
	p.special[o.Quote] = o.Quote != 0
	o.Note(checkTypes(p.schema))
	for _, field := range p.schema {
		if field.Type.Kind == types.KindBinary {
			o.Refuse("CSV cannot hold column %q, which is BINARY; base64 or hex makes text of it", field.Name)
		}
	}
	if o.Text("0", "skipRows", "skip") != "0" { // A table with the option would skip the first of its new rows.
		o.Refuse("cannot write CSV with the option skipRows, which is for reading")
	}
	if strings.Contains(o.nulls[0], p.Separator) || strings.Contains(o.nulls[0], "\r") {
		o.Refuse("option nullValue cannot hold the separator or a line end")
	}
	return p
}

func (p *printer) Header(dst []byte) []byte {
	if p.bom {
		dst = append(dst, byteOrderMark...)
	}
	if !p.header {
		return dst
	}
	for i, field := range p.schema {
		if i > 0 {
			dst = append(dst, p.Separator...)
		}
		dst = p.appendString(dst, []byte(field.Name))
	}
	return append(dst, p.LineSeparator()...)
}

func (p *printer) Row(dst []byte, columns []*vector.Vector, row int) []byte {
	for i, v := range columns {
		if i > 0 {
			dst = append(dst, p.Separator...)
		}
		switch {
		case v.IsNull(row):
			dst = append(dst, p.nulls[0]...)
		case v.Type.Kind == types.KindString:
			dst = p.appendString(dst, v.Bytes(row))
		default:
			p.scratch = p.appendValue(p.scratch[:0], v, row)
			dst = p.appendField(dst, p.scratch, false)
		}
	}
	return dst
}

func (p *printer) appendValue(dst []byte, v *vector.Vector, row int) []byte {
	switch t := &v.Type; {
	case t.IsIntegral():
		return strconv.AppendInt(dst, v.Ints[row], 10)
	case spelling.IsTime(*t):
		return p.times.Append(dst, v.Ints[row], t.Kind)
	case t.IsFloating() && math.IsNaN(v.Floats[row]):
		return append(dst, p.nonNumbers[0]...)
	case t.IsFloating() && math.IsInf(v.Floats[row], 0):
		return append(dst, p.nonNumbers[1+vector.Bit(v.Floats[row] < 0)]...)
	}
	dst = format.Append(dst, v, row, p.Zone)
	if p.decimalComma && v.Type.IsNumeric() {
		if point := bytes.IndexByte(dst, '.'); point >= 0 {
			dst[point] = ','
		}
	}
	return dst
}

func (p *printer) appendString(dst, text []byte) []byte {
	if p.TrimLeft {
		text = bytes.TrimLeft(text, " \t")
	}
	if p.TrimRight {
		text = bytes.TrimRight(text, " \t")
	}
	if len(text) == 0 {
		if p.Has("emptyValue") {
			return append(dst, p.empty...)
		}
		return p.appendField(dst, text, true)
	}
	if p.spreadsheet && spreadsheet.IsFormula(text) {
		p.scratch = append(append(p.scratch[:0], '\''), text...)
		text = p.scratch
	}
	// Readers may trim the spaces of a bare field, or take it for a comment or a byte order mark.
	first, last := text[0], text[len(text)-1]
	return p.appendField(dst, text, first <= ' ' || last <= ' ' || first == '#' || first == p.Comment || first == 0xef)
}

func (p *printer) appendField(dst, text []byte, quote bool) []byte {
	special := false
	for _, c := range text {
		special = special || p.special[c]
	}
	if p.Quote == 0 && special {
		p.Refuse("the value %q needs quotes, but the option quote is empty", text)
	}
	if p.Quote == 0 || !quote && !special && !p.quoteAll && !slices.Contains(p.nulls, spelling.View(text)) {
		return append(dst, text...)
	}
	dst = append(dst, p.Quote)
	for _, c := range text {
		if c == p.Quote || c == p.Escape && c != 0 {
			dst = append(dst, cmp.Or(p.Escape, p.Quote))
		}
		dst = append(dst, c)
	}
	return append(dst, p.Quote)
}
