package relation

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/storage/internal/fileformat"
	"github.com/chert-sql/chert/storage/internal/filesystem"
)

const (
	globCharacters = "*?[{"
	// maxDepth ends a walk through links that lead in a circle.
	maxDepth = 32
)

// found is a file, with the folder beneath which its path may name partitions.
type found struct {
	dataset.File
	base string
}

type lister struct {
	ctx    context.Context
	system filesystem.FileSystem
	base   string
	files  []found
	empty  []string                     // The files of no bytes that were passed over.
	ahead  map[string][]filesystem.Info // Folders that were listed before their turn.
	taken  map[string]bool              // During a glob, what it has matched: with ** there may be several ways to one file.
}

// hidden reports whether a name in a folder marks it rather than holds its data, as _SUCCESS does.
// A subfolder that ends like a marker is a partition with such a value.
func hidden(name string, folder bool) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=") ||
		!folder && (strings.HasSuffix(name, "._COPYING_") || strings.HasSuffix(name, "_$folder$"))
}

// add finds the files of one path. What exists under the very name is never taken for a glob.
func (l *lister) add(given string, mayBeAbsent bool) error {
	path, err := filesystem.Resolve(given)
	if err != nil {
		return err
	}
	info, err := l.system.Stat(l.ctx, path)
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case err == nil && info.Folder:
		l.base = path
		return l.folder(path, 0)
	case err == nil:
		l.files = append(l.files, found{info.File, path})
		return nil
	case absent && strings.ContainsAny(given, globCharacters):
		return l.glob(given, path)
	case absent && mayBeAbsent:
		return nil
	case absent:
		return l.missing(given, path)
	}
	return filesystem.Explain("read", given, err)
}

func (l *lister) missing(given, path string) error {
	folder, name := filesystem.Split(path)
	var siblings []string
	if filesystem.Scheme(path) == "" {
		infos, _ := l.system.List(l.ctx, folder) // Only a hint depends on it.
		for _, info := range infos {
			_, sibling := filesystem.Split(info.Path)
			siblings = append(siblings, sibling)
		}
	}
	return usererr.New("there is no file or folder %s", given).Suggest(name, siblings)
}

func (l *lister) list(folder string, depth int) ([]filesystem.Info, error) {
	if depth > maxDepth {
		return nil, usererr.New("the folders under %s are nested over %d deep", l.base, maxDepth)
	}
	if err := l.ctx.Err(); err != nil {
		return nil, err
	}
	infos, listed := l.ahead[folder]
	delete(l.ahead, folder)
	var err error
	if !listed {
		infos, err = l.system.List(l.ctx, folder)
	}
	slices.SortFunc(infos, func(a, b filesystem.Info) int { return strings.Compare(a.Path, b.Path) })
	return infos, filesystem.Explain("list", folder, err)
}

// listAhead lists at once the remote folders that a walk will enter, since each takes a round trip.
func (l *lister) listAhead(infos []filesystem.Info, pattern string) error {
	var folders []string
	for _, info := range infos {
		_, name := filesystem.Split(info.Path)
		if info.Folder && filesystem.Scheme(info.Path) != "" && !hidden(name, true) && doublestar.MatchUnvalidated(pattern, name) {
			folders = append(folders, info.Path)
		}
	}
	if l.ahead == nil {
		l.ahead = map[string][]filesystem.Info{}
	}
	var mutex sync.Mutex
	return fileformat.Parallel(len(folders), func(i int) error {
		held, err := l.system.List(l.ctx, folders[i])
		mutex.Lock()
		defer mutex.Unlock()
		l.ahead[folders[i]] = held
		return filesystem.Explain("list", folders[i], err)
	})
}

func (l *lister) folder(path string, depth int) error {
	infos, err := l.list(path, depth)
	if err == nil {
		err = l.listAhead(infos, "*")
	}
	for i := 0; i < len(infos) && err == nil; i++ {
		_, name := filesystem.Split(infos[i].Path)
		if name == "_delta_log" || name == ".hoodie" {
			// Their folders also hold the files of deleted rows.
			return usererr.New("%s is a Delta Lake or Hudi table, which is not supported", path)
		}
		if !hidden(name, infos[i].Folder) {
			err = l.take(infos[i], depth)
		}
	}
	return err
}

func (l *lister) take(info filesystem.Info, depth int) error {
	if l.taken[info.Path] {
		return nil
	} else if l.taken != nil {
		l.taken[info.Path] = true
	}
	switch {
	case info.Folder:
		return l.folder(info.Path, depth+1)
	case info.Size == 0:
		l.empty = append(l.empty, info.Path)
	default:
		l.files = append(l.files, found{info.File, l.base})
	}
	return nil
}

func (l *lister) glob(given, path string) error {
	// The working directory's own name is no pattern.
	from := strings.LastIndexByte(given[:strings.IndexAny(given, globCharacters)], '/') + 1
	parts := slices.DeleteFunc(strings.Split(given[from:], "/"), func(part string) bool { return part == "" || part == "." })
	for _, part := range parts {
		if !doublestar.ValidatePattern(part) || part == ".." {
			return usererr.New("%s is not a valid pattern", given)
		}
		path, _ = filesystem.Split(path)
	}
	parts = slices.CompactFunc(parts, func(a, b string) bool { return a == "**" && b == "**" })
	l.base, l.taken = path, map[string]bool{}
	defer func() { l.taken = nil }()
	before := len(l.files) + len(l.empty)
	if _, err := l.system.Stat(l.ctx, path); !errors.Is(err, fs.ErrNotExist) {
		if err := l.match(path, parts, 0); err != nil {
			return err
		}
	}
	if len(l.files)+len(l.empty) == before {
		return usererr.New("no file matches %s", given)
	}
	return nil
}

func (l *lister) match(folder string, parts []string, depth int) error {
	if parts[0] == "**" && len(parts) == 1 {
		return l.folder(folder, depth)
	}
	anyDepth, rest := parts[0] == "**", parts
	if anyDepth {
		rest = parts[1:]
	}
	infos, err := l.list(folder, depth)
	if err == nil {
		err = l.listAhead(infos, parts[0])
	}
	for i := 0; i < len(infos) && err == nil; i++ {
		info := infos[i]
		_, name := filesystem.Split(info.Path)
		if hidden(name, info.Folder) && !hidden(rest[0], info.Folder) {
			continue
		}
		matches := doublestar.MatchUnvalidated(rest[0], name)
		if matches && len(rest) == 1 {
			err = l.take(info, depth)
			continue
		}
		if matches && info.Folder {
			err = l.match(info.Path, rest[1:], depth+1)
		}
		if anyDepth && info.Folder && err == nil {
			err = l.match(info.Path, parts, depth+1)
		}
	}
	return err
}
