// Package lexical cuts text into tokens by Spark's rules, for the parsers of statements and of types, and for the shell. It accepts any text.
package lexical

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is a kind of token.
type Kind uint8

// The kinds.
const (
	End     Kind = iota
	Word         // A keyword or a bare name: only its place tells which.
	Quoted       // A name in backticks.
	String       // With its quotes and any r before them.
	Number       // With its suffix, and without a sign.
	Symbol       // An operator, a bracket or a stray character.
	Hint         // A whole /*+ ... */.
	Unended      // A string, name or comment that the text ends within.
	Space        // One character.
	Comment
)

// Scanner is a place in text.
type Scanner struct {
	Text string
	Pos  int
}

// Longer symbols come before their prefixes.
var longSymbols = []string{"<=>", ">>>", "<=", ">=", "<>", "!=", "!<", "!>", "==", "<<", ">>", "||", "|>", "->", "=>", "::"}

// Advance passes one token, space or comment.
func (s *Scanner) Advance() Kind {
	rest := s.Text[s.Pos:]
	c, size := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		return End
	case unicode.IsSpace(c) || c == '\uFEFF':
		s.Pos += size
		return Space
	case strings.HasPrefix(rest, "--"):
		s.lineComment()
		return Comment
	case strings.HasPrefix(rest, "/*"):
		if !s.blockComment() {
			return Unended
		}
		if rest[2] == '+' {
			return Hint
		}
		return Comment
	case c == '`':
		return s.quoted(Quoted, false)
	case c == '\'' || c == '"':
		return s.quoted(String, true)
	case c|0x20 == 'r' && len(rest) > 1 && (rest[1] == '\'' || rest[1] == '"'):
		return s.rawString()
	}
	if n := numberLength(rest); n > 0 {
		s.Pos += n
		return Number
	}
	if n := WordLength(rest); n > 0 {
		s.Pos += n
		return Word
	}
	if strings.ContainsRune("<>=!|-:", c) {
		for _, symbol := range longSymbols {
			if strings.HasPrefix(rest, symbol) {
				size = len(symbol)
				break
			}
		}
	}
	s.Pos += size
	return Symbol
}

// lineComment passes to the end of the line. A backslash there continues the comment, as in Spark.
func (s *Scanner) lineComment() {
	for s.Pos < len(s.Text) && s.Text[s.Pos] != '\n' && s.Text[s.Pos] != '\r' {
		if strings.HasPrefix(s.Text[s.Pos:], "\\\n") {
			s.Pos++
		}
		s.Pos++
	}
}

func (s *Scanner) blockComment() (closed bool) {
	for depth := 0; s.Pos < len(s.Text); {
		switch rest := s.Text[s.Pos:]; {
		case strings.HasPrefix(rest, "/*") && (depth == 0 || !strings.HasPrefix(rest, "/*+")):
			s.Pos, depth = s.Pos+2, depth+1
		case strings.HasPrefix(rest, "*/"):
			if s.Pos, depth = s.Pos+2, depth-1; depth == 0 {
				return true
			}
		default:
			s.Pos++
		}
	}
	return false
}

func (s *Scanner) quoted(kind Kind, backslashes bool) Kind {
	quote := s.Text[s.Pos]
	for s.Pos++; s.Pos < len(s.Text); s.Pos++ {
		switch c := s.Text[s.Pos]; {
		case c == '\\' && backslashes, c == quote && s.Pos+1 < len(s.Text) && s.Text[s.Pos+1] == quote:
			s.Pos++
		case c == quote:
			s.Pos++
			return kind
		}
	}
	s.Pos = len(s.Text)
	return Unended
}

func (s *Scanner) rawString() Kind {
	n := strings.IndexByte(s.Text[s.Pos+2:], s.Text[s.Pos+1])
	if n < 0 {
		s.Pos = len(s.Text)
		return Unended
	}
	s.Pos += n + 3
	return String
}

// WordLength returns the bytes at the start of text that a bare name may have.
func WordLength(text string) int {
	for i, c := range text {
		if c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) && !unicode.IsMark(c) {
			return i
		}
	}
	return len(text)
}

func digitsEnd(text string, i int) int {
	for i < len(text) && text[i] >= '0' && text[i] <= '9' {
		i++
	}
	return i
}

// numberLength is 0 when text starts with no number, or with a name such as 1st.
func numberLength(text string) int {
	n := digitsEnd(text, 0)
	whole := true
	if n < len(text) && text[n] == '.' {
		if end := digitsEnd(text, n+1); end > 1 {
			n, whole = end, false
		}
	}
	if n == 0 {
		return 0
	}
	if n+1 < len(text) && text[n]|0x20 == 'e' {
		digits := n + 1
		if text[digits] == '+' || text[digits] == '-' {
			digits++
		}
		if end := digitsEnd(text, digits); end > digits {
			n, whole = end, false
		}
	}
	suffix := text[n : n+WordLength(text[n:])]
	switch strings.ToUpper(suffix) {
	case "", "D", "F", "BD":
		return n + len(suffix)
	case "L", "S", "Y":
		if whole {
			return n + 1
		}
	}
	return 0
}

// Quote spells any name as one Quoted token.
func Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
