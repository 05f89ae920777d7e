package bind

import (
	"slices"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/planner/internal/ast"
)

func (s *scope) drop(n *ast.Drop) (_ statement.Command, err error) {
	drop := &statement.Drop{Object: n.Object, IfExists: n.IfExists, Cascade: n.Cascade}
	switch n.Object {
	case statement.Schema:
		if drop.Name.Name, err = schemaName(n.Name); err == nil && !n.IfExists {
			_, err = s.storedSchema(n.Name, drop.Name.Name)
		}
		return drop, err
	case statement.VariableObject:
		return drop, s.dropVariable(n, drop)
	case statement.Function:
		return drop, s.dropFunction(n, drop)
	}
	entry, err := s.findEntry(n.Name)
	switch {
	case err != nil:
		return nil, err
	case entry == nil && !n.IfExists:
		return nil, s.unknownTable(n.Name)
	case entry == nil:
		drop.Name, err = s.storedName(n.Name)
		return drop, err
	case !statement.IsTemporary(entry.Name.Schema) && n.Temporary:
		return nil, errorAt(n.Name, "%q is not temporary", dotted(n.Name))
	case !statement.IsTemporary(entry.Name.Schema) && statement.ObjectOf(entry) != drop.Object:
		return nil, errorAt(n.Name, "%q is a %s, not a %s", dotted(n.Name), statement.ObjectOf(entry), drop.Object)
	}
	drop.Object, drop.Name = statement.ObjectOf(entry), entry.Name
	return drop, nil
}

func (s *scope) dropFunction(n *ast.Drop, drop *statement.Drop) error {
	f, err := s.findFunction(n.Name)
	switch {
	case err != nil:
	case f != nil && (!n.Temporary || statement.IsTemporary(f.Name.Schema)):
		drop.Name = f.Name
	case builtin(fold(dotted(n.Name))) != nil:
		err = errorAt(n.Name, "%s is a built-in function", dotted(n.Name))
	case !n.IfExists:
		err = errorAt(n.Name, "unknown function %q", dotted(n.Name))
	case n.Temporary:
		drop.Name, err = s.newName(n.Name, true)
	default:
		drop.Name, err = s.storedName(n.Name)
	}
	return err
}

func (s *scope) truncate(n *ast.Truncate) (statement.Command, error) {
	entry, err := s.storedTable(n.Table, "TRUNCATE")
	if err != nil {
		return nil, err
	}
	if len(n.Partition) == 0 {
		return &statement.Truncate{Table: entry.Name}, nil
	}
	return s.dropPartitions(entry, false, n.Partition)
}

func (s *scope) dropPartitions(entry *dataset.Entry, mustExist bool, specs ...[]ast.PartitionValue) (statement.Command, error) {
	partitions, err := tryAll(specs, func(spec []ast.PartitionValue) (statement.Partition, error) {
		if i := slices.IndexFunc(spec, func(v ast.PartitionValue) bool { return v.Value == nil }); i >= 0 {
			return nil, errorAt(spec[i].Column, "the partition column %q needs a value", spec[i].Column.Text)
		}
		return s.staticPartition(entry, spec)
	})
	return &statement.Truncate{Table: entry.Name, Partitions: partitions, MustExist: mustExist}, err
}

func (s *scope) alter(n *ast.Alter) (statement.Command, error) {
	entry, err := s.entry(n.Name)
	if err != nil {
		return nil, err
	}
	alter := &statement.Alter{Object: statement.ObjectOf(entry), Name: entry.Name, SetProperties: optionMap(n.SetProperties), UnsetProperties: n.UnsetProperties}
	switch {
	case n.Object == statement.View && alter.Object != statement.View:
		err = errorAt(n.Name, "%q is a table, not a view", dotted(n.Name))
	case n.RenameTo != nil:
		alter.RenameTo, err = s.renamed(entry, n.RenameTo)
	case n.Commented.Text != "":
		var position int
		if position, err = columnPosition(entry.Columns, n.Commented); err == nil {
			alter.Comment, alter.Commented = n.Comment, entry.Columns[position].Name
		}
	case n.Comment != nil:
		alter.Comment = n.Comment
	case len(n.SetProperties)+len(n.UnsetProperties) > 0:
	case alter.Object == statement.View:
		err = errorAt(n.Name, "%q is a view, not a table", dotted(n.Name))
	case len(n.DropPartitions) > 0:
		return s.dropPartitions(entry, !n.IfExists, n.DropPartitions...)
	default:
		err = s.alterColumns(n, entry, alter)
	}
	return alter, err
}

// renamed returns the new name of an entry, which stays in its schema unless another is named.
func (s *scope) renamed(entry *dataset.Entry, to *ast.Name) (*dataset.Name, error) {
	if len(to.Parts) == 1 {
		return &dataset.Name{Schema: entry.Name.Schema, Name: to.Parts[0]}, nil
	}
	name, err := s.newName(to, statement.IsTemporary(entry.Name.Schema))
	return &name, err
}

func (s *scope) alterColumns(n *ast.Alter, entry *dataset.Entry, alter *statement.Alter) (err error) {
	if alter.AddColumns, err = s.columnDefs(n.AddColumns); err != nil {
		return err
	}
	for i, def := range n.AddColumns {
		if def.Default != nil {
			value, err := s.foldedDefault(def.Default, alter.AddColumns[i])
			if err != nil {
				return err
			}
			if !value.Null {
				alter.AddColumns[i].Initial = &value
			}
		}
	}
	newNames := mapAll(n.AddColumns, func(def *ast.ColumnDef) ast.Ident { return def.Name })
	if n.RenameColumn.Text != "" {
		position, err := columnPosition(entry.Columns, n.RenameColumn)
		if err != nil {
			return err
		}
		if alter.RenameColumn, alter.NewName = entry.Columns[position].Name, n.NewName.Text; fold(alter.RenameColumn) != fold(alter.NewName) {
			newNames = append(newNames, n.NewName)
		}
	}
	for _, name := range newNames {
		if _, err := columnPosition(entry.Columns, name); err == nil {
			return errorAt(name, "the table already has a column %q", name.Text)
		}
	}
	for _, name := range n.DropColumns {
		if position, err := columnPosition(entry.Columns, name); err == nil {
			alter.DropColumns = append(alter.DropColumns, entry.Columns[position].Name)
		} else if !n.IfExists {
			return err
		}
	}
	return nil
}
