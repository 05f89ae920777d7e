package scan

import (
	"cmp"
	"slices"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/eval"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/simd"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/storage/internal/fileformat"
)

const (
	// A key filter that passes more than this share of trialRows rests for restWindows.
	uselessShare = 0.8
	trialRows    = 8192
	restWindows  = 64
)

// step is one test of rows: the conditions on a set of columns, or a key filter.
type step struct {
	columns []int
	filter  *eval.Filter
	keys    *keyFilter

	cost         float64 // For each row of this unit, in bytes to decode.
	seen, passed float64
	rest         int
}

func newSteps(env *function.Env, selection dataset.Selection, keys []dataset.KeyFilter) (steps []*step, err error) {
	var conditions [][]*expr.Expr
	for _, condition := range selection.Filter {
		columns := positions(selection.Columns, condition)
		slices.Sort(columns)
		at := slices.IndexFunc(steps, func(s *step) bool { return slices.Equal(s.columns, columns) })
		if at < 0 {
			at, steps, conditions = len(steps), append(steps, &step{columns: columns}), append(conditions, nil)
		}
		conditions[at] = append(conditions[at], condition)
	}
	for i, s := range steps {
		if s.filter, err = eval.NewFilter(env, selection.Columns, expr.AllOf(conditions[i]...)); err != nil {
			return nil, err
		}
	}
	for _, key := range keys {
		t := selection.Columns[key.Column].Type
		steps = append(steps, &step{columns: []int{key.Column}, keys: &keyFilter{set: key.Keys, steady: key.Steady, keepsNull: key.KeepsNull, flat: vector.New(t)}})
	}
	return steps, nil
}

func reads(steps []*step, column int) bool {
	return slices.ContainsFunc(steps, func(s *step) bool { return slices.Contains(s.columns, column) })
}

// begin moves to a unit.
func (s *step) begin(rows int64, summaries []fileformat.Summary) {
	s.cost = 1
	for _, column := range s.columns {
		s.cost += 1 + float64(summaries[column].Bytes)/float64(rows)
	}
}

// mayPass reports whether a key filter may pass any of some rows. Conditions are left to the Pruner.
func (s *step) mayPass(summaries []fileformat.Summary) bool {
	if s.keys == nil || s.keys.keepsNull != nil && s.keys.keepsNull() && !summaries[s.columns[0]].NoNull {
		return true
	}
	low, high := s.keys.set.Bounds()
	if !low.Null && low.Identical(high) {
		return mayEqual(s.keys.flat.Type, summaries[s.columns[0]], low)
	}
	return overlaps(s.keys.flat.Type, summaries[s.columns[0]], low, high)
}

// order puts first the steps that drop the most rows for their cost.
func order(steps []*step) {
	slices.SortStableFunc(steps, func(a, b *step) int { return cmp.Compare(b.worth(), a.worth()) })
}

func (s *step) worth() float64 { return (s.seen - s.passed + 1) / (s.seen + 2) / s.cost }

func (s *step) resting() bool {
	if s.rest == 0 {
		return false
	}
	s.rest--
	return true
}

func (s *step) run(b *vector.Batch) (passed []int32, err error) {
	if s.keys != nil {
		passed = s.keys.run(b.Cols[s.columns[0]], b.Selected())
	} else {
		passed, err = s.filter.Select(b)
	}
	s.seen, s.passed = s.seen+float64(b.Rows()), s.passed+float64(len(passed))
	if s.seen >= trialRows {
		if s.keys != nil && !s.keys.steady && s.passed > uselessShare*s.seen {
			s.rest = restWindows
		}
		// Old rows count for less, since data is often clustered.
		s.seen, s.passed = s.seen/2, s.passed/2
	}
	return passed, err
}

// keyFilter tests a column against the keys of a join.
type keyFilter struct {
	set       dataset.KeySet
	steady    bool
	keepsNull func() bool
	flat      *vector.Vector
	out       []int32

	dict   *vector.Vector
	rows   int    // How many have used dict.
	passes []bool // For each entry of dict, once that is worth knowing.
	found  []int32
}

func (k *keyFilter) run(v *vector.Vector, rows []int32) []int32 {
	out := vector.Resize(&k.out, len(rows))
	if v.Dict == nil {
		return k.set.Select(out, rows, v)
	}
	if v.Dict != k.dict {
		k.dict, k.rows, k.passes = v.Dict, 0, k.passes[:0]
	}
	// Numbers are so cheap to test that a dictionary pays for itself sooner.
	if k.rows += len(rows); v.Type.Layout() == types.LayoutInt {
		k.rows += 3 * len(rows)
	}
	if k.rows < k.dict.Len {
		return k.set.Select(out, rows, k.flat.Flat(v, nil))
	}
	if len(k.passes) == 0 {
		vector.Zeroed(&k.passes, k.dict.Len)
		for _, entry := range k.set.Select(vector.Resize(&k.found, k.dict.Len), vector.Sequence(k.dict.Len), k.dict) {
			k.passes[entry] = true
		}
	}
	if len(rows) == len(v.Codes) {
		return simd.SelectCodes(out, v.Codes, k.passes)
	}
	n, codes, passes := 0, v.Codes, k.passes
	for _, row := range rows {
		out[n] = row
		n += vector.Bit(passes[codes[row]])
	}
	return out[:n]
}
