// Package publish is the driver's side of a write to the user's own paths.
// Tasks write in a hidden folder beside the target, and nothing shows until the commit moves it into place.
package publish

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/scratch"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/storage/internal/fileformat"
	"github.com/chert-sql/chert/storage/internal/filesystem"
	"github.com/chert-sql/chert/storage/internal/hive"
	"github.com/chert-sql/chert/storage/internal/registry"
	"github.com/chert-sql/chert/storage/internal/relation"
	"github.com/chert-sql/chert/storage/internal/remote"
	"github.com/chert-sql/chert/storage/internal/scan"
	"github.com/chert-sql/chert/storage/internal/write"
)

const stagingPrefix = ".chert-staging-"

// Write is rows on their way to a path.
type Write struct {
	relation.Opener
	target    Target
	format    *fileformat.Format
	extension string
	sink      dataset.Sink
	staging   string
	lock      *scratch.Dir // Of a local staging folder.
}

// Begin checks the target and makes the staging folder.
func Begin(o relation.Opener, target Target) (*Write, error) {
	w := &Write{Opener: o, target: target, sink: dataset.Sink{Schema: target.Schema, PartitionBy: target.PartitionBy}}
	options, err := fileformat.NewOptions(target.Options)
	if err == nil {
		err = hive.Check(target.Schema, target.PartitionBy)
	}
	if err == nil {
		err = relation.CheckReadBack(target.Path, options, target.Schema, target.PartitionBy)
	}
	if err == nil {
		err = w.locate(options)
	}
	if err == nil {
		err = w.prepare(options)
	}
	if err == nil {
		err = w.stage()
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *Write) prepare(options fileformat.Options) (err error) {
	name := ""
	if w.sink.Fragments = w.target.Mode == oneFile; w.sink.Fragments {
		_, name = filesystem.Split(w.target.Path)
	}
	if w.target.Format != "" {
		w.format, err = registry.Format(w.target.Format)
	} else if w.format, err = registry.FormatOf(w.target.Path); err != nil && name == "" {
		w.format, err = registry.Native, nil
	}
	if err != nil {
		return err
	}
	options.Drop(relation.FolderOptions...)
	w.sink.Format, w.sink.Options = w.format.Name, options
	w.sink.Options, w.extension, err = w.format.Prepare(w.request(), name)
	return err
}

func (w *Write) request() fileformat.WriteRequest {
	return write.Request(scan.Task{Env: w.Env}, w.sink)
}

// stage makes the staging folder: beside a target that is to be replaced in one step, and otherwise in it.
func (w *Write) stage() error {
	parent, _ := filesystem.Split(w.target.Path)
	if w.target.Mode == Append {
		return w.stageIn(w.target.Path)
	}
	err := w.stageIn(parent)
	if info, absent := os.Stat(w.target.Path); w.target.Mode != Replace || filesystem.Scheme(parent) != "" || absent != nil || !info.IsDir() {
		return err
	}
	if err == nil && w.canMoveIn() {
		return nil
	}
	// The folder is a mount point, or its parent is not ours to write.
	w.Close()
	return w.stageIn(w.target.Path)
}

func (w *Write) canMoveIn() bool {
	probe, moved := filesystem.Join(w.staging, "probe"), filesystem.Join(w.target.Path, stagingPrefix+randomName())
	return os.Mkdir(probe, 0o700) == nil && os.Rename(probe, moved) == nil && os.Remove(moved) == nil
}

func (w *Write) stageIn(parent string) error {
	if err := w.System.MakeFolder(w.Ctx, parent); err != nil {
		return filesystem.Explain("write to", parent, err)
	}
	if filesystem.Scheme(parent) == "" {
		scratch.Sweep(parent, stagingPrefix)
		lock, err := scratch.New(parent, stagingPrefix)
		if err != nil {
			return filesystem.Explain("write to", parent, err)
		}
		w.lock, w.staging = lock, filepath.ToSlash(lock.Path)
	} else {
		w.staging = filesystem.Join(parent, stagingPrefix+randomName())
	}
	w.sink.Directory = filesystem.Join(w.staging, randomName())
	if err := remote.Grant(w.Ctx, &w.sink.Access, w.sink.Directory); err != nil {
		return err
	}
	return filesystem.Explain("write to", parent, w.System.MakeFolder(w.Ctx, w.sink.Directory))
}

func randomName() string { return strings.ToLower(rand.Text()) }

// Sink says where the tasks write.
func (w *Write) Sink() dataset.Sink { return w.sink }

// Commit moves some of the files in the sink into place.
func (w *Write) Commit(files []write.File) error {
	err := write.Verify(w.Ctx, w.System, w.sink.Directory, files)
	if err == nil && w.target.Mode == oneFile {
		err = w.commitFile(files)
	} else if err == nil {
		err = w.commitFolder(files)
	}
	return filesystem.Explain("write", w.target.Path, err)
}

func (w *Write) staged(file write.File) string { return filesystem.Join(w.sink.Directory, file.Name) }

// join makes one file of fragments, and returns its name in the sink.
func (w *Write) join(files []write.File) (write.File, error) {
	if len(files) == 1 && w.format.WholeFragments {
		return files[0], nil
	}
	fragments := make([]dataset.File, len(files))
	for i, file := range files {
		fragments[i] = dataset.File{Path: w.staged(file), Size: file.Size, Immutable: true}
	}
	joined := write.File{Name: "joined"}
	return joined, filesystem.WriteFile(w.Ctx, w.System, w.staged(joined), func(out io.Writer) error {
		return w.format.Join(w.Ctx, out, w.System, fragments, w.request())
	})
}

func (w *Write) commitFile(files []write.File) error {
	file, err := w.join(files)
	if err == nil {
		w.keepPermissions(w.staged(file))
		err = errors.Join(w.System.Sync(w.Ctx, w.staged(file)), w.Ctx.Err())
	}
	if err == nil {
		err = w.System.Rename(w.Ctx, w.staged(file), w.target.Path)
	}
	if err == nil {
		err = w.syncParent()
	}
	return err
}

// keepPermissions sees that private output stays private when it is replaced.
func (w *Write) keepPermissions(replacement string) {
	if info, err := os.Stat(w.target.Path); err == nil && w.lock != nil {
		_ = os.Chmod(replacement, info.Mode().Perm()) // Some file systems have none.
	}
}

func (w *Write) syncParent() error {
	if w.lock == nil {
		return nil // A server has made it durable, and a bucket has no parent.
	}
	parent, _ := filesystem.Split(w.target.Path)
	if err := w.System.Sync(context.WithoutCancel(w.Ctx), parent); err != nil && !errors.Is(err, fs.ErrPermission) {
		return usererr.New("%s is written, but may not survive a loss of power: %v", w.target.Path, err)
	}
	return nil
}

// Close removes the staging folder. If that fails on a local disk, the next write beside it does.
func (w *Write) Close() {
	if w.lock != nil {
		_ = w.lock.Remove()
	} else if w.staging != "" {
		_ = w.System.Remove(context.WithoutCancel(w.Ctx), w.staging)
	}
	w.lock, w.staging = nil, ""
}
