package syntax

import (
	"strings"
	"unicode"

	"github.com/chert-sql/chert/internal/calendar"
	"github.com/chert-sql/chert/internal/decimal"
	"github.com/chert-sql/chert/internal/format"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
)

// intervalFields gives the field of an interval type in which each unit is counted.
var intervalFields = map[string]types.Unit{
	"YEAR": types.Year, "MONTH": types.Month, "WEEK": types.Day, "DAY": types.Day, "HOUR": types.Hour,
	"MINUTE": types.Minute, "SECOND": types.Second, "MILLISECOND": types.Second, "MICROSECOND": types.Second,
}

func intervalField(word string) (unit types.Unit, ok bool) {
	unit, ok = intervalFields[strings.TrimSuffix(word, "S")]
	return unit, ok
}

// wholeField is intervalField without the units that are a multiple or a part of their field.
func wholeField(word string) (unit types.Unit, ok bool) {
	unit, _ = intervalField(word)
	return unit, strings.EqualFold(strings.TrimSuffix(word, "S"), unit.String())
}

// atIntervalAmount reports whether an amount and its unit begin n places ahead.
func (r *reader) atIntervalAmount(n int) bool {
	if r.ahead(n).is("+", "-") {
		n++
	}
	_, isUnit := intervalField(r.ahead(n + 1).key)
	return isUnit && (r.ahead(n).kind == numberToken || r.ahead(n).kind == stringToken)
}

// interval reads INTERVAL '1 day', INTERVAL 1 DAY 2 HOURS or INTERVAL '1 2' DAY TO HOUR.
func (r *reader) interval() (types.Type, types.Value) {
	start := r.pos
	r.next()
	var amounts []string
	if !r.atIntervalAmount(0) {
		amounts = append(amounts, r.str())
	} else {
		for r.atIntervalAmount(0) {
			negative := r.at("-")
			r.takeAny("+", "-")
			t := r.next()
			amount := r.text(t.Span)
			if t.kind == stringToken {
				amount = strings.TrimSpace(unquote(amount))
			}
			if strings.ContainsFunc(amount, unicode.IsLetter) {
				r.fail(usererr.At(t.Span, "the amount of an interval must be a number"))
			}
			if negative {
				amount = strings.TrimPrefix("-"+strings.TrimPrefix(amount, "+"), "--")
			}
			unit := r.next().key
			if len(amounts) == 0 && r.take("TO") {
				return r.unitToUnit(start, amount, unit)
			}
			amounts = append(amounts, amount, unit)
		}
	}
	t, value, problem := sumOfUnits(strings.Join(amounts, " "))
	if problem != "" {
		r.fail(usererr.At(r.since(start).Span, "invalid interval: %s", problem))
	}
	return t, types.IntValue(value)
}

func (r *reader) unitToUnit(start int, amount, first string) (types.Type, types.Value) {
	from, fromIsField := wholeField(first)
	to, toIsField := wholeField(r.next().key)
	if !fromIsField || !toIsField || to <= from || from <= types.Month && to > types.Month {
		r.fail(usererr.At(r.since(start).Span, "invalid interval: the units must be YEAR TO MONTH, or run from larger to smaller among DAY, HOUR, MINUTE and SECOND"))
		return types.DayTime, types.Value{}
	}
	t := types.Interval(from, to)
	value, ok := format.ParseInterval(amount, t)
	if !ok {
		r.fail(usererr.At(r.since(start).Span, "invalid interval: %q is out of range for an %s, or not in its format", amount, t))
	}
	return t, types.IntValue(value)
}

// sumOfUnits reads text such as "1 day 2 hours". The type spans the units that it names.
func sumOfUnits(text string) (t types.Type, value int64, problem string) {
	months, days, micros, ok := format.ParseCalendar(text)
	if !ok {
		return t, 0, "expected whole amounts that are in range, each with a unit, as in '1 day 2.5 seconds'"
	}
	from, to := types.Second, types.Year
	for word := range strings.FieldsSeq(strings.ToUpper(text)) {
		if unit, isUnit := intervalField(word); isUnit {
			from, to = min(from, unit), max(to, unit)
		}
	}
	total := decimal.Mul64(days, calendar.Day).Add(decimal.From64(micros))
	switch t = types.Interval(from, to); {
	case to <= types.Month:
		return t, months, ""
	case from <= types.Month:
		return t, 0, "years and months cannot be mixed with days and times; add them as two intervals"
	case !total.Fits64():
		return t, 0, "it is out of range"
	}
	return t, int64(total.Lo), ""
}
