package bind

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/redact"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
	"github.com/chert-sql/chert/planner/internal/logical"
)

// relation binds an item of FROM.
func (s *scope) relation(node ast.Relation, hints joinHints) (*relation, error) {
	return s.bounded(node, func() (*relation, error) { return s.relationOfKind(node, hints) })
}

func (s *scope) relationOfKind(node ast.Relation, hints joinHints) (*relation, error) {
	switch n := node.(type) {
	case *ast.Table:
		rel, err := s.table(n.Name)
		return hints.apply(n.Name.Parts[len(n.Name.Parts)-1], rel), err
	case *ast.File:
		rel, err := s.files(n, []string{n.Path}, "", nil)
		if err != nil {
			return nil, err
		}
		stem, _, _ := strings.Cut(path.Base(redact.Text(n.Path)), ".") // A signed query may have slashes.
		return hints.apply(stem, rel).named([]string{stem}, nil)
	case *ast.TableFunction:
		return s.tableFunction(n.Call)
	case *ast.Values:
		return s.inlineTable(n)
	case *ast.Derived:
		rel, err := s.query(n.Query)
		if err != nil {
			return nil, err
		}
		return rel.named(nil, nil)
	case *ast.Piped:
		return s.piped, nil
	case *ast.Join:
		return s.join(n, hints)
	case *ast.Aliased:
		return s.above(n.Input, hints, func(input *relation) (*relation, error) {
			return hints.apply(n.Name.Text, input).named([]string{n.Name.Text}, n.Columns)
		})
	case *ast.LateralView:
		return s.above(n.Input, hints, func(input *relation) (*relation, error) { return s.reading(input).lateralView(n) })
	case *ast.Pivot:
		return s.above(n.Input, hints, func(input *relation) (*relation, error) { return s.reading(input).pivot(n) })
	case *ast.Unpivot:
		return s.above(n.Input, hints, func(input *relation) (*relation, error) { return s.reading(input).unpivot(n) })
	case *ast.Sample:
		return s.above(n.Input, hints, func(input *relation) (*relation, error) { return s.sample(n, input) })
	}
	return nil, fmt.Errorf("bind: unknown relation %T", node)
}

// above binds a relation and then what is written after it.
func (s *scope) above(node ast.Relation, hints joinHints, then func(*relation) (*relation, error)) (*relation, error) {
	input, err := s.relation(node, hints)
	if err != nil {
		return nil, err
	}
	return then(input)
}

func (s *scope) lateralView(n *ast.LateralView) (*relation, error) {
	if !isGenerator(n.Generator) {
		return nil, errorAt(n.Generator, "LATERAL VIEW needs a generator such as explode, and %s is not one", n.Generator.Name)
	}
	generator, err := s.in("LATERAL VIEW", nested).generator(n.Generator, n.Columns)
	if err != nil {
		return nil, err
	}
	generator.Outer = generator.Outer || n.Outer
	added := mapAll(generator.Cols, func(c expr.Column) column { return column{Column: c, table: tableAlias(n.Name)} })
	return &relation{plan: s.block.generate(s.input.plan, generator), columns: slices.Concat(s.input.columns, added)}, nil
}

func tableAlias(name ast.Ident) []string {
	if name.Text == "" {
		return nil
	}
	return []string{name.Text}
}

func (s *scope) sample(n *ast.Sample, input *relation) (*relation, error) {
	if n.Rows != nil {
		count, err := s.count(n.Rows, "the size of a sample")
		return input.over(&logical.Limit{Input: input.plan, Count: count}), err
	}
	seed := n.Seed
	if seed == nil {
		seed = new(s.env.NewSeed())
	}
	return input.over(&logical.Sample{Input: input.plan, Fraction: n.Fraction, Seed: *seed}), nil
}

func (s *scope) inlineTable(n *ast.Values) (*relation, error) {
	s = s.reading(&relation{}).in("VALUES", nested)
	rows, err := inlineRows(n, func(_ int, e ast.Expr) (*expr.Expr, error) { return s.expr(e) })
	if err != nil {
		return nil, err
	}
	fields := make([]types.Field, len(rows[0]))
	for i := range fields {
		fields[i].Name = fmt.Sprint("col", i+1)
		if alias, ok := n.Rows[0][i].(*ast.Alias); ok {
			fields[i].Name = alias.Name.Text
		}
		for r, row := range rows {
			common, ok := function.CommonType(fields[i].Type, row[i].Type)
			if !ok {
				return nil, errorAt(n.Rows[r][i], "column %d of VALUES has no common type: %s and %s", i+1, fields[i].Type, row[i].Type)
			}
			fields[i].Type = common
		}
		for _, row := range rows {
			row[i] = function.Coerce(row[i], fields[i].Type)
		}
	}
	return relationOf(s.block.rows(fields, rows)), nil
}

// inlineRows binds each cell of VALUES with the position of its column.
func inlineRows(n *ast.Values, cell func(position int, e ast.Expr) (*expr.Expr, error)) ([][]*expr.Expr, error) {
	return tryAll(n.Rows, func(nodes []ast.Expr) (row []*expr.Expr, err error) {
		if len(nodes) != len(n.Rows[0]) {
			span := usererr.Span{Start: nodes[0].Where().Start, End: nodes[len(nodes)-1].Where().End}
			return nil, usererr.At(span, "this row of VALUES has %s, but the first has %d", counted(len(nodes), "value"), len(n.Rows[0]))
		}
		row = make([]*expr.Expr, len(nodes))
		for i := 0; i < len(nodes) && err == nil; i++ {
			node := nodes[i]
			if alias, ok := node.(*ast.Alias); ok {
				node = alias.Expr
			}
			row[i], err = cell(i, node)
		}
		return row, err
	})
}

// rows plans rows whose values have the fields' types. Those that are not constant are each a query of their own.
func (k *block) rows(fields []types.Field, rows [][]*expr.Expr) logical.Node {
	isComputed := func(e *expr.Expr) bool {
		return e.Kind != expr.KindLiteral && (len(expr.Reads(e)) > 0 || function.IsVolatile(e))
	}
	var parts []logical.Node
	var run *logical.Values
	for _, row := range rows {
		if slices.ContainsFunc(row, isComputed) {
			parts, run = append(parts, k.project(k.attach(logical.OneRow(), row...), fieldNames(fields), row).plan), nil
			continue
		}
		if run == nil {
			run = &logical.Values{Cols: k.newColumns(fields)}
			parts = append(parts, run)
		}
		run.Rows = append(run.Rows, row)
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return &logical.Union{Inputs: parts, Cols: k.newColumns(fields)}
}
