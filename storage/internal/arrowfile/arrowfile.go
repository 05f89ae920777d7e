// Package arrowfile is Arrow's IPC format, which is also Feather 2. It writes the file form, and reads the
// stream form too. Its units are record batches, counted from 0; a stream is a single unit.
package arrowfile

import (
	"context"
	"errors"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/chert-sql/chert/internal/arrowconv"
	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/result"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/storage/internal/fileformat"
	"github.com/chert-sql/chert/storage/internal/filesystem"
)

// Format is Arrow.
var Format = &fileformat.Format{
	Name: "arrow", Aliases: []string{"feather", "ipc"}, Extensions: []string{".arrow", ".feather", ".ipc", ".arrows"},
	Describe: describe, NewReader: newReader,
	Prepare: prepare, NewEncoder: newEncoder, Join: join, WholeFragments: true,
}

// A record batch is written once it has this many rows or bytes.
const (
	batchRows  = 1 << 16
	batchBytes = 16 << 20
)

func checkOptions(options fileformat.Options) (compression string, err error) {
	if err := options.Allow("Arrow", "compression"); err != nil {
		return "", err
	}
	return options.Choice("compression", "none", "uncompressed", "lz4", "zstd")
}

func prepare(request fileformat.WriteRequest, _ string) (fileformat.Options, string, error) {
	_, err := checkOptions(request.Options)
	return request.Options, ".arrow", err
}

// counter is an io.WriteSeeker that can only tell where it is, which is all that Arrow's writer asks.
type counter struct {
	out     io.Writer
	written int64
}

func (c *counter) Write(data []byte) (int, error) {
	n, err := c.out.Write(data)
	c.written += int64(n)
	return n, err
}

func (c *counter) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekCurrent {
		return 0, errors.ErrUnsupported
	}
	return c.written, nil
}

type encoder struct {
	writer *ipc.FileWriter
	schema *arrow.Schema
	held   *vector.Batch
}

func open(out io.Writer, request fileformat.WriteRequest) (*encoder, error) {
	compression, err := checkOptions(request.Options)
	if err != nil {
		return nil, err
	}
	e := &encoder{schema: arrowconv.Schema(request.Schema), held: vector.NewBatch(result.TypesOf(request.Schema))}
	options := []ipc.Option{ipc.WithSchema(e.schema)}
	switch compression {
	case "lz4":
		options = append(options, ipc.WithLZ4())
	case "zstd":
		options = append(options, ipc.WithZstd())
	}
	e.writer, err = ipc.NewFileWriter(&counter{out: out}, options...)
	return e, err
}

func newEncoder(out io.Writer, request fileformat.WriteRequest) (fileformat.Encoder, error) {
	return open(out, request)
}

func (e *encoder) Write(b *vector.Batch) error {
	if e.held.Append(b); e.held.Len < batchRows && e.held.Size() < batchBytes {
		return nil
	}
	return e.Flush()
}

func (e *encoder) Buffered() int64 { return e.held.Size() }

func (e *encoder) Flush() error {
	if e.held.Len == 0 {
		return nil
	}
	defer e.held.Reset()
	record, err := arrowconv.Record(e.schema, e.held)
	if err != nil {
		return err
	}
	return e.writer.Write(record)
}

func (e *encoder) Finish() error {
	if err := e.Flush(); err != nil {
		return err
	}
	return e.writer.Close()
}

func join(ctx context.Context, out io.Writer, system filesystem.Files, fragments []dataset.File, request fileformat.WriteRequest) error {
	e, err := open(out, request)
	for i := 0; i < len(fragments) && err == nil; i++ {
		err = fileformat.WithFile(ctx, system, fragments[i], func(at io.ReaderAt) error {
			s, err := openSource(at, fragments[i], nil)
			for batch := 0; err == nil && batch < s.batches(); batch++ {
				var record arrow.Record
				if record, err = s.record(batch); err == nil {
					err = e.writer.Write(record)
				}
			}
			return err
		})
	}
	if err != nil {
		return err
	}
	return e.Finish()
}
