package syntax

import (
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
)

// statementWords begin the statements that there are, and lackingWords those that there are not.
var (
	statementWords = strings.Fields(`SELECT WITH VALUES TABLE FROM INSERT UPDATE DELETE MERGE COPY CREATE REPLACE DROP ALTER
		TRUNCATE ANALYZE EXPLAIN SET RESET USE SHOW DESCRIBE SUMMARIZE CACHE UNCACHE CLEAR REFRESH CANCEL ADD REMOVE SUBMIT AWAIT
		DECLARE EXECUTE COMMENT MSCK REPAIR`)
	lackingWords = strings.Fields(`BEGIN START COMMIT ROLLBACK GRANT REVOKE PREPARE CALL LOAD EXPORT IMPORT
		LIST LOCK UNLOCK OPTIMIZE VACUUM RESTORE PRAGMA ATTACH INSTALL RENAME`)
)

func (r *reader) statement() ast.Statement {
	r.descend()
	defer r.ascend()
	start := r.pos
	statement := r.statementOfKind()
	if statement != nil {
		r.place(statement, start)
	}
	return statement
}

func (r *reader) place(statement ast.Statement, start int) {
	statement.(interface{ Place(usererr.Span) }).Place(r.since(start).Span)
}

func (r *reader) statementOfKind() ast.Statement {
	switch r.peek().key {
	case "WITH", "FROM", "INSERT":
		return r.queryOrInsert()
	case "SELECT", "VALUES", "TABLE", "(":
		query, _ := r.readQuery()
		return query
	case "UPDATE":
		return r.update()
	case "DELETE":
		return r.delete()
	case "MERGE":
		return r.merge()
	case "COPY":
		return r.copy()
	case "CREATE", "REPLACE":
		return r.create()
	case "DROP":
		return r.drop()
	case "ALTER":
		return r.alter()
	case "TRUNCATE":
		return r.truncate()
	case "ANALYZE":
		return r.analyze()
	}
	return r.command()
}

func (r *reader) unknownStatement() {
	switch word := r.peek(); {
	case slices.Contains(lackingWords, word.key):
		r.refuse("the statement " + word.key)
	case slices.Contains(statementWords, word.key):
		r.next()
		r.refuseForm(1)
	case word.kind == wordToken:
		r.fail(usererr.At(word.Span, "syntax error: no statement starts with %s", r.describe(word.Span)).Suggest(word.key, statementWords))
	default:
		r.expected("a statement")
	}
}

// refuseForm refuses a statement by its words, from back tokens ago to the first that fits no form we have.
func (r *reader) refuseForm(back int) {
	if r.peek().kind != wordToken {
		r.unexpected()
		return
	}
	var words []string
	for _, t := range r.tokens[r.pos-back : r.pos+1] {
		words = append(words, t.key)
	}
	r.refuse(strings.Join(words, " "))
}

func (r *reader) ifExists() bool { return r.take("IF", "EXISTS") }

func (r *reader) ifNotExists() bool { return r.take("IF", "NOT", "EXISTS") }

func (r *reader) takeSchemaWord() bool { return r.takeAny("SCHEMA", "DATABASE", "NAMESPACE") }

// options reads a list such as (header = true, 'sep' ';', a.b 1).
func (r *reader) options() []ast.Option { return r.consistent(r.optionsAsWritten()) }

func (r *reader) optionsAsWritten() []ast.Option {
	if r.take("(", ")") {
		return nil
	}
	return bracketed(r, r.option)
}

// consistent refuses options that give one key two values.
func (r *reader) consistent(options []ast.Option) []ast.Option {
	values := map[string]string{}
	for _, option := range options {
		if value, twice := values[option.Key]; twice && value != option.Value {
			r.fail(usererr.At(option.Span, "%q is given twice, with different values", option.Key))
		}
		values[option.Key] = option.Value
	}
	return options
}

func (r *reader) option() ast.Option {
	start := r.pos
	option := ast.Option{Key: r.optionKey(), Value: "true"}
	if r.takeAny("=", "=>") || !r.peek().is(",", ")") {
		option.Value = r.optionValue()
	}
	option.At = r.since(start)
	return option
}

func (r *reader) optionKey() string {
	if r.peek().kind == stringToken {
		return r.oneString()
	}
	return strings.Join(r.name().Parts, ".")
}

func (r *reader) optionValue() string {
	switch start := r.pos; {
	case r.peek().kind == stringToken:
		return r.str()
	case r.atNumber():
		r.take("-")
		r.next()
		return r.text(r.since(start).Span)
	case r.peek().is("TRUE", "FALSE"):
		return strings.ToLower(r.next().key)
	case r.isName(0):
		return r.ident().Text
	}
	r.expected("a string, a number or a boolean")
	return ""
}

func selectAll(table ast.Relation) *ast.Query {
	at := ast.At{Span: table.Where()}
	return &ast.Query{At: at, Body: &ast.Select{At: at, Items: []ast.SelectItem{{Expr: &ast.Star{At: at}}}, From: table}}
}
