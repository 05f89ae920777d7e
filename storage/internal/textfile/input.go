package textfile

import (
	"context"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/limits"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/storage/internal/buffer"
	"github.com/chert-sql/chert/storage/internal/fileformat"
)

const probeBytes = 32 << 10

// Layout is what it takes to cut one file into pieces.
type Layout struct {
	Skip  int64 // The offset of the first record.
	Whole bool  // Records do not begin at lines, so the file cannot be cut.
	// Resync guesses where the first record begins in some whole lines. It is nil if every line begins one.
	Resync func(lines []byte) int `json:"-"`
}

// boundary returns where a record seems to begin, at or soon after an offset. It always gives the same answer.
func (t *Text) boundary(offset int64, layout Layout) (int64, error) {
	if offset <= layout.Skip {
		return layout.Skip, nil
	}
	probe := make([]byte, probeBytes)
	// A step leaves out the last byte, in case that is half of a line end.
	for offset--; offset < t.Size-1; offset += probeBytes - 1 {
		data := probe[:min(probeBytes, t.Size-offset)]
		if n, err := t.at.ReadAt(data, offset); n < len(data) {
			return 0, err
		}
		if _, next := LineEnd(data, false); next >= 0 {
			if layout.Resync != nil {
				next += layout.Resync(data[next:])
			}
			return offset + int64(next), nil
		}
	}
	return t.Size, nil
}

// Input is a window that moves over part of a text. The zero Input is ready for Begin.
type Input struct {
	*Text
	Data []byte
	At   int  // How much of Data is consumed. The format moves it, from record to record.
	Last bool // Whether Data reaches the end of the part.
	// Guessed means that the plan comes from a sample, and Cut that the part ends where a record only seemed to begin.
	Guessed, Cut bool

	Account *buffer.Account // Nil on the driver.
	ctx     context.Context // Nil in a task, which is stopped between windows.
	stream  *stream
	offset  int64 // Of Data.
	checked int   // How much of Data is known to be UTF-8.
	stop    int64 // Where a sample has enough.
	onFill  func(offset int64)
}

// Begin moves to a task's piece of a file.
func (in *Input) Begin(file io.ReaderAt, piece dataset.Piece, layout Layout, options *Options) error {
	t, err := Open(file, piece.File, options.encoding)
	if err != nil {
		return err
	}
	in.Guessed = options.guessed
	return in.begin(t, piece.Start, piece.End, layout)
}

func (in *Input) begin(t *Text, start, end int64, layout Layout) (err error) {
	in.Close()
	in.Text, in.Cut, layout.Skip = t, false, max(layout.Skip, t.origin())
	if !t.plain() || layout.Whole {
		start, end = 0, toEnd
	} else if in.Guessed {
		if start, err = t.boundary(start, layout); err == nil {
			end, err = t.boundary(end, layout)
		}
		if err != nil {
			return err
		}
		if start > end {
			return ErrCut
		}
		in.Cut = end < t.Size
	}
	in.Data, in.At, in.checked, in.Last, in.offset = in.Data[:0], 0, 0, false, max(start, layout.Skip)
	if in.stop == 0 {
		t.expect(in.offset, end)
	}
	if size := int(min(chunkBytes, 4*t.Size+1)); cap(in.Data) < size {
		if err := in.grow(size); err != nil {
			return err
		}
	}
	in.stream, err = t.read(in.offset, end)
	return err
}

// ErrCut is for a record that is still open at the end of a part that is Cut.
var ErrCut = fileformat.WrongGuess(usererr.New("a file was cut inside a record"))

func (in *Input) grow(size int) error {
	if in.Account != nil {
		if err := in.Account.Charge(int64(size - cap(in.Data))); err != nil {
			return err
		}
	}
	in.Data = append(make([]byte, 0, size), in.Data...)
	return nil
}

// Fill drops what is consumed and reads on. It reports false when nothing is left.
func (in *Input) Fill() (bool, error) {
	if in.ctx != nil && in.ctx.Err() != nil {
		return false, in.ctx.Err()
	}
	if in.Last || in.stop > 0 && in.Offset(in.At) >= in.stop {
		return false, nil
	}
	in.offset, in.checked = in.Offset(in.At), max(in.checked-in.At, 0)
	in.Data, in.At = in.Data[:copy(in.Data, in.Data[in.At:])], 0
	if in.onFill != nil {
		in.onFill(in.offset)
	}
	if len(in.Data) >= limits.RecordBytes {
		return false, in.Blame(usererr.New("%s: a record is longer than %d MiB", in.Place(in.offset), limits.RecordBytes>>20).
			WithHint("a quote or a bracket may be left open"))
	}
	if len(in.Data) > cap(in.Data)/2 && cap(in.Data) < limits.RecordBytes {
		if err := in.grow(min(2*cap(in.Data), limits.RecordBytes)); err != nil {
			return false, err
		}
	}
	room := cap(in.Data)
	if in.stop > 0 {
		room = int(min(int64(room), max(in.stop-in.offset, 2*int64(len(in.Data))+1)))
	}
	for len(in.Data) < room && !in.Last {
		n, err := in.stream.Read(in.Data[len(in.Data):room])
		if in.Data, in.Last = in.Data[:len(in.Data)+n], errors.Is(err, io.EOF); err != nil && !in.Last {
			return false, err
		}
	}
	return true, in.checkEncoding()
}

// Extend is Fill for the head of a file, when that has proved too short.
func (in *Input) Extend() (bool, error) {
	in.stop = in.Offset(len(in.Data)) + chunkBytes
	return in.Fill()
}

func (in *Input) checkEncoding() error {
	end := len(in.Data)
	for !in.Last && end > max(in.checked, len(in.Data)-utf8.UTFMax) {
		if end--; utf8.RuneStart(in.Data[end]) {
			break
		}
	}
	if !in.Last && !utf8.RuneStart(in.Data[min(end, len(in.Data)-1)]) {
		end = len(in.Data)
	}
	if utf8.Valid(in.Data[in.checked:end]) {
		in.checked = end
		return nil
	}
	for at := in.checked; ; {
		r, size := utf8.DecodeRune(in.Data[at:end])
		if r == utf8.RuneError && size <= 1 {
			return usererr.New("%s: the byte 0x%02X is not UTF-8", in.Place(in.Offset(at)), in.Data[at]).
				WithHint("name the file's encoding with the option encoding, such as encoding => 'windows-1252'")
		}
		at += size
	}
}

// Offset returns that of a position in Data.
func (in *Input) Offset(at int) int64 { return in.offset + int64(at) }

// Blame marks an error that a wrong guess may have caused, if the plan is a guess.
func (in *Input) Blame(err *usererr.Error) error {
	if in.Guessed {
		return fileformat.WrongGuess(err)
	}
	return err
}

// Misfit is the error for something at a position in Data that the sample did not foresee.
func (in *Input) Misfit(at int, what string) error {
	return fileformat.WrongGuess(usererr.New("%s, byte %d: %s is unlike the rows that were sampled", in.Path, in.Offset(at), what))
}

// Close frees the decoder.
func (in *Input) Close() {
	if in.stream != nil {
		in.stream.release()
		in.stream = nil
	}
}

// OneUnit gives a Reader the methods of a format whose pieces have no parts to skip.
type OneUnit struct{ begun bool }

// Reset goes back to before the unit.
func (u *OneUnit) Reset() { u.begun = false }

// NextUnit implements fileformat.Reader.
func (u *OneUnit) NextUnit() (int64, error) {
	if u.begun {
		return 0, nil
	}
	u.begun = true
	return 1, nil
}

// Summary implements fileformat.Reader.
func (*OneUnit) Summary(int) fileformat.Summary { return fileformat.Unknown }
