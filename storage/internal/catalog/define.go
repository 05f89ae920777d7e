package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/storage/internal/hive"
)

// The methods in this file change a State, and so are only for the one that Catalog.Update hands out.

// Define carries out a command that needs no files.
func (s *State) Define(command statement.Command) error {
	switch c := command.(type) {
	case *statement.Create:
		_, err := s.Create(c)
		return err
	case *statement.CreateSchema:
		return s.createSchema(c)
	case *statement.CreateFunction:
		return s.createFunction(c)
	case *statement.Drop:
		return s.drop(c)
	case *statement.Alter:
		return s.alter(c)
	case *statement.Truncate:
		return s.truncate(c)
	}
	return fmt.Errorf("the catalog cannot carry out %T", command)
}

func (s *State) needSchema(name string) error {
	if s.Schema(name) == nil {
		return usererr.New("schema %s does not exist", name).Suggest(name, s.Schemas())
	}
	return nil
}

func (t *Table) object() statement.Object {
	if t.View != nil {
		return statement.View
	}
	return statement.Table
}

// Plan returns the table that a command would create, or nil if it would do nothing. It changes nothing.
func (s *State) Plan(c *statement.Create) (*Table, error) {
	t := &Table{Entry: c.Entry}
	t.Name = fold(t.Name)
	if err := s.needSchema(t.Name.Schema); err != nil {
		return nil, err
	}
	switch old := s.Table(t.Name); {
	case old != nil && c.IfExists == dataset.Ignore:
		return nil, nil
	case old != nil && (c.IfExists == dataset.Fail || old.object() != t.object()):
		return nil, usererr.New("%s %s already exists", old.object(), t.Name)
	}
	for _, column := range t.Columns {
		t.stored = append(t.stored, column.Name)
	}
	return t, hive.Check(t.Fields(), t.PartitionBy)
}

// Create makes a table or view, and returns it unless there was nothing to do.
func (s *State) Create(c *statement.Create) (*Table, error) {
	t, err := s.Plan(c)
	if t != nil && err == nil {
		t.id, t.changed = s.newID(), s.version
		s.tables.set(t.Name, t)
	}
	return t, err
}

func (s *State) createSchema(c *statement.CreateSchema) error {
	schema := c.Schema
	schema.Name = strings.ToLower(schema.Name)
	switch {
	case s.schemas[schema.Name] == nil || c.IfExists == dataset.Replace:
		s.schemas[schema.Name] = &schema
	case c.IfExists == dataset.Fail:
		return usererr.New("schema %s already exists", schema.Name)
	}
	return nil
}

func (s *State) createFunction(c *statement.CreateFunction) error {
	function := c.Function
	function.Name = fold(function.Name)
	switch {
	case s.functions[function.Name] == nil || c.IfExists == dataset.Replace:
		s.functions[function.Name] = &function
	case c.IfExists == dataset.Fail:
		return usererr.New("function %s already exists", function.Name)
	}
	return s.needSchema(function.Name.Schema)
}

func (s *State) drop(c *statement.Drop) error {
	name := fold(c.Name)
	switch t := s.tables.get(name); {
	case c.Object == statement.Schema:
		return s.dropSchema(name.Name, c)
	case c.Object == statement.Function:
		if s.functions[name] == nil && !c.IfExists {
			return usererr.New("function %s does not exist", c.Name)
		}
		delete(s.functions, name)
	case t == nil && !c.IfExists:
		return s.missing(string(c.Object), c.Name)
	case t != nil && t.object() != c.Object:
		return usererr.New("%s is a %s, not a %s", c.Name, t.object(), c.Object).
			WithHint("use DROP %s", strings.ToUpper(string(t.object())))
	default:
		s.tables.set(name, nil)
	}
	return nil
}

func (s *State) dropSchema(name string, c *statement.Drop) error {
	switch {
	case s.schemas[name] == nil && c.IfExists:
		return nil
	case s.schemas[name] == nil:
		return s.needSchema(name)
	case name == dataset.DefaultSchema:
		return usererr.New("cannot drop the schema %s", name)
	case !c.Cascade && len(s.Tables(name))+len(s.Functions(name)) > 0:
		return usererr.New("schema %s is not empty", name).WithHint("add CASCADE to drop all that it holds")
	}
	delete(s.schemas, name)
	for _, t := range s.Tables(name) {
		s.tables.set(fold(t.Name), nil)
	}
	maps.DeleteFunc(s.functions, func(n dataset.Name, _ *dataset.Function) bool { return n.Schema == name })
	return nil
}

func (s *State) truncate(c *statement.Truncate) error {
	t, err := s.Find(c.Table)
	if err != nil {
		return err
	}
	if t.Location != "" {
		return usererr.New("cannot remove rows from %s, whose files at %s are not the database's own", c.Table, t.Location)
	}
	for _, wanted := range c.Partitions {
		for name := range wanted {
			// Another statement may have renamed it since this one was planned, and then every partition would match.
			if !slices.ContainsFunc(t.Columns[len(t.Columns)-t.PartitionBy:], func(c dataset.Column) bool { return c.Name == name }) {
				return usererr.New("table %s has no partition column %s", c.Table, name)
			}
		}
		if c.MustExist && !slices.ContainsFunc(t.Files, func(f *File) bool { return t.Matches(f.Partition, wanted) }) {
			return usererr.New("table %s has no such partition", c.Table)
		}
	}
	s.Rewrite(t, nil, func(f *File) bool {
		return len(c.Partitions) == 0 || slices.ContainsFunc(c.Partitions, func(p statement.Partition) bool { return t.Matches(f.Partition, p) })
	})
	return nil
}

func (s *State) alter(c *statement.Alter) error {
	old := s.Table(c.Name)
	if old == nil {
		return s.missing(string(c.Object), c.Name)
	}
	t := s.edit(old)
	if c.RenameTo != nil || len(c.AddColumns)+len(c.DropColumns) > 0 {
		t.changed = s.version
	}
	if c.RenameTo != nil {
		return s.rename(t, fold(*c.RenameTo))
	}
	if c.Comment != nil && c.Commented == "" {
		t.Comment = *c.Comment
	}
	for i := range t.Columns {
		if c.Comment != nil && t.Columns[i].Name == c.Commented {
			t.Columns[i].Comment = *c.Comment
		}
	}
	if t.Properties == nil {
		t.Properties = map[string]string{}
	}
	maps.Copy(t.Properties, c.SetProperties)
	for _, key := range c.UnsetProperties {
		delete(t.Properties, key)
	}
	if t.Location != "" && (len(c.DropColumns) > 0 || c.RenameColumn != "") {
		return usererr.New("cannot drop or rename a column of %s, whose files at %s are not the database's own", c.Name, t.Location)
	}
	for _, column := range c.AddColumns {
		if err := t.addColumn(column); err != nil {
			return err
		}
	}
	for _, name := range c.DropColumns {
		if err := t.dropColumn(name); err != nil {
			return err
		}
	}
	if c.RenameColumn != "" {
		return t.renameColumn(c.RenameColumn, c.NewName)
	}
	return nil
}

func (s *State) rename(t *Table, to dataset.Name) error {
	if other := s.tables.get(to); other != nil {
		return usererr.New("%s %s already exists", other.object(), to)
	}
	s.tables.set(t.Name, nil)
	t.Name = to
	s.tables.set(to, t)
	return s.needSchema(to.Schema)
}

func (t *Table) position(column string) int {
	return slices.IndexFunc(t.Columns, func(c dataset.Column) bool { return strings.EqualFold(c.Name, column) })
}

func (t *Table) addColumn(column dataset.Column) error {
	switch {
	case t.position(column.Name) >= 0:
		return usererr.New("table %s already has a column %s", t.Name, column.Name)
	case column.Initial != nil && t.Location != "":
		return usererr.New("cannot add a column with a DEFAULT to %s, whose files at %s are not the database's own", t.Name, t.Location)
	case column.Initial == nil && (len(t.Files) > 0 || t.Location != "") &&
		(column.NotNull || column.Default != "" && !strings.EqualFold(column.Default, "null")):
		return usererr.New("the rows that %s has need a value for %s", t.Name, column.Name).WithHint("give it a constant DEFAULT")
	}
	stored := column.Name
	taken := func(name string) bool { return strings.EqualFold(name, stored) }
	for n := 2; slices.ContainsFunc(t.stored, taken) || slices.ContainsFunc(t.retired, taken); n++ {
		stored = fmt.Sprintf("%s_%d", column.Name, n)
	}
	at := len(t.Columns) - t.PartitionBy
	t.Columns, t.stored = slices.Insert(t.Columns, at, column), slices.Insert(t.stored, at, stored)
	return nil
}

func (t *Table) dropColumn(name string) error {
	at, held := t.position(name), len(t.Columns)-t.PartitionBy
	switch {
	case at < 0:
		return usererr.New("table %s has no column %s", t.Name, name)
	case at >= held:
		return usererr.New("cannot drop %s, by which %s is partitioned", name, t.Name)
	case held == 1:
		return usererr.New("cannot drop %s, the last column that the files of %s hold", name, t.Name)
	}
	t.retired = append(t.retired, t.stored[at])
	t.Columns, t.stored = slices.Delete(t.Columns, at, at+1), slices.Delete(t.stored, at, at+1)
	return nil
}

func (t *Table) renameColumn(from, to string) error {
	at, other := t.position(from), t.position(to)
	switch {
	case at < 0:
		return usererr.New("table %s has no column %s", t.Name, from)
	case other >= 0 && other != at:
		return usererr.New("table %s already has a column %s", t.Name, to)
	}
	t.Columns[at].Name = to
	return nil
}
