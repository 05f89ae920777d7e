package bind

import (
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
)

// scope is what names mean at one place in a statement. It is copied to be changed.
type scope struct {
	*binder
	source *source
	ctes   *cte
	outer  *scope // Of the enclosing query.

	piped     *relation // What a pipe operator reads.
	input     *relation
	block     *block
	variables []variable // Innermost last.

	list       *selectList // Nil where aliases are out of sight.
	precedence precedence

	clause string // Its name in messages.
	allows trait
}

// variable is a parameter of a lambda or of a function written in SQL.
type variable struct {
	name     string
	function string // May qualify the name. Empty for a lambda.
	value    *expr.Expr
}

// precedence settles a name that is both a column and an alias.
type precedence uint8

const (
	columnsFirst precedence = iota
	keysFirst               // A column wins only if the query is grouped by it.
	aliasesFirst
)

func (b *binder) scopeOf(src *source) *scope {
	return &scope{binder: b, source: src, input: &relation{}, block: b.newBlock()}
}

// reading returns the scope of a new query block within s.
func (s *scope) reading(input *relation) *scope {
	return &scope{binder: s.binder, source: s.source, ctes: s.ctes, outer: s, input: input, block: s.newBlock()}
}

// in returns the scope of a clause of s's block.
func (s *scope) in(clause string, allows trait) *scope {
	inner := *s
	inner.clause, inner.allows = clause, allows
	return &inner
}

func (s *scope) withAliases(list *selectList, p precedence) *scope {
	inner := *s
	inner.list, inner.precedence = list, p
	return &inner
}

// bareFunctions may be called without parentheses.
var bareFunctions = []string{"current_date", "current_timestamp", "current_user", "user", "session_user", "grouping__id"}

func bareName(name *ast.Name) string { return strings.Replace(fold(name.Parts[0]), "__", "_", 1) }

// name binds a column, an alias or a variable, and any fields after it.
func (s *scope) name(name *ast.Name) (value *expr.Expr, err error) {
	if value := s.defaults[name]; value != nil && len(s.input.matches(nil, name.Parts[0])) == 0 {
		return value, nil
	}
	used := 0
	for level := s; level != nil && value == nil && err == nil; level = level.outer {
		value, used, err = level.lookup(name)
	}
	if value == nil && err == nil {
		if slices.Contains(bareFunctions, fold(dotted(name))) {
			s.bareCalls[name] = true
			return s.call(&ast.Call{At: name.At, NameSpan: name.Span, Name: bareName(name)})
		}
		value, used, err = s.sessionVariable(name)
	}
	switch {
	case err != nil:
		return nil, err
	case value == nil:
		return nil, s.unknownColumn(name)
	case value.Kind == expr.KindColumn:
		value = value.Column().Ref()
		value.Span = s.span(name)
	}
	if used > 1 {
		s.qualifiers[name] = used - 1
	}
	for i := used; i < len(name.Parts) && err == nil; i++ {
		value, err = s.field(value, ast.Ident{At: name.At, Text: name.Parts[i]})
	}
	return value, err
}

// lookup finds the start of a name in s alone, and says how many parts it took.
func (s *scope) lookup(name *ast.Name) (value *expr.Expr, used int, err error) {
	parts := name.Parts
	for _, v := range slices.Backward(s.variables) {
		if len(parts) > 1 && strings.EqualFold(v.function, parts[0]) && strings.EqualFold(v.name, parts[1]) {
			return v.value, 2, nil
		}
		if strings.EqualFold(v.name, parts[0]) {
			return v.value, 1, nil
		}
	}
	found, used := s.input.lookup(parts)
	if s.list != nil && s.prefersAlias(found, used) {
		item, err := s.list.find(name)
		if err != nil {
			return nil, 0, err
		}
		if item != nil {
			return s.block.share(item), 1, nil
		}
	}
	switch len(found) {
	case 0:
		return nil, 0, nil
	case 1:
		return found[0].Ref(), used, nil
	}
	return nil, 0, ambiguous(name, found)
}

// hides reports whether a variable has the name of a column that e reads.
func (s *scope) hides(e *expr.Expr) bool {
	return slices.ContainsFunc(s.variables, func(v variable) bool {
		return slices.ContainsFunc(expr.Reads(e), func(c expr.Column) bool { return strings.EqualFold(c.Name, v.name) })
	})
}

func (s *scope) prefersAlias(found []column, used int) bool {
	switch {
	case len(found) == 0:
		return true
	case used > 1 || s.precedence == columnsFirst:
		return false
	case s.precedence == keysFirst && len(found) == 1:
		_, isKey := s.block.groups.positions.Find(found[0].Ref())
		return !isKey
	}
	return true
}

func (s *scope) unknownColumn(name *ast.Name) error {
	var known []string
	for level := s; level != nil; level = level.outer {
		for _, c := range level.input.columns {
			if len(name.Parts) > 1 {
				known = append(known, c.qualified())
			} else {
				known = append(known, c.Name)
			}
		}
		for _, v := range level.variables {
			known = append(known, v.name)
		}
		if level.list != nil {
			known = append(known, level.list.names()...)
		}
	}
	return errorAt(name, "unknown column %q", dotted(name)).Suggest(dotted(name), known)
}

// field binds value.name: a struct's field, that field of each struct in an array, or a map's entry.
func (s *scope) field(value *expr.Expr, name ast.Ident) (*expr.Expr, error) {
	if value.Type.Kind != types.KindStruct {
		return s.apply(name, "$dot", value, function.StringLiteral(name.Text))
	}
	position, err := fieldPosition(value.Type, name)
	if err != nil {
		return nil, err
	}
	return located(fieldOf(value, position), s.span(name)), nil
}

func fieldPosition(t types.Type, name ast.Ident) (int, error) {
	position, err := function.FieldPosition(t, name.Text)
	return position, usererr.Locate(err, name.Span)
}

func fieldNames(fields []types.Field) []string {
	return mapAll(fields, func(f types.Field) string { return f.Name })
}
