package syntax

import "github.com/chert-sql/chert/planner/internal/ast"

func (r *reader) declare() ast.Statement {
	declare := &ast.Declare{OrReplace: r.take("OR", "REPLACE")}
	if r.isName(1) && r.ahead(1).key != "DEFAULT" {
		r.takeAny("VARIABLE", "VAR")
	}
	if declare.Names = list(r, r.name); !r.atEnd() && !r.peek().is("DEFAULT", "=") {
		declare.Type = new(r.dataType().Type)
	}
	if r.takeAny("DEFAULT", "=") {
		start := r.pos
		declare.Default = r.readExpr()
		declare.DefaultText = r.text(r.since(start).Span)
	}
	return declare
}

// atVariables reports whether what stands n places ahead, after SET, assigns variables and not a setting.
func (r *reader) atVariables(n int) bool {
	return r.ahead(n).is("VAR", "VARIABLE") && (r.isName(n+1) || r.ahead(n+1).key == "(")
}

func (r *reader) setVariables() ast.Statement {
	set := &ast.SetVariables{}
	if r.at("(") {
		set.Names = bracketed(r, r.name)
		r.expect("=")
		set.Query, _ = r.readQuery()
		return set
	}
	set.Values = list(r, func() ast.Expr {
		set.Names = append(set.Names, r.name())
		r.expect("=")
		return r.readExpr()
	})
	return set
}

func (r *reader) execute() ast.Statement {
	execute := &ast.Execute{Text: r.readExpr()}
	if r.take("INTO") {
		execute.Into = optionallyBracketed(r, r.name)
	}
	if r.take("USING") {
		execute.Using = optionallyBracketed(r, r.readSelectItem)
	}
	return execute
}
