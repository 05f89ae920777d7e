package relation

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/redact"
	"github.com/chert-sql/chert/internal/spool"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/storage/internal/fileformat"
	"github.com/chert-sql/chert/storage/internal/filesystem"
	"github.com/chert-sql/chert/storage/internal/registry"
	"github.com/chert-sql/chert/storage/internal/remote"
)

// FolderOptions are those of a read that no format sees. Subfolders are always read, and columns always merged.
var FolderOptions = []string{"hivePartitioning", "basePath", "recursiveFileLookup", "mergeSchema", "unionByName"}

// Opener opens relations for one statement.
type Opener struct {
	Ctx    context.Context
	System filesystem.FileSystem
	Env    *function.Env
	Pipes  *spool.Spool
}

// Paths is the user's own files.
type Paths struct {
	Paths   []string
	Format  string // Empty to go by the files' names.
	Options map[string]string
	Schema  []types.Field // Nil to infer it.
	// Table names the table over the files, if any. It has exactly the Schema, and its folder need not exist yet.
	Table string
}

// Open finds the files, their format and their columns.
func (o Opener) Open(p Paths) (*Relation, error) {
	options, err := fileformat.NewOptions(p.Options)
	if err != nil {
		return nil, err
	}
	l := &lister{ctx: o.Ctx, system: o.System}
	for _, path := range p.Paths {
		if err := o.find(l, path, p); err != nil {
			return nil, err
		}
	}
	name := redact.Text(strings.Join(p.Paths, ", "))
	if len(l.files) == 0 && p.Schema == nil {
		return nil, usererr.New("%s holds no data files, so its columns are unknown", name)
	}
	format, err := chooseFormat(p.Format, l.files)
	if err != nil {
		return nil, err
	}
	partitions, err := o.partitions(l.files, options, p)
	if err != nil {
		return nil, err
	}
	r := &Relation{name: name, env: o.Env, format: format, partitions: partitions}
	if p.Table != "" {
		r.name = p.Table
	}
	for _, path := range p.Paths {
		if err := remote.Grant(o.Ctx, &r.access, path); err != nil {
			return nil, err
		}
		if isHDFS(path) {
			r.blocks = func(file dataset.File) []remote.Block { return remote.Blocks(o.Ctx, file) }
		}
	}
	for _, file := range l.files {
		r.files = append(r.files, file.File)
	}
	declared := slices.DeleteFunc(slices.Clone(p.Schema), func(f types.Field) bool { return indexOf(partitions, f.Name) >= 0 })
	if err := o.describe(r, options, declared); err != nil {
		return nil, err
	}
	r.arrange(p.Schema)
	if len(l.empty) > 0 {
		r.contents.Notices = append(r.contents.Notices, fmt.Sprintf("skipped %d empty file(s), such as %s", len(l.empty), l.empty[0]))
	}
	return r, nil
}

// IsPattern reports whether an absolute path finds its files as a pattern, and not by its very name.
func (o Opener) IsPattern(path string) bool {
	if !strings.ContainsAny(path, globCharacters) {
		return false
	}
	l := &lister{ctx: o.Ctx, system: o.System}
	return l.add(path, true) == nil && slices.ContainsFunc(l.files, func(f found) bool { return !filesystem.Within(path, f.Path) })
}

// find lists the files of one path. A pipe keeps its name, and is read from a copy.
func (o Opener) find(l *lister, given string, p Paths) error {
	path, err := filesystem.Resolve(given)
	switch {
	case err != nil:
		return err
	case o.Pipes == nil || filesystem.Scheme(path) != "" || !spool.IsStream(path):
		return l.add(given, p.Table != "" && p.Schema != nil)
	case p.Format == "" && filepath.Ext(path) == "":
		return usererr.New("cannot tell the format of %s from its name", given).
			WithHint("use read_csv('%s'), read_json or read_parquet", given)
	}
	copied, err := o.Pipes.File(o.Ctx, path)
	if err != nil {
		return filesystem.Explain("read", given, err)
	}
	info, err := o.System.Stat(o.Ctx, copied)
	info.Path, info.Address = path, copied
	l.files = append(l.files, found{info.File, path})
	return filesystem.Explain("read", given, err)
}

// Table opens the files of a stored table. stored is its schema under the names that the files use.
func (o Opener) Table(entry *dataset.Entry, stored []types.Field, files []dataset.File) (*Relation, error) {
	held := len(stored) - entry.PartitionBy
	r := &Relation{name: entry.Name.String(), env: o.Env, format: registry.Native, files: files,
		schema: entry.Fields(), partitions: stored[held:], initial: map[int]types.Value{}}
	for i, column := range entry.Columns {
		if r.fields = append(r.fields, i); column.Initial != nil {
			r.initial[i] = *column.Initial
		}
	}
	return r, o.describe(r, nil, stored[:held])
}

func (o Opener) describe(r *Relation, options fileformat.Options, schema []types.Field) (err error) {
	r.contents, err = r.format.Describe(o.Ctx,
		fileformat.DescribeRequest{System: o.System, Files: r.files, Options: options, Schema: schema, Initial: r.initial, Env: o.Env})
	return err
}

// arrange puts the declared or inferred columns first, and then the other partition columns.
// Where a folder and its files both have a column, the folder's counts.
func (r *Relation) arrange(declared []types.Field) {
	held := r.contents.Schema
	if declared == nil {
		declared = held
	}
	placed := make([]bool, len(r.partitions))
	for i, field := range declared {
		at := fileformat.FindField(held, declared, i)
		if partition := indexOf(r.partitions, field.Name); partition >= 0 {
			at, field.Type, placed[partition] = len(held)+partition, r.partitions[partition].Type, true
		}
		r.schema, r.fields = append(r.schema, field), append(r.fields, at)
	}
	for i, field := range r.partitions {
		if !placed[i] {
			r.schema, r.fields = append(r.schema, field), append(r.fields, len(held)+i)
		}
	}
}

func indexOf(fields []types.Field, name string) int {
	return slices.IndexFunc(fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
}

func chooseFormat(name string, files []found) (*fileformat.Format, error) {
	if name != "" {
		return registry.Format(name)
	}
	chosen := registry.Native
	for i, file := range files {
		format, err := registry.FormatOf(file.Path)
		if err != nil {
			return nil, err
		}
		if i > 0 && format != chosen {
			return nil, usererr.New("%s is %s, but %s is %s", files[0].Path, chosen.Name, file.Path, format.Name).
				WithHint("pick one kind with a pattern, such as *%s", chosen.Extensions[0])
		}
		chosen = format
	}
	return chosen, nil
}
