package script

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/chert-sql/chert/engine"
	"github.com/chert-sql/chert/internal/redact"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/repl/internal/render"
)

// Statement is SQL, and where it was written.
type Statement struct {
	Text string

	file        string
	source      string // Whole lines, among which the statement stands as it was written.
	start       int    // Its offset in source.
	linesBefore int    // The lines of the file before source.
	replaced    []replacement
}

// Alone returns a statement that is part of no script.
func Alone(sql string) Statement { return Statement{Text: sql, source: sql + "\n"} }

// replacement is a variable, and where its value stands in Text.
type replacement struct{ written, value usererr.Span }

var variable = regexp.MustCompile(`\$\{([^\s{}]+)\}`)

// Substitute replaces each ${name} by what lookup gives. One that is not defined is an error, except in a comment.
// An error is about s, and not the statement that is returned.
func (s Statement) Substitute(lookup func(name string) (string, bool)) (Statement, error) {
	if !strings.Contains(s.Text, "${") {
		return s, nil
	}
	var text strings.Builder
	copied := 0
	for _, match := range variable.FindAllStringSubmatchIndex(s.Text, -1) {
		written, name := usererr.Span{Start: match[0], End: match[1]}, s.Text[match[2]:match[3]]
		value, ok := lookup(name)
		if !ok && inComment(s.Text, written.Start) {
			continue
		}
		if !ok {
			return s, usererr.At(written, "the variable %q is not defined", name).WithHint(
				"pass --define %s=VALUE, or SET spark.sql.variable.substitute=false to keep ${...} as text",
				strings.TrimPrefix(name, "hivevar:"))
		}
		text.WriteString(s.Text[copied:written.Start])
		s.replaced = append(s.replaced, replacement{written, usererr.Span{Start: text.Len(), End: text.Len() + len(value)}})
		text.WriteString(value)
		copied = written.End
	}
	s.Text = text.String() + s.Text[copied:]
	return s, nil
}

// inComment asks the splitter whether a semicolon and a word at offset would go unnoticed.
func inComment(text string, offset int) bool {
	spans, _ := engine.Split(text[:offset] + ";x")
	return len(spans) == 0 || spans[len(spans)-1].End <= offset
}

// asWritten turns an offset in Text into one in source. One inside a value moves to an end of its variable.
func (s Statement) asWritten(offset int, isEnd bool) int {
	shift := 0
	for _, r := range s.replaced {
		switch {
		case offset >= r.value.End:
			shift = r.written.End - r.value.End
		case offset > r.value.Start && isEnd:
			return s.start + r.written.End
		case offset > r.value.Start:
			return s.start + r.written.Start
		}
	}
	return min(s.start+offset+shift, len(s.source)-1)
}

// quotedRunes is how much of a long line is shown on each side of a mistake's start.
const quotedRunes = 70

// Report describes a problem with the statement, under a label such as "error".
func (s Statement) Report(label string, err error) string {
	problem := usererr.As(err)
	if problem == nil {
		problem = &usererr.Error{}
	}
	report := label + ": " + render.PrintableLines(strings.ReplaceAll(strings.TrimRight(err.Error(), "\n"), "\t", "  "))
	if !problem.Span.IsZero() && s.source != "" {
		report += s.quote(s.asWritten(problem.Span.Start, false), s.asWritten(problem.Span.End, true))
	} else if s.file != "" {
		report += fmt.Sprintf(" (%s, in the statement at line %d)", s.file, s.line(s.start))
	}
	if problem.Hint != "" {
		report += "\nhint: " + render.PrintableLines(problem.Hint)
	}
	return report + "\n"
}

func (s Statement) line(offset int) int {
	return s.linesBefore + strings.Count(s.source[:offset], "\n") + 1
}

// quote gives the place of a range of source, then its line with carets beneath.
func (s Statement) quote(start, end int) string {
	s.source = redact.Mask(s.source)
	lineStart := strings.LastIndexByte(s.source[:start], '\n') + 1
	lineEnd := start + strings.IndexByte(s.source[start:], '\n')
	before, rest := []rune(s.source[lineStart:start]), []rune(s.source[start:lineEnd])
	place := fmt.Sprintf("line %d, column %d", s.line(start), len(before)+1)
	if s.file != "" {
		place = s.file + ", " + place
	}
	if len(before) > quotedRunes {
		before = append([]rune("…"), before[len(before)-quotedRunes:]...)
	}
	if len(rest) > quotedRunes {
		rest = append(rest[:quotedRunes], '…')
	}
	marked := rest[:min(len(rest), utf8.RuneCountInString(s.source[start:max(start, end)]))]
	show := func(text []rune) string { return render.Printable(strings.ReplaceAll(string(text), "\t", "    ")) }
	return fmt.Sprintf(" (%s)\n  %s%s\n  %s%s", place, show(before), show(rest),
		strings.Repeat(" ", uniseg.StringWidth(show(before))), strings.Repeat("^", max(1, uniseg.StringWidth(show(marked)))))
}
