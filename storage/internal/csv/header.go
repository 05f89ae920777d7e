package csv

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/storage/internal/spelling"
)

// verdict says whether a row is a header.
type verdict uint8

const (
	unsure verdict = iota // It is text, and so is everything under it.
	isHeader
	isData
)

// top is what stands at the top of one file.
type top struct {
	head
	skip       int64 // Where the text begins that is not passed over by an option.
	title      int   // How many of the lines stand above the table.
	verdict    verdict
	doubt      bool   // Whether to tell the user of the verdict.
	quotesAll  bool   // Whether every field of the table is in quotes.
	sureHeader string // The text of the first row, if no row of data could be mistaken for it.
}

func (t *top) first() []string {
	if len(t.lines) == 0 {
		return nil
	}
	return t.lines[t.title].texts
}

// examiner judges the rows at the top of a file.
type examiner struct {
	*options
	judge    *spelling.Judge
	declared []types.Field
}

func (e *examiner) isText(text string) bool {
	text = e.value([]byte(text))
	return text != "" && e.judge.Of(text).IsText()
}

func (e *examiner) isTyped(text string) bool { return e.value([]byte(text)) != "" && !e.isText(text) }

// weigh compares the first of some lines with the rest.
func (e *examiner) weigh(lines []line) (v verdict, doubt bool) {
	var overTyped, typed, repeated int
	for i, name := range lines[0].texts {
		var typedBelow, textBelow int
		again := false
		for _, l := range lines[1:] {
			// A header may be repeated whole, where files were joined.
			if i < len(l.texts) && l.written != lines[0].written && !slices.Equal(l.texts, lines[0].texts) {
				typedBelow, textBelow = typedBelow+vector.Bit(e.isTyped(l.texts[i])), textBelow+vector.Bit(e.isText(l.texts[i]))
				again = again || l.texts[i] == name && name != ""
			}
		}
		overTyped += vector.Bit(e.isText(name) && typedBelow > 0 && typedBelow >= textBelow && !again)
		typed, repeated = typed+vector.Bit(e.isTyped(name)), repeated+vector.Bit(again)
	}
	switch {
	case overTyped > 0:
		return isHeader, typed > 0
	case repeated == 0 && namesYears(lines[0].texts):
		return isHeader, true
	case typed > 0 || 2*repeated > lines[0].filled:
		return isData, repeated == 0
	}
	return unsure, true
}

// looksLikeNumber reports whether a name may be a number that is not read as one, such as $5 or (12).
func looksLikeNumber(name string) bool {
	return strings.ContainsFunc(name, unicode.IsDigit) && !strings.ContainsFunc(name, unicode.IsLetter)
}

// namesYears reports whether a row ends in years that follow one another, as in country,2020,2021.
func namesYears(row []string) bool {
	if len(row) < 3 {
		return false
	}
	before, _ := strconv.Atoi(strings.TrimSpace(row[len(row)-2]))
	last, _ := strconv.Atoi(strings.TrimSpace(row[len(row)-1]))
	_, notNumber := strconv.Atoi(strings.TrimSpace(row[0]))
	return notNumber != nil && before >= 1900 && before < 2100 && last == before+1
}

// findTitle returns how many lines stand above the table. Each has fewer values than the table's first row.
func (e *examiner) findTitle(h *head) int {
	most, narrow := 0, true
	for i := 1; i < min(len(h.lines), mostTitleRows); i++ {
		above, l := h.lines[i-1], h.lines[i]
		most, narrow = max(most, above.filled), narrow && len(above.texts) < h.width
		if len(l.texts) < h.width || l.filled <= most {
			continue
		}
		v, doubt := e.weigh(h.lines[i:])
		if v == isHeader && !doubt || v == unsure && l.afterGap || narrow && (most == 1 || l.afterGap) {
			return i
		}
		break
	}
	return 0
}

func (e *examiner) examine(t *top) {
	if len(t.lines) == 0 {
		t.verdict = isData
		return
	}
	if !e.Has("skip", "skipRows") && (e.declared == nil || e.Flag("header", true)) {
		t.title = e.findTitle(&t.head)
	}
	first := t.first()
	switch {
	case e.Has("header") && e.Flag("header", true), !e.Has("header") && namesMatch(first, e.declared):
		t.verdict = isHeader
	case e.Has("header"):
		t.verdict = isData
	case e.declared == nil:
		t.verdict, t.doubt = e.weigh(t.lines[t.title:])
		t.doubt = t.doubt || t.verdict == isHeader && slices.ContainsFunc(first, looksLikeNumber)
	default:
		// With other names than the declared ones, it is a header only if it is all text where text cannot stand.
		t.verdict = isData
		for i, field := range e.declared[:min(len(first), len(e.declared))] {
			if (field.Type.IsNumeric() || spelling.IsTime(field.Type)) && e.isText(first[i]) && !slices.ContainsFunc(first, e.isTyped) {
				t.verdict, t.doubt = isHeader, true
			}
		}
	}
}

// noteHabits looks for what only shows while all of the head is at hand. typed says that some column is not to be text.
func (e *examiner) noteHabits(t *top, typed bool) {
	lines := t.lines[t.title:]
	if len(lines) < 2 {
		return
	}
	t.quotesAll = !slices.ContainsFunc(lines[1:], func(l line) bool { return l.bare })
	if v, _ := e.weigh(lines); v == isHeader && typed {
		t.sureHeader = lines[0].written
	}
}

func sameName(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }

// namesMatch reports whether a row names only declared columns, or all of them.
func namesMatch(row []string, declared []types.Field) bool {
	found := 0
	for _, field := range declared {
		found += vector.Bit(slices.ContainsFunc(row, func(name string) bool { return sameName(name, field.Name) }))
	}
	return found > 0 && (found == len(declared) || found >= len(named(row)))
}

// settleHeaders lets the files that are sure of their first rows speak for those that are not.
func settleHeaders(tops []top) {
	known, anyData := map[string]int{}, false
	for i := range tops {
		anyData = anyData || tops[i].verdict == isData && len(tops[i].lines) > 0
		if tops[i].verdict != isData {
			for _, name := range columnNames(tops[i].first()) {
				known[strings.ToLower(name)]++
			}
		}
	}
	for i := range tops {
		t := &tops[i]
		if t.verdict != unsure {
			t.doubt = t.doubt && (t.verdict == isHeader || !sparkLike(t))
			continue
		}
		shared := 0
		for _, name := range columnNames(t.first()) {
			shared += vector.Bit(2*known[strings.ToLower(name)] > len(tops))
		}
		if t.verdict = isHeader; len(tops) > 1 && shared == len(t.first()) {
			t.doubt = false
		} else if shared == 0 && (anyData || sparkLike(t)) {
			t.verdict, t.doubt = isData, false
		}
	}
}

// sparkLike reports whether a file seems to be Spark's, which writes no header unless it is asked to.
func sparkLike(t *top) bool { return t.Escape == '\\' }

// named returns a header without the empty names at its end.
func named(header []string) []string {
	for len(header) > 1 && strings.TrimSpace(header[len(header)-1]) == "" {
		header = header[:len(header)-1]
	}
	return header
}

// columnNames trims names and, as Spark does, adds its position to each that is missing or repeated.
func columnNames(header []string) []string {
	counts, taken := map[string]int{}, map[string]bool{}
	for _, name := range header {
		counts[strings.ToLower(strings.TrimSpace(name))]++
	}
	names := make([]string, len(header))
	for i, name := range header {
		if name = strings.TrimSpace(name); name == "" || counts[strings.ToLower(name)] > 1 {
			if name == "" {
				name = "_c"
			}
			for name = fmt.Sprint(name, i); counts[strings.ToLower(name)] > 0 || taken[strings.ToLower(name)]; {
				name += "_"
			}
		}
		names[i], taken[strings.ToLower(name)] = name, true
	}
	return names
}
