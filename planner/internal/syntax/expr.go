package syntax

import (
	"strings"

	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
)

type infix struct {
	drafted  string // An operator of the same precedence in MySQL.
	function string
	compares bool
}

// infixes are Spark's binary operators. The decoder tells apart those that are drafted
// alike by the user's token. It also binds ^ before |, for which MySQL has no level.
var infixes = map[string]infix{
	"*": {"*", "*", false}, "/": {"/", "/", false}, "%": {"%", "%", false}, "DIV": {"DIV", "div", false},
	"+": {"+", "+", false}, "-": {"-", "-", false}, "||": {"+", "concat", false},
	"<<": {"<<", "shiftleft", false}, ">>": {">>", "shiftright", false}, ">>>": {">>", "shiftrightunsigned", false},
	"&": {"&", "&", false}, "^": {"|", "^", false}, "|": {"|", "|", false},
	"=": {"=", "=", true}, "==": {"=", "=", true}, "!=": {"!=", "!=", true}, "<>": {"!=", "!=", true},
	"<": {"<", "<", true}, "<=": {"<=", "<=", true}, "!>": {"<=", "<=", true},
	">": {">", ">", true}, ">=": {">=", ">=", true}, "!<": {">=", ">=", true}, "<=>": {"<=>", "<=>", true},
}

func operator(at ast.At, where usererr.Span, name string, args ...ast.Expr) *ast.Call {
	return &ast.Call{At: at, NameSpan: where, Name: name, Args: args, Operator: true}
}

func negatedIf(not bool, where usererr.Span, e ast.Expr) ast.Expr {
	if not {
		return operator(ast.At{Span: e.Where()}, where, "not", e)
	}
	return e
}

// expr normalises an expression. It only alternates operands and operators, which is
// what tells names from keywords; TiDB gives the operators their precedence.
func (r *reader) expr() {
	for {
		for r.at("!") || r.at("NOT") && !r.endsOperand(1) {
			r.passOperator("NOT")
		}
		m := r.mark()
		r.predicate(m, r.value())
		if !r.peek().is("AND", "OR") {
			return
		}
		r.passOperator(r.peek().key)
	}
}

// value normalises arithmetic and comparisons, and reports whether there was one of the latter.
func (r *reader) value() (compares bool) {
	r.operand()
	for {
		op, found := infixes[r.peek().key]
		if !found || r.at("DIV") && r.endsOperand(1) {
			return compares
		}
		r.passOperator(op.drafted)
		compares = compares || op.compares
		if op.compares && r.peek().is("ANY", "SOME", "ALL") && r.ahead(1).key == "(" && r.startsQuery(2) {
			r.passOperator(r.peek().key)
			r.subquery()
		} else {
			r.operand()
		}
	}
}

// bound normalises an operand of BETWEEN, which in Spark, unlike MySQL, binds looser than a comparison.
func (r *reader) bound() {
	if m := r.mark(); r.value() {
		r.group(m)
	}
}

// predicate normalises any IS, IN, BETWEEN or LIKE after the value that began at m.
func (r *reader) predicate(m mark, compares bool) {
	not := 0
	if r.peek().is("NOT", "!") {
		not = 1
	}
	keyword := r.ahead(not)
	if keyword.kind != wordToken || r.ahead(not+1).is(",", "FROM") {
		return
	}
	switch keyword.key {
	case "IS":
		r.is(m)
	case "LIKE", "ILIKE", "RLIKE", "REGEXP":
		r.like(m, not > 0)
	case "IN", "BETWEEN":
		if compares {
			r.group(m)
		}
		if not > 0 {
			r.passOperator("NOT")
		}
		switch r.passOperator(keyword.key); {
		case keyword.key == "BETWEEN":
			r.bound()
			r.passExpected("AND")
			r.bound()
		case r.atSubquery():
			r.subquery()
		default:
			r.passExpected("(")
			r.each(r.expr)
			r.passExpected(")")
		}
	}
}

func (r *reader) is(m mark) {
	where := r.peek().Span
	r.expect("IS")
	not := r.takeAny("NOT", "!")
	if r.take("DISTINCT", "FROM") {
		r.emit(",")
		r.value()
		r.enclose(m, builder(func(at ast.At, args []ast.Expr) ast.Expr {
			return negatedIf(!not, where, operator(at, where, "<=>", args...))
		}))
		return
	}
	if r.emit("IS"); not {
		r.emit("NOT")
	}
	if !r.peek().is("NULL", "UNKNOWN", "TRUE", "FALSE") {
		r.expected("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM")
	}
	r.passOperator(r.peek().key)
}

// like needs a marker because MySQL's pattern cannot be a computed one.
func (r *reader) like(m mark, not bool) {
	r.takeAny("NOT", "!")
	keyword := r.next()
	name := strings.ToLower(strings.Replace(keyword.key, "REGEXP", "RLIKE", 1))
	match := func(at ast.At, args ...ast.Expr) ast.Expr {
		return negatedIf(not, keyword.Span, operator(at, keyword.Span, name, args...))
	}
	r.emit(",")
	if name == "rlike" || !r.peek().is("ANY", "SOME", "ALL") || r.ahead(1).key != "(" {
		if r.value(); name != "rlike" && r.ahead(1).kind == stringToken && r.take("ESCAPE") {
			r.emit(",")
			r.operand()
		}
		r.enclose(m, builder(func(at ast.At, args []ast.Expr) ast.Expr { return match(at, args...) }))
		return
	}
	connective := "or"
	if r.next().key == "ALL" {
		connective = "and"
	}
	r.expect("(")
	r.each(r.expr)
	r.expect(")")
	r.enclose(m, builder(func(at ast.At, args []ast.Expr) ast.Expr {
		var matches []ast.Expr
		for _, pattern := range args[1:] {
			matches = append(matches, match(at, args[0], pattern))
		}
		if len(matches) == 1 {
			return matches[0]
		}
		return operator(at, keyword.Span, connective, matches...)
	}))
}

// operand normalises a primary expression with the operators before and after it.
func (r *reader) operand() {
	for r.peek().is("+", "-", "~") && !r.atNumber() {
		r.passOperator(r.peek().key)
	}
	m, nesting := r.mark(), r.nesting
	r.descend()
	r.primary()
	for build := r.postfix(); build != nil; build = r.postfix() {
		r.descend()
		r.enclose(m, build)
	}
	r.nesting = nesting
}

func (r *reader) postfix() builder {
	switch {
	case r.take("::"):
		to := r.dataType().Type
		return func(at ast.At, args []ast.Expr) ast.Expr { return &ast.Cast{At: at, Expr: args[0], Type: to} }
	case r.take("."):
		name := r.ident()
		return func(at ast.At, args []ast.Expr) ast.Expr { return &ast.Field{At: at, Expr: args[0], Name: name} }
	case r.take("["):
		r.emit(",")
		r.expr()
		r.expect("]")
		return func(at ast.At, args []ast.Expr) ast.Expr {
			return &ast.Subscript{At: at, Expr: args[0], Index: args[1]}
		}
	case r.at("COLLATE") && !r.endsOperand(1):
		r.refuse("COLLATE")
	}
	return nil
}

func (r *reader) primary() {
	m := r.mark()
	if e := r.constant(); e != nil {
		r.leaf(e)
		return
	}
	switch {
	case r.ahead(r.beyond(0)).key == "->":
		r.lambda()
	case r.atSubquery():
		r.subquery()
	case r.at("EXISTS", "(") && r.startsQuery(2):
		r.pass("EXISTS")
		r.subquery()
		r.enclose(m, builder(func(at ast.At, args []ast.Expr) ast.Expr {
			args[0].(*ast.Exists).At = at
			return args[0]
		}))
	case r.at("("):
		r.parentheses()
	case r.at("*"):
		r.leaf(r.star(m.token, nil))
	case r.startsCase():
		r.conditional()
	case r.isName(0) && !r.misplacedKeyword():
		switch name := r.name(); {
		case r.at("("):
			r.call(m, name)
		case r.take("."):
			r.leaf(r.star(m.token, name.Parts))
		default:
			r.leaf(name)
		}
	default:
		r.expected("an expression")
	}
}

func (r *reader) star(start int, qualifier []string) *ast.Star {
	r.expect("*")
	star := &ast.Star{Qualifier: qualifier}
	if r.peek().is("EXCEPT", "EXCLUDE") && r.ahead(1).key == "(" && !r.startsQuery(2) {
		r.next()
		star.Except = bracketed(r, r.name)
	} else if r.at("REPLACE", "(") {
		r.refuse("* REPLACE")
	}
	star.At = r.since(start)
	return star
}

func (r *reader) lambda() {
	m := r.mark()
	params := oneOrBracketed(r, r.ident)
	r.expect("->")
	r.expr()
	r.enclose(m, builder(func(at ast.At, args []ast.Expr) ast.Expr {
		return &ast.Lambda{At: at, Params: params, Body: args[0]}
	}))
}

func (r *reader) parentheses() {
	m := r.mark()
	if r.expect("("); r.count(",") == 0 {
		r.expr()
		r.expect(")")
		r.group(m)
		return
	}
	r.each(r.field)
	r.expect(")")
	r.enclose(m, builder(func(at ast.At, args []ast.Expr) ast.Expr {
		if len(args) == 1 { // The comma was a type's, as in (x::map<int, int>).
			return args[0]
		}
		return &ast.Row{At: at, Items: args}
	}))
}

// field normalises an item of a row or of struct(...), which may have an alias.
func (r *reader) field() {
	m := r.mark()
	if r.expr(); r.take("AS") || r.isName(0) && r.ahead(1).is(",", ")") {
		name := r.ident()
		r.enclose(m, builder(func(at ast.At, args []ast.Expr) ast.Expr {
			return &ast.Alias{At: at, Expr: args[0], Name: name}
		}))
	}
}

func (r *reader) conditional() {
	m := r.mark()
	if r.pass("CASE"); !r.at("WHEN") {
		r.expr()
	}
	if !r.at("WHEN") {
		r.expect("WHEN")
	}
	for r.peek().is("WHEN", "THEN", "ELSE") {
		r.pass(r.peek().key)
		r.expr()
	}
	r.passExpected("END")
	r.enclose(m, builder(func(at ast.At, args []ast.Expr) ast.Expr {
		args[0].(*ast.Case).At = at
		return args[0]
	}))
}
