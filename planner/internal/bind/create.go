package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
)

// newName completes the name of something to create.
func (s *scope) newName(name *ast.Name, temporary bool) (dataset.Name, error) {
	if temporary {
		if len(name.Parts) > 1 {
			return dataset.Name{}, errorAt(name, "a temporary name cannot have a schema")
		}
		return dataset.Name{Schema: statement.Temporary, Name: name.Parts[0]}, nil
	}
	stored, err := s.storedName(name)
	if err != nil {
		return stored, err
	}
	if isReserved(stored.Schema) {
		return stored, errorAt(name, "nothing can be stored in the schema %q", stored.Schema)
	}
	stored.Schema, err = s.storedSchema(name, stored.Schema)
	return stored, err
}

func ifExists(at ast.Node, orReplace, ifNotExists bool) (dataset.IfExists, error) {
	switch {
	case orReplace && ifNotExists:
		return dataset.Fail, errorAt(at, "OR REPLACE and IF NOT EXISTS cannot be used together")
	case orReplace:
		return dataset.Replace, nil
	case ifNotExists:
		return dataset.Ignore, nil
	}
	return dataset.Fail, nil
}

func optionMap(options []ast.Option) map[string]string {
	if len(options) == 0 {
		return nil
	}
	values := map[string]string{}
	for _, option := range options {
		values[option.Key] = option.Value
	}
	return values
}

func createSchema(n *ast.CreateSchema) (statement.Command, error) {
	name, err := schemaName(n.Name)
	if err != nil {
		return nil, err
	}
	if isReserved(name) {
		return nil, errorAt(n.Name, "the schema name %q is reserved", name)
	}
	create := &statement.CreateSchema{Schema: dataset.Schema{Name: name, Comment: n.Comment, Properties: optionMap(n.Properties)}}
	create.IfExists, err = ifExists(n, false, n.IfNotExists)
	return create, err
}

func (s *scope) createTable(n *ast.CreateTable) (*Statement, error) {
	name, err := s.newName(n.Name, n.Temporary)
	if err != nil {
		return nil, err
	}
	create := &statement.Create{Object: statement.Table, Entry: dataset.Entry{Name: name, Comment: n.Comment, Properties: optionMap(n.Properties)}}
	if create.IfExists, err = ifExists(n, n.OrReplace, n.IfNotExists); err != nil {
		return nil, err
	}
	for _, clause := range n.Ignored {
		s.warn(errorAt(clause, "%s has no effect", clause.Text))
	}
	entry := &create.Entry
	rows, err := s.tableColumns(n, entry)
	if err != nil {
		return nil, err
	}
	if err := s.overFiles(n, entry, n.Format, n.Location, n.Options); err != nil {
		return nil, err
	}
	if n.Temporary {
		if create.Object = statement.View; entry.Location == "" || rows != nil {
			return nil, usererr.Unsupported(n.Name.Span, "a temporary table").WithHint("use CREATE TEMP VIEW, or CACHE TABLE ... AS")
		}
	}
	if len(entry.Columns) == 0 {
		return nil, errorAt(n.Name, "a table needs columns, a query or a LOCATION")
	}
	order, err := partition(entry, n.PartitionBy)
	if err != nil || rows == nil {
		return &Statement{Command: create}, err
	}
	stored, err := s.stored(entry, rows.plan, mapAll(order, func(i int) *expr.Expr { return rows.columns[i].Ref() }))
	return &Statement{Command: create, Query: stored}, err
}

// tableColumns gives a new table the columns that are listed, borrowed or selected. It returns any rows for them.
func (s *scope) tableColumns(n *ast.CreateTable, entry *dataset.Entry) (rows *relation, err error) {
	if n.Like != nil {
		model, err := s.entry(n.Like)
		if err == nil {
			entry.Columns, entry.PartitionBy = slices.Clone(model.Columns), model.PartitionBy
		}
		return nil, err
	}
	if entry.Columns, err = s.columnDefs(n.Columns); err != nil || n.Query == nil {
		return nil, err
	}
	if rows, err = s.query(n.Query); err != nil {
		return nil, err
	}
	if len(n.Columns) == 0 {
		entry.Columns, err = s.queryColumns(n.Query, rows)
	} else if len(n.Columns) != len(rows.columns) {
		err = errorAt(n.Query, "the query has %s, but the table has %d", counted(len(rows.columns), "column"), len(n.Columns))
	}
	return rows, err
}

// overFiles notes the format of a table, and its location if it has one. Without columns it takes those of the files.
func (s *scope) overFiles(at ast.Node, entry *dataset.Entry, format, location string, options []ast.Option) error {
	entry.Location = location
	isPath := func(option ast.Option) bool { return fold(option.Key) == "path" }
	for _, option := range options {
		if isPath(option) {
			if entry.Location = cmp.Or(entry.Location, option.Value); entry.Location != option.Value {
				return errorAt(option, "the files are given two different paths")
			}
		}
	}
	options = slices.DeleteFunc(slices.Clone(options), isPath)
	if entry.Location == "" {
		if format != "" && format != "parquet" {
			s.warn(errorAt(at, "a table without a LOCATION is kept as Parquet, not as %s", format))
		} else if len(options) > 0 {
			s.warn(errorAt(options[0], "OPTIONS has no effect on a table without a LOCATION"))
		}
		return nil
	}
	entry.Format, entry.Options = format, optionMap(options)
	for _, option := range options {
		if entry.Options[option.Key] != option.Value {
			s.warn(errorAt(option, "this value of %q has no effect, since a later one replaces it", option.Key))
		}
	}
	if len(entry.Columns) > 0 {
		return nil
	}
	rel, err := s.files(at, []string{entry.Location}, format, entry.Options)
	if err == nil {
		entry.Columns = s.columnsOf(rel)
	}
	return err
}

// partition moves the partition columns to the end, and returns where each column was before.
func partition(entry *dataset.Entry, names []ast.Ident) ([]int, error) {
	if err := refuseRepeats(names, "partition column"); err != nil {
		return nil, err
	}
	last, err := tryAll(names, func(name ast.Ident) (int, error) { return columnPosition(entry.Columns, name) })
	if err != nil {
		return nil, err
	}
	var order []int
	for position, c := range entry.Columns {
		if i := slices.Index(last, position); i < 0 {
			order = append(order, position)
		} else if len(c.Type.Fields) > 0 || c.Type.Kind == types.KindNull {
			return nil, errorAt(names[i], "cannot partition by %q, which has type %s", c.Name, c.Type)
		}
	}
	if len(names) > 0 {
		if entry.PartitionBy = len(names); len(order) == 0 {
			return nil, errorAt(names[0], "not every column can be a partition column")
		}
	}
	order = append(order, last...)
	entry.Columns = mapAll(order, func(position int) dataset.Column { return entry.Columns[position] })
	return order, nil
}

func (s *scope) columnDefs(defs []*ast.ColumnDef) ([]dataset.Column, error) {
	if err := refuseRepeats(mapAll(defs, func(def *ast.ColumnDef) ast.Ident { return def.Name }), "column"); err != nil {
		return nil, err
	}
	return tryAll(defs, func(def *ast.ColumnDef) (dataset.Column, error) {
		c := dataset.Column{
			Name: def.Name.Text, Type: def.Type, NotNull: def.NotNull, Default: def.DefaultText,
			Comment: def.Comment, Length: def.Length, Padded: def.Padded,
		}
		if def.Default == nil {
			return c, nil
		}
		stored := *s.source
		stored.isStatement = false // Its text is kept, and a parameter's value would not be.
		_, err := s.scopeOf(&stored).foldedDefault(def.Default, c)
		return c, err
	})
}

// foldedDefault returns the value that a column's default has now, or NULL if that differs from row to row.
func (s *scope) foldedDefault(e ast.Expr, c dataset.Column) (types.Value, error) {
	bound, err := s.defaultValue(e, c)
	if err == nil {
		bound, err = s.constrained(bound, c)
	}
	if err != nil {
		return types.NullValue, usererr.Locate(err, e.Where())
	}
	value, constant, err := s.env.Fold(bound)
	if !constant {
		value = types.NullValue
	}
	return value, usererr.Locate(err, e.Where())
}

// columnsOf describes the columns of a query.
func (b *binder) columnsOf(rel *relation) []dataset.Column {
	return mapAll(rel.columns, func(c column) dataset.Column {
		return dataset.Column{Name: c.Name, Type: c.Type, Length: b.charWidths[c.ID], Padded: b.charWidths[c.ID] > 0}
	})
}

// queryColumns is columnsOf for rows that are stored, whose names must differ.
func (s *scope) queryColumns(at ast.Node, rel *relation) ([]dataset.Column, error) {
	names := mapAll(rel.names(), func(name string) ast.Ident { return ast.Ident{At: ast.At{Span: at.Where()}, Text: name} })
	if err := refuseRepeats(names, "column"); err != nil {
		return nil, usererr.As(err).WithHint("give the columns different names with AS")
	}
	return s.columnsOf(rel), nil
}

func (s *scope) copy(n *ast.Copy) (*Statement, error) {
	rel, err := s.query(n.Query)
	if err != nil {
		return nil, err
	}
	files := &dataset.Entry{}
	if files.Columns, err = s.queryColumns(n.Query, rel); err != nil {
		return nil, err
	}
	order, err := partition(files, n.PartitionBy)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(n.Path) == "" {
		return nil, errorAt(n, "the path is empty")
	}
	rel = s.project(rel.plan, fieldNames(files.Fields()), mapAll(order, func(i int) *expr.Expr { return rel.columns[i].Ref() }))
	command := &statement.Copy{Path: n.Path, Format: n.Format, Options: optionMap(n.Options), PartitionBy: files.PartitionBy, Directory: n.Directory}
	return &Statement{Command: command, Query: rel.query()}, nil
}
