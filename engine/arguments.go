package engine

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/arrow/scalar"

	"github.com/chert-sql/chert/engine/internal/session"
	"github.com/chert-sql/chert/internal/arrowconv"
	"github.com/chert-sql/chert/internal/decimal"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
)

// maxArgumentDepth ends the walk through a value that holds itself.
const maxArgumentDepth = 64

func argumentsOf(args []any) (bound session.Arguments, _ error) {
	for i, arg := range args {
		label, name := fmt.Sprint("argument ", i+1), ""
		if named, ok := arg.(sql.NamedArg); ok {
			arg, name = named.Value, named.Name
		}
		if name != "" {
			label = "the argument :" + name
		}
		value, err := literalOf(arg, 0)
		switch {
		case err != nil:
			return bound, usererr.New("%s: %v", label, err)
		case name == "":
			bound.Positional = append(bound.Positional, value)
		case bound.Named[name] != nil:
			return bound, usererr.New("%s is given twice", label)
		case bound.Named == nil:
			bound.Named = map[string]*expr.Expr{name: value}
		default:
			bound.Named[name] = value
		}
	}
	return bound, nil
}

func literalOf(arg any, depth int) (*expr.Expr, error) {
	if depth > maxArgumentDepth {
		return nil, fmt.Errorf("it is nested more than %d deep", maxArgumentDepth)
	}
	v := reflect.ValueOf(arg)
	if arg == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return expr.Null(types.Null), nil
	}
	switch arg := arg.(type) {
	case time.Time:
		micros := arg.UnixMicro()
		if time.UnixMicro(micros).Unix() != arg.Unix() {
			return nil, fmt.Errorf("the year %d is out of range for TIMESTAMP", arg.Year())
		}
		return expr.Literal(types.Timestamp, types.IntValue(micros)), nil
	case time.Duration:
		return expr.Literal(types.DayTime, types.IntValue(arg.Microseconds())), nil
	case arrow.Date32:
		return expr.Literal(types.Date, types.IntValue(int64(arg))), nil
	case scalar.Scalar:
		return scalarLiteral(arg)
	case driver.Valuer:
		value, err := arg.Value()
		if err != nil {
			return nil, err
		}
		return literalOf(value, depth+1)
	}
	return literalOfKind(v, depth)
}

var integerTypes = map[reflect.Kind]types.Type{
	reflect.Int8: types.TinyInt, reflect.Int16: types.SmallInt, reflect.Int32: types.Int, reflect.Int64: types.BigInt,
	reflect.Uint8: types.SmallInt, reflect.Uint16: types.Int, reflect.Uint32: types.BigInt,
}

func literalOfKind(v reflect.Value, depth int) (*expr.Expr, error) {
	switch v.Kind() {
	case reflect.Bool:
		return expr.Literal(types.Boolean, types.BoolValue(v.Bool())), nil
	case reflect.Int: // As the same digits would be in SQL.
		if v.Int() < math.MinInt32 || v.Int() > math.MaxInt32 {
			return expr.Literal(types.BigInt, types.IntValue(v.Int())), nil
		}
		return expr.Literal(types.Int, types.IntValue(v.Int())), nil
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return expr.Literal(integerTypes[v.Kind()], types.IntValue(v.Int())), nil
	case reflect.Uint8, reflect.Uint16, reflect.Uint32:
		return expr.Literal(integerTypes[v.Kind()], types.IntValue(int64(v.Uint()))), nil
	case reflect.Uint, reflect.Uint64:
		if v.Uint() <= math.MaxInt64 {
			return expr.Literal(types.BigInt, types.IntValue(int64(v.Uint()))), nil
		}
		return expr.Literal(types.Decimal(20, 0), types.DecimalValue(decimal.Int128{Lo: v.Uint()})), nil
	case reflect.Float32:
		return expr.Literal(types.Float, types.FloatValue(v.Float())), nil
	case reflect.Float64:
		return expr.Literal(types.Double, types.FloatValue(v.Float())), nil
	case reflect.String:
		if !utf8.ValidString(v.String()) {
			return nil, errors.New("the string is not UTF-8; pass a []byte for BINARY")
		}
		return expr.Literal(types.String, types.StringValue(v.String())), nil
	case reflect.Pointer:
		return literalOf(v.Elem().Interface(), depth+1)
	case reflect.Slice:
		return sliceLiteral(v, depth)
	case reflect.Map:
		return mapLiteral(v, depth)
	}
	return nil, fmt.Errorf("the Go type %s has no SQL type; implement driver.Valuer, or pass an Arrow scalar", v.Type())
}

func sliceLiteral(v reflect.Value, depth int) (*expr.Expr, error) {
	if v.Type().Elem().Kind() == reflect.Uint8 {
		return expr.Literal(types.Binary, types.Value{Null: v.IsNil(), Str: string(v.Bytes())}), nil
	}
	var elements []reflect.Value
	for _, element := range v.Seq2() {
		elements = append(elements, element)
	}
	t, items, err := itemsOf(elements, v.Type().Elem(), depth)
	return expr.Literal(types.Array(t), types.Value{Null: v.IsNil(), Items: items}), err
}

// mapLiteral orders the entries by key, so that the same map always gives the same value.
func mapLiteral(v reflect.Value, depth int) (*expr.Expr, error) {
	var keys, values []reflect.Value
	for key, value := range v.Seq2() {
		keys, values = append(keys, key), append(values, value)
	}
	keyType, keyItems, err1 := itemsOf(keys, v.Type().Key(), depth)
	valueType, valueItems, err2 := itemsOf(values, v.Type().Elem(), depth)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	column, order := vector.Of(keyType, keyItems...), slices.Clone(vector.Sequence(len(keys)))
	compare := func(a, b int32) int { return vector.Compare(column, int(a), column, int(b)) }
	slices.SortFunc(order, compare)
	entries := types.Value{Null: v.IsNil()}
	for i, at := range order {
		if keyItems[at].Null || i > 0 && compare(order[i-1], at) == 0 {
			return nil, errors.New("a key of the map is NULL, or the same in SQL as another")
		}
		entries.Items = append(entries.Items, keyItems[at], valueItems[at])
	}
	return expr.Literal(types.Map(keyType, valueType), entries), nil
}

// itemsOf converts values that must have one type. If there are none, their Go type tells it.
func itemsOf(values []reflect.Value, declared reflect.Type, depth int) (t types.Type, items []types.Value, _ error) {
	if len(values) == 0 {
		zero, err := literalOf(reflect.Zero(declared).Interface(), depth+1)
		if err != nil {
			return t, nil, err
		}
		return zero.Type, nil, nil
	}
	for _, value := range values {
		item, err := literalOf(value.Interface(), depth+1)
		if err != nil {
			return t, nil, err
		}
		wider, ok := commonType(t, item.Type)
		if !ok {
			return t, nil, fmt.Errorf("it holds both %s and %s values", t, item.Type)
		}
		t, items = wider, append(items, item.Value)
	}
	return t, items, nil
}

// commonType returns the type, if there is one, that has the values of both without a change to them.
func commonType(a, b types.Type) (_ types.Type, ok bool) {
	switch {
	case a.Kind == types.KindNull:
		return b, true
	case b.Kind == types.KindNull || a.Equal(b):
		return a, true
	case a.IsIntegral() && b.IsIntegral():
		return types.Type{Kind: max(a.Kind, b.Kind)}, true
	case a.Kind != b.Kind || a.Layout() != types.LayoutList:
		return a, false
	}
	a.Fields = slices.Clone(a.Fields)
	for i := range a.Fields {
		if a.Fields[i].Type, ok = commonType(a.Fields[i].Type, b.Fields[i].Type); !ok {
			return b, false
		}
	}
	return a, true
}

func scalarLiteral(value scalar.Scalar) (_ *expr.Expr, err error) {
	defer func() {
		if cause := recover(); cause != nil { // Arrow panics on some valid scalars too, such as those of dictionaries.
			err = fmt.Errorf("the Arrow scalar %T cannot be read: %v", value, cause)
		}
	}()
	field := arrow.Field{Type: value.DataType()}
	fields, err := arrowconv.Fields([]arrow.Field{field})
	if err != nil {
		return nil, err
	}
	if !value.IsValid() {
		return expr.Null(fields[0].Type), nil
	}
	if err := value.Validate(); err != nil {
		return nil, err
	}
	column, err := scalar.MakeArrayFromScalar(value, 1, memory.DefaultAllocator)
	if err != nil {
		return nil, err
	}
	defer column.Release()
	batch, err := arrowconv.Batch(array.NewRecord(arrow.NewSchema([]arrow.Field{field}, nil), []arrow.Array{column}, 1), []types.Type{fields[0].Type})
	if err != nil {
		return nil, err
	}
	return expr.Literal(fields[0].Type, batch.Cols[0].Value(0)), nil
}
