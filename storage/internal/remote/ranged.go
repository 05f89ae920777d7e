package remote

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"slices"
	"sort"
	"sync"

	"github.com/chert-sql/chert/storage/internal/fileformat"
	"github.com/chert-sql/chert/storage/internal/filesystem"
)

const (
	// mostHeld bounds the bytes that an open file keeps and awaits.
	mostHeld = 64 << 20
	// widestGap is how many unwanted bytes cost less than another request.
	widestGap     = 512 << 10
	largestBlock  = 8 << 20
	smallestBlock = 32 << 10
	// largestGuess bounds what is read ahead unasked, which is wasted at the end of a split.
	largestGuess = 4 << 20
	mostRequests = 8
)

// fetcher fills data from an offset of one version of a file. It is safe for concurrent use.
type fetcher func(ctx context.Context, data []byte, offset int64) error

// block is the answer to one request, once done is closed.
type block struct {
	filesystem.Range
	data    []byte
	err     error
	done    chan struct{}
	used    int64
	guessed bool
}

// rangedFile turns many small reads into few large requests, which run ahead of the reader.
// It follows the ranges that Expect gives, and elsewhere guesses that a run of adjacent reads will go on.
type rangedFile struct {
	ctx      context.Context
	cancel   context.CancelFunc
	size     int64
	fetch    fetcher
	requests chan struct{}

	mutex     sync.Mutex
	plan      []filesystem.Range // Ascending and disjoint.
	wholePlan bool               // Whether all of the plan is yet to be requested at once.
	held      []*block
	clock     int64
	runStart  int64
	runEnd    int64
}

func newRangedFile(ctx context.Context, size int64, fetch fetcher) *rangedFile {
	ctx, cancel := context.WithCancel(ctx)
	return &rangedFile{ctx: ctx, cancel: cancel, size: size, fetch: fetch, requests: make(chan struct{}, mostRequests), runEnd: -1}
}

// Expect requests nothing yet, since the reader may still decide to skip it all.
func (f *rangedFile) Expect(ranges []filesystem.Range) {
	var merged []filesystem.Range
	for _, r := range ranges {
		r.Start, r.End = max(r.Start, 0), min(r.End, f.size)
		switch last := len(merged) - 1; {
		case r.Start >= r.End:
		case last >= 0 && r.Start <= merged[last].End+widestGap:
			merged[last].End = max(merged[last].End, r.End)
		default:
			merged = append(merged, r)
		}
	}
	var total int64
	for _, r := range merged {
		total += r.End - r.Start
	}
	step := int64(largestBlock)
	if total > mostHeld {
		// The ranges are read side by side, and each needs room for the last block, this one and the next.
		step = min(max(mostHeld/int64(3*len(ranges)), smallestBlock), largestBlock)
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.plan, f.held, f.wholePlan = nil, nil, total <= mostHeld
	for _, r := range merged {
		for at := r.Start; at < r.End; at += step {
			f.plan = append(f.plan, filesystem.Range{Start: at, End: min(at+step, r.End)})
		}
	}
}

func (f *rangedFile) ReadAt(data []byte, offset int64) (n int, _ error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	for n < len(data) {
		at := offset + int64(n)
		if at >= f.size {
			return n, io.EOF
		}
		b := f.blockAt(at, int64(len(data)-n))
		select {
		case <-b.done:
		case <-f.ctx.Done():
			return n, f.ctx.Err()
		}
		if b.err != nil {
			return n, b.err
		}
		n += copy(data[n:], b.data[at-b.Start:])
	}
	return n, nil
}

// blockAt returns the block that has a byte, and requests those that should follow.
func (f *rangedFile) blockAt(at, wanted int64) *block {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	i := sort.Search(len(f.plan), func(i int) bool { return f.plan[i].End > at })
	if i == len(f.plan) || f.plan[i].Start > at {
		return f.guess(at, wanted)
	}
	b := f.need(f.plan[i], false)
	if f.wholePlan {
		f.wholePlan = false
		for _, r := range f.plan {
			f.need(r, false)
		}
	} else if i+1 < len(f.plan) && f.plan[i+1].Start == b.End {
		f.need(f.plan[i+1], false)
	}
	return b
}

// guess reads ahead as far as the run of adjacent reads has come.
func (f *rangedFile) guess(at, wanted int64) *block {
	if at != f.runEnd {
		f.runStart = at
	}
	ahead := min(at-f.runStart, largestGuess)
	f.held = slices.DeleteFunc(f.held, func(b *block) bool { return b.guessed && b.End <= at })
	from := func(start int64) *block {
		return f.need(filesystem.Range{Start: start, End: min(start+max(ahead, min(wanted, largestBlock)), f.size)}, true)
	}
	b := from(at)
	if f.runEnd = min(at+wanted, b.End); b.End < f.size && (ahead > 0 || at+wanted > b.End) {
		from(b.End)
	}
	return b
}

// need returns the block for a range, which it requests unless it is held. Any block with its first byte will do for a guess.
func (f *rangedFile) need(r filesystem.Range, guessed bool) *block {
	f.clock++
	bytes := r.End - r.Start
	for _, b := range f.held {
		if b.Range == r || guessed && b.Start <= r.Start && r.Start < b.End {
			b.used = f.clock
			return b
		}
		bytes += b.End - b.Start
	}
	for bytes > mostHeld {
		oldest := slices.MinFunc(f.held, func(a, b *block) int { return cmp.Compare(a.used, b.used) })
		f.held = slices.DeleteFunc(f.held, func(b *block) bool { return b == oldest })
		bytes -= oldest.End - oldest.Start
	}
	b := &block{Range: r, done: make(chan struct{}), used: f.clock, guessed: guessed}
	f.held = append(f.held, b)
	go f.fill(b)
	return b
}

func (f *rangedFile) fill(b *block) {
	defer close(b.done)
	select {
	case f.requests <- struct{}{}:
		b.data = make([]byte, b.End-b.Start)
		b.err = fileformat.Guarded(func() error { return f.fetch(f.ctx, b.data, b.Start) })
		<-f.requests
	case <-f.ctx.Done():
		b.err = f.ctx.Err()
	}
}

// Close has nothing to check, since every request has checked the version.
func (f *rangedFile) Close() error {
	f.cancel()
	f.Expect(nil)
	return nil
}

// resuming makes a fetcher that goes on from where a broken answer ended. open gives the bytes from start to end.
func (c config) resuming(open func(ctx context.Context, start, end int64) (io.ReadCloser, error)) fetcher {
	return func(ctx context.Context, data []byte, offset int64) error {
		return c.retry(ctx, func() error {
			body, err := open(ctx, offset, offset+int64(len(data)))
			if err != nil {
				return err
			}
			defer body.Close()
			n, err := io.ReadFull(body, data)
			if data, offset = data[n:], offset+int64(n); err == io.EOF {
				return io.ErrUnexpectedEOF // The file does not end here.
			}
			return err
		})
	}
}
