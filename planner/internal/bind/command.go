package bind

import (
	"fmt"
	"slices"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
)

// command binds a statement that has no query.
func (s *scope) command(node ast.Statement) (statement.Command, error) {
	switch n := node.(type) {
	case *ast.Set:
		return &statement.Set{Key: n.Key.Text, Value: n.Value, HasValue: n.HasValue, Verbose: n.Verbose}, nil
	case *ast.Reset:
		return &statement.Reset{Key: n.Key.Text}, nil
	case *ast.Cancel:
		return &statement.Cancel{Kind: n.Kind, ID: n.ID, Name: n.Name}, nil
	case *ast.Worker:
		return &statement.Worker{Remove: n.Remove, Address: n.Address}, nil
	case *ast.Submit:
		return &statement.Submit{Name: n.Name.Text, Text: n.Text}, nil
	case *ast.Await:
		return &statement.Await{Name: n.Name.Text}, nil
	case *ast.Use:
		if fold(dotted(n.Schema)) == catalogName {
			return &statement.Use{Schema: s.source.schema}, nil
		}
		schema, err := s.existingSchema(n.Schema)
		return &statement.Use{Schema: schema}, err
	case *ast.Show:
		return s.show(n)
	case *ast.Describe:
		return s.describe(n)
	case *ast.CreateSchema:
		return createSchema(n)
	case *ast.Drop:
		return s.drop(n)
	case *ast.Alter:
		return s.alter(n)
	case *ast.Truncate:
		return s.truncate(n)
	case *ast.Analyze:
		return s.analyze(n)
	case *ast.Uncache:
		return s.uncache(n)
	case *ast.Refresh:
		entry, err := s.entry(n.Table)
		if err != nil {
			return nil, err
		}
		_, err = tryAll(n.Partitions, func(spec []ast.PartitionValue) (statement.Partition, error) { return s.staticPartition(entry, spec) })
		return &statement.Refresh{Table: entry.Name}, err
	}
	return nil, fmt.Errorf("bind: unknown statement %T", node)
}

func (s *scope) existingSchema(name *ast.Name) (string, error) {
	schema, err := schemaName(name)
	if err != nil {
		return "", err
	}
	return s.storedSchema(name, schema)
}

func (s *scope) show(n *ast.Show) (_ statement.Command, err error) {
	show := &statement.Show{Kind: n.Kind, Schema: s.source.schema, Pattern: n.Pattern}
	switch {
	case n.Kind >= statement.ShowColumns:
		show.Entry, err = s.entry(n.Name)
	case n.Name == nil || fold(dotted(n.Name)) == catalogName:
	case isReserved(dotted(n.Name)):
		show.Schema = fold(dotted(n.Name))
	default:
		show.Schema, err = s.existingSchema(n.Name)
	}
	return show, err
}

func isReserved(schema string) bool {
	return fold(schema) == statement.System || fold(schema) == statement.GlobalTemporary
}

func (s *scope) describe(n *ast.Describe) (statement.Command, error) {
	switch {
	case n.Query != nil:
		rel, err := s.query(n.Query)
		if err != nil {
			return nil, err
		}
		return &statement.Describe{Columns: s.columnsOf(rel), Extended: n.Extended}, nil
	case n.Object == statement.Schema:
		schema, err := s.existingSchema(n.Name)
		return &statement.DescribeSchema{Schema: schema, Extended: n.Extended}, err
	case n.Object == statement.Function:
		describe := &statement.DescribeFunction{Name: fold(dotted(n.Name)), Extended: n.Extended}
		var err error
		if builtin(describe.Name) == nil {
			if describe.Function, err = s.findFunction(n.Name); describe.Function == nil && err == nil {
				err = usererr.Locate(function.Unknown(describe.Name), n.Name.Span)
			}
		}
		return describe, err
	}
	return s.describeTable(n)
}

func (s *scope) describeTable(n *ast.Describe) (statement.Command, error) {
	entry, err := s.findEntry(n.Name)
	if err != nil {
		return nil, err
	}
	describe := &statement.Describe{Entry: entry, Extended: n.Extended, Column: n.Column != nil}
	if entry != nil && len(entry.Columns) > 0 {
		describe.Columns = entry.Columns
	} else {
		rel, err := s.table(n.Name)
		if err != nil {
			return nil, err
		}
		describe.Columns = s.columnsOf(rel)
	}
	if n.Column == nil {
		return describe, nil
	}
	position, err := columnPosition(describe.Columns, ast.Ident{At: n.Column.At, Text: dotted(n.Column)})
	if err != nil {
		return nil, err
	}
	describe.Columns = describe.Columns[position : position+1]
	return describe, nil
}

// columnPosition finds a column of a table.
func columnPosition(columns []dataset.Column, name ast.Ident) (int, error) {
	wanted := fold(name.Text)
	position := slices.IndexFunc(columns, func(c dataset.Column) bool { return fold(c.Name) == wanted })
	if position < 0 {
		known := mapAll(columns, func(c dataset.Column) string { return c.Name })
		return 0, errorAt(name, "the table has no column %q", name.Text).Suggest(name.Text, known)
	}
	return position, nil
}

func (s *scope) analyze(n *ast.Analyze) (statement.Command, error) {
	entry, err := s.entry(n.Table)
	if err != nil {
		return nil, err
	}
	_, err = tryAll(n.Columns, func(name ast.Ident) (int, error) { return columnPosition(entry.Columns, name) })
	return &statement.Analyze{Table: entry.Name}, err
}

func (s *scope) cache(n *ast.Cache) (*Statement, error) {
	cache := &statement.Cache{Lazy: n.Lazy, Options: optionMap(n.Options)}
	var rel *relation
	var err error
	if n.Query == nil {
		var entry *dataset.Entry
		if entry, err = s.entry(n.Table); err == nil {
			cache.Table = entry.Name
			rel, err = s.read(n.Table, entry)
		}
	} else if cache.Table, err = s.newName(n.Table, true); err == nil {
		cache.View = &dataset.Entry{Name: cache.Table}
		rel, err = s.defineView(cache.View, n.Query, n.Text, nil)
	}
	if err != nil {
		return nil, err
	}
	return &Statement{Command: cache, Query: rel.query()}, nil
}

func (s *scope) uncache(n *ast.Uncache) (statement.Command, error) {
	if n.Table == nil {
		return &statement.Uncache{All: true}, nil
	}
	entry, err := s.findEntry(n.Table)
	switch {
	case entry != nil:
		return &statement.Uncache{Table: &entry.Name}, nil
	case err == nil && !n.IfExists:
		err = s.unknownTable(n.Table)
	}
	return &statement.Uncache{}, err
}
