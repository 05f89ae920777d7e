package types

import (
	"strconv"
	"strings"

	"github.com/chert-sql/chert/internal/lexical"
	"github.com/chert-sql/chert/internal/limits"
	"github.com/chert-sql/chert/internal/usererr"
)

// named has Spark's names, and then those of MySQL and DuckDB that mean the same.
var named = map[string]Type{
	"void": Null, "boolean": Boolean, "tinyint": TinyInt, "byte": TinyInt, "smallint": SmallInt, "short": SmallInt,
	"int": Int, "integer": Int, "bigint": BigInt, "long": BigInt, "float": Float, "real": Float, "double": Double,
	"string": String, "binary": Binary, "date": Date,
	"timestamp": Timestamp, "timestamp_ltz": Timestamp, "timestamp_ntz": TimestampNTZ,

	"bool": Boolean, "mediumint": Int, "text": String, "tinytext": String, "mediumtext": String, "longtext": String,
	"blob": Binary, "tinyblob": Binary, "mediumblob": Binary, "longblob": Binary, "varbinary": Binary, "bytea": Binary,
	"datetime": TimestampNTZ, "timestamptz": Timestamp,
}

// Declared is a type as it is written in a column's definition.
type Declared struct {
	Type
	Length int  // The n of VARCHAR(n) or CHAR(n); otherwise 0.
	Padded bool // CHAR(n).
}

// Parse reads a type, such as "array<int>", or a schema, such as "a INT, b STRING", which gives a struct.
func Parse(text string) (Type, error) {
	p := typeParser{text: text}
	_, first := p.word()
	p.pos = first.End
	mayBeSchema := p.rest() != "" && !p.take("(") && !p.take("<")
	p.pos = 0
	t := p.dataType(0).Type
	if isInterval := strings.EqualFold(text[first.Start:first.End], "interval"); mayBeSchema && (p.rest() != "" || p.err != nil && !isInterval) {
		p = typeParser{text: text}
		t = p.fields(0)
	}
	if p.rest() != "" {
		p.expected("a comma or the end")
	}
	if p.err != nil {
		return Type{}, &usererr.Error{Msg: "cannot read the type " + strconv.Quote(text) + ": " + p.err.Msg, Hint: p.err.Hint}
	}
	return t, nil
}

// ParseAt reads the type that starts at an offset of text, and returns where it ends. An error has its place in text.
func ParseAt(text string, start int) (t Declared, end int, err error) {
	p := typeParser{text: text, pos: start}
	if t = p.dataType(0); p.err != nil {
		return Declared{}, start, p.err
	}
	return t, p.pos, nil
}

// typeParser keeps its first error, after which the text seems to have ended.
type typeParser struct {
	text string
	pos  int // The end of what has been taken.
	err  *usererr.Error
}

// rest returns what is left, from the first thing that is no space or comment.
func (p *typeParser) rest() string {
	for at := (lexical.Scanner{Text: p.text, Pos: p.pos}); p.err == nil; {
		start := at.Pos
		if kind := at.Advance(); kind != lexical.Space && kind != lexical.Comment {
			return p.text[start:]
		}
	}
	return ""
}

func (p *typeParser) word() (word string, span usererr.Span) {
	rest := p.rest()
	start, n := len(p.text)-len(rest), lexical.WordLength(rest)
	return rest[:n], usererr.Span{Start: start, End: start + n}
}

// take passes a run of words or signs if all of them are next.
func (p *typeParser) take(parts ...string) bool {
	start := p.pos
	for _, part := range parts {
		word, span := p.word()
		if !strings.EqualFold(word, part) && (word != "" || !strings.HasPrefix(p.rest(), part)) {
			p.pos = start
			return false
		}
		p.pos = span.Start + len(part)
	}
	return true
}

func (p *typeParser) expect(sign string) {
	if !p.take(sign) {
		p.expected(strconv.Quote(sign))
	}
}

func (p *typeParser) fail(err *usererr.Error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *typeParser) expected(what string) {
	_, span := p.word()
	span.End = max(span.End, min(span.Start+1, len(p.text)))
	p.fail(usererr.At(span, "syntax error: expected %s", what))
}

func (p *typeParser) dataType(depth int) Declared {
	word, span := p.word()
	if word == "" {
		p.expected("a type")
		return Declared{}
	}
	if depth > limits.TypeNesting {
		p.fail(usererr.At(span, "the type is nested more than %d deep", limits.TypeNesting))
		return Declared{}
	}
	p.pos = span.End
	switch name := strings.ToLower(word); name {
	case "array", "map", "struct":
		return Declared{Type: p.nested(name, depth+1)}
	case "decimal", "dec", "numeric":
		return Declared{Type: p.decimal(span)}
	case "interval":
		return Declared{Type: p.interval()}
	case "varchar", "char", "character":
		varying := name == "varchar" || p.take("varying")
		length := p.size()
		return Declared{Type: String, Length: length, Padded: !varying && length > 0}
	case "variant", "time", "geometry", "geography":
		p.fail(usererr.Unsupported(span, "the type "+strings.ToUpper(name)))
		return Declared{}
	default:
		return Declared{Type: p.simple(name, span)}
	}
}

func (p *typeParser) simple(name string, span usererr.Span) Type {
	t, ok := named[name]
	switch {
	case !ok:
		known := []string{"array", "map", "struct", "decimal", "interval", "varchar"}
		for name := range named {
			known = append(known, name)
		}
		p.fail(usererr.At(span, "unknown type %q", p.text[span.Start:span.End]).Suggest(name, known))
	case t.IsIntegral() || t.Kind == KindBinary:
		p.size() // MySQL's display width, which changes no value.
		if p.take("unsigned") {
			p.fail(usererr.Unsupported(usererr.Span{Start: span.Start, End: p.pos}, "an UNSIGNED type"))
		}
	case t.Kind == KindDouble:
		p.take("precision")
	case name == "timestamp" && p.take("without", "time", "zone"):
		return TimestampNTZ
	case name == "timestamp":
		_ = p.take("with", "local", "time", "zone") || p.take("with", "time", "zone")
	}
	return t
}

func (p *typeParser) number() int {
	word, span := p.word()
	n, err := strconv.ParseInt(word, 10, 32)
	if err != nil {
		p.expected("a whole number")
		return 0
	}
	p.pos = span.End
	return int(n)
}

func (p *typeParser) size() (n int) {
	if p.take("(") {
		n = p.number()
		p.expect(")")
	}
	return n
}

func (p *typeParser) decimal(span usererr.Span) Type {
	t := Decimal(10, 0)
	if p.take("(") {
		if t.Precision = p.number(); p.take(",") {
			t.Scale = p.number()
		}
		p.expect(")")
	}
	switch span.End = p.pos; {
	case t.Precision < 1 || t.Precision > MaxPrecision:
		p.fail(usererr.At(span, "the precision of a DECIMAL must be from 1 to %d, not %d", MaxPrecision, t.Precision))
	case t.Scale > t.Precision:
		p.fail(usererr.At(span, "the scale of a DECIMAL (%d) cannot exceed its precision (%d)", t.Scale, t.Precision))
	}
	return t
}

func (p *typeParser) interval() Type {
	for from := Year; from <= Second; from++ {
		if !p.take(from.String()) {
			continue
		}
		if !p.take("to") {
			return Interval(from, from)
		}
		for to := from + 1; to <= Second && to != Day; to++ {
			if p.take(to.String()) {
				return Interval(from, to)
			}
		}
		p.expected("a smaller unit of the same kind of interval")
	}
	return Calendar
}

func (p *typeParser) nested(name string, depth int) (t Type) {
	p.expect("<")
	switch {
	case name == "array":
		t = Array(p.dataType(depth).Type)
	case name == "map":
		key := p.dataType(depth).Type
		p.expect(",")
		t = Map(key, p.dataType(depth).Type)
	case strings.HasPrefix(p.rest(), ">"):
		t = Struct()
	default:
		t = p.fields(depth)
	}
	p.expect(">")
	return t
}

func (p *typeParser) fields(depth int) Type {
	var fields []Field
	for more := true; more; more = p.take(",") {
		name, span := p.word()
		if p.pos = span.End; name == "" {
			name = p.quoted("`\"", "a field's name")
		}
		p.take(":")
		fields = append(fields, Field{name, p.dataType(depth).Type})
		p.take("not", "null")
		if p.take("comment") {
			p.quoted(`'"`, "a string")
		}
	}
	return Struct(fields...)
}

func (p *typeParser) quoted(quotes, what string) string {
	if rest := p.rest(); rest != "" && strings.Contains(quotes, rest[:1]) {
		quote := rest[:1]
		for i := 1; i < len(rest); i++ {
			if strings.HasPrefix(rest[i:], quote+quote) || rest[i] == '\\' && quote != "`" {
				i++
			} else if rest[i] == rest[0] {
				p.pos = len(p.text) - len(rest) + i + 1
				return strings.ReplaceAll(rest[1:i], quote+quote, quote)
			}
		}
	}
	p.expected(what)
	return ""
}
