package relation

import (
	"slices"

	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/storage/internal/fileformat"
	"github.com/chert-sql/chert/storage/internal/filesystem"
	"github.com/chert-sql/chert/storage/internal/hive"
)

// CheckReadBack refuses a write to a folder if the folder options would misread its rows.
func CheckReadBack(path string, options fileformat.Options, schema []types.Field, partitionBy int) error {
	wanted, err := options.Bool("hivePartitioning", true)
	if err == nil && !wanted && partitionBy > 0 {
		return usererr.New("cannot write partition folders at %s, since the option hivePartitioning says to ignore them", path)
	}
	base, hasBase := options.Get("basePath")
	if err != nil || !wanted || !hasBase {
		return err
	}
	if base, err = filesystem.Resolve(base); err != nil {
		return err
	}
	if path, err = filesystem.Resolve(path); err != nil {
		return err
	}
	if !filesystem.Within(base, path) {
		return usererr.New("cannot write to %s, which is not under the basePath %s", path, base)
	}
	for _, key := range hive.Keys(path[len(base):]) {
		if indexOf(schema, key.Name) >= 0 {
			return usererr.New("cannot write to %s, which the option basePath makes one partition of the column %s", path, key.Name).
				WithHint("write to a table whose location is %s", base)
		}
	}
	return nil
}

// partitions finds the columns that folders name, and sets each file's values. It takes its options away.
func (o Opener) partitions(files []found, options fileformat.Options, p Paths) ([]types.Field, error) {
	wanted, err := options.Bool("hivePartitioning", true)
	base, hasBase := options.Get("basePath")
	options.Drop(FolderOptions...)
	options.Drop("maxRecordsPerFile") // A table's options serve its writes too.
	if hasBase && err == nil {
		base, err = filesystem.Resolve(base)
	}
	if err != nil || !wanted {
		return nil, err
	}
	var fields []types.Field
	var columns [][]hive.Key
	for i, file := range files {
		if hasBase {
			if file.base = base; !filesystem.Within(base, file.Path) {
				return nil, usererr.New("%s is not under the basePath %s", file.Path, base)
			}
		}
		folder, _ := filesystem.Split(file.Path)
		for _, key := range hive.Keys(folder[min(len(file.base), len(folder)):]) {
			if p.Table != "" && p.Schema != nil && indexOf(p.Schema, key.Name) < 0 {
				continue
			}
			at := indexOf(fields, key.Name)
			if at < 0 {
				at, fields = len(fields), append(fields, types.Field{Name: key.Name})
				columns = append(columns, make([]hive.Key, len(files)))
			}
			if outer := columns[at][i]; outer.Name != "" && outer.Text != key.Text {
				return nil, usererr.New("the folders of %s give the partition column %s two values", file.Path, key.Name).
					WithHint("read the outer folder by its own path, or set the option hivePartitioning to false")
			}
			columns[at][i] = key
		}
	}
	for at, keys := range columns {
		if i := slices.Index(keys, hive.Key{}); i >= 0 {
			// It may hold the column itself, or be no part of the data at all.
			return nil, usererr.New("%s is in no folder named %s=..., as the other files are", files[i].Path, fields[at].Name).
				WithHint("pick the files with a pattern, or set the option hivePartitioning to false")
		}
		if declared := indexOf(p.Schema, fields[at].Name); declared >= 0 {
			fields[at] = p.Schema[declared]
		} else {
			fields[at].Type = hive.InferType(keys)
		}
		for i, key := range keys {
			value, err := key.Value(fields[at].Type, o.Env.Zone)
			if err != nil {
				return nil, usererr.New("partition column %s of %s: %v", key.Name, files[i].Path, err)
			}
			files[i].Partition = append(files[i].Partition, value)
		}
	}
	return fields, nil
}
