package render

import (
	"fmt"
	"strings"

	"github.com/chert-sql/chert/internal/result"
	"github.com/chert-sql/chert/internal/vector"
)

// verbatim shows text that has been laid out already.
type verbatim struct{}

func (*verbatim) begin(out []byte) []byte { return out }
func (*verbatim) end(out []byte) []byte   { return out }

func (*verbatim) row(out []byte, columns []*vector.Vector, row int) []byte {
	v, row := result.Resolve(columns[0], row)
	return append(append(out, PrintableLines(strings.TrimRight(v.Str(row), "\n"))...), '\n')
}

// vertical gives each value a line, which suits wide rows.
type vertical struct {
	source
	labels []string
	count  int
}

func newVertical(s source) layout {
	widest := 0
	for _, field := range s.Schema {
		widest = max(widest, Width(Printable(field.Name)))
	}
	v := &vertical{source: s}
	for _, field := range s.Schema {
		name := Printable(field.Name)
		v.labels = append(v.labels, name+strings.Repeat(" ", widest-Width(name))+" | ")
	}
	return v
}

func (v *vertical) begin(out []byte) []byte { return out }
func (v *vertical) end(out []byte) []byte   { return out }

func (v *vertical) row(out []byte, columns []*vector.Vector, row int) []byte {
	v.count++
	if !v.NoHeader {
		out = fmt.Appendf(out, "-[ row %d ]-\n", v.count)
	} else if v.count > 1 {
		out = append(out, '\n')
	}
	for i, column := range columns {
		out = append(append(append(out, v.labels[i]...), v.display(column, row)...), '\n')
	}
	return out
}
