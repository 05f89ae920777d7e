package syntax

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pingcap/tidb/pkg/parser"

	"github.com/chert-sql/chert/internal/lexical"
	"github.com/chert-sql/chert/internal/limits"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
)

// reader is a cursor over the tokens of a statement. It keeps its first error,
// after which the statement seems to have ended, so that every loop stops.
type reader struct {
	sql        string
	identifier func(string, ast.Expr) (string, error)
	cancelled  func() error
	parameter  func(*ast.Parameter)
	tokens     []token
	pos        int
	err        *usererr.Error

	draft       []piece
	leadingFrom []piece // A FROM that was written before the SELECT that comes next.
	parser      *parser.Parser
	nesting     int
	steps       int
	operators   int
	questions   int // How many ? parameters have been read.
}

func newReader(sql string, options Options) *reader {
	r := &reader{sql: sql, identifier: options.Identifier, parameter: options.Parameter, cancelled: options.Cancelled}
	r.tokens, r.err = tokenize(sql, options)
	if r.err == nil && (!r.at("SET") || r.atVariables(1)) { // A setting's value is any text.
		r.err = nest(sql, r.tokens)
	}
	return r
}

func (r *reader) finish() error {
	if r.parser != nil {
		parsers.Put(r.parser)
		r.parser = nil
	}
	if r.peek().kind != endToken {
		r.unexpected()
	}
	if r.err != nil {
		return r.err
	}
	return nil
}

// ahead returns the token n places after the next.
func (r *reader) ahead(n int) *token {
	if r.err != nil || r.pos+n >= len(r.tokens) {
		return &r.tokens[len(r.tokens)-1]
	}
	return &r.tokens[r.pos+n]
}

func (r *reader) peek() *token { return r.ahead(0) }

func (r *reader) next() *token {
	t := r.peek()
	if t.kind != endToken {
		r.pos++
	}
	return t
}

// beyond returns the distance to what follows the token n places ahead, or the brackets that it opens.
func (r *reader) beyond(n int) int {
	return max(int(r.ahead(n).match)-r.pos, n) + 1
}

// at reports whether a run of keywords and symbols is next.
func (r *reader) at(keys ...string) bool {
	for i, key := range keys {
		if r.ahead(i).key != key {
			return false
		}
	}
	return true
}

func (t *token) is(keys ...string) bool { return slices.Contains(keys, t.key) }

// take passes a run of keywords and symbols, if it is next.
func (r *reader) take(keys ...string) bool {
	found := r.at(keys...)
	if found {
		r.pos += len(keys)
	}
	return found
}

// takeAny passes the next token if it is one of keys.
func (r *reader) takeAny(keys ...string) bool {
	return r.peek().is(keys...) && r.take(r.peek().key)
}

// takeOnce is take for a clause that may not be repeated. Seen says whether it has been taken.
func (r *reader) takeOnce(seen *bool, keys ...string) bool {
	if !r.at(keys...) {
		return false
	}
	if *seen {
		r.failHere("the clause %s is given twice", strings.Join(keys, " "))
	}
	*seen = true
	return r.take(keys...)
}

func (r *reader) expect(keys ...string) {
	for _, key := range keys {
		if !r.take(key) {
			if lexical.WordLength(key) == 0 {
				key = strconv.Quote(key)
			}
			r.expected(key)
		}
	}
}

// count says how often key stands between here and the closing bracket, outside any inner ones.
func (r *reader) count(key string) (n int) {
	for i := 0; r.ahead(i).kind != endToken && r.ahead(i).key != ")"; i = r.beyond(i) {
		if r.ahead(i).key == key {
			n++
		}
	}
	return n
}

// since returns the place of all that was read from the token at start.
func (r *reader) since(start int) ast.At {
	first := r.tokens[min(start, len(r.tokens)-1)].Span
	return ast.At{Span: usererr.Span{Start: first.Start, End: max(first.End, r.tokens[max(r.pos-1, 0)].End)}}
}

func (r *reader) text(span usererr.Span) string { return r.sql[span.Start:span.End] }

func (r *reader) fail(err *usererr.Error) {
	if r.err == nil {
		r.err = err
	}
}

// here is the place of the next token, or at the end that of the last.
func (r *reader) here() usererr.Span {
	if t := r.peek(); t.kind != endToken || len(r.tokens) == 1 {
		return t.Span
	}
	return r.tokens[len(r.tokens)-2].Span
}

func (r *reader) failHere(format string, args ...any) {
	r.fail(usererr.At(r.here(), format, args...))
}

func (r *reader) describe(span usererr.Span) string {
	if span.Start == span.End {
		return "the end of the statement"
	}
	return fmt.Sprintf("%.40q", r.text(span))
}

func (r *reader) expected(what string) {
	if err := r.foreignSyntax(); err != nil {
		r.fail(err)
	}
	r.failHere("syntax error: expected %s, found %s", what, r.describe(r.peek().Span))
}

func (r *reader) unexpected() {
	if err := r.foreignSyntax(); err != nil {
		r.fail(err)
	}
	r.failHere("syntax error: unexpected %s", r.describe(r.peek().Span))
}

func (r *reader) refuse(feature string) { r.fail(usererr.Unsupported(r.here(), feature)) }

// descend counts one level of recursion, which the caller ends with ascend.
func (r *reader) descend() {
	r.heedCancel()
	if r.nesting++; r.nesting > limits.Nesting {
		r.fail(tooDeep(r.here()))
	}
}

func (r *reader) ascend() { r.nesting-- }

func (r *reader) heedCancel() {
	const stepsBetweenLooks = 1024
	if r.steps++; r.steps%stepsBetweenLooks == 0 && r.cancelled != nil && r.cancelled() != nil {
		r.failHere("the statement was cancelled")
	}
}

// list reads items that are separated by commas.
func list[T any](r *reader, item func() T) []T {
	items := []T{item()}
	for r.take(",") {
		items = append(items, item())
	}
	return items
}

// bracketed reads a list in parentheses.
func bracketed[T any](r *reader, item func() T) []T {
	r.expect("(")
	items := list(r, item)
	r.expect(")")
	return items
}

// oneOrBracketed reads one item, or a list in parentheses.
func oneOrBracketed[T any](r *reader, item func() T) []T {
	if r.at("(") {
		return bracketed(r, item)
	}
	return []T{item()}
}

// isName reports whether the token n places ahead can be a name, where nothing else could stand.
func (r *reader) isName(n int) bool {
	t := r.ahead(n)
	return t.kind == wordToken || t.kind == quotedToken || t.kind == stringToken && r.sql[t.Start] == '"'
}

func (r *reader) ident() ast.Ident {
	if !r.isName(0) {
		r.expected("a name")
		return ast.Ident{}
	}
	t := r.next()
	text := r.text(t.Span)
	if t.kind != wordToken {
		quote := text[:1]
		text = strings.ReplaceAll(text[1:len(text)-1], quote+quote, quote)
	}
	return ast.Ident{At: ast.At{Span: t.Span}, Text: text}
}

// name reads a dotted name, and stops before any ".*".
func (r *reader) name() *ast.Name {
	start := r.pos
	parts := r.nameParts()
	for r.at(".") && r.ahead(1).key != "*" {
		r.next()
		parts = append(parts, r.nameParts()...)
	}
	return &ast.Name{At: r.since(start), Parts: parts}
}

// nameParts reads one name, or the several within IDENTIFIER('a.b').
func (r *reader) nameParts() []string {
	if !r.at("IDENTIFIER", "(") {
		return []string{r.ident().Text}
	}
	start := r.pos
	r.pos += 2
	text := r.identifierText()
	r.expect(")")
	inner := newReader(text, Options{})
	parts := inner.name().Parts
	if inner.finish() != nil {
		r.fail(usererr.At(r.since(start).Span, "%q is not a name", text))
	}
	return parts
}

func (r *reader) identifierText() string {
	if r.identifier == nil {
		return r.str()
	}
	argument := r.readExpr()
	if r.err != nil {
		return ""
	}
	text, err := r.identifier(r.sql, argument)
	if err != nil {
		r.fail(cmp.Or(usererr.As(err), usererr.At(argument.Where(), "%v", err)))
	}
	return text
}

// integer reads a whole number without a sign.
func (r *reader) integer() int64 {
	n, err := strconv.ParseInt(r.text(r.peek().Span), 10, 64)
	if err != nil {
		r.expected("a whole number")
	}
	r.next()
	return n
}

func (r *reader) dataType() types.Declared {
	if r.peek().kind != wordToken {
		r.expected("a type")
		return types.Declared{}
	}
	declared, end, err := types.ParseAt(r.sql, r.peek().Start)
	if err != nil {
		r.fail(usererr.As(err))
	}
	for r.peek().kind != endToken && r.peek().End <= end {
		r.next()
	}
	if t := r.peek(); t.kind != endToken && t.Start < end { // As in array<int>=x.
		t.Start = end
		t.key = r.text(t.Span)
	}
	return declared
}
