package syntax

import (
	"strings"

	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/planner/internal/ast"
)

// listings are the forms of SHOW that take a schema and a pattern.
var listings = []struct {
	words []string
	kind  statement.ShowKind
}{
	{[]string{"TABLES"}, statement.ShowTables},
	{[]string{"VIEWS"}, statement.ShowViews},
	{[]string{"SCHEMAS"}, statement.ShowSchemas},
	{[]string{"DATABASES"}, statement.ShowSchemas},
	{[]string{"NAMESPACES"}, statement.ShowSchemas},
	{[]string{"FUNCTIONS"}, statement.ShowFunctions},
	{[]string{"ALL", "FUNCTIONS"}, statement.ShowFunctions},
	{[]string{"USER", "FUNCTIONS"}, statement.ShowUserFunctions},
	{[]string{"SYSTEM", "FUNCTIONS"}, statement.ShowSystemFunctions},
}

func (r *reader) show() ast.Statement {
	for _, listing := range listings {
		if r.take(listing.words...) {
			show := &ast.Show{Kind: listing.kind}
			if r.takeAny("FROM", "IN") {
				show.Name = r.name()
			}
			if r.take("LIKE") || !r.atEnd() {
				show.Pattern = r.identOrString().Text
			}
			return show
		}
	}
	switch {
	case r.take("CURRENT", "SCHEMA"), r.take("CURRENT", "DATABASE"), r.take("CURRENT", "NAMESPACE"):
		return &ast.Show{Kind: statement.ShowCurrentSchema}
	case r.take("COLUMNS", "FROM"), r.take("COLUMNS", "IN"):
		table := r.name()
		if len(table.Parts) == 1 && r.takeAny("FROM", "IN") {
			table.Parts = append(r.name().Parts, table.Parts...)
		}
		return &ast.Show{Kind: statement.ShowColumns, Name: table}
	case r.take("PARTITIONS"):
		show := &ast.Show{Kind: statement.ShowPartitions, Name: r.name()}
		if r.at("PARTITION") {
			r.refuse("SHOW PARTITIONS with a PARTITION clause")
		}
		return show
	case r.take("CREATE", "TABLE"), r.take("CREATE", "VIEW"):
		return &ast.Show{Kind: statement.ShowCreateTable, Name: r.name()}
	case r.take("TBLPROPERTIES"):
		show := &ast.Show{Kind: statement.ShowProperties, Name: r.name()}
		if r.take("(") {
			show.Pattern = r.optionKey()
			r.expect(")")
		}
		return show
	}
	r.refuseForm(1)
	return nil
}

func (r *reader) describeStatement() ast.Statement {
	// Each of the keywords is a table's name when nothing follows it.
	keyword := func(keys ...string) bool {
		return r.ahead(1).kind != endToken && !r.ahead(1).is(";", ".") && r.takeAny(keys...)
	}
	describe := &ast.Describe{Object: statement.Table}
	switch {
	case keyword("FUNCTION"):
		describe.Object, describe.Extended, describe.Name = statement.Function, keyword("EXTENDED"), r.functionName()
	case keyword("SCHEMA", "DATABASE", "NAMESPACE"):
		describe.Object, describe.Extended, describe.Name = statement.Schema, keyword("EXTENDED"), r.name()
	case keyword("QUERY"), !keyword("TABLE") && r.startsQuery(0), r.atPath(), r.atTableFunction():
		return &ast.Describe{Query: r.queryOrTable()}
	default:
		if describe.Extended, describe.Name = keyword("EXTENDED", "FORMATTED"), r.name(); r.at("PARTITION", "(") || r.at("AS", "JSON") {
			r.refuse("DESCRIBE with " + strings.TrimSuffix(r.peek().key+" "+r.ahead(1).key, " ("))
		}
		if r.isName(0) {
			describe.Column = r.name()
		}
	}
	return describe
}

// functionName also takes a string or an operator.
func (r *reader) functionName() *ast.Name {
	if t := r.peek(); t.kind == symbolToken && !r.atEnd() {
		return &ast.Name{At: ast.At{Span: r.next().Span}, Parts: []string{t.key}}
	}
	if r.peek().kind == stringToken {
		name := r.identOrString()
		return &ast.Name{At: name.At, Parts: []string{name.Text}}
	}
	return r.name()
}
