package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/chert-sql/chert/internal/vector"
)

const (
	// measuredBytes bounds the rows that are held to choose the widths. A later, longer value overhangs.
	measuredBytes = 8 << 20
	// maxPaddedWidth keeps one huge value from padding every row to its width.
	maxPaddedWidth = 500
	// narrowestColumn is how far a column is shortened before columns are left out instead.
	narrowestColumn = 12
	cellOverhead    = len("| ") + len(" ")
	ellipsis        = "…"

	bold, faint, plain = "\x1b[1m", "\x1b[2m", "\x1b[0m"
)

// table draws a box, with each column's type under its name.
type table struct {
	source
	header    [][]string
	held      [][]string
	heldBytes int
	count     int
	omitted   int           // The rows between the head and the tail.
	columns   []tableColumn // Nil until the widths are chosen.
}

type tableColumn struct {
	field int // -1 for the mark of columns that are left out.
	width int
	right bool
}

func newTable(s source) layout {
	t := &table{source: s}
	if !s.NoHeader {
		t.header = make([][]string, 2)
		for _, field := range s.Schema {
			t.header[0] = append(t.header[0], Printable(field.Name))
			t.header[1] = append(t.header[1], Printable(field.Type.String()))
		}
	}
	return t
}

func (t *table) begin(out []byte) []byte { return out }

func (t *table) row(out []byte, columns []*vector.Vector, row int) []byte {
	cells := make([]string, len(columns))
	for i, column := range columns {
		cells[i] = t.display(column, row)
		t.heldBytes += len(cells[i]) + 16
	}
	t.count++
	if t.columns != nil {
		return t.line(out, cells)
	}
	t.held = append(t.held, cells)
	if limit := t.Screen.Rows; limit > 0 && len(t.held) > limit {
		t.held = slices.Delete(t.held, limit/2, limit/2+1) // The head stays, and the tail moves on.
		t.omitted++
	} else if limit == 0 && t.heldBytes > measuredBytes {
		out = t.release(out)
	}
	return out
}

func (t *table) end(out []byte) []byte {
	if t.columns == nil {
		out = t.release(out)
	}
	out = t.rule(out, "└", "┴", "┘")
	if t.Screen == (Screen{}) {
		return out
	}
	out = fmt.Appendf(out, "%d %s", t.count, english.PluralWord(t.count, "row", ""))
	if t.omitted > 0 {
		out = fmt.Appendf(out, " (%d shown)", len(t.held))
	}
	if slices.ContainsFunc(t.columns, func(c tableColumn) bool { return c.field < 0 }) {
		out = fmt.Appendf(out, ", %d columns (%d shown)", len(t.Schema), len(t.columns)-1)
	}
	return append(out, '\n')
}

// release chooses the widths, and draws the header and the rows that were held.
func (t *table) release(out []byte) []byte {
	rows := slices.Concat(t.header, t.held)
	t.columns = make([]tableColumn, len(t.Schema))
	for i, field := range t.Schema {
		t.columns[i] = tableColumn{field: i, width: 1, right: field.Type.IsNumeric()}
		for _, cells := range rows {
			t.columns[i].width = min(max(t.columns[i].width, Width(cells[i])), maxPaddedWidth)
		}
	}
	if t.Screen.Width > 0 {
		t.fit()
	}
	out = t.rule(out, "┌", "┬", "┐")
	for i, cells := range t.header {
		out = t.styledLine(out, cells, []string{bold, faint}[i])
	}
	if t.header != nil && t.count > 0 {
		out = t.rule(out, "├", "┼", "┤")
	}
	for i, cells := range t.held {
		if t.omitted > 0 && i == len(t.held)/2 {
			out = t.line(out, slices.Repeat([]string{"⋮"}, len(cells)))
		}
		out = t.line(out, cells)
	}
	return out
}

// fit leaves out middle columns and narrows the widest until the table fits. A number is never cut.
func (t *table) fit() {
	excess := func(least bool) int {
		total := 1
		for _, c := range t.columns {
			if least && !c.right {
				c.width = min(c.width, narrowestColumn)
			}
			total += c.width + cellOverhead
		}
		return total - t.Screen.Width
	}
	all := t.columns
	for shown := len(all) - 1; shown > 0 && excess(true) > 0; shown-- {
		t.columns = slices.Concat(all[:(shown+1)/2], []tableColumn{{field: -1, width: 1}}, all[len(all)-shown/2:])
	}
	for range excess(false) {
		var widest *tableColumn
		for i := range t.columns {
			if c := &t.columns[i]; !c.right && c.width > narrowestColumn && (widest == nil || c.width > widest.width) {
				widest = c
			}
		}
		if widest == nil {
			return
		}
		widest.width--
	}
}

func (t *table) rule(out []byte, left, middle, right string) []byte {
	out = append(out, left...)
	for i, c := range t.columns {
		if i > 0 {
			out = append(out, middle...)
		}
		out = append(out, strings.Repeat("─", c.width+2)...)
	}
	return append(append(out, right...), '\n')
}

func (t *table) line(out []byte, cells []string) []byte { return t.styledLine(out, cells, "") }

func (t *table) styledLine(out []byte, cells []string, style string) []byte {
	for _, c := range t.columns {
		text := ellipsis
		if c.field >= 0 {
			text = cells[c.field]
		}
		if t.Screen.Width > 0 && !c.right {
			text = Shorten(text, c.width)
		}
		padding := c.width - Width(text)
		if t.Screen.Colour && style != "" {
			text = style + text + plain
		}
		if out = append(out, "│ "...); c.right {
			out = append(spaces(out, padding), text...)
		} else {
			out = spaces(append(out, text...), padding)
		}
		out = append(out, ' ')
	}
	return append(out, "│\n"...)
}
