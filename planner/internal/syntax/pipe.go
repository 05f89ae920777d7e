package syntax

import (
	tidb "github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
)

// pipes reads the operators after |>, each as a query over the rows so far.
func (r *reader) pipes() (steps []*ast.Query) {
	for r.take("|>") {
		isSet := r.take("SET")
		for more := true; more; more = isSet && r.take(",") { // Each assignment sees those before it.
			r.countOperator()
			start := r.pos
			step := selectAll(&ast.Piped{At: ast.At{Span: r.here()}})
			selection := step.Body.(*ast.Select)
			if star := selection.Items[0].Expr.(*ast.Star); isSet {
				star.Replace = r.name()
				r.expect("=")
				star.With = r.readExpr()
			} else if r.take("DROP") {
				star.Except = list(r, r.name)
			} else {
				r.pipeOperator(step, selection)
			}
			step.At, selection.At = r.since(start), r.since(start)
			steps = append(steps, step)
		}
	}
	return steps
}

// pipeOperator changes a step that is SELECT * at first.
func (r *reader) pipeOperator(step *ast.Query, selection *ast.Select) {
	switch {
	case r.take("SELECT"):
		selection.Distinct = r.take("DISTINCT")
		selection.Items = list(r, r.readSelectItem)
		r.windows(selection)
	case r.take("EXTEND"):
		selection.Items = append(selection.Items, list(r, r.readSelectItem)...)
	case r.take("WHERE"):
		selection.Filter = r.readExpr()
	case r.take("AGGREGATE"):
		r.pipeAggregate(selection)
	case r.take("ORDER", "BY"):
		step.OrderBy = r.readSortItems()
		r.limit(step)
	case r.peek().is("CLUSTER", "DISTRIBUTE", "SORT", "LIMIT", "OFFSET"):
		r.organisation(step, nil)
	case r.peek().is("UNION", "INTERSECT", "EXCEPT", "MINUS"):
		step.Body = r.pipeSetOperation(selection)
	case r.atJoin():
		selection.From = r.pipeJoin(selection.From)
	case r.peek().is("AS", "TABLESAMPLE"):
		selection.From = r.trimmings()(selection.From)
	case r.at("PIVOT"):
		selection.From = r.pivot()(selection.From)
	case r.at("UNPIVOT"):
		selection.From = r.unpivot()(selection.From)
	default:
		r.expected("a pipe operator such as SELECT, WHERE or AGGREGATE")
	}
}

func (r *reader) readSelectItem() ast.SelectItem {
	return ast.SelectItem{Expr: r.readExpr(), Aliases: r.columnAliases()}
}

// pipeAggregate selects the keys, and then the aggregates.
func (r *reader) pipeAggregate(selection *ast.Select) {
	start := r.pos
	if selection.Items = nil; !r.at("GROUP", "BY") {
		selection.Items = list(r, r.readSelectItem)
	}
	keys := &ast.Grouping{}
	if r.take("GROUP", "BY") {
		if r.peek().is("ROLLUP", "CUBE", "GROUPING") {
			r.refuse(r.peek().key + " after |> AGGREGATE")
		}
		items := list(r, r.readSelectItem)
		for _, item := range items {
			if literal, ok := item.Expr.(*ast.Literal); ok && literal.Type.IsIntegral() {
				r.fail(usererr.Unsupported(literal.Span, "a position in the GROUP BY of |> AGGREGATE"))
			}
			keys.Keys = append(keys.Keys, item.Expr)
		}
		selection.Items = append(items, selection.Items...)
	}
	selection.GroupBy = &ast.GroupBy{At: r.since(start), Items: []*ast.Grouping{keys}}
}

func (r *reader) pipeSetOperation(left ast.Body) ast.Body {
	start := r.pos
	kinds := map[string]ast.SetKind{"UNION": ast.Union, "INTERSECT": ast.Intersect, "EXCEPT": ast.Except, "MINUS": ast.Except}
	operation := &ast.SetOperation{Kind: kinds[r.next().key], Left: left, All: !r.take("DISTINCT") && r.take("ALL")}
	if statement, d := r.detach(func() { r.queryPrimary(&ast.Query{}) }); statement != nil {
		operation.Right = d.query(statement).Body
	}
	operation.At = r.since(start)
	return operation
}

func (r *reader) pipeJoin(left ast.Relation) ast.Relation {
	start := r.pos
	statement, d := r.detach(func() {
		r.emit("SELECT 1 FROM")
		r.emitNote(markerName, left)
		r.joined(start, r.joinKind(), true)
	})
	if statement == nil {
		return left
	}
	return d.relation(statement.(*tidb.SelectStmt).From.TableRefs)
}
