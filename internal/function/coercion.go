package function

import (
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/types"
)

// IsDatetime reports whether t is a date or either kind of timestamp.
func IsDatetime(t types.Type) bool {
	return t.Kind >= types.KindDate && t.Kind <= types.KindTimestampNTZ
}

// IsInterval reports whether t is a year-month or day-time interval.
func IsInterval(t types.Type) bool {
	return t.Kind == types.KindYearMonth || t.Kind == types.KindDayTime
}

// HoldsMap reports whether t is a map, or has one at any depth.
func HoldsMap(t types.Type) bool {
	return t.Kind == types.KindMap || slices.ContainsFunc(t.Fields, func(f types.Field) bool { return HoldsMap(f.Type) })
}

func isAtomic(t types.Type) bool { return t.Kind > types.KindNull && t.Kind <= types.KindDayTime }

func isExact(t types.Type) bool { return t.IsIntegral() || t.Kind == types.KindDecimal }

// AsDecimal returns the narrowest decimal type that holds every value of an integer or decimal type.
func AsDecimal(t types.Type) types.Type {
	if !t.IsIntegral() {
		return t
	}
	return types.Decimal([...]int{3, 5, 10, 20}[t.Kind-types.KindTinyInt], 0)
}

// ImplicitDecimal returns the type to which a number or a string is cast for a function that wants any decimal.
func ImplicitDecimal(t types.Type) types.Type {
	switch t.Kind {
	case types.KindFloat:
		return types.Decimal(14, 7)
	case types.KindDouble:
		return types.Decimal(30, 15)
	case types.KindString:
		return types.Decimal(38, 18)
	}
	return AsDecimal(t)
}

// CommonType returns the type to which UNION, CASE, IN and the like cast values of all the types.
func CommonType(all ...types.Type) (types.Type, bool) {
	common := types.Null
	for _, t := range all {
		var ok bool
		if common, ok = wider(common, t); !ok {
			return types.Null, false
		}
	}
	return common, true
}

func wider(a, b types.Type) (types.Type, bool) {
	if a.Equal(b) {
		return a, true
	}
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == types.KindNull:
		return b, true
	case a.IsNumeric() && b.IsNumeric():
		return widerNumber(a, b), true
	case a.Kind == types.KindString:
		return widerThanString(b)
	case b.Kind == types.KindString:
		return widerThanString(a)
	case IsDatetime(a) && IsDatetime(b):
		if a.Kind == types.KindTimestamp {
			return a, true
		}
		return b, true
	case a.Kind != b.Kind || len(a.Fields) != len(b.Fields):
		return types.Null, false
	case IsInterval(a):
		return types.Interval(min(a.From, b.From), max(a.To, b.To)), true
	}
	fields := slices.Clone(a.Fields)
	for i, f := range b.Fields {
		var ok bool
		if fields[i].Type, ok = wider(fields[i].Type, f.Type); !ok || !strings.EqualFold(fields[i].Name, f.Name) {
			return types.Null, false
		}
	}
	return types.Type{Kind: a.Kind, Fields: fields}, true
}

// widerNumber takes different types, with a's kind not after b's.
func widerNumber(a, b types.Type) types.Type {
	switch {
	case a.IsFloating() || b.IsFloating():
		return types.Double
	case b.IsIntegral():
		return b
	}
	a = AsDecimal(a)
	whole := max(a.Precision-a.Scale, b.Precision-b.Scale)
	scale := min(max(a.Scale, b.Scale), types.MaxPrecision-whole)
	return types.Decimal(whole+scale, scale)
}

func widerThanString(t types.Type) (types.Type, bool) {
	switch {
	case t.IsIntegral():
		return types.BigInt, true
	case t.IsNumeric():
		return types.Double, true
	}
	return t, isAtomic(t) && !IsInterval(t)
}

// CanCast reports whether an explicit CAST exists.
func CanCast(from, to types.Type) bool {
	switch {
	case from.Kind == types.KindNull || to.Kind == types.KindString:
		return true
	case from.Kind == to.Kind:
		return eachField(from, to, CanCast)
	case from.Kind == types.KindString:
		return isAtomic(to) || to.Kind == types.KindCalendar
	case from.IsNumeric():
		return to.IsNumeric() || to.Kind == types.KindBoolean || to.Kind == types.KindTimestamp || isExact(from) && IsInterval(to)
	case to.IsNumeric():
		return from.Kind == types.KindBoolean || from.Kind == types.KindTimestamp || IsInterval(from) && isExact(to)
	}
	return IsDatetime(from) && IsDatetime(to)
}

func canStore(from, to types.Type) bool {
	switch {
	case from.Kind == types.KindNull:
		return true
	case from.Kind == to.Kind:
		return eachField(from, to, canStore)
	case to.Kind == types.KindString:
		return isAtomic(from) || from.Kind == types.KindCalendar
	}
	return from.IsNumeric() && to.IsNumeric() || IsDatetime(from) && IsDatetime(to)
}

// CanCastImplicitly reports whether a function that wants the type to takes an argument of the type from.
func CanCastImplicitly(from, to types.Type) bool {
	return canStore(from, to) || from.Kind == types.KindString && isAtomic(to)
}

func eachField(from, to types.Type, holds func(from, to types.Type) bool) bool {
	return slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool { return holds(a.Type, b.Type) })
}

// CastCanFail reports whether an existing cast fails for some value.
func CastCanFail(from, to types.Type) bool { return !castIsTotal(from, to) }

func castIsTotal(from, to types.Type) bool {
	switch {
	case from.Kind == types.KindNull || to.Kind == types.KindString || to.Kind == types.KindBinary:
		return true
	case from.Kind == types.KindString:
		return false
	case to.Kind == types.KindBoolean || to.IsFloating() || to.Kind == types.KindDate:
		return true
	case from.Kind == types.KindBoolean:
		return to.IsIntegral() || to.Precision > to.Scale
	case from.IsIntegral() && to.IsIntegral():
		return from.Kind <= to.Kind
	case isExact(from) && to.Kind == types.KindDecimal:
		from = AsDecimal(from)
		spare := (to.Precision - to.Scale) - (from.Precision - from.Scale)
		return spare > 0 || spare == 0 && to.Scale >= from.Scale
	case IsDatetime(from) && IsDatetime(to):
		// Only a date beyond the year 294,000 overflows. Calling that safe lets such conditions reach scans.
		return true
	}
	return from.Kind == to.Kind && eachField(from, to, castIsTotal)
}
