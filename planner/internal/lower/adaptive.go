package lower

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/rdd"
	"github.com/chert-sql/chert/internal/settings"
)

// Adaptive execution is part of lowering: where a shuffle's real size could change
// what is built on it, its map stage runs first. Nothing is planned twice.

// measure runs the map stage that f reads. It reports false if the plan must go by estimates.
func (l *lowerer) measure(f *flow) (rdd.Statistics, bool) {
	if !l.adaptive || l.err != nil || f.Kind == rdd.Narrow || f.Slices != nil {
		return rdd.Statistics{}, false
	}
	measured, err := l.cluster.Materialize(f.Shuffle)
	l.err, f.rows = err, float64(measured.Rows)
	return measured, err == nil
}

func (l *lowerer) note(f flow, format string, args ...any) {
	l.notes[f.Shuffle] = append(l.notes[f.Shuffle], fmt.Sprintf(format, args...))
}

func bytesText[N int64 | float64](bytes N) string { return humanize.IBytes(uint64(max(bytes, 0))) }

// coalesced gives small partitions of a shuffle to one task.
func (l *lowerer) coalesced(f flow) flow {
	if f.partitions <= l.cluster.Slots || !settings.CoalescePartitions.Get(l.env.Settings) {
		return f // Too few tasks would be saved to wait for.
	}
	measured, ok := l.measure(&f)
	if !ok {
		return f
	}
	var parts []rdd.Slice
	most := measured.Bytes / max(measured.Rows, 1) * rowsPerPartition
	for _, run := range l.pack(measured.Sizes, most, func(int) bool { return false }) {
		parts = append(parts, f.slice(run))
	}
	if len(parts) < f.partitions {
		l.note(f, "coalesced %d partitions into %d, since they hold %s", f.partitions, len(parts), bytesText(measured.Bytes))
		f = f.sliced(parts)
	}
	return f
}

func (f flow) sliced(parts []rdd.Slice) flow {
	f.Slices, f.partitions, f.coalesced = parts, len(parts), true
	return f
}

// run is the partitions from first up to end.
type run struct{ first, end int }

func (f flow) slice(r run) rdd.Slice {
	return rdd.Slice{First: r.first, End: r.end, EndMap: f.Shuffle.Parent.Partitions}
}

// pack joins neighbours while they stay within most bytes, and a size that leaves work for every slot.
func (l *lowerer) pack(sizes []int64, most int64, alone func(partition int) bool) (runs []run) {
	target := int64(-1)
	if values := l.env.Settings; settings.CoalescePartitions.Get(values) {
		var total int64
		for _, size := range sizes {
			total += size
		}
		// The slack lets a slot's share be one task although partitions do not add up to it exactly.
		share := total / int64(l.cluster.Slots)
		target = max(min(settings.AdvisoryPartitionSize.Get(values), most, share+share/8), settings.MinPartitionSize.Get(values))
	}
	var filled int64
	for p, size := range sizes {
		if p == 0 || alone(p) || alone(p-1) || filled+size > target {
			runs, filled = append(runs, run{first: p}), 0
		}
		runs[len(runs)-1].end, filled = p+1, filled+size
	}
	return runs
}

// balance coalesces and splits the partitions of a join whose sides are both shuffled. It returns the side to build.
func (l *lowerer) balance(kind expr.JoinKind, sides [2]*joinSide, build int) int {
	var measured [2]rdd.Statistics
	for i, side := range sides {
		var ok bool
		if measured[i], ok = l.measure(&side.flow); !ok {
			return build
		}
	}
	if measured[build].Rows > 2*measured[1-build].Rows {
		build = 1 - build
		l.note(sides[build].flow, "built by its join, since it has %d rows and the other side %d", measured[build].Rows, measured[1-build].Rows)
	}
	// A side may be split if no row of the other depends on seeing all of it.
	var pieces [2][]int
	for i, mayBeSplit := range []bool{left: kind != expr.FullJoin, right: kind == expr.InnerJoin} {
		pieces[i] = l.splits(sides[i].flow, measured[i].Sizes, measured[1-i].Sizes, mayBeSplit)
	}
	together := slices.Clone(measured[left].Sizes)
	for p, size := range measured[right].Sizes {
		together[p] += size
	}
	runs := l.pack(together, math.MaxInt64, func(p int) bool { return pieces[left][p]*pieces[right][p] > 1 })
	var parts [2][]rdd.Slice
	for _, r := range runs {
		for _, ofLeft := range byMaps(sides[left].flow.slice(r), pieces[left][r.first]) {
			for _, ofRight := range byMaps(sides[right].flow.slice(r), pieces[right][r.first]) {
				parts[left], parts[right] = append(parts[left], ofLeft), append(parts[right], ofRight)
			}
		}
	}
	if len(runs) < len(together) {
		l.note(sides[left].flow, "coalesced %d partitions into %d, since both sides of its join hold %s",
			len(together), len(runs), bytesText(measured[left].Bytes+measured[right].Bytes))
	}
	for i, side := range sides {
		if len(parts[i]) > len(runs) {
			side.flow = side.flow.unhashed()
		}
		if len(runs) < len(together) || len(parts[i]) > len(runs) {
			side.flow = side.flow.sliced(parts[i])
		}
	}
	return build
}

// splits returns into how many pieces each partition goes. Every piece is joined with all that is opposite, so none is smaller than that.
func (l *lowerer) splits(f flow, sizes, opposite []int64, allowed bool) []int {
	values, pieces := l.env.Settings, slices.Repeat([]int{1}, len(sizes))
	if !allowed || !settings.SkewJoin.Get(values) {
		return pieces
	}
	median := slices.Sorted(slices.Values(sizes))[(len(sizes)-1)/2]
	limit := max(settings.SkewFactor.Get(values)*float64(median), float64(settings.SkewThreshold.Get(values)))
	for p, size := range sizes {
		if float64(size) <= limit {
			continue
		}
		each := max(settings.AdvisoryPartitionSize.Get(values), median, opposite[p]/int64(l.cluster.Slots), 1)
		if pieces[p] = int(min((size+each-1)/each, int64(f.Shuffle.Parent.Partitions))); pieces[p] > 1 {
			l.note(f, "split skewed partition %d into %d, since it holds %s and the median is %s", p, pieces[p], bytesText(size), bytesText(median))
		}
	}
	return pieces
}

func byMaps(whole rdd.Slice, pieces int) []rdd.Slice {
	parts := slices.Repeat([]rdd.Slice{whole}, pieces)
	for i := range parts {
		parts[i].FirstMap, parts[i].EndMap = whole.EndMap*i/pieces, whole.EndMap*(i+1)/pieces
	}
	return parts
}
