package syntax

import (
	"strings"

	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
)

func (r *reader) create() ast.Statement {
	start := r.pos
	orReplace := r.take("CREATE", "OR", "REPLACE") || r.next().key == "REPLACE"
	global := r.take("GLOBAL", "TEMP") || r.take("GLOBAL", "TEMPORARY")
	temporary := global || r.takeAny("TEMP", "TEMPORARY")
	switch {
	case !global && (r.take("TABLE") || r.take("EXTERNAL", "TABLE")):
		return r.createTable(&ast.CreateTable{OrReplace: orReplace, Temporary: temporary})
	case r.take("VIEW"):
		return r.createView(&ast.CreateView{OrReplace: orReplace, Temporary: temporary, Global: global})
	case !global && r.take("FUNCTION"):
		return r.createFunction(&ast.CreateFunction{OrReplace: orReplace, Temporary: temporary})
	case !orReplace && !temporary && r.takeSchemaWord():
		return r.createSchema()
	}
	r.refuseForm(r.pos - start)
	return nil
}

func (r *reader) createView(view *ast.CreateView) ast.Statement {
	view.IfNotExists, view.Name = r.ifNotExists(), r.name()
	if r.at("(") && r.ahead(r.beyond(0)).key == "USING" {
		view.Columns = bracketed(r, r.plainColumn)
	} else if r.at("(") {
		view.Columns = bracketed(r, r.viewColumn)
	}
	if r.take("USING") {
		if view.Format = r.format(); r.take("OPTIONS") {
			view.Options = r.options()
		}
		return view
	}
	for hasComment, hasProperties := false, false; ; {
		switch {
		case r.takeOnce(&hasComment, "COMMENT"):
			view.Comment = r.str()
		case r.takeOnce(&hasProperties, "TBLPROPERTIES"):
			view.Properties = r.options()
		case r.at("WITH", "SCHEMA"):
			r.refuse("a view's WITH SCHEMA")
		default:
			r.expect("AS")
			view.Query, view.Text = r.readQuery()
			return view
		}
	}
}

func (r *reader) viewColumn() *ast.ColumnDef {
	column := &ast.ColumnDef{Name: r.ident()}
	if column.At = column.Name.At; r.take("COMMENT") {
		column.Comment = r.str()
	}
	return column
}

func (r *reader) createSchema() ast.Statement {
	schema := &ast.CreateSchema{IfNotExists: r.ifNotExists(), Name: r.name()}
	for hasComment, hasProperties := false, false; ; {
		switch {
		case r.takeOnce(&hasComment, "COMMENT"):
			schema.Comment = r.str()
		case r.takeOnce(&hasProperties, "WITH", "DBPROPERTIES"), r.takeOnce(&hasProperties, "WITH", "PROPERTIES"):
			schema.Properties = r.options()
		case r.at("LOCATION"):
			r.refuse("a schema's LOCATION")
		default:
			return schema
		}
	}
}

func (r *reader) createFunction(function *ast.CreateFunction) ast.Statement {
	if function.IfNotExists, function.Name = r.ifNotExists(), r.name(); r.at("AS") {
		r.refuse("a function that is a JVM class")
	}
	if !r.take("(", ")") {
		function.Params = bracketed(r, r.plainColumn)
	}
	givesTable := r.take("RETURNS", "TABLE")
	if givesTable && r.at("(") {
		function.Columns = bracketed(r, r.plainColumn)
	} else if !givesTable && r.take("RETURNS") {
		function.Returns = new(r.dataType().Type)
	}
	r.characteristics(function)
	r.expect("RETURN")
	switch start := r.pos; {
	case givesTable:
		function.Query, function.Text = r.readQuery()
	case r.startsQuery(0):
		query, text := r.readQuery()
		function.Body, function.Text = &ast.Subquery{At: query.At, Query: query}, "("+text+")"
	default:
		function.Body = r.readExpr()
		function.Text = r.text(r.since(start).Span)
	}
	return function
}

// characteristics reads what a function declares of itself. Its body shows the same, so only the comment is kept.
func (r *reader) characteristics(function *ast.CreateFunction) {
	for hasComment := false; ; {
		switch {
		case r.takeOnce(&hasComment, "COMMENT"):
			function.Comment = r.str()
		case r.take("LANGUAGE", "SQL"), r.take("DETERMINISTIC"), r.take("NOT", "DETERMINISTIC"),
			r.take("CONTAINS", "SQL"), r.take("READS", "SQL", "DATA"), r.take("CALLED", "ON", "NULL", "INPUT"):
		case r.at("LANGUAGE"):
			r.refuse("a function in any LANGUAGE but SQL")
		default:
			return
		}
	}
}

func (r *reader) drop() ast.Statement {
	start := r.pos
	r.expect("DROP")
	drop := &ast.Drop{Temporary: r.takeAny("TEMP", "TEMPORARY")}
	switch {
	case r.take("TABLE"):
		drop.Object = statement.Table
	case r.take("VIEW"):
		drop.Object = statement.View
	case r.take("FUNCTION"):
		drop.Object = statement.Function
	case drop.Temporary && r.takeAny("VARIABLE", "VAR"):
		drop.Object = statement.VariableObject
	case !drop.Temporary && r.takeSchemaWord():
		drop.Object = statement.Schema
	default:
		r.refuseForm(r.pos - start)
	}
	drop.IfExists, drop.Name = r.ifExists(), r.name()
	switch drop.Object {
	case statement.Schema:
		drop.Cascade = !r.take("RESTRICT") && r.take("CASCADE")
	case statement.Table:
		r.take("PURGE") // There is no trash for it to skip.
	}
	return drop
}

func (r *reader) alter() ast.Statement {
	r.expect("ALTER")
	alter := &ast.Alter{Object: statement.Table}
	if r.take("VIEW") {
		alter.Object = statement.View
	} else if !r.take("TABLE") {
		r.refuseForm(1)
	}
	switch alter.Name = r.name(); {
	case r.take("RENAME", "TO"):
		alter.RenameTo = r.name()
	case r.take("SET", "TBLPROPERTIES"):
		alter.SetProperties = r.consistent(bracketed(r, r.option))
	case r.take("UNSET", "TBLPROPERTIES"):
		alter.IfExists, alter.UnsetProperties = r.ifExists(), bracketed(r, r.optionKey)
	case alter.Object == statement.View && (r.take("AS") || r.startsQuery(0)):
		view := &ast.CreateView{Name: alter.Name, Alter: true}
		view.Query, view.Text = r.readQuery()
		return view
	case r.take("RECOVER", "PARTITIONS"):
		return &ast.Refresh{Table: alter.Name}
	case r.at("ADD", "PARTITION", "("), r.at("ADD", "IF", "NOT", "EXISTS", "PARTITION"):
		return r.addPartitions(alter.Name)
	case alter.Object == statement.View:
		r.fail(usererr.Unsupported(r.here(), "this form of ALTER VIEW").WithHint("use CREATE OR REPLACE VIEW"))
	default:
		r.alterTable(alter)
	}
	return alter
}

func (r *reader) addPartitions(table *ast.Name) ast.Statement {
	r.expect("ADD")
	r.ifNotExists()
	add := &ast.Refresh{Table: table}
	for r.at("PARTITION") {
		if add.Partitions = append(add.Partitions, r.partition()); r.at("LOCATION") {
			r.refuse("a partition's own LOCATION")
		}
	}
	return add
}

func (r *reader) alterTable(alter *ast.Alter) {
	switch {
	case r.take("RENAME", "COLUMN"):
		alter.RenameColumn = r.ident()
		r.expect("TO")
		alter.NewName = r.ident()
	case r.at("ADD") && !r.ahead(1).is("PARTITION", "IF", "CONSTRAINT", "PRIMARY", "FOREIGN"):
		r.expect("ADD")
		r.takeAny("COLUMN", "COLUMNS")
		alter.AddColumns = optionallyBracketed(r, func() *ast.ColumnDef {
			column := r.plainColumn()
			if r.peek().is("FIRST", "AFTER") {
				r.refuse("placing a column with " + r.peek().key)
			}
			return column
		})
	case r.peek().is("ALTER", "CHANGE") && (r.ahead(2).key == "COMMENT" || r.ahead(1).key == "COLUMN" && r.ahead(3).key == "COMMENT"):
		r.next()
		r.take("COLUMN")
		alter.Commented = r.ident()
		r.expect("COMMENT")
		alter.Comment = new(r.str())
	case r.take("DROP", "COLUMN"), r.take("DROP", "COLUMNS"):
		alter.IfExists, alter.DropColumns = r.ifExists(), optionallyBracketed(r, r.ident)
	case r.at("DROP", "PARTITION"), r.at("DROP", "IF", "EXISTS", "PARTITION"):
		r.expect("DROP")
		alter.IfExists = r.ifExists()
		alter.DropPartitions = list(r, func() []ast.PartitionValue {
			if !r.at("PARTITION") {
				r.expect("PARTITION")
			}
			return r.partition()
		})
		r.take("PURGE")
	case r.peek().kind == wordToken:
		r.refuse(strings.TrimSpace("ALTER TABLE ... " + r.peek().key + " " + r.ahead(1).key))
	default:
		r.expected("a change to the table")
	}
}

func optionallyBracketed[T any](r *reader, item func() T) []T {
	if r.at("(") {
		return bracketed(r, item)
	}
	return list(r, item)
}

func (r *reader) analyze() ast.Statement {
	if r.expect("ANALYZE"); r.at("TABLES") {
		r.refuseForm(1)
	}
	r.takePrefix("TABLE")
	analyze := &ast.Analyze{Table: r.name()}
	r.partition() // Statistics are of the whole table.
	if r.take("COMPUTE", "STATISTICS") && !r.take("NOSCAN") && !r.take("FOR", "ALL", "COLUMNS") && r.take("FOR", "COLUMNS") {
		analyze.Columns = list(r, r.ident)
	}
	return analyze
}
