package render

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Printable spells out control characters, and bytes that are not UTF-8, so that data cannot drive a terminal.
func Printable(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError }) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsControl(r) || r == utf8.RuneError && size == 1 {
			out.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

// PrintableLines is Printable for text whose line ends are meant.
func PrintableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return strings.Join(lines, "\n")
}

// Width returns the columns that printable text takes on a terminal.
func Width(text string) int {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return uniseg.StringWidth(text)
		}
	}
	return len(text)
}

func spaces(out []byte, n int) []byte {
	for range n {
		out = append(out, ' ')
	}
	return out
}

// Shorten cuts printable text that is wider than room, and marks the cut.
func Shorten(text string, room int) string {
	if Width(text) <= room {
		return text
	}
	end := 0
	for graphemes := uniseg.NewGraphemes(text); graphemes.Next() && graphemes.Width() < room; {
		room -= graphemes.Width()
		_, end = graphemes.Positions()
	}
	return text[:end] + ellipsis
}
