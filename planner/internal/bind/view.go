package bind

import (
	"fmt"
	"slices"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
	"github.com/chert-sql/chert/planner/internal/logical"
	"github.com/chert-sql/chert/planner/internal/syntax"
)

// definition is a view or function that is being created.
type definition struct {
	object    statement.Object
	name      dataset.Name
	temporary []string // The temporary views that its own text uses.
}

// note checks that the definition, which may be nil, can use an object.
func (d *definition) note(s *scope, at ast.Node, used dataset.Name, object statement.Object) error {
	switch {
	case d == nil:
	case d.object == object && key(d.name) == key(used):
		return errorAt(at, "the %s %q would be defined in terms of itself", object, used.Name)
	case statement.IsTemporary(used.Schema) && !statement.IsTemporary(d.name.Schema):
		return errorAt(at, "a permanent %s cannot use the temporary %s %q", d.object, object, used.Name)
	case used.Schema == statement.Temporary && object == statement.View && s.source.isStatement:
		if !slices.Contains(d.temporary, fold(used.Name)) {
			d.temporary = append(d.temporary, fold(used.Name))
		}
	}
	return nil
}

func describe(object statement.Object, name dataset.Name) string {
	if name.Schema == statement.Temporary {
		return fmt.Sprintf("the temporary %s %q", object, name.Name)
	}
	return fmt.Sprintf("the %s %q", object, name)
}

// randomViewWeight is how many expansions one use of a view that draws at random counts for, since it binds a whole query.
const randomViewWeight = 25

func (s *scope) view(at ast.Node, entry *dataset.Entry) (*relation, error) {
	if known := s.views[key(entry.Name)]; known != nil {
		return s.use(known), nil
	}
	inner, err := s.enter(at, describe(statement.View, entry.Name), entry.View.Text, entry.View.Schema)
	if err != nil {
		return nil, err
	}
	inner.source.seesTemporary = func(name string) bool { return slices.Contains(entry.View.Temporary, fold(name)) }
	seeds := s.env.Seeds
	rel, err := inner.viewQuery(entry)
	if err != nil {
		return nil, inner.source.explain(err)
	}
	view := &logical.Definition{Name: entry.Name.Name, Plan: rel.plan}
	if s.env.Seeds != seeds { // Each use draws its own values, as in Spark.
		return s.use(view), s.countExpansion(at, randomViewWeight-1)
	}
	s.views[key(entry.Name)] = view
	return s.use(view), nil
}

// viewQuery binds a view's text, and picks the columns that it had when it was made.
func (s *scope) viewQuery(entry *dataset.Entry) (*relation, error) {
	tree, err := syntax.Parse(entry.View.Text, s.syntaxOptions())
	if err != nil {
		return nil, err
	}
	q, ok := tree.(*ast.Query)
	if !ok {
		return nil, usererr.New("its text is not a query")
	}
	rel, err := s.query(q)
	if err != nil || len(entry.View.Outputs) != len(entry.Columns) {
		return rel, err
	}
	picked, unpicked := make([]*expr.Expr, len(entry.Columns)), map[string][]column{}
	for _, c := range rel.columns {
		unpicked[fold(c.Name)] = append(unpicked[fold(c.Name)], c)
	}
	for i, output := range entry.View.Outputs {
		found := unpicked[fold(output)]
		if len(found) == 0 {
			return nil, usererr.New("its query no longer has the column %q", output).WithHint("make it again with CREATE OR REPLACE VIEW")
		}
		picked[i], unpicked[fold(output)] = found[0].Ref(), found[1:]
		if common, ok := function.CommonType(picked[i].Type, entry.Columns[i].Type); ok && common.Equal(entry.Columns[i].Type) {
			picked[i] = function.Coerce(picked[i], common)
		}
	}
	return s.project(rel.plan, fieldNames(entry.Fields()), picked), nil
}

func (s *scope) createView(n *ast.CreateView) (*Statement, error) {
	if n.Alter {
		return s.redefineView(n)
	}
	name, err := s.newName(n.Name, n.Temporary || n.Global)
	if err != nil {
		return nil, err
	}
	if n.Global {
		name.Schema = statement.GlobalTemporary
	}
	create := &statement.Create{Object: statement.View, Entry: dataset.Entry{Name: name, Comment: n.Comment, Properties: optionMap(n.Properties)}}
	if create.IfExists, err = ifExists(n, n.OrReplace, n.IfNotExists); err != nil {
		return nil, err
	}
	if n.Query != nil {
		_, err = s.defineView(&create.Entry, n.Query, n.Text, n.Columns)
	} else if create.Entry.Columns, err = s.columnDefs(n.Columns); err == nil {
		err = s.overFiles(n, &create.Entry, n.Format, "", n.Options)
	}
	if err == nil && n.Query == nil && create.Entry.Location == "" {
		err = errorAt(n, "a view over files needs OPTIONS (path '...')")
	}
	return &Statement{Command: create}, err
}

func (s *scope) redefineView(n *ast.CreateView) (*Statement, error) {
	old, err := s.entry(n.Name)
	if err != nil {
		return nil, err
	}
	if statement.ObjectOf(old) != statement.View {
		return nil, errorAt(n.Name, "%q is a table, not a view", dotted(n.Name))
	}
	create := &statement.Create{Object: statement.View, IfExists: dataset.Replace, Entry: dataset.Entry{Name: old.Name, Comment: old.Comment, Properties: old.Properties}}
	_, err = s.defineView(&create.Entry, n.Query, n.Text, nil)
	return &Statement{Command: create}, err
}

// defineView fills in the query and the columns of a view, and returns its rows.
func (s *scope) defineView(entry *dataset.Entry, q *ast.Query, text string, defs []*ast.ColumnDef) (*relation, error) {
	s.defining = &definition{object: statement.View, name: entry.Name}
	rel, err := s.query(q)
	if err != nil {
		return nil, err
	}
	entry.View = &dataset.View{Text: text, Schema: s.source.schema, Outputs: rel.names(), Temporary: s.defining.temporary}
	if rel, err = rel.named(nil, mapAll(defs, func(def *ast.ColumnDef) ast.Ident { return def.Name })); err != nil {
		return nil, err
	}
	if entry.Columns, err = s.queryColumns(q, rel); err != nil {
		return nil, err
	}
	for i, def := range defs {
		entry.Columns[i].Comment = def.Comment
	}
	return rel, nil
}
