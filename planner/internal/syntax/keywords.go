package syntax

import "github.com/chert-sql/chert/internal/usererr"

// Spark reserves no word, so the tokens around a word decide whether it is a keyword.

// endsOperand reports whether the token n places ahead can only follow an operand,
// which makes the word before it a name.
func (r *reader) endsOperand(n int) bool {
	switch t := r.ahead(n); t.kind {
	case endToken:
		return true
	case symbolToken:
		return !t.is("(", "+", "-", "~", "!", "*", "?", ":")
	default:
		following := r.ahead(n + 1)
		return t.is("GROUP", "ORDER") && following.key == "BY" ||
			t.is("FROM", "AS", "IS", "AND", "OR", "WHERE", "JOIN", "THEN", "ELSE") && !following.is(",", ")", "=", "WHEN", "FROM")
	}
}

// takePrefix passes a keyword that stands before an operand, unless the word is itself the operand.
func (r *reader) takePrefix(key string) bool {
	return r.at(key) && !r.endsOperand(1) && r.take(key)
}

// misplacedKeyword reports that the next word, which stands where an operand should, is surely no name.
func (r *reader) misplacedKeyword() bool {
	switch next := r.ahead(1); r.peek().key {
	case "GROUP", "ORDER":
		return next.key == "BY"
	case "SELECT", "FROM", "WHERE", "HAVING", "WHEN", "THEN", "ELSE", "ON", "AS", "UNION", "LIMIT":
		if next.kind == wordToken {
			return !next.is("AS", "FROM", "IS", "IN", "NOT", "LIKE", "RLIKE", "BETWEEN", "AND", "OR", "ASC", "DESC", "NULLS",
				"WHEN", "THEN", "ELSE", "END", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "UNION", "JOIN", "ROWS", "RANGE") &&
				!r.ahead(2).is(",", "FROM")
		}
		return next.kind != symbolToken && next.kind != endToken || next.key == "("
	}
	return false
}

// startsCase reports whether the next word begins a CASE expression, which it does if a WHEN follows in the same item.
func (r *reader) startsCase() bool {
	const farEnough = 1000
	if !r.at("CASE") || r.endsOperand(1) {
		return false
	}
	n := 1
	for steps := 0; steps < farEnough && r.ahead(n).key != "WHEN"; steps, n = steps+1, r.beyond(n) {
		if t := r.ahead(n); t.kind == endToken || t.is(",", ")") {
			return false
		}
	}
	return true
}

// startsClause reports whether the next word begins a clause that can follow a select list or a table.
func (r *reader) startsClause() bool {
	switch next := r.ahead(1); r.peek().key {
	case "FROM", "WHERE", "HAVING", "UNION", "EXCEPT", "MINUS", "INTERSECT", "SELECT":
		return true
	case "GROUP", "ORDER", "SORT", "CLUSTER", "DISTRIBUTE":
		return next.key == "BY"
	case "WINDOW":
		return r.isName(1) && r.ahead(2).key == "AS"
	case "OFFSET":
		return next.kind == numberToken || next.is("(", "?", ":", "-", "+") || r.ahead(2).key == "(" && !next.is("FROM", "JOIN", "ON")
	case "LIMIT":
		return next.kind == endToken || !r.endsOperand(1)
	case "FETCH":
		return next.is("FIRST", "NEXT")
	case "LATERAL":
		return next.key == "VIEW"
	case "QUALIFY", "INTO", "INSERT":
		return !r.endsOperand(1)
	}
	return false
}

// atColumnAlias reports whether an alias without AS is next.
func (r *reader) atColumnAlias() bool {
	return r.isName(0) && (!r.startsClause() && !r.peek().is("FOR", "AND", "OR", "NOT") ||
		r.ahead(1).is(",", "FROM") && !r.peek().is("FROM", "UNION", "EXCEPT", "MINUS", "INTERSECT"))
}

// atTableAlias reports whether an alias without AS is next.
func (r *reader) atTableAlias() bool {
	switch next := r.ahead(1); r.peek().key {
	case "ON", "USING", "LATERAL":
		return false
	case "PIVOT", "UNPIVOT", "TABLESAMPLE":
		return !next.is("(", "INCLUDE", "EXCLUDE")
	case "OUTER", "ASOF", "POSITIONAL": // Other dialects' joins, which must not pass for an alias and an inner join.
		return !next.is("JOIN", "LEFT")
	}
	return r.isName(0) && !r.atJoin() && !r.startsClause()
}

// startsQuery reports whether a query begins n places ahead.
func (r *reader) startsQuery(n int) bool {
	for r.ahead(n).key == "(" {
		after := r.ahead(r.beyond(n))
		if after.kind != endToken && !after.is(")", ";", "UNION", "EXCEPT", "MINUS", "INTERSECT", "ORDER", "SORT", "CLUSTER", "DISTRIBUTE", "LIMIT", "OFFSET") {
			return false
		}
		n++
	}
	switch next := r.ahead(n + 1); r.ahead(n).key {
	case "SELECT":
		return next.key == "/*+" || !r.endsOperand(n+1) || next.key == "FROM"
	case "WITH", "FROM", "TABLE", "VALUES":
		return !r.endsOperand(n+1) && !next.is("*", "+", "IN", "LIKE", "BETWEEN", "NOT") &&
			(next.key != "-" || r.ahead(n).key == "VALUES" && r.ahead(n+3).key == ",")
	}
	return false
}

func (r *reader) atSubquery() bool { return r.at("(") && r.startsQuery(1) }

// foreignSyntax explains the next tokens, which fit nowhere, if they are syntax that we know of and lack.
func (r *reader) foreignSyntax() *usererr.Error {
	refusal := func(feature string) *usererr.Error { return usererr.Unsupported(r.here(), feature) }
	switch {
	case r.peek().kind == stringToken && r.pos > 0 && r.tokens[r.pos-1].key == "USING":
		return refusal("TRANSFORM ... USING a script")
	case r.at("/*+"):
		return refusal("a hint in this place").WithHint("a hint stands directly after SELECT")
	case r.at("#"):
		return refusal("a comment that starts with #").WithHint("start it with --")
	case r.at("$") && r.ahead(1).key == "{":
		return usererr.At(r.here(), "the variable in ${...} has no value").WithHint("give it one with SET or --define")
	case r.at(":") && r.pos > 0 && r.tokens[r.pos-1].End == r.peek().Start:
		return refusal("the VARIANT path operator (:)").WithHint("use get_json_object or from_json")
	case r.at("["):
		return refusal("an array in square brackets").WithHint("write array(...)")
	case r.at("INTO"):
		return refusal("SELECT ... INTO").WithHint("use CREATE TABLE ... AS SELECT")
	case r.at("OUTER", "JOIN"), r.at("ASOF"), r.at("POSITIONAL"):
		return refusal(r.peek().key + " JOIN")
	case r.peek().is("UNION", "EXCEPT", "INTERSECT"):
		return usererr.At(r.here(), "syntax error: unexpected %s", r.peek().key).
			WithHint("a query with its own ORDER BY or LIMIT needs parentheses in a set operation")
	}
	return nil
}
