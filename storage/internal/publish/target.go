package publish

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/storage/internal/fileformat"
	"github.com/chert-sql/chert/storage/internal/filesystem"
	"github.com/chert-sql/chert/storage/internal/write"
)

// Mode says what becomes of the target.
type Mode uint8

// The modes.
const (
	ByOptions Mode = iota // As COPY does: one file, or a folder that is replaced or added to only if an option says so.
	Replace               // A folder is replaced whole.
	Append                // A folder gets more files, and loses those that Target.Drop picks.
	oneFile
)

// WithoutMode returns options but for those that choose the mode, which speak of one write only.
func WithoutMode(given map[string]string) map[string]string {
	kept := maps.Clone(given)
	maps.DeleteFunc(kept, func(name, _ string) bool {
		return strings.EqualFold(name, "overwrite") || strings.EqualFold(name, "append")
	})
	return kept
}

// Target is where rows are to go.
type Target struct {
	Path, Format string
	Options      map[string]string
	Schema       []types.Field
	PartitionBy  int
	Mode         Mode
	// Drop, if set, returns the files that give way to those written.
	Drop func(written []write.File) ([]string, error)
	// Database is a directory that must not be touched, or "".
	Database string
}

// locate settles the path and the mode. It takes its options away.
func (w *Write) locate(options fileformat.Options) (err error) {
	t, given := &w.target, w.target.Path
	if t.Path, err = filesystem.Resolve(given); err != nil {
		return err
	}
	if filesystem.OnWeb(t.Path) {
		return filesystem.ReadOnly(t.Path)
	}
	if real, err := filepath.EvalSymlinks(t.Path); err == nil && filesystem.Scheme(t.Path) == "" {
		t.Path = filepath.ToSlash(real)
	}
	overwrite, err1 := options.Bool("overwrite", false)
	_, overwriteGiven := options.Get("overwrite")
	add, err2 := options.Bool("append", false)
	rows, err3 := options.Count("maxRecordsPerFile", 0, 0)
	options.Drop("overwrite", "append", "maxRecordsPerFile")
	info, err := w.System.Stat(w.Ctx, t.Path)
	exists := err == nil
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err := errors.Join(err1, err2, err3, filesystem.Explain("write", given, err)); err != nil {
		return err
	}
	w.sink.FileRows = int64(rows)
	switch toFolder := t.PartitionBy > 0 || rows > 0 || add || info.Folder || strings.HasSuffix(given, "/"); {
	case overwrite && add:
		return usererr.New("the options overwrite and append exclude each other")
	case t.Mode == Replace && (add || overwriteGiven && !overwrite):
		return usererr.New("this statement replaces %s, which its options say to keep", given).WithHint("COPY with the option append adds to a folder")
	case t.Mode != ByOptions:
	case !toFolder && exists && overwriteGiven && !overwrite:
		return usererr.New("the file %s exists, and the option overwrite is false", given)
	case !toFolder:
		t.Mode = oneFile
	case add:
		t.Mode = Append
	default:
		held, err := w.System.List(w.Ctx, t.Path)
		if err != nil && exists && info.Folder && !overwrite {
			return filesystem.Explain("list", given, err)
		}
		if len(held) > 0 && !overwrite {
			return usererr.New("the folder %s is not empty", given).WithHint("add the option overwrite to replace it, or append to add to it")
		}
		t.Mode = Replace
	}
	if t.Mode != oneFile && exists && !info.Folder {
		return usererr.New("cannot write a folder at %s, which is a file", given)
	}
	return w.guard(given)
}

// guard refuses the targets that can only be mistakes.
func (w *Write) guard(given string) error {
	t := &w.target
	real := func(path string, _ error) string {
		path, _ = filepath.EvalSymlinks(path)
		return filepath.ToSlash(path)
	}
	target := t.Path
	if resolved, ok := filesystem.WithoutLinks(target); ok && filesystem.Scheme(target) == "" {
		target = resolved // It need not exist yet.
	}
	if database := real(t.Database, nil); t.Database != "" &&
		(filesystem.Within(database, target) || t.Mode == Replace && filesystem.Within(t.Path, database)) {
		return usererr.New("cannot write to %s, which would damage the database in %s", given, t.Database)
	}
	if t.Mode == Replace && (filesystem.Within(t.Path, real(os.Getwd())) || filesystem.Within(t.Path, real(os.UserHomeDir()))) {
		return usererr.New("cannot replace %s, which holds the working directory or the home directory", given)
	}
	if folder, _ := filesystem.Split(t.Path); strings.HasSuffix(folder, ":/") && t.Mode != Append {
		return usererr.New("cannot replace %s, which is a whole bucket or server", given)
	}
	return nil
}
