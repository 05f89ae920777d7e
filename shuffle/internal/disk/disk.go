// Package disk keeps byte strings in Badger for as long as the process lives.
//
// Deleting Badger keys frees no space soon, so values go into a series of stores,
// each in a directory of its own that is removed whole once all its values are
// freed. Only a few stores are open at a time, which bounds mapped memory.
// Nothing touches the disk before the first Put. Given several folders, the stores go to each in turn.
//
// A key is a big-endian uint64 that counts up from 0 in each store. A value takes
// consecutive keys, one for each piece of up to 2 MiB. Which value is which is
// known only from the Refs in memory: no later process reads these stores.
package disk

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"

	"github.com/chert-sql/chert/internal/scratch"
)

const (
	pieceSize     = 2 << 20
	keyOverhead   = 64 // What Badger spends on a key, roughly.
	maxOpenStores = 4
	// linger is how long an empty store waits for the next query, which would take some milliseconds to open another.
	linger = time.Second
	// StoreSize is the usual number of bytes after which the next store begins.
	StoreSize = 256 << 20
)

var errGone = errors.New("the block is no longer stored")

// Disk is the stores in a scratch directory under each of its folders. It is safe for concurrent use.
type Disk struct {
	folders   []*folder
	storeSize int64
	limit     int64 // On used, unless it is 0.
	freeSpace func(path string) (bytes int64, known bool)

	mutex   sync.Mutex
	idle    sync.WaitGroup // Counts the calls that are using a store.
	current *store         // Where Put writes; nil if it must begin one.
	open    []*store       // The least recently used first.
	used    int64          // What was written to the stores that are still there.
	sweeper *time.Timer    // Removes the current store if it has stayed empty.
	begun   int
	closed  bool
}

type store struct {
	folder  *folder
	path    string
	db      *badger.DB // Nil while closed.
	nextKey uint64
	written int64
	values  int // Those not yet freed.
	users   int
	removed bool
}

// Ref says where a value is.
type Ref struct {
	store *store
	key   uint64
	size  int
}

// New returns a Disk that will keep its files under parent and any others, and removes those that dead processes left there.
// Its files hold at most limit bytes of values, unless that is 0.
func New(parent string, storeSize, limit int64, others ...string) *Disk {
	var folders []*folder
	for _, path := range append([]string{parent}, others...) {
		Sweep(path)
		folders = append(folders, &folder{parent: path})
	}
	if limit > 0 {
		storeSize = min(storeSize, max(limit/16, 1<<20)) // Space comes back only by whole stores.
	}
	return &Disk{folders: folders, storeSize: storeSize, limit: limit, freeSpace: scratch.FreeSpace}
}

// Sweep removes the files that dead processes left under parent.
func Sweep(parent string) { scratch.Sweep(parent, scratchPrefix) }

// Put stores values, which the caller may then reuse. On an error it stores none.
func (d *Disk) Put(values [][]byte) ([]Ref, error) {
	if len(values) == 0 {
		return nil, nil
	}
	refs, db, err := d.place(values)
	if err != nil {
		return nil, writeError(err, d.folders...)
	}
	err = write(db, refs, values)
	d.leave(refs[0].store)
	if err != nil {
		d.Free(refs...)
		return nil, writeError(err, refs[0].store.folder)
	}
	return refs, nil
}

// place picks a store and keys for values, and enters the store.
func (d *Disk) place(values [][]byte) ([]Ref, *badger.DB, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.closed {
		return nil, nil, os.ErrClosed
	}
	var size int64
	for _, value := range values {
		size += int64(len(value)) + keyOverhead
	}
	if err := d.checkLimit(size); err != nil {
		return nil, nil, err
	}
	s, err := d.storeFor(size)
	if err != nil {
		return nil, nil, err
	}
	if err := d.enter(s); err != nil {
		return nil, nil, err
	}
	refs := make([]Ref, len(values))
	for i, value := range values {
		refs[i] = Ref{s, s.nextKey, len(value)}
		s.nextKey += uint64((len(value) + pieceSize - 1) / pieceSize)
	}
	s.values += len(values)
	s.written += size
	d.used += size
	if d.current = s; s.written >= d.storeSize {
		d.current = nil
	}
	return refs, s.db, nil
}

// storeFor returns the current store, or begins another if there is none or its folder is full.
func (d *Disk) storeFor(bytes int64) (*store, error) {
	if s := d.current; s != nil && d.checkSpace(s.folder, bytes) == nil {
		return s, nil
	}
	f, err := d.folderFor(bytes)
	if err == nil && f.scratch == nil {
		f.scratch, err = scratch.New(f.parent, scratchPrefix)
	}
	if err != nil {
		return nil, err
	}
	d.removeIfEmpty(d.current)
	d.begun++
	return &store{folder: f, path: filepath.Join(f.scratch.Path, strconv.Itoa(d.begun-1))}, nil
}

func write(db *badger.DB, refs []Ref, values [][]byte) error {
	batch := db.NewWriteBatch()
	defer batch.Cancel()
	for i, value := range values {
		key := refs[i].key
		for piece := range slices.Chunk(value, pieceSize) {
			if err := batch.Set(binary.BigEndian.AppendUint64(nil, key), piece); err != nil {
				return err
			}
			key++
		}
	}
	return batch.Flush()
}

// Get appends a value to dst. Badger may return damaged bytes without an error, so check them.
func (d *Disk) Get(dst []byte, ref Ref) ([]byte, error) {
	d.mutex.Lock()
	err := errGone
	if !d.closed && ref.store.values > 0 {
		err = d.enter(ref.store)
	}
	db := ref.store.db
	d.mutex.Unlock()
	if err != nil {
		return nil, err
	}
	defer d.leave(ref.store)

	dst = slices.Grow(dst, ref.size)
	err = db.View(func(txn *badger.Txn) error {
		for key, left := ref.key, ref.size; left > 0; key, left = key+1, left-pieceSize {
			item, err := txn.Get(binary.BigEndian.AppendUint64(nil, key))
			if err != nil {
				return err
			}
			if err := item.Value(func(piece []byte) error { dst = append(dst, piece...); return nil }); err != nil {
				return err
			}
		}
		return nil
	})
	return dst, err
}

// Free gives up values, each of which may be freed only once.
func (d *Disk) Free(refs ...Ref) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, ref := range refs {
		ref.store.values--
		d.tidy(ref.store)
	}
}

// enter opens s if need be, and keeps it open until leave.
func (d *Disk) enter(s *store) error {
	if s.db == nil {
		db, err := badger.Open(storeOptions(s.path, d.storeSize).WithReadOnly(s.written > 0))
		if err != nil {
			return err
		}
		s.db = db
	}
	s.users++
	d.idle.Add(1)
	d.open = append(slices.DeleteFunc(d.open, func(other *store) bool { return other == s }), s)
	if len(d.open) > maxOpenStores {
		if i := slices.IndexFunc(d.open, func(other *store) bool {
			return other.users == 0 && other != d.current && d.checkSpace(other.folder, 0) == nil // Closing a store writes its keys.
		}); i >= 0 {
			d.shut(d.open[i])
		}
	}
	return nil
}

func (d *Disk) leave(s *store) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	s.users--
	d.tidy(s)
	d.idle.Done()
}

// tidy removes a store that holds nothing. The current one lingers while it is small, so that small queries share it.
func (d *Disk) tidy(s *store) {
	switch {
	case d.closed || s.values > 0 || s.users > 0:
	case s != d.current || s.written >= d.storeSize/4:
		d.removeIfEmpty(s)
	case d.sweeper != nil:
		d.sweeper.Reset(linger)
	default:
		d.sweeper = time.AfterFunc(linger, func() {
			d.mutex.Lock()
			defer d.mutex.Unlock()
			d.removeIfEmpty(d.current)
		})
	}
}

func (d *Disk) removeIfEmpty(s *store) {
	if d.closed || s == nil || s.removed || s.values > 0 || s.users > 0 {
		return
	}
	s.removed = true
	d.used -= s.written
	if s == d.current {
		d.current = nil
	}
	d.shut(s)
	_ = os.RemoveAll(s.path) // Close tries again.
}

func (d *Disk) shut(s *store) {
	if s.db != nil {
		if (s.removed || d.closed) && !s.db.Opts().ReadOnly {
			d.abandon(s)
		}
		_ = s.db.Close() // What it failed to flush is found missing by Get.
		s.db = nil
		d.open = slices.DeleteFunc(d.open, func(other *store) bool { return other == s })
	}
}

// abandon drops what closing a store would otherwise write, although nobody will read it again.
func (d *Disk) abandon(s *store) {
	if d.checkSpace(s.folder, 0) != nil {
		_ = s.db.DropAll() // The keys would go through a mapping to a full disk.
	}
	entries, _ := os.ReadDir(s.path)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".vlog" {
			_ = os.Truncate(filepath.Join(s.path, entry.Name()), 0) // Badger would wait for the disk to take every value.
		}
	}
}

// Close waits for calls in progress, and removes every file.
func (d *Disk) Close() error {
	d.mutex.Lock()
	if d.closed = true; d.sweeper != nil {
		d.sweeper.Stop()
	}
	d.mutex.Unlock()
	d.idle.Wait()

	d.mutex.Lock()
	defer d.mutex.Unlock()
	for len(d.open) > 0 {
		d.shut(d.open[0])
	}
	var err error
	for _, f := range d.folders {
		if f.scratch != nil {
			err, f.scratch = errors.Join(err, f.scratch.Remove()), nil
		}
	}
	return err
}

// storeOptions suit large values that are written once and soon dropped. Even small values go to
// the value log, which is a mapped file, so that the tables in Go's heap hold little but keys.
func storeOptions(path string, size int64) badger.Options {
	return badger.DefaultOptions(path).
		WithLogger(nil).
		WithMemTableSize(2 << 20).
		WithNumMemtables(2).
		WithValueThreshold(64).
		WithValueLogFileSize(max(size, 2*pieceSize)).
		WithNumCompactors(2).
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithDetectConflicts(false).
		WithMetricsEnabled(false).
		WithBypassLockGuard(true) // The scratch directory has the lock.
}
