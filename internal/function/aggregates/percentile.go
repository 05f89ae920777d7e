package aggregates

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
)

// The percentages of a call are a constant DOUBLE, or an array of them for an array of results.
var percentages = function.OneOf(function.Double, function.Of(types.Array(types.Double))).Const()

// Every exact percentile is a call of percentile or percentile_disc on a value, percentages, whether the order is descending, and perhaps a frequency.
func init() {
	define("percentile(x, percentage | array[, frequency])", "The value at a share from 0 to 1 of the sorted values, interpolated between neighbours.", newExactPercentile).
		Takes(summable, percentages, function.Integral.Optional()).
		Binds(func(_ *function.Env, args []*expr.Expr) (*expr.Expr, error) {
			return percentileOf("percentile", args[0], args[1], false, args[2:]...)
		})
	define("median(x)", "The middle value, or the mean of the two middle ones.", nil).Takes(summable).
		Binds(func(_ *function.Env, args []*expr.Expr) (*expr.Expr, error) {
			return percentileOf("percentile", args[0], function.DoubleLiteral(0.5), false)
		})
	inverseDistribution(define("percentile_cont(percentage) WITHIN GROUP (ORDER BY x)", "The percentile, interpolated between neighbours.", nil), "percentile")
	inverseDistribution(define("percentile_disc(percentage) WITHIN GROUP (ORDER BY x)",
		"The first value up to which the rows make at least that share of all.", newExactPercentile).Safe(), "percentile_disc")
}

func inverseDistribution(d *function.Definition, name string) {
	misuse := usererr.New("%s needs WITHIN GROUP with one key, and takes no DISTINCT", d.Name).WithHint("usage: %s", d.Signature)
	d.Bind = func(*function.Env, []*expr.Expr) (*expr.Expr, error) { return nil, misuse }
	d.WithinGroup = func(env *function.Env, args []*expr.Expr, order []expr.SortKey, distinct bool) (*expr.Expr, error) {
		if len(args) != 1 || len(order) != 1 || distinct {
			return nil, misuse
		}
		args, err := function.Args(env, d.Name, []*expr.Expr{args[0], order[0].Expr}, percentages, summable)
		if err != nil {
			return nil, err
		}
		return percentileOf(name, args[1], args[0], order[0].Descending)
	}
}

func percentileOf(name string, x, shares *expr.Expr, descending bool, frequency ...*expr.Expr) (*expr.Expr, error) {
	t := types.Double
	switch x.Type.Kind {
	case types.KindYearMonth:
		t = types.YearMonth
	case types.KindDayTime:
		t = types.DayTime
	}
	t, err := quantileType(t, shares)
	return expr.Call(name, t, append([]*expr.Expr{x, shares, expr.Bool(descending)}, frequency...)...), err
}

// quantileType checks the percentages, and returns t or an array of t.
func quantileType(t types.Type, shares *expr.Expr) (types.Type, error) {
	values := []types.Value{shares.Value}
	if shares.Type.Kind == types.KindArray && !shares.Value.Null {
		t, values = types.Array(t), shares.Value.Items
	}
	if slices.ContainsFunc(values, func(v types.Value) bool { return v.Null || !(v.Float() >= 0 && v.Float() <= 1) }) {
		return t, usererr.At(shares.Span, "a percentage must be between 0.0 and 1.0")
	}
	return t, nil
}

// quantiles writes the results of a call for its percentages.
type quantiles struct {
	shares []float64
	many   bool
}

func newQuantiles(shares *expr.Expr) quantiles {
	if shares.Type.Kind != types.KindArray {
		return quantiles{shares: []float64{shares.Value.Float()}}
	}
	q := quantiles{many: true}
	for _, share := range shares.Value.Items {
		q.shares = append(q.shares, share.Float())
	}
	return q
}

// write sets a row of out from a group of that many values.
func (q quantiles) write(out *vector.Vector, row int, values int64, at func(share float64) float64) {
	if values == 0 || len(q.shares) == 0 {
		out.SetNull(row)
		return
	}
	if q.many {
		row, out = growArray(out, row, len(q.shares)), out.Children[0]
	}
	for i, share := range q.shares {
		setDouble(out, row+i, at(share))
	}
}

type percentile struct {
	bag // Of sort keys, and perhaps frequencies.
	quantiles
	discrete, descending, weighted bool

	keys     *vector.Vector
	scratch  []int64
	weighing []weighed
}

type weighed struct{ key, weight int64 }

func newPercentile(call *expr.Expr) *percentile {
	return &percentile{
		bag: newBag(slices.Repeat([]types.Type{types.BigInt}, len(call.Args)-2)...), quantiles: newQuantiles(call.Args[1]), keys: vector.New(types.BigInt),
		discrete: call.Name == "percentile_disc", descending: call.Args[2].IsBool(true), weighted: len(call.Args) > 3,
	}
}

func (p *percentile) sortKeys(v *vector.Vector) *vector.Vector {
	p.keys.Reset(v.Len)
	keys := p.keys.Ints
	if v.Floats != nil {
		for row, x := range v.Floats[:len(keys)] {
			keys[row] = sortKey(x)
		}
		return p.keys
	}
	for row := range keys {
		keys[row] = sortKey(double(v, row))
	}
	return p.keys
}

func (p *percentile) columns(args []*vector.Vector) ([]*vector.Vector, error) {
	if p.weighted && slices.ContainsFunc(args[3].Ints, func(weight int64) bool { return weight < 0 }) {
		return nil, usererr.New("the frequency of percentile cannot be negative")
	}
	return []*vector.Vector{p.sortKeys(args[0]), args[len(args)-1]}, nil
}

func (p *percentile) Update(groups []int32, args []*vector.Vector) error {
	columns, err := p.columns(args)
	if err == nil {
		p.keep(groups, columns, nil)
	}
	return err
}

// answer writes the percentiles of a group of that many values, given a way to find the key of each rank from 0.
func (p *percentile) answer(out *vector.Vector, row int, values int64, keyAt func(rank int64) int64) {
	at := func(rank float64) float64 {
		if p.descending {
			return fromSortKey(keyAt(values - 1 - int64(rank)))
		}
		return fromSortKey(keyAt(int64(rank)))
	}
	p.write(out, row, values, func(share float64) float64 {
		if p.discrete {
			return at(max(math.Ceil(float64(values)*share)-1, 0))
		}
		position := float64(values-1) * share
		below, above := math.Floor(position), math.Ceil(position)
		low := at(below)
		if below == above {
			return low
		}
		if high := at(above); high != low {
			return (above-position)*low + (position-below)*high
		}
		return low
	})
}

func (p *percentile) Result(out *vector.Vector, first int) error {
	for row := range out.Len {
		entries := p.of(first + row)
		if p.weighted {
			p.answerWeighted(out, row, entries)
			continue
		}
		keys := vector.Resize(&p.scratch, len(entries))
		for i, entry := range entries {
			keys[i] = p.entries.Children[0].Ints[entry]
		}
		p.answerFrom(out, row, keys)
	}
	return nil
}

// answerFrom reorders the keys.
func (p *percentile) answerFrom(out *vector.Vector, row int, keys []int64) {
	last := -1 // No key before it is greater, and none after it less.
	keyAt := func(rank int64) int64 {
		switch at := int(rank); {
		case at > last:
			quickSelect(keys[last+1:], at-last-1)
		case at < last:
			quickSelect(keys[:last], at)
		}
		last = int(rank)
		return keys[rank]
	}
	if len(p.shares) > bits.Len(uint(len(keys)))/2 {
		slices.Sort(keys)
		keyAt = func(rank int64) int64 { return keys[rank] }
	}
	p.answer(out, row, int64(len(keys)), keyAt)
}

func (p *percentile) answerWeighted(out *vector.Vector, row int, entries []int32) {
	all := vector.Resize(&p.weighing, len(entries))
	for i, entry := range entries {
		all[i] = weighed{p.entries.Children[0].Ints[entry], p.entries.Children[1].Ints[entry]}
	}
	slices.SortFunc(all, func(a, b weighed) int { return cmp.Compare(a.key, b.key) })
	var total int64
	for i := range all {
		total += all[i].weight
		all[i].weight = total
	}
	p.answer(out, row, total, func(rank int64) int64 {
		return all[sort.Search(len(all)-1, func(i int) bool { return all[i].weight > rank })].key
	})
}
