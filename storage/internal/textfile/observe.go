package textfile

import (
	"errors"
	"io"

	"github.com/chert-sql/chert/storage/internal/fileformat"
)

// Observe has a format read the rows that a study looks at, in parts and several at a time.
// It returns the findings in the parts of each file, in order. see returns one, and its number of rows.
func Observe[F any](s *Study, layout func(file int) Layout, see func(file int, in *Input) (F, int64, error)) ([][]F, error) {
	findings := make([][]F, len(s.Request.Files))
	s.units = make([][]fileformat.Unit, len(findings))
	return findings, fileformat.Parallel(len(findings), func(file int) error {
		return s.withText(file, func(t *Text) (err error) {
			o := observer[F]{Study: s, text: t, layout: layout(file), see: func(in *Input) (F, int64, error) { return see(file, in) }}
			if s.Survey {
				findings[file], s.units[file], err = o.survey()
			} else {
				findings[file], s.units[file], err = o.glance(file)
			}
			return err
		})
	})
}

type observer[F any] struct {
	*Study
	text   *Text
	layout Layout
	see    func(*Input) (F, int64, error)
}

func (o observer[F]) part(in *Input, start, end int64) (found F, rows int64, err error) {
	defer in.Close()
	in.ctx = o.ctx
	if err := in.begin(o.text, start, end, o.layout); err != nil {
		return found, 0, err
	}
	return o.see(in)
}

func (o observer[F]) unitBytes() int64 {
	if !o.text.plain() || o.layout.Whole {
		return toEnd / 2
	}
	return max(leastUnitBytes, o.text.Size/mostUnits)
}

// evenCuts returns where units begin, whatever stands there.
func (o observer[F]) evenCuts() []int64 {
	cuts := []int64{0}
	for at := o.unitBytes(); at < o.text.Size; at += o.unitBytes() {
		cuts = append(cuts, at)
	}
	return cuts
}

func (o observer[F]) unitsAt(cuts []int64, rows float64) (units []fileformat.Unit) {
	cuts, size := append(cuts, o.text.Size), o.text.Size
	for i, end := range cuts[1:] {
		bytes := end - cuts[i]
		unit := fileformat.Unit{Start: cuts[i], End: end, Offset: cuts[i], Rows: int64(rows*float64(bytes)/float64(max(size, 1)) + 0.5), Cost: bytes}
		if o.text.compressed() {
			unit.Cost *= 2 * expansion
		}
		units = append(units, unit)
	}
	return units
}

func (o observer[F]) glance(file int) ([]F, []fileformat.Unit, error) {
	in := &Input{stop: o.layout.Skip + o.sample}
	if file >= sampledFiles {
		in.stop = o.layout.Skip + min(o.sample, glanceBytes)
	}
	found, rows, err := o.part(in, 0, toEnd)
	cuts, estimate := []int64{0}, float64(rows)
	if !in.Last {
		o.mutex.Lock()
		o.partial = true
		o.mutex.Unlock()
		size := o.text.Size
		if o.text.compressed() {
			size *= expansion
		}
		cuts, estimate = o.evenCuts(), estimate*max(1, float64(size)/float64(max(in.Offset(in.At), 1)))
	}
	return []F{found}, o.unitsAt(cuts, estimate), err
}

func (o observer[F]) survey() ([]F, []fileformat.Unit, error) {
	cuts := append(o.evenCuts(), o.text.Size)
	findings, counts, starts := make([]F, len(cuts)-1), make([]int64, len(cuts)-1), make([]int64, len(cuts)-1)
	// The first error in order is real, since the parts before it ended where they should.
	err := fileformat.Parallel(len(findings), func(i int) error {
		return fileformat.WithFile(o.ctx, o.Request.System, o.text.File, func(at io.ReaderAt) (err error) {
			own, text := o, *o.text
			own.text, text.at = &text, at
			in := &Input{Guessed: true, onFill: func(offset int64) {
				if i > 0 && starts[i] == 0 {
					starts[i] = offset
				}
			}}
			findings[i], counts[i], err = own.part(in, cuts[i], cuts[i+1])
			return err
		})
	})
	if errors.Is(err, ErrCut) {
		return o.surveyInOrder()
	}
	var rows int64
	for _, count := range counts {
		rows += count
	}
	return findings, o.unitsAt(starts, float64(rows)), fileformat.Certain(err)
}

// surveyInOrder reads a file from its start, which is the only sure way to find its records.
func (o observer[F]) surveyInOrder() ([]F, []fileformat.Unit, error) {
	o.mutex.Lock()
	o.recut = true
	o.mutex.Unlock()
	cuts := []int64{0}
	found, rows, err := o.part(&Input{onFill: func(offset int64) {
		if offset-cuts[len(cuts)-1] >= o.unitBytes() {
			cuts = append(cuts, offset)
		}
	}}, 0, toEnd)
	return []F{found}, o.unitsAt(cuts, float64(rows)), err
}
