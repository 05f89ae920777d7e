package storage

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/storage/internal/catalog"
	"github.com/chert-sql/chert/storage/internal/hive"
	"github.com/chert-sql/chert/storage/internal/publish"
	"github.com/chert-sql/chert/storage/internal/relation"
	"github.com/chert-sql/chert/storage/internal/write"
)

// beginInsert begins a change to a table over the user's own files.
func (s *Snapshot) beginInsert(w *Write, c *statement.Write, declared *catalog.Table) error {
	if c.Verb != "INSERT" {
		return usererr.New("cannot %s %s, whose files at %s are not the database's own", c.Verb, c.Table, declared.Location)
	}
	// A folder under the pattern's very name would hide all that the pattern matches.
	if strings.ContainsAny(declared.Location, "*?") || s.users.IsPattern(declared.Location) {
		return usererr.New("cannot insert into %s, whose location is a pattern", c.Table)
	}
	t, own := declared, *c
	r, err := s.open(declared)
	if err == nil {
		t, err = asFound(declared, r)
	}
	if declared.PartitionBy == 0 && (t.PartitionBy > 0 || err != nil) {
		// The planner saw no partitions, but the folders have some, or may have.
		own.Dynamic = settings.DynamicOverwrite.Get(s.tables.Env.Settings)
	}
	if own.Overwrite && len(own.Static) == 0 && !own.Dynamic {
		return s.beginFiles(w, targetOf(t, publish.Replace)) // Whatever is wrong with the old files.
	}
	if err != nil {
		return err
	}
	target := targetOf(t, publish.Append)
	if own.Overwrite {
		target.Drop = func(written []write.File) ([]string, error) { return s.overwritten(t, &own, written) }
	}
	return s.beginFiles(w, target)
}

// asFound returns a table with the format and the partition columns that its files show, though it may declare neither.
func asFound(t *catalog.Table, r *relation.Relation) (*catalog.Table, error) {
	if len(r.Files()) == 0 {
		return t, nil
	}
	found, shown := r.PartitionFields(), *t
	shown.Format = r.Format()
	last := t.Fields()[len(t.Columns)-cmp.Or(t.PartitionBy, len(found)):]
	if !slices.EqualFunc(found, last, func(a, b types.Field) bool { return a.Name == b.Name }) {
		return &shown, usererr.New("the folders under %s do not match the partition columns of %s, which must be its last", t.Location, t.Name)
	}
	shown.PartitionBy = len(found)
	return &shown, nil
}

// overwritten returns the files in the partitions that a statement replaces.
func (s *Snapshot) overwritten(t *catalog.Table, c *statement.Write, written []write.File) (paths []string, _ error) {
	r, err := s.external(&t.Entry)
	if err != nil {
		return nil, err
	}
	fields, zone := t.Fields()[len(t.Columns)-t.PartitionBy:], s.tables.Env.Zone
	static := maps.Clone(c.Static)
	for _, field := range fields {
		if value, given := static[field.Name]; given && field.Type.Layout() == types.LayoutBytes && value.Str == "" {
			static[field.Name] = types.NullValue // They share a folder.
		}
	}
	filled := map[string]bool{}
	for _, file := range written {
		filled[hive.Path(fields, write.Values(file.Partition), zone)] = true
	}
	for _, file := range r.Files() {
		if t.Matches(file.Partition, static) && (!c.Dynamic || filled[hive.Path(fields, file.Partition, zone)]) {
			paths = append(paths, file.Path)
		}
	}
	return paths, nil
}
