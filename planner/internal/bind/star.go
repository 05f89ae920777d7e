package bind

import (
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/planner/internal/ast"
)

func isStar(e ast.Expr) bool {
	_, ok := e.(*ast.Star)
	return ok
}

// star expands *, table.* or struct.*, less the columns and fields after EXCEPT.
func (s *scope) star(star *ast.Star) ([]*item, error) {
	columns, items, err := s.starColumns(star)
	if err == nil {
		err = s.countStar(star, len(items))
	}
	if err != nil || len(star.Except) == 0 && star.Replace == nil {
		return items, err
	}
	expanded := &relation{columns: columns}
	if star.Replace != nil {
		old, err := expanded.only(star.Replace)
		if err != nil {
			return nil, err
		}
		replaced := &item{name: old.Name}
		items[slices.IndexFunc(columns, func(c column) bool { return c.ID == old.ID })] = replaced
		replaced.value, err = s.expr(star.With)
		return items, err
	}
	removals := map[expr.ColumnID][][]ast.Ident{}
	for _, name := range star.Except {
		found, used := expanded.lookup(name.Parts)
		if len(found) != 1 {
			_, err := expanded.only(name)
			if len(found) > 1 {
				err = ambiguous(name, found)
			}
			return nil, err
		}
		path := mapAll(name.Parts[used:], func(part string) ast.Ident { return ast.Ident{At: name.At, Text: part} })
		removals[found[0].ID] = append(removals[found[0].ID], path)
	}
	for i, c := range columns {
		if items[i].value, err = s.without(items[i].value, removals[c.ID]); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(items, func(it *item) bool { return it.value == nil }), nil
}

// starColumns returns what a star stands for, and beside each value a column by which EXCEPT can name it.
func (s *scope) starColumns(star *ast.Star) (columns []column, items []*item, err error) {
	if len(star.Qualifier) == 0 {
		columns, items = make([]column, 0, len(s.input.columns)), make([]*item, 0, len(s.input.columns))
	}
	for level := s; level != nil && len(columns) == 0; level = level.outer {
		for _, c := range level.input.columns {
			if c.isIn(star.Qualifier) && c.visibility != namedOnly {
				c.visibility = visible
				ref := c.Ref()
				if ref.Span = s.span(star); level.input.repeats(c) {
					ref.ID = c.copyOf
				}
				columns, items = append(columns, c), append(items, &item{name: c.Name, value: ref, table: c.table})
			}
		}
		if len(star.Qualifier) == 0 {
			return columns, items, nil
		}
	}
	if len(columns) > 0 {
		return columns, items, nil
	}
	value, err := s.name(&ast.Name{At: star.At, Parts: star.Qualifier})
	if err != nil {
		qualifier := strings.Join(star.Qualifier, ".")
		tables := slices.Concat(mapAll(s.input.columns, func(c column) []string { return c.table })...)
		return nil, nil, errorAt(star, "%q is not a table or a struct of this query", qualifier).Suggest(qualifier, tables)
	}
	if value.Type.Kind != types.KindStruct {
		return nil, nil, errorAt(star, "only a table or a struct has .*, not a value of type %s", value.Type)
	}
	return mapAll(s.newColumns(value.Type.Fields), func(c expr.Column) column { return column{Column: c} }), fieldItems(value), nil
}

func fieldItems(value *expr.Expr) []*item {
	items := make([]*item, len(value.Type.Fields))
	for i, f := range value.Type.Fields {
		items[i] = &item{name: f.Name, value: fieldOf(value, i)}
	}
	return items
}

// without removes from a value the fields that the paths lead to. An empty path removes all of it, which gives nil.
func (s *scope) without(value *expr.Expr, paths [][]ast.Ident) (*expr.Expr, error) {
	if len(paths) == 0 {
		return value, nil
	}
	if slices.ContainsFunc(paths, func(path []ast.Ident) bool { return len(path) == 0 }) {
		return nil, nil
	}
	at := paths[0][0]
	if value.Type.Kind != types.KindStruct {
		return nil, errorAt(at, "cannot remove the field %q from a value of type %s", at.Text, value.Type)
	}
	inner := make([][][]ast.Ident, len(value.Type.Fields))
	for _, path := range paths {
		position, err := fieldPosition(value.Type, path[0])
		if err != nil {
			return nil, err
		}
		inner[position] = append(inner[position], path[1:])
	}
	fields := fieldItems(value)
	for i, f := range fields {
		var err error
		if f.value, err = s.without(f.value, inner[i]); err != nil {
			return nil, err
		}
	}
	return s.rebuilt(at, value, slices.DeleteFunc(fields, func(f *item) bool { return f.value == nil }))
}

// rebuilt returns a struct of the fields, which is NULL where the original is.
func (s *scope) rebuilt(at ast.Node, original *expr.Expr, fields []*item) (*expr.Expr, error) {
	value, err := s.namedStruct(at, fields)
	if err != nil {
		return nil, err
	}
	return choose(test(expr.IsNull, original), expr.Null(value.Type), value), nil
}
