package csv

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/calendar"
	"github.com/chert-sql/chert/internal/decimal"
	"github.com/chert-sql/chert/internal/format"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/storage/internal/spelling"
	"github.com/chert-sql/chert/storage/internal/textfile"
)

// converter fills one vector from a table. The loops for single types take the plainest spellings, and leave the rest to general.
type converter struct {
	*reader
	columnPlan
	out   *vector.Vector
	field int
}

func (c *converter) convert(rows []int32) error {
	t := c.out.Type
	// The user's word for NULL, NaN or an infinity may look like a value.
	numeral := func(word string) bool { return word != "" && strings.Trim(word, "0123456789-.,") == "" }
	plain := !slices.ContainsFunc(c.options.nulls, numeral) && !slices.ContainsFunc(c.options.nonNumbers[:], numeral)
	switch {
	case t.Layout() == types.LayoutBytes:
		return c.texts(rows)
	case plain && t.IsIntegral():
		return c.exact(rows, 0, min(uint64(1)<<(function.IntBits(t)-1), 1<<63-1))
	case plain && t.Kind == types.KindDecimal && t.Scale < types.MaxNarrowPrecision:
		return c.exact(rows, t.Scale, uint64(decimal.SmallPow10(min(t.Precision, types.MaxNarrowPrecision))))
	case plain && t.Kind == types.KindDouble:
		return c.doubles(rows)
	case plain && t.Kind == types.KindDate && c.judge.Date == nil:
		return c.dates(rows)
	}
	for i, row := range rows {
		if err := c.general(i, row); err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) texts(rows []int32) error {
	v, data, cells, stride, null := c.out, c.Data, c.cells[c.field:], c.Fields, c.options.nulls[0]
	moreNulls := len(c.options.nulls) > 1 || c.QuotedNulls
	copies := c.escaped || c.options.empty != ""
	if !copies {
		v.Heap = data
	}
	for i, row := range rows {
		cell := cells[int(row)*stride]
		switch {
		case cell.absent() || cell.end-cell.start == uint32(len(null)) && string(cell.raw(data)) == null || moreNulls && c.isNull(cell):
			v.SetNull(i)
		case c.Traits != anyText && c.Guessed && c.options.value(cell.raw(data)) != "":
			return c.Misfit(int(cell.start), "a value of column "+c.name(c.field))
		case !copies:
			v.Spans[i] = vector.Span{Start: cell.start, End: cell.end & endMask}
		case cell.start == cell.end&endMask:
			v.SetStr(i, c.options.empty)
		default:
			v.SetAppended(i, c.appendText(v.Heap, data, cell))
		}
	}
	return nil
}

func (c *converter) isNull(text cell) bool {
	return (text.end&quotedFlag == 0 || c.QuotedNulls) && slices.Contains(c.options.nulls, spelling.View(text.raw(c.Data)))
}

// plainNumber reads -123.45, of at most 18 digits and with no leading zero. scale is -1 if it has no mark.
func plainNumber(text []byte, mark byte) (size uint64, scale int, negative, ok bool) {
	if negative = len(text) > 0 && text[0] == '-'; negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > types.MaxNarrowPrecision || text[0]-'0' > 9 || text[0] == '0' && len(text) > 1 && text[1] != mark {
		return 0, 0, false, false
	}
	if len(text) <= 8 && cap(text) >= 8 {
		size, scale, ok = shortNumber(binary.LittleEndian.Uint64(text[:8]), len(text), mark)
		return size, scale, negative, ok
	}
	scale = -1
	for i, c := range text {
		if c-'0' <= 9 {
			size = size*10 + uint64(c-'0')
		} else if c == mark && scale < 0 {
			scale = len(text) - i - 1
		} else {
			return 0, 0, false, false
		}
	}
	return size, scale, negative, true
}

// shortNumber is the rest of plainNumber for the first n bytes of a word. No branch depends on n.
func shortNumber(word uint64, n int, mark byte) (size uint64, scale int, ok bool) {
	digits := (word ^ '0'*everyByte) << (uint(64-8*n) & 63)
	others := (digits | (digits&lowBits + 0x76*everyByte)) &^ lowBits
	if scale = -1; others != 0 {
		at := uint(bits.TrailingZeros64(others)) & 56
		if others&(others-1) != 0 || byte(digits>>at) != mark^'0' {
			return 0, 0, false
		}
		before := uint64(1)<<at - 1
		digits, scale = digits&before<<8|digits&(^before<<8), int(7-at/8)
	}
	digits = (digits*10 + digits>>8) & 0x00ff00ff00ff00ff
	digits = (digits*100 + digits>>16) & 0x0000ffff0000ffff
	return (digits*10000 + digits>>32) & 0xffffffff, scale, true
}

// noMark is no byte of UTF-8.
const noMark = 0xff

// mark returns the decimal mark, or noMark while a plan from a sample has yet to meet one.
func (c *converter) mark() byte {
	if c.Guessed && !c.Traits.Fractions(c.Reading) {
		return noMark
	}
	return c.Reading.Mark()
}

// exact reads integers or decimals whose unscaled size is below bound.
func (c *converter) exact(rows []int32, scale int, bound uint64) error {
	data, cells, stride, mark := c.Data, c.cells[c.field:], c.Fields, c.mark()
	if scale == 0 {
		mark = noMark
	}
	for i, row := range rows {
		raw := cells[int(row)*stride].raw(data)
		size, digits, negative, ok := plainNumber(raw, mark)
		if missing := scale - max(digits, 0); missing != 0 {
			if ok = ok && missing > 0 && len(raw)+missing <= types.MaxNarrowPrecision; ok {
				size *= uint64(decimal.SmallPow10(missing))
			}
		}
		if ok && size < bound && c.out.Wide == nil {
			c.out.Ints[i] = int64(size) * int64(1-2*vector.Bit(negative))
		} else if err := c.general(i, row); err != nil {
			return err
		}
	}
	return nil
}

var powersOfTen = [...]float64{1, 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17}

func (c *converter) doubles(rows []int32) error {
	const exactBelow = 1e15 // So both operands are exact, and the division rounds once.
	out, data, cells, stride, mark := c.out.Floats, c.Data, c.cells[c.field:], c.Fields, c.mark()
	for i, row := range rows {
		if size, scale, negative, ok := plainNumber(cells[int(row)*stride].raw(data), mark); ok && size < exactBelow {
			if out[i] = float64(int64(size)) / powersOfTen[scale+1]; negative {
				out[i] = -out[i]
			}
		} else if err := c.general(i, row); err != nil {
			return err
		}
	}
	return nil
}

// monthStarts has the date of the first of each month of the usual years, so that reading a date divides nothing.
var monthStarts = func() (starts [usualYears*12 + 1]int32) {
	for i := range starts {
		starts[i] = int32(calendar.Days(int64(firstUsualYear+i/12), int64(i%12+1), 1))
	}
	return starts
}()

const firstUsualYear, usualYears = 1900, 200

const (
	everyByte = 0x0101010101010101
	lowBits   = 0x7f * everyByte
)

func plainDate(text []byte) (int64, bool) {
	if len(text) != len("2000-01-01") {
		return 0, false
	}
	// Taking 0000-00- away leaves digits, and zeros for the dashes.
	head, tens, ones := binary.LittleEndian.Uint64(text)^0x2d30302d30303030, text[8]-'0', text[9]-'0'
	if (head|(head+0x7f76767f76767676))&^lowBits != 0 || tens > 9 || ones > 9 {
		return 0, false
	}
	pairs := head*10 + head>>8
	year, month, day := pairs&0xff*100+pairs>>16&0xff-firstUsualYear, pairs>>40&0xff-1, int32(tens*10+ones)-1
	if year >= usualYears || month >= 12 {
		return 0, false
	}
	days := monthStarts[year*12+month] + day
	return int64(days), day >= 0 && days < monthStarts[year*12+month+1]
}

func (c *converter) dates(rows []int32) error {
	out, data, cells, stride := c.out.Ints, c.Data, c.cells[c.field:], c.Fields
	for i, row := range rows {
		var ok bool
		if out[i], ok = plainDate(cells[int(row)*stride].raw(data)); !ok {
			if err := c.general(i, row); err != nil {
				return err
			}
		}
	}
	return nil
}

// general sets row i of the vector from a row of the table, however it is spelled.
func (c *converter) general(i int, row int32) error {
	t, start := c.out.Type, int(c.lines[row].start)
	text := c.options.value(c.cells[int(row)*c.Fields+c.field].raw(c.Data))
	if text == "" {
		c.out.SetValue(i, types.NullValue)
		return nil
	}
	foreseen := true
	if c.Guessed && c.Traits != anyText {
		e := c.judge.Of(text)
		foreseen = e.Traits&^c.Traits == 0 || c.plan.Declared && !e.Suit(t)
	}
	switch {
	case foreseen && c.set(i, text):
		return nil
	case !foreseen || c.Guessed && !c.plan.Declared:
		return c.Misfit(start, "a value of column "+c.name(c.field))
	case c.mode == textfile.Fail:
		return c.Blame(usererr.New("%s: %s is not exactly a value of type %s", c.place(start, c.field), textfile.Excerpt(text),
			strings.ToUpper(t.String())).WithHint("%s", textfile.BadRowHint))
	}
	c.flaws[row] = badValue
	c.out.SetValue(i, types.NullValue)
	return nil
}

func (c *converter) set(i int, text string) (ok bool) {
	v, t, number := c.out, c.out.Type, &c.judge.Number
	switch {
	case spelling.IsTime(t):
		var m spelling.Moment
		if m, ok = c.judge.Moment(text, c.Reading); ok {
			v.Ints[i], ok = m.As(t.Kind, c.options.Zone)
		}
	case !t.IsNumeric():
		var value types.Value
		if value, ok = format.TryParse(text, t, c.options.Zone); ok {
			v.SetValue(i, value)
		}
	case !number.Read(text, c.Reading.Mark()):
	case t.IsIntegral():
		v.Ints[i], ok = number.Int()
		ok = ok && function.Wrap(v.Ints[i], function.IntBits(t)) == v.Ints[i]
	case t.IsFloating():
		v.Floats[i], ok = number.Float(32 << vector.Bit(t.Kind == types.KindDouble))
	default:
		var x decimal.Int128
		if x, ok = number.Decimal(t.Precision, t.Scale); ok {
			v.SetDecimal(i, x)
		}
	}
	return ok
}
