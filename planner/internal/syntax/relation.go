package syntax

import (
	"github.com/chert-sql/chert/planner/internal/ast"
)

// extension is the note of what applies to a relation that TiDB builds: an alias, a sample, PIVOT and the like.
type extension func(input ast.Relation) ast.Relation

func unchanged(input ast.Relation) ast.Relation { return input }

// extend drafts an extension as one more join, so that it applies to all that is on its left.
func (r *reader) extend(e extension) {
	r.countOperator()
	r.emit("JOIN t ON")
	r.emitNote("?", e)
}

// relation normalises what follows FROM. In Spark every join, even a comma, binds to the left.
// TiDB does so for joins that have an ON, so each gets one: a marker call whose note is the *ast.Join.
func (r *reader) relation() {
	r.descend()
	defer r.ascend()
	start := r.pos
	r.factor()
	for {
		switch {
		case r.take(","):
			r.joined(start, &ast.Join{}, false)
		case r.atJoin():
			r.joined(start, r.joinKind(), true)
		case r.at("LATERAL", "VIEW"):
			r.lateralViews()
		case r.at("PIVOT"):
			r.extend(r.pivot())
		case r.at("UNPIVOT"):
			r.extend(r.unpivot())
		default:
			return
		}
	}
}

func (r *reader) atJoin() bool {
	return r.peek().is("JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "NATURAL")
}

func (r *reader) joinKind() *ast.Join {
	join := &ast.Join{Natural: r.take("NATURAL")}
	switch {
	case r.take("LEFT", "SEMI"), r.take("SEMI"):
		join.Kind = ast.SemiJoin
	case r.take("LEFT", "ANTI"), r.take("ANTI"):
		join.Kind = ast.AntiJoin
	case r.take("LEFT", "OUTER"), r.take("LEFT"):
		join.Kind = ast.LeftJoin
	case r.take("RIGHT", "OUTER"), r.take("RIGHT"):
		join.Kind = ast.RightJoin
	case r.take("FULL", "OUTER"), r.take("FULL"):
		join.Kind = ast.FullJoin
	case join.Natural && r.at("CROSS"):
		r.failHere("a join cannot be both NATURAL and CROSS")
	default:
		r.takeAny("INNER", "CROSS")
	}
	r.expect("JOIN")
	return join
}

func (r *reader) joined(start int, join *ast.Join, takesCriteria bool) {
	r.countOperator()
	r.emit("JOIN")
	r.factor()
	r.emit("ON")
	m := r.mark()
	if takesCriteria && !join.Natural {
		if r.take("ON") {
			r.expr()
		} else if r.take("USING") {
			join.Using = bracketed(r, r.ident)
		}
	}
	r.enclose(m, join)
	join.At = r.since(start)
}

// factor normalises one operand of a join.
func (r *reader) factor() {
	start := r.pos
	lateral := r.takePrefix("LATERAL")
	switch {
	case r.atSubquery():
		r.subquery()
		at, trimmings := r.since(start), r.trimmings()
		r.emitNote(markerName, extension(func(input ast.Relation) ast.Relation {
			derived := input.(*ast.Derived)
			derived.At, derived.Lateral = at, lateral
			return trimmings(derived)
		}))
	case lateral && !r.atTableFunction():
		r.expected("a subquery or a function after LATERAL")
	case r.pass("("):
		r.relation()
		r.expect(")")
		r.extend(r.trimmings())
		r.emit(")")
	default:
		source := r.source(start, lateral)
		r.emitNote(markerName, r.trimmings()(source))
	}
}

func (r *reader) atTableFunction() bool {
	n := 0
	for r.isName(n) && r.ahead(n+1).key == "." {
		n += 2
	}
	return r.isName(n) && r.ahead(n+1).key == "(" && !r.at("IDENTIFIER")
}

func (r *reader) source(start int, lateral bool) ast.Relation {
	switch {
	case r.at("VALUES") && !r.endsOperand(1) && (!r.isName(1) || r.ahead(1).is("NULL", "TRUE", "FALSE", "CASE", "INTERVAL") ||
		r.ahead(1).kind == stringToken || r.ahead(2).kind == stringToken || r.ahead(2).key == "("):
		return r.values()
	case r.atTableFunction():
		call := r.readCall()
		return &ast.TableFunction{At: r.since(start), Call: call, Lateral: lateral}
	case r.misplacedKeyword():
		r.expected("a table")
	}
	table := r.table()
	if r.peek().is("VERSION", "TIMESTAMP", "SYSTEM_VERSION", "SYSTEM_TIME") && r.ahead(2).key == "OF" || r.at("FOR") && r.ahead(3).key == "OF" {
		r.refuse("time travel (AS OF)")
	} else if r.at("WITH", "(") {
		r.refuse("WITH (options) after a table")
	}
	return table
}

// table reads the name of a table, or the path of a file.
func (r *reader) table() ast.Relation {
	start := r.pos
	if r.atPath() {
		path := r.oneString()
		return &ast.File{At: r.since(start), Path: path}
	}
	if !r.isName(0) {
		r.expected("a table")
	}
	name := r.name()
	return &ast.Table{At: name.At, Name: name}
}

func (r *reader) atPath() bool { return r.peek().kind == stringToken && !r.isName(0) }

func (r *reader) values() ast.Relation {
	start := r.pos
	r.expect("VALUES")
	rows := list(r, r.valuesRow)
	return &ast.Values{At: r.since(start), Rows: rows}
}

// valuesRow reads each cell on its own, so that a long table needs no draft.
func (r *reader) valuesRow() []ast.Expr {
	after := r.ahead(r.beyond(0))
	if _, continues := infixes[after.key]; !r.at("(") || r.atSubquery() || continues || after.is("::", ".", "[") {
		return []ast.Expr{r.readExpr()}
	}
	return bracketed(r, func() ast.Expr { return r.readOperand(r.field) })
}

// trimmings reads a table's sample and alias, which other dialects write the other way round.
func (r *reader) trimmings() extension {
	before, alias, after := r.sample(), r.alias(), r.sample()
	return func(input ast.Relation) ast.Relation { return alias(after(before(input))) }
}

func (r *reader) alias() extension {
	if !r.take("AS") && !r.atTableAlias() {
		return unchanged
	}
	start := r.pos
	aliased := &ast.Aliased{Name: r.ident()}
	if r.at("(") && !r.atSubquery() {
		aliased.Columns = bracketed(r, r.ident)
	}
	end := r.since(start).Span
	return func(input ast.Relation) ast.Relation {
		aliased.At, aliased.Input = spanning(input.Where(), end), input
		return aliased
	}
}
