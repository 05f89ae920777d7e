// Package relation is the driver's side of a read: it finds files, learns their columns, and cuts them into splits.
package relation

import (
	"slices"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/storage/internal/fileformat"
	"github.com/chert-sql/chert/storage/internal/remote"
)

// Relation implements dataset.Relation.
type Relation struct {
	name       string
	env        *function.Env
	format     *fileformat.Format
	files      []dataset.File
	access     dataset.Access
	contents   *fileformat.Contents
	partitions []types.Field
	schema     []types.Field
	fields     []int // As in dataset.Source.
	initial    map[int]types.Value
	// blocks tells which machines hold a file. It is nil unless some file is on HDFS.
	blocks func(dataset.File) []remote.Block
}

// Name implements dataset.Relation.
func (r *Relation) Name() string { return r.name }

// Schema implements dataset.Relation.
func (r *Relation) Schema() []types.Field { return r.schema }

// Format returns the name of the files' format.
func (r *Relation) Format() string { return r.format.Name }

// Notices returns what the user should know about how the files are read.
func (r *Relation) Notices() []string { return r.contents.Notices }

// Guessed reports whether the relation is planned from a sample.
func (r *Relation) Guessed() bool { return r.contents.Confirm != nil }

// Confirm is fileformat.Contents.Confirm, for a relation that is Guessed.
func (r *Relation) Confirm() (held bool, notices []string, err error) { return r.contents.Confirm() }

// Files returns the files, with their values of the columns that PartitionFields returns.
func (r *Relation) Files() []dataset.File { return r.files }

// PartitionFields returns the columns that the files do not hold.
func (r *Relation) PartitionFields() []types.Field { return r.partitions }

// Rows implements dataset.Relation.
func (r *Relation) Rows() (rows int64) {
	for file := range r.files {
		rows += r.rowsOf(file)
	}
	return rows
}

func (r *Relation) rowsOf(file int) (rows int64) {
	for _, unit := range r.contents.Units[file] {
		rows += unit.Rows
	}
	return rows
}

// Stats implements dataset.Relation.
func (r *Relation) Stats(field int) dataset.ColumnStats {
	at := r.fields[field]
	if partition := at - len(r.contents.Schema); partition >= 0 {
		return r.partitionStats(partition)
	}
	if r.contents.Stats == nil {
		return dataset.ColumnStats{Min: types.NullValue, Max: types.NullValue, Width: 8}
	}
	return r.contents.Stats(at)
}

func (r *Relation) partitionStats(partition int) dataset.ColumnStats {
	stats := dataset.ColumnStats{Min: types.NullValue, Max: types.NullValue, Width: 8}
	var values []types.Value
	var nulls int64
	for i, file := range r.files {
		if value := file.Partition[partition]; value.Null {
			nulls += r.rowsOf(i)
		} else {
			values = append(values, value)
		}
	}
	slices.SortFunc(values, func(a, b types.Value) int { return fileformat.Compare(r.partitions[partition].Type, a, b) })
	if values = slices.CompactFunc(values, types.Value.Identical); len(values) > 0 {
		stats.Min, stats.Max = values[0], values[len(values)-1]
	}
	stats.Distinct, stats.NullFraction = float64(len(values)), float64(nulls)/float64(max(r.Rows(), 1))
	return stats
}
