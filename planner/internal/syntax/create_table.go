package syntax

import (
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
)

func (r *reader) createTable(table *ast.CreateTable) ast.Statement {
	table.IfNotExists, table.Name = r.ifNotExists(), r.name()
	if r.take("LIKE") {
		table.Like = r.name()
	} else if r.at("(") {
		r.tableColumns(table)
	}
	for seen := map[string]bool{}; ; {
		clause := *r.peek()
		if !r.tableClause(table) {
			break
		}
		if seen[clause.key] && clause.key != "DEFAULT" {
			r.fail(usererr.At(clause.Span, "the clause %s is given twice", clause.key))
		}
		seen[clause.key] = true
	}
	if table.Like == nil && (r.take("AS") || r.startsQuery(0)) {
		table.Query, _ = r.readQuery()
	}
	return table
}

// tableColumns reads the brackets after a table's name, unless they can only hold a query. As in Spark, (from date) is a column.
func (r *reader) tableColumns(table *ast.CreateTable) {
	start, questions, mayBeQuery := r.pos, r.questions, r.atSubquery()
	r.expect("(")
	for more := true; more; more = r.take(",") {
		if !r.tableConstraint(&table.Ignored) {
			table.Columns = append(table.Columns, r.column(&table.Ignored))
		}
	}
	if r.expect(")"); r.err != nil && mayBeQuery {
		r.pos, r.questions, r.err, table.Columns, table.Ignored = start, questions, nil, nil, nil
	}
}

// ignore notes that the tokens from start on have no effect.
func (r *reader) ignore(ignored *[]ast.Ident, start int, clause string) {
	*ignored = append(*ignored, ast.Ident{At: r.since(start), Text: clause})
}

// skipItem passes all up to the end of an item of a list.
func (r *reader) skipItem() {
	for r.peek().kind != endToken && !r.peek().is(",", ")") {
		r.pos += r.beyond(0)
	}
}

func (r *reader) skipBrackets() {
	if !r.at("(") {
		r.expect("(")
		return
	}
	r.pos += r.beyond(0)
}

func (r *reader) tableClause(table *ast.CreateTable) bool {
	switch start := r.pos; {
	case table.Format == "" && (r.take("USING") || r.take("STORED", "AS")):
		if r.at("INPUTFORMAT") {
			r.refuse("Hive's INPUTFORMAT")
		}
		table.Format = r.format()
	case r.take("OPTIONS"):
		table.Options = r.optionsAsWritten() // Only here does Spark let a key be repeated.
	case r.take("TBLPROPERTIES"):
		table.Properties = r.options()
	case r.take("PARTITIONED", "BY"):
		table.PartitionBy = bracketed(r, func() ast.Ident { return r.partitionColumn(table) })
	case r.take("LOCATION"):
		table.Location = r.str()
	case r.take("COMMENT"):
		r.take("=")
		table.Comment = r.str()
	case r.take("CLUSTER", "BY"):
		r.skipBrackets()
		r.ignore(&table.Ignored, start, "CLUSTER BY")
	case r.take("CLUSTERED", "BY"):
		if r.skipBrackets(); r.take("SORTED", "BY") {
			r.skipBrackets()
		}
		r.expect("INTO")
		r.integer()
		r.expect("BUCKETS")
		r.ignore(&table.Ignored, start, "CLUSTERED BY")
	case r.takeAny("ENGINE", "CHARSET", "AUTO_INCREMENT"), r.take("DEFAULT", "CHARSET"), r.take("DEFAULT", "CHARACTER", "SET"):
		clause := r.text(r.since(start).Span)
		r.take("=")
		r.optionValue()
		r.ignore(&table.Ignored, start, clause)
	case r.at("ROW", "FORMAT"), r.at("STORED", "BY"), r.at("SKEWED", "BY"):
		r.refuse("Hive's " + r.peek().key + " " + r.ahead(1).key)
	case r.at("COLLATE"), r.at("DEFAULT", "COLLATION"):
		r.refuse("COLLATE")
	default:
		return false
	}
	return true
}

func (r *reader) partitionColumn(table *ast.CreateTable) ast.Ident {
	switch {
	case r.ahead(1).key == "(":
		r.refuse("partitioning by a transform")
	case !r.ahead(1).is(",", ")"):
		column := r.column(&table.Ignored)
		table.Columns = append(table.Columns, column)
		return column.Name
	}
	return r.ident()
}

// tableConstraint passes a key, an index or a check among a table's columns, if one is next.
func (r *reader) tableConstraint(ignored *[]ast.Ident) bool {
	start, n := r.pos, 0
	if r.at("CONSTRAINT") && r.ahead(2).is("PRIMARY", "FOREIGN", "UNIQUE", "CHECK") {
		n = 2
	}
	clause, next := r.ahead(n).key, r.ahead(n+1)
	switch {
	case r.ahead(n).is("PRIMARY", "FOREIGN") && next.key == "KEY":
		clause += " KEY"
	case r.ahead(n).is("UNIQUE", "CHECK", "KEY", "INDEX") && (next.is("(", "KEY", "INDEX") || r.ahead(n+2).key == "(" && r.isName(n+3)):
	default:
		return false
	}
	r.skipItem()
	r.ignore(ignored, start, clause)
	return true
}

// column reads a name, a type and their options. Constraints are refused when ignored is nil.
func (r *reader) column(ignored *[]ast.Ident) *ast.ColumnDef {
	start := r.pos
	column := &ast.ColumnDef{Name: r.ident()}
	declared := r.dataType()
	column.Type, column.Length, column.Padded = declared.Type, declared.Length, declared.Padded
	for hasComment := false; ; {
		switch option := r.pos; {
		case r.take("NOT", "NULL"):
			column.NotNull = true
		case r.take("NULL"):
		case column.Default == nil && r.take("DEFAULT"):
			column.Default = r.readExpr()
			column.DefaultText = r.text(r.since(option + 1).Span)
		case r.takeOnce(&hasComment, "COMMENT"):
			column.Comment = r.str()
		case r.at("GENERATED"):
			r.refuse("a generated column")
		case r.peek().is("COLLATE", "AUTO_INCREMENT"):
			r.refuse(r.peek().key)
		case ignored == nil || !r.columnConstraint(ignored):
			column.At = r.since(start)
			return column
		}
	}
}

func (r *reader) columnConstraint(ignored *[]ast.Ident) bool {
	start, clause := r.pos, r.peek().key
	switch {
	case r.take("PRIMARY", "KEY"):
		clause += " KEY"
	case r.take("UNIQUE"):
		r.take("KEY")
	case r.take("CHECK"):
		r.skipBrackets()
	case r.take("REFERENCES"):
		if r.name(); r.at("(") {
			r.skipBrackets()
		}
	default:
		return false
	}
	r.ignore(ignored, start, clause)
	return true
}

func (r *reader) plainColumn() *ast.ColumnDef { return r.column(nil) }
