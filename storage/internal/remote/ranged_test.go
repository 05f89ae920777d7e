package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/chert-sql/chert/storage/internal/filesystem"
)

// counted is a file whose bytes follow from their offsets.
type counted struct {
	*rangedFile
	t               *testing.T
	requests, bytes atomic.Int64
}

// Only every 251st byte is set, which keeps large files cheap.
func pattern(data []byte, offset int64) {
	for i := (251 - offset%251) % 251; i < int64(len(data)); i += 251 {
		data[i] = byte((offset+i)/251) | 1
	}
}

func newCounted(t *testing.T, size int64) *counted {
	c := &counted{t: t}
	c.rangedFile = newRangedFile(t.Context(), size, func(_ context.Context, data []byte, offset int64) error {
		if len(data) == 0 || offset+int64(len(data)) > size {
			t.Errorf("a request for %d bytes at %d of %d", len(data), offset, size)
		}
		c.requests.Add(1)
		c.bytes.Add(int64(len(data)))
		pattern(data, offset)
		return nil
	})
	return c
}

func (c *counted) read(offset, length int64) {
	c.t.Helper()
	got, want := make([]byte, length), make([]byte, max(min(length, c.size-offset), 0))
	pattern(want, offset)
	n, err := c.ReadAt(got, offset)
	if !bytes.Equal(got[:n], want) || (err == io.EOF) != (len(want) < len(got)) || err != nil && err != io.EOF {
		c.t.Fatalf("%d bytes at %d of %d: got %d, %v", length, offset, c.size, n, err)
	}
	var held int64
	for _, b := range c.held {
		held += b.End - b.Start
	}
	if held > mostHeld {
		c.t.Fatalf("%d bytes are held", held)
	}
}

func TestAPanicInTheBackgroundFailsTheCall(t *testing.T) {
	file := newRangedFile(t.Context(), 10, func(context.Context, []byte, int64) error { panic("broken") })
	_, reading := file.ReadAt(make([]byte, 1), 0)
	_, calling := interruptible(t.Context(), func() (int, error) { panic("broken") })
	for _, err := range []error{reading, calling} {
		if err == nil || !strings.Contains(err.Error(), "internal error: broken") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnyReadsGiveTheFilesBytes(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		size := 1 + random.Int64N(1<<(5+seed))
		file, next := newCounted(t, size), int64(0)
		for range 40 {
			if random.IntN(8) == 0 { // A damaged footer may give any ranges.
				start := random.Int64N(size) - 3
				file.Expect([]filesystem.Range{{Start: start, End: start + random.Int64N(size)}, {Start: start + size/2, End: random.Int64N(2 * size)}})
			}
			if random.IntN(3) == 0 {
				next = random.Int64N(size + 2)
			}
			length := random.Int64N(size/8 + 2)
			file.read(next, length)
			next += length
		}
	}
}

func TestNearRangesShareARequest(t *testing.T) {
	file := newCounted(t, 100<<20)
	ranges := []filesystem.Range{{Start: 4, End: 1000}, {Start: 9000, End: 20000}, {Start: 50 << 20, End: 51 << 20}}
	if file.Expect(ranges); len(file.held) > 0 {
		t.Error("a request came before any read")
	}
	for _, r := range ranges {
		file.read(r.Start, 10)
		file.read(r.Start+10, r.End-r.Start-10)
	}
	if file.requests.Load() != 2 || file.bytes.Load() != 19996+1<<20 {
		t.Errorf("%d requests fetched %d bytes", file.requests.Load(), file.bytes.Load())
	}
}

func TestColumnsLargerThanTheBufferAreFetchedAboutOnce(t *testing.T) {
	const columns, chunk, page = 20, 10 << 20, 128 << 10
	file := newCounted(t, columns*chunk)
	var ranges []filesystem.Range
	for i := range int64(columns) {
		ranges = append(ranges, filesystem.Range{Start: i * chunk, End: (i + 1) * chunk})
	}
	file.Expect(ranges)
	for at := int64(0); at < chunk; at += page {
		for _, r := range ranges {
			file.read(r.Start+at, page)
		}
	}
	if file.bytes.Load() > file.size*13/10 {
		t.Errorf("%d bytes were fetched of %d", file.bytes.Load(), file.size)
	}
}

func TestARunOfSmallReadsTakesFewRequests(t *testing.T) {
	file := newCounted(t, 32<<20)
	for at := int64(0); at < file.size; at += 4096 {
		file.read(at, 4096)
	}
	if file.requests.Load() > 40 || file.bytes.Load() != file.size {
		t.Errorf("%d requests fetched %d bytes", file.requests.Load(), file.bytes.Load())
	}
}

func TestABrokenAnswerIsResumed(t *testing.T) {
	const text = "0123456789"
	broken := errors.New("reset")
	open := func(_ context.Context, start, end int64) (io.ReadCloser, error) {
		return io.NopCloser(io.MultiReader(bytes.NewBufferString(text[start:min(start+4, end)]), iotest.ErrReader(broken))), nil
	}
	data := make([]byte, 7)
	if err := (config{Attempts: 2}).resuming(open)(t.Context(), data, 2); err != nil || string(data) != "2345678" {
		t.Errorf("got %q, %v", data, err)
	}
	if err := (config{Attempts: 1}).resuming(open)(t.Context(), data, 2); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}
