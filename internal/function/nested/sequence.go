package nested

import (
	"time"

	"github.com/chert-sql/chert/internal/calendar"
	"github.com/chert-sql/chert/internal/decimal"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/format"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/limits"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
)

func init() {
	arrayGroup.Define("sequence(start, stop[, step])",
		"The integers, dates or timestamps from start to stop, both included. The step is 1 or a day, towards stop, unless given.").
		Takes(function.Any, function.Any, function.Any.Optional()).Binds(bindSequence).Prepares(prepareSequence)
}

func bindSequence(_ *function.Env, args []*expr.Expr) (*expr.Expr, error) {
	alike := len(args)
	if last := args[alike-1].Type; alike == 3 && (function.IsInterval(last) || last.Kind == types.KindCalendar) {
		alike = 2
	}
	unified, t, err := function.Unify("sequence", args[:alike])
	if err != nil {
		return nil, err
	}
	if t.IsIntegral() && alike == len(args) || function.IsDatetime(t) && alike == 2 {
		return expr.Call("sequence", types.Array(t), append(unified, args[alike:]...)...), nil
	}
	return nil, usererr.New("sequence takes integers, or dates or timestamps with an interval as the step")
}

// step is the distance between neighbours. Integers use only the last field.
type step struct{ months, days, micros int64 }

func stepOf(args []*vector.Vector, row int) step {
	if len(args) == 2 {
		sign := int64(1 - 2*vector.Bit(args[0].Ints[row] > args[1].Ints[row]))
		if args[0].Type.IsIntegral() {
			return step{micros: sign}
		}
		return step{days: sign}
	}
	switch v := args[2]; v.Type.Kind {
	case types.KindYearMonth:
		return step{months: v.Ints[row]}
	case types.KindDayTime:
		return step{days: v.Ints[row] / calendar.Day, micros: v.Ints[row] % calendar.Day}
	case types.KindCalendar:
		return step{v.Children[0].Ints[row], v.Children[1].Ints[row], v.Children[2].Ints[row]}
	default:
		return step{micros: v.Ints[row]}
	}
}

// shortest returns about the least that the step can move, and saturates rather than overflow.
func (s step) shortest() int64 {
	total := decimal.Mul64(28*s.months+s.days, calendar.Day).Add(decimal.From64(s.micros))
	if !total.Fits64() {
		return int64(total.Sign()) << 62
	}
	return int64(total.Lo)
}

// after returns the instant that is count steps from start, and false if there is none.
func (s step) after(start, count int64, zone *time.Location) (int64, bool) {
	if s.months != 0 || s.days != 0 {
		days, clock := calendar.Split(calendar.Wall(start, zone))
		wall, ok := calendar.Join(calendar.AddMonths(days, count*s.months)+count*s.days, clock)
		if !ok {
			return 0, false
		}
		start = calendar.InstantNear(wall, start, zone)
	}
	return start + count*s.micros, true
}

// stepsBetweenLooks lets a cancel stop one long sequence, which can take seconds.
const stepsBetweenLooks = 1 << 16

func prepareSequence(env *function.Env, call *expr.Expr) (function.Kernel, error) {
	t, zone, unit := call.Type.Element(), time.UTC, int64(1)
	switch t.Kind {
	case types.KindTimestamp:
		zone = env.Zone
	case types.KindDate:
		unit = calendar.Day
	}
	return func(out *vector.Vector, args []*vector.Vector) error {
		values := out.Children[0]
		for row := range out.Len {
			start, stop, by := args[0].Ints[row]*unit, args[1].Ints[row]*unit, stepOf(args, row)
			least := by.shortest()
			switch {
			case start/unit != args[0].Ints[row] || stop/unit != args[1].Ints[row]:
				return usererr.New("the dates of a sequence must lie in the range of TIMESTAMP")
			case t.Kind == types.KindDate && by.months == 0 && by.days == 0:
				return usererr.New("the step of a sequence of dates must be at least a day")
			case start < stop && least <= 0 || start > stop && least >= 0:
				return usererr.New("the step of sequence does not lead from %s to %s",
					format.Append(nil, args[0], row, env.Zone), format.Append(nil, args[1], row, env.Zone))
			}
			steps := uint64(max(start, stop)-min(start, stop)) / max(uint64(max(least, -least)), 1)
			if err := checkSize("sequence", min(steps, limits.Elements)+1+uint64(values.Len)); err != nil {
				return err
			}
			first := values.Len
			// A change of the clocks can make room for one more day.
			values.Grow(int(steps) + 1 + vector.Bit(by.months != 0 || by.days != 0))
			added := values.Ints[first:]
			for i := range added {
				if i%stepsBetweenLooks == stepsBetweenLooks-1 && env.Ctx.Err() != nil {
					return env.Ctx.Err()
				}
				x, ok := by.after(start, int64(i), zone)
				if !ok || least > 0 && x > stop || least < 0 && x < stop {
					added = added[:i]
					break
				}
				if added[i] = x; unit > 1 {
					added[i] = calendar.FloorDiv(x, unit)
				}
			}
			out.Spans[row] = spanOf(first, first+len(added))
		}
		return nil
	}, nil
}
