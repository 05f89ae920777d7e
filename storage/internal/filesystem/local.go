package filesystem

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/usererr"
)

// Local is the file system of this machine.
var Local FileSystem = local{}

type local struct{}

func describe(path string, info fs.FileInfo) Info {
	file := dataset.File{Path: path, Size: info.Size(), Modified: info.ModTime().UnixNano(), Version: version(info)}
	return Info{File: file, Folder: info.IsDir()}
}

func (local) Stat(_ context.Context, path string) (Info, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Info{}, err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return Info{}, usererr.New("%s is a pipe or a device, not a file", path)
	}
	return describe(path, info), nil
}

func (local) List(_ context.Context, folder string) ([]Info, error) {
	entries, err := os.ReadDir(folder)
	infos := make([]Info, 0, len(entries))
	for _, entry := range entries {
		path := Join(folder, entry.Name())
		switch info, err := os.Stat(path); {
		case err == nil && (info.IsDir() || info.Mode().IsRegular()):
			infos = append(infos, describe(path, info))
		case err != nil && entry.Type()&fs.ModeSymlink != 0:
			// A broken link matters only to whoever opens it.
			infos = append(infos, Info{File: dataset.File{Path: path, Size: 1}})
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	return infos, err
}

func (local) Open(_ context.Context, planned dataset.File) (File, error) {
	f, err := os.Open(Source(planned))
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err == nil && !Same(planned, describe(planned.Path, info).File) {
		err = Changed(planned)
	}
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return localFile{f, info}, nil
}

type localFile struct {
	*os.File
	opened fs.FileInfo
}

// Close does not mind that the file has been renamed or removed, which leaves its bytes as they were.
func (f localFile) Close() error {
	defer f.File.Close()
	info, err := f.Stat()
	if err == nil && (info.Size() != f.opened.Size() || !info.ModTime().Equal(f.opened.ModTime())) {
		return Changed(dataset.File{Path: f.Name()})
	}
	return err
}

func (local) Create(_ context.Context, path string) (io.WriteCloser, error) {
	f, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (local) Remove(_ context.Context, path string) error     { return os.RemoveAll(path) }
func (local) MakeFolder(_ context.Context, path string) error { return os.MkdirAll(path, 0o777) }
func (local) Rename(_ context.Context, from, to string) error { return os.Rename(from, to) }

func (local) Swap(_ context.Context, from, to string) error {
	if _, err := os.Lstat(to); errors.Is(err, fs.ErrNotExist) {
		return os.Rename(from, to)
	}
	return exchange(from, to)
}

func (local) Sync(_ context.Context, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := f.Sync(); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// WithoutLinks follows the links in as much of a local path as exists. It reports false if one leads nowhere.
func WithoutLinks(path string) (string, bool) {
	for rest := ""; ; {
		real, err := filepath.EvalSymlinks(path)
		if err == nil {
			return filepath.ToSlash(filepath.Join(real, rest)), true
		}
		// A link that leads nowhere yet could lead a write anywhere.
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 || path == filepath.Dir(path) {
			return "", false
		}
		path, rest = filepath.Dir(path), filepath.Join(filepath.Base(path), rest)
	}
}
