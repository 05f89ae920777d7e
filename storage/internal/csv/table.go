package csv

import (
	"bytes"
	"fmt"
	"math/bits"

	"github.com/chert-sql/chert/internal/simd"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/storage/internal/textfile"
)

// mostCells bounds the window of a file with very many columns.
const mostCells = 1 << 18

// The kinds of row that are skipped with a notice.
const (
	emptyRow = iota
	repeatedHeader
	skipKinds
)

var skipNotices = [skipKinds]string{
	emptyRow:       "rows with no values, such as this one, are skipped; keepEmptyRows => true keeps them as NULLs",
	repeatedHeader: "rows that repeat the header, such as this one, are skipped; inferSchema => false keeps them",
}

// skips has the offset of the first row of each kind that was skipped, or -1.
type skips [skipKinds]int64

var noSkips = skips{-1, -1}

// table cuts a text into windows of rows with the same number of cells.
type table struct {
	*textfile.Input
	*layout
	mode      textfile.Mode
	keepEmpty bool
	name      func(field int) string

	rows    int
	cells   []cell // Fields to a row.
	lines   []cell // The text of each row.
	flaws   []flaw
	escaped bool // Whether any cell has escapes.
	skipped skips

	marks  []uint64 // A bit for each byte of Data that may end a field.
	record record
}

// next moves to the next rows, at most limit. There are none at the end.
func (t *table) next(limit int) error {
	limit = min(limit, max(1, mostCells/t.Fields))
	vector.Resize(&t.cells, limit*t.Fields)
	vector.Resize(&t.lines, limit)
	vector.Zeroed(&t.flaws, limit)
	t.rows, t.escaped = 0, false
	simple := len(t.Separator) == 1 && t.Comment == 0 && !t.TrimLeft && !t.TrimRight
	for {
		for more := true; more && t.rows < limit && t.At < len(t.Data); {
			if simple {
				t.quick(limit)
			}
			var err error
			if t.rows < limit && t.At < len(t.Data) {
				if more, err = t.careful(); err != nil {
					return err
				}
			}
		}
		if t.rows > 0 {
			return nil
		}
		if more, err := t.Fill(); !more || err != nil {
			return err
		}
		if simple {
			simd.MarkBytes(vector.Resize(&t.marks, (len(t.Data)+63)/64), t.Data, t.Separator[0], t.Quote)
		}
	}
}

// quick takes rows for as long as they are ordinary: the usual number of fields, and no escapes.
func (t *table) quick(limit int) {
	for t.rows < limit && t.At < len(t.Data) {
		row := t.cells[t.rows*t.Fields:][:t.Fields]
		end := t.quickRow(row)
		if end < 0 || end-t.At < t.Fields || t.Used < t.Fields && end-int(row[t.Used].start) >= t.Fields-t.Used {
			return
		}
		if t.mayBeHeader(t.Data[t.At]) && t.isHeader(t.Data[t.At:end]) {
			return
		}
		next := end + 1
		if t.Data[end] == '\r' {
			if next == len(t.Data) {
				return
			}
			next += vector.Bit(t.Data[next] == '\n')
		}
		t.lines[t.rows] = cell{uint32(t.At), uint32(end)}
		t.rows, t.At = t.rows+1, next
	}
}

// quickRow returns where the row's line ends, or -1 if it is not ordinary.
func (t *table) quickRow(row []cell) int {
	data, marks, separator := t.Data, t.marks, t.Separator[0]
	start, word := t.At, t.At>>6
	mask := marks[word] >> (start & 63) << (start & 63)
	for field := 0; field < len(row); {
		for mask == 0 {
			if word++; word >= len(marks) {
				return -1
			}
			mask = marks[word]
		}
		at := word<<6 + bits.TrailingZeros64(mask)
		mask &= mask - 1
		c := data[at]
		row[field] = cell{uint32(start), uint32(at)}
		if c == separator {
			field, start = field+1, at+1
			continue
		}
		if at == start && c == t.Quote && c != 0 {
			at += 1 + bytes.IndexByte(data[at+1:], c)
			if at == start || at+1 == len(data) || t.Escape != 0 && bytes.IndexByte(data[start:at], t.Escape) >= 0 {
				return -1
			}
			row[field] = cell{uint32(start + 1), uint32(at) | quotedFlag}
			at++
			if c = data[at]; c == separator {
				field, start, word = field+1, at+1, at>>6
				mask = marks[word] >> (at & 63) &^ 1 << (at & 63)
				continue
			} else if c != '\n' && c != '\r' {
				return -1
			}
		}
		if c == '\n' || c == '\r' {
			if field < len(row)-1 {
				break
			}
			return at
		}
	}
	return -1
}

// careful takes one record of any kind. It reports false if that needs more text.
func (t *table) careful() (bool, error) {
	r, start := &t.record, t.At
	if t.parse(r, t.Data, start, t.Last); r.next < 0 {
		return false, nil
	}
	if r.flaw == openQuote && t.Cut {
		return false, textfile.ErrCut
	}
	t.At = r.next
	if len(r.cells) == 0 || t.Fields > 1 && r.blank(t.Data) {
		return true, nil
	}
	switch {
	case t.isHeader(t.Data[start:r.end]):
		t.skip(repeatedHeader, start)
		return true, nil
	case !r.onlySeparators():
		t.check(r)
	case !t.keepEmpty:
		t.skip(emptyRow, start)
		return true, nil
	}
	if r.flaw == tooMany && t.Trimmed && t.Guessed {
		return false, t.Misfit(start, "a value in the last column")
	}
	if r.flaw != sound && t.mode == textfile.Fail {
		return false, t.Blame(t.explain(r, start))
	}
	if r.flaw != sound && t.mode == textfile.Drop {
		return true, nil
	}
	row := t.cells[t.rows*t.Fields:][:t.Fields]
	clear(row[copy(row, r.cells):])
	for _, c := range row {
		t.escaped = t.escaped || c.end&escapedFlag != 0
	}
	t.lines[t.rows], t.flaws[t.rows] = cell{uint32(start), uint32(r.end)}, r.flaw
	t.rows++
	return true, nil
}

func (t *table) skip(kind, start int) {
	if t.skipped[kind] < 0 {
		t.skipped[kind] = t.Offset(start)
	}
}

// place names a field of the row that begins at a position in Data.
func (t *table) place(start, field int) string {
	place := fmt.Sprintf("%s, column %d", t.Place(t.Offset(start)), field+1)
	if field < t.Used && t.name(field) != "" {
		place += " (" + t.name(field) + ")"
	}
	return place
}

const quoteHint = "set the option escape to what stands before a quote inside quotes, or quote => '' if quotes mean nothing"

func (t *table) explain(r *record, start int) *usererr.Error {
	place, text := t.place(start, r.flawed), textfile.Excerpt(string(t.Data[start:r.end]))
	switch r.flaw {
	case openQuote:
		return usererr.New("%s: a quote is never closed, in %s", place, text).WithHint("%s; %s", quoteHint, textfile.BadRowHint)
	case strayQuote:
		return usererr.New("%s: text follows the closing quote, in %s", place, text).WithHint("%s; %s", quoteHint, textfile.BadRowHint)
	}
	return usererr.New("%s: the row has %d field(s) in place of %d, in %s", place, len(r.cells), t.Used, text).
		WithHint("the separator is %q, which the option sep changes; %s", t.Separator, textfile.BadRowHint)
}
