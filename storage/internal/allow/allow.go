// Package allow confines statements to the paths and URLs that an operator has listed.
package allow

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/redact"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/storage/internal/filesystem"
)

// List says what may be reached. Its paths are canonical, and each covers what lies beneath it. The zero List allows nothing.
type List struct {
	Read, Write []string
	// Hidden is refused even beneath an allowed folder. A path that ends in * stands for all that begin like it.
	Hidden []string
}

// New returns a list from paths and URLs as people write them. What may be written may also be read.
func New(read, write, hidden []string) (list *List, err error) {
	list = &List{}
	if list.Read, err = roots(read); err != nil {
		return nil, err
	}
	if list.Write, err = roots(write); err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(list.Write, filesystem.OnWeb); at >= 0 {
		return nil, filesystem.ReadOnly(list.Write[at])
	}
	for _, path := range hidden {
		if path, err = filesystem.Resolve(path); err != nil {
			return nil, err
		}
		if real, ok := canonical(path); ok {
			list.Hidden = append(list.Hidden, real)
		}
	}
	return list, nil
}

func roots(given []string) (paths []string, _ error) {
	for _, text := range given {
		path, err := root(text)
		if err != nil {
			return nil, fmt.Errorf("cannot allow %q: %w", redact.Text(text), err)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func root(text string) (string, error) {
	path, err := filesystem.Resolve(text)
	switch {
	case err != nil:
		return "", err
	case filesystem.Scheme(path) == "":
		_, err = os.Stat(path)
	case strings.ContainsAny(path, "*?#"):
		err = errors.New("it has a pattern, a query or a fragment; name a folder or a file")
	}
	if err != nil {
		return "", err
	}
	real, ok := canonical(path)
	if !ok {
		return "", errors.New("it is not a plain URL")
	}
	return real, nil
}

// Check returns an error unless a resolved path may be read, or with write changed.
// The error does not tell whether anything is there.
func (l *List) Check(path string, write bool) error {
	real, ok := canonical(path)
	covers := func(root string) bool { return filesystem.Within(root, real) }
	ok = ok && (slices.ContainsFunc(l.Write, covers) || !write && slices.ContainsFunc(l.Read, covers)) && !l.hides(real)
	switch {
	case ok:
		return nil
	case write:
		return usererr.New("this server does not allow writing to %s", redact.Text(path)).WithHint("its operator allows a folder with --allow-write")
	}
	return usererr.New("this server does not allow reading %s", redact.Text(path)).WithHint("its operator allows a path or URL with --allow")
}

// ignoresCase is whether the system's usual disks take a name in any case.
var ignoresCase = runtime.GOOS == "darwin" || runtime.GOOS == "windows"

// folded is for comparisons with what is hidden, which must err towards a match.
func folded(path string) string {
	if ignoresCase {
		return strings.ToLower(path)
	}
	return path
}

func (l *List) hides(real string) bool {
	real = folded(real)
	return slices.ContainsFunc(l.Hidden, func(hidden string) bool {
		start, isPattern := strings.CutSuffix(folded(hidden), "*")
		return filesystem.Within(start, real) || isPattern && strings.HasPrefix(real, start)
	})
}

// checkReplace is Check for a write that takes away all that is beneath the path.
func (l *List) checkReplace(path string) error {
	if err := l.Check(path, true); err != nil {
		return err
	}
	real, _ := canonical(path)
	if slices.ContainsFunc(l.Hidden, func(hidden string) bool { return filesystem.Within(folded(real), folded(hidden)) }) {
		return usererr.New("this server does not allow replacing %s, which holds files of its own", path)
	}
	return nil
}

// canonical gives the one spelling of what a path leads to, and reports false if that is in doubt.
func canonical(path string) (string, bool) {
	switch scheme := filesystem.Scheme(path); {
	case scheme == "":
		if !filepath.IsAbs(path) || climbs(path) {
			return "", false
		}
		return filesystem.WithoutLinks(path)
	case filesystem.OnWeb(path):
		return canonicalWeb(path)
	default:
		rest := path[len(scheme):]
		return strings.Replace(scheme, "s3a", "s3", 1) + strings.TrimRight(rest, "/"), !climbs(rest)
	}
}

// climbs reports whether a path has a part that a server may take for "..". Some end a name at a semicolon or a backslash.
func climbs(path string) bool {
	return slices.Contains(strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' || r == ';' }), "..")
}

// canonicalWeb leaves out the user and the query, and keeps the escapes.
func canonicalWeb(address string) (string, bool) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || climbs(u.Path) {
		return "", false
	}
	if again, err := url.PathUnescape(u.Path); err == nil && climbs(again) { // A proxy and its server may each undo escapes.
		return "", false
	}
	host := strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return u.Scheme + "://" + host + strings.TrimRight(u.EscapedPath(), "/"), true
}
