// Package jsontext reads and writes JSON by Spark's rules. A text is parsed into a flat
// Document, which a Decoder turns into a row of a vector. Nothing is allocated for a row,
// and nothing here is safe for concurrent use.
package jsontext

import (
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/chert-sql/chert/internal/limits"
)

// Kind tells the values of JSON apart.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	False
	True
	Integer
	Fraction // Any other number.
	String
	Array
	Object
)

// Syntax is what a parser allows beyond standard JSON.
type Syntax struct {
	SingleQuotes, ControlCharacters, AnyEscape, UnquotedNames, Comments, LeadingZeros bool
	NonNumbers                                                                        bool // NaN and the infinities.
}

// Node is a value in a Document. The whole value is 0.
type Node int32

type node struct {
	kind       Kind
	escaped    bool
	start, end int32 // In the text. Those of a string leave out its quotes.
	next       Node  // The first that is not inside it. An object's names and values alternate.
}

// Document is one parsed value. It refers to its text, and is reused from one text to the next.
type Document struct {
	Syntax Syntax
	// NoPairs makes Append write the characters beyond 16 bits as they are, rather than as two escapes.
	NoPairs bool
	// Verbatim makes Append write numbers as they were written, so that none is rounded.
	Verbatim bool

	text    string
	at      int
	nodes   []node
	scratch []byte
}

// Parse reads the first value of a text and reports whether it is valid. Like Spark, it ignores whatever follows.
func (d *Document) Parse(text string) bool {
	d.text, d.at, d.nodes = text, 0, d.nodes[:0]
	return d.value(0)
}

// Blank reports whether the text that was last given to Parse holds nothing but space.
func (d *Document) Blank() bool { return len(d.nodes) == 0 && d.at == len(d.text) }

// Rest returns the text after the value, or from where it went wrong.
func (d *Document) Rest() string { return d.text[d.at:] }

// SkipSpace is Rest without its leading space and comments.
func (d *Document) SkipSpace() string {
	d.skipSpace()
	return d.Rest()
}

// After returns a text without its leading space and comments. It ends the life of the value that was parsed.
func (d *Document) After(text string) string {
	d.text, d.at, d.nodes = text, 0, d.nodes[:0]
	return d.SkipSpace()
}

// Kind returns the kind of a value.
func (d *Document) Kind(n Node) Kind { return d.nodes[n].kind }

// Elements yields those of an array.
func (d *Document) Elements(array Node) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for n := array + 1; n < d.nodes[array].next && yield(n); {
			n = d.nodes[n].next
		}
	}
}

// Len returns the number of an array's elements.
func (d *Document) Len(array Node) (count int) {
	for range d.Elements(array) {
		count++
	}
	return count
}

// Members yields the names and values of an object. A name lasts as a result of Text does.
func (d *Document) Members(object Node) iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		for n := object + 1; n < d.nodes[object].next && yield(d.Text(n), n+1); {
			n = d.nodes[n+1].next
		}
	}
}

// Text returns the contents of a string, or any other value as it was written. It lasts until the next call.
func (d *Document) Text(n Node) string {
	text := d.text[d.nodes[n].start:d.nodes[n].end]
	if !d.nodes[n].escaped {
		return text
	}
	d.scratch = unescape(d.scratch[:0], text)
	return unsafe.String(unsafe.SliceData(d.scratch), len(d.scratch))
}

const (
	escapeLetters = "btnfr\"\\/"
	escapedBytes  = "\b\t\n\f\r\"\\/"
)

func unescape(dst []byte, text string) []byte {
	for {
		plain, rest, found := strings.Cut(text, `\`)
		if dst = append(dst, plain...); !found {
			return dst
		}
		r, ok := codeUnit(text[len(plain):])
		if !ok {
			c := rest[0]
			if i := strings.IndexByte(escapeLetters, c); i >= 0 {
				c = escapedBytes[i]
			}
			dst, text = append(dst, c), rest[1:]
			continue
		}
		if text = rest[5:]; utf16.IsSurrogate(r) {
			low, _ := codeUnit(text)
			if r = utf16.DecodeRune(r, low); r == unicode.ReplacementChar {
				r = '?' // As Java encodes half a pair.
			} else {
				text = text[6:]
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
}

// codeUnit reads a leading \uXXXX.
func codeUnit(text string) (rune, bool) {
	if len(text) < 6 || text[:2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(text[2:6], 16, 16)
	return rune(unit), err == nil
}

// peek passes any space, and returns the next byte, or 0 at the end.
func (d *Document) peek() byte {
	if d.at < len(d.text) && d.text[d.at] > ' ' && d.text[d.at] != '/' {
		return d.text[d.at]
	}
	return d.skipSpace()
}

func (d *Document) skipSpace() byte {
	for ; d.at < len(d.text); d.at++ {
		switch c := d.text[d.at]; {
		case c == '/' && d.Syntax.Comments && d.skipComment():
		case c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r':
			return c
		}
	}
	return 0
}

// skipComment moves to the last byte of a comment.
func (d *Document) skipComment() bool {
	rest := d.text[d.at:]
	if strings.HasPrefix(rest, "//") {
		line, _, _ := strings.Cut(rest, "\n")
		d.at += len(line) - 1
		return true
	}
	body, opened := strings.CutPrefix(rest, "/*")
	length := strings.Index(body, "*/")
	if opened && length >= 0 {
		d.at += length + len("/**/") - 1
	}
	return opened && length >= 0
}

// add sets the fields in place, since copying a node that was just put together stalls the processor.
func (d *Document) add(kind Kind, start int) *node {
	d.nodes = append(d.nodes, node{})
	n := &d.nodes[len(d.nodes)-1]
	n.kind, n.start, n.end, n.next = kind, int32(start), int32(d.at), Node(len(d.nodes))
	return n
}

func (d *Document) isQuote(c byte) bool { return c == '"' || c == '\'' && d.Syntax.SingleQuotes }

func (d *Document) value(depth int) bool {
	switch c := d.peek(); {
	case d.isQuote(c):
		return d.quoted(c)
	case c == '{':
		return d.container(Object, '}', depth+1)
	case c == '[':
		return d.container(Array, ']', depth+1)
	}
	start := d.at
	for d.at < len(d.text) && inWord[d.text[d.at]] {
		d.at++
	}
	kind, ok := d.classify(d.text[start:d.at])
	if d.at > start {
		d.add(kind, start)
	}
	return ok
}

// inWord marks the bytes of a number, a keyword or a name without quotes.
var inWord = func() (marks [256]bool) {
	for c := range marks {
		marks[c] = c >= utf8.RuneSelf || unicode.IsLetter(rune(c)) || strings.ContainsRune("0123456789.-+_$@#*", rune(c))
	}
	return marks
}()

func (d *Document) container(kind Kind, closer byte, depth int) bool {
	self := len(d.nodes)
	d.add(kind, d.at)
	d.at++
	for more := d.peek() != closer; more; {
		if depth > limits.JSONNesting {
			return false
		}
		reached := atValue
		if kind == Object {
			reached = d.plainMembers()
		}
		if reached == atName && !d.name() || reached != afterValue && !d.value(depth) {
			return false
		}
		if more = d.peek() == ','; more {
			d.at++
		}
	}
	if d.peek() != closer {
		return false
	}
	d.at++
	d.nodes[self].end, d.nodes[self].next = int32(d.at), Node(len(d.nodes))
	return depth <= limits.JSONNesting
}

// name reads a member's name and its colon.
func (d *Document) name() bool {
	if c := d.peek(); d.isQuote(c) {
		if !d.quoted(c) {
			return false
		}
	} else {
		start := d.at
		for d.Syntax.UnquotedNames && d.at < len(d.text) && inWord[d.text[d.at]] {
			d.at++
		}
		if d.add(String, start); d.at == start {
			return false
		}
	}
	if d.peek() != ':' {
		return false
	}
	d.at++
	return true
}

func (d *Document) quoted(quote byte) bool {
	text, start, escaped := d.text, d.at+1, false
	for at := nextSpecial(text, start, quote); at < len(text); at = nextSpecial(text, at+1, quote) {
		switch c := text[at]; {
		case c == quote:
			d.at = at
			d.add(String, start).escaped = escaped
			d.at++
			return true
		case c == '\\':
			if !d.isEscape(text[at:]) {
				return false
			}
			escaped = true
			at++
		case c < ' ' && !d.Syntax.ControlCharacters:
			return false
		}
	}
	return false
}

func (d *Document) isEscape(text string) bool {
	if len(text) < 2 || text[1] == 'u' {
		_, ok := codeUnit(text)
		return ok
	}
	return d.Syntax.AnyEscape || d.isQuote(text[1]) || strings.IndexByte(escapeLetters, text[1]) >= 0
}

func isNonNumber(word string) bool {
	switch word {
	case "NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF":
		return true
	}
	return false
}

func cutDigits(text string) (rest string, count int) {
	for count < len(text) && text[count]-'0' <= 9 {
		count++
	}
	return text[count:], count
}

func (d *Document) classify(word string) (Kind, bool) {
	switch word {
	case "null":
		return Null, true
	case "true":
		return True, true
	case "false":
		return False, true
	}
	unsigned := strings.TrimPrefix(word, "-")
	rest, digits := cutDigits(unsigned)
	if digits == 0 || digits > 1 && unsigned[0] == '0' && !d.Syntax.LeadingZeros {
		return Fraction, d.Syntax.NonNumbers && isNonNumber(word)
	}
	if rest == "" {
		return Integer, true
	}
	if rest[0] == '.' {
		rest, digits = cutDigits(rest[1:])
	}
	if digits > 0 && len(rest) > 1 && rest[0]|0x20 == 'e' {
		if rest = rest[1:]; rest[0] == '+' || rest[0] == '-' {
			rest = rest[1:]
		}
		rest, digits = cutDigits(rest)
	}
	return Fraction, digits > 0 && rest == ""
}
