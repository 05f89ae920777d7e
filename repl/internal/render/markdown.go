package render

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chert-sql/chert/internal/vector"
)

// markdown is a GitHub-flavoured table in which no value is taken for markup.
type markdown struct{ source }

func (m *markdown) begin(out []byte) []byte {
	if m.NoHeader {
		return out
	}
	for _, field := range m.Schema {
		out = markdownCell(out, Printable(field.Name))
	}
	out = append(out, "|\n"...)
	for _, field := range m.Schema {
		if field.Type.IsNumeric() {
			out = append(out, "| ---: "...)
		} else {
			out = append(out, "| --- "...)
		}
	}
	return append(out, "|\n"...)
}

func (m *markdown) row(out []byte, columns []*vector.Vector, row int) []byte {
	for _, column := range columns {
		out = markdownCell(out, m.display(column, row))
	}
	return append(out, "|\n"...)
}

func (m *markdown) end(out []byte) []byte { return out }

func markdownCell(out []byte, text string) []byte {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && text[i] < utf8.RuneSelf && (unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	out = append(out, "| "...)
	for i := range len(text) {
		// An underscore inside a word, as in most names, is not markup.
		if c := text[i]; strings.IndexByte("\\|*`[<&~", c) >= 0 || c == '_' && (!inWord(i-1) || !inWord(i+1)) {
			out = append(out, '\\')
		}
		out = append(out, text[i])
	}
	return append(out, ' ')
}
