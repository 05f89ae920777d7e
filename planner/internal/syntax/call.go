package syntax

import (
	"strings"

	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
)

// call normalises the arguments of a function and the clauses after them. Every call is
// a marker call, so none of MySQL's special cases for a function's name applies.
func (r *reader) call(m mark, name *ast.Name) {
	call := &ast.Call{NameSpan: name.Span, Name: strings.ToLower(strings.Join(name.Parts, "."))}
	r.expect("(")
	if call.Name == "cast" || call.Name == "try_cast" {
		r.expr()
		r.expect("AS")
		to := r.dataType().Type
		r.expect(")")
		r.enclose(m, builder(func(at ast.At, args []ast.Expr) ast.Expr {
			return &ast.Cast{At: at, Expr: args[0], Type: to, Try: call.Name == "try_cast"}
		}))
		return
	}
	if call.Operator = r.keywordArguments(call); !call.Operator && !r.at(")") {
		r.arguments(call)
	}
	r.expect(")")
	r.callClauses(call)
	r.enclose(m, builder(func(at ast.At, args []ast.Expr) ast.Expr {
		call.At, call.Args = at, args
		return call
	}))
}

func (r *reader) arguments(call *ast.Call) {
	if call.Name == "struct" {
		r.each(r.field)
		return
	}
	if call.Distinct = r.takePrefix("DISTINCT"); !call.Distinct {
		r.takePrefix("ALL")
	}
	r.each(r.argument)
	if r.nullTreatment(call); r.at("ORDER", "BY") {
		r.fail(usererr.Unsupported(r.here(), "ORDER BY among a function's arguments").WithHint("use WITHIN GROUP (ORDER BY ...), or sort_array on the result"))
	}
}

func (r *reader) argument() {
	m := r.mark()
	if r.at("TABLE") && r.startsQuery(0) {
		r.refuse("a TABLE argument")
	}
	if r.ahead(1).key != "=>" {
		r.expr()
		return
	}
	name := r.ident()
	r.expect("=>")
	r.expr()
	r.enclose(m, builder(func(at ast.At, args []ast.Expr) ast.Expr {
		return &ast.NamedArg{At: at, Name: name, Value: args[0]}
	}))
}

// keywordArguments normalises a call whose arguments are marked by keywords, and reports whether this is one.
func (r *reader) keywordArguments(call *ast.Call) bool {
	switch call.Name {
	case "extract":
		if r.ahead(1).key != "FROM" {
			return false
		}
		r.unit()
		r.valuesAfter("FROM")
	case "substr", "substring":
		if r.count("FROM")+r.count("FOR") == 0 || r.peek().is("FROM", "FOR") {
			return false
		}
		if r.value(); r.at("FOR") {
			r.expect("FROM") // Or the length would pass for the position.
		}
		for _, keyword := range []string{"FROM", "FOR"} {
			if r.takeAny(keyword, ",") {
				r.emit(",")
				r.value()
			}
		}
	case "position":
		return r.valuesAround("IN")
	case "overlay":
		return r.valuesAround("PLACING", "FROM", "FOR")
	case "trim":
		return r.trim(call)
	case "timestampadd", "dateadd", "date_add":
		return r.unitArguments(call, "timestampadd")
	case "timestampdiff", "datediff", "date_diff", "timediff":
		return r.unitArguments(call, "timestampdiff")
	default:
		return false
	}
	return true
}

// valuesAround normalises values with keywords between them, if the first keyword is there at all.
func (r *reader) valuesAround(keywords ...string) bool {
	if r.count(keywords[0]) == 0 || r.count(",") > 0 {
		return false
	}
	r.value()
	r.valuesAfter(keywords...)
	return true
}

func (r *reader) valuesAfter(keywords ...string) {
	for _, keyword := range keywords {
		if keyword != "FOR" || r.at("FOR") {
			r.emit(",")
			r.expect(keyword)
			r.value()
		}
	}
}

func (r *reader) trim(call *ast.Call) bool {
	if r.count("FROM") == 0 || r.ahead(1).key == ")" {
		return false
	}
	switch {
	case r.take("LEADING"):
		call.Name = "ltrim"
	case r.take("TRAILING"):
		call.Name = "rtrim"
	default:
		r.take("BOTH")
	}
	if r.take("FROM") {
		r.value()
		return true
	}
	return r.valuesAround("FROM")
}

func (r *reader) unitArguments(call *ast.Call, name string) bool {
	if r.peek().kind != wordToken || r.ahead(1).key != "," || r.count(",") != 2 {
		return false
	}
	call.Name = name
	r.unit()
	r.valuesAfter(",", ",")
	return true
}

// unit turns the name of a part of a date into a string.
func (r *reader) unit() {
	if r.peek().kind == stringToken {
		r.operand()
		return
	}
	unit := r.ident()
	r.leaf(stringLiteral(unit.At, unit.Text))
}

func (r *reader) nullTreatment(call *ast.Call) {
	if r.take("IGNORE", "NULLS") {
		call.Nulls = ast.IgnoreNulls
	} else if r.take("RESPECT", "NULLS") {
		call.Nulls = ast.RespectNulls
	}
}

func (r *reader) callClauses(call *ast.Call) {
	if r.take("WITHIN", "GROUP") {
		r.expect("(", "ORDER", "BY")
		call.WithinGroup = r.readSortItems()
		r.expect(")")
	}
	if r.take("FILTER", "(") {
		r.expect("WHERE")
		call.Filter = r.readExpr()
		r.expect(")")
	}
	r.nullTreatment(call)
	if r.takePrefix("OVER") {
		call.Over = r.readWindow()
	}
}

// readCall reads the call of a generator or a table function.
func (r *reader) readCall() *ast.Call {
	start := r.pos
	call, ok := r.readOperand(func() {
		m := r.mark()
		r.call(m, r.name())
	}).(*ast.Call)
	if !ok {
		r.pos = start
		r.expected("a function that gives rows")
		return &ast.Call{}
	}
	return call
}
