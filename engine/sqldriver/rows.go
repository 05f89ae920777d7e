package sqldriver

import (
	"database/sql/driver"
	"fmt"
	"io"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/chert-sql/chert/engine"
	"github.com/chert-sql/chert/internal/decimal"
	"github.com/chert-sql/chert/internal/format"
	"github.com/chert-sql/chert/internal/limits"
	"github.com/chert-sql/chert/internal/result"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
)

// rows reads the engine's own batches, which have the SQL types and need no copy as Arrow.
type rows struct {
	*result.Result
	public *engine.Result

	columns []*vector.Vector
	unread  []int32
}

func (r *rows) Close() error {
	r.public.Close()
	return nil
}

func (r *rows) Columns() (names []string) {
	for _, field := range r.Schema {
		names = append(names, field.Name)
	}
	return names
}

func (r *rows) Next(values []driver.Value) (err error) {
	if len(r.unread) == 0 {
		if r.Rows == nil {
			return io.EOF
		}
		batch, err := r.Rows.Next()
		if mistake := usererr.As(err); mistake != nil {
			return &engine.Error{Message: usererr.Shorten(err.Error(), limits.ErrorBytes), Hint: mistake.Hint, Span: engine.Span(mistake.Span)}
		} else if err != nil {
			return err
		} else if batch == nil {
			return io.EOF
		}
		r.columns, r.unread = batch.Cols, batch.Selected()
	}
	for i, column := range r.columns {
		if values[i], err = r.goValue(r.Schema[i].Type, column.Value(int(r.unread[0]))); err != nil {
			return fmt.Errorf("the column %s: %w", quoted(r.Schema[i].Name), err)
		}
	}
	r.unread = r.unread[1:]
	return nil
}

// quoted cuts a name or a type for an error, so that what follows it is still said.
func quoted(text string) string { return usererr.Shorten(text, limits.QuotedBytes) }

const secondsInDay = 24 * 60 * 60

func (r *rows) goValue(t types.Type, v types.Value) (any, error) {
	if v.Null {
		return nil, nil
	}
	switch t.Kind {
	case types.KindBoolean:
		return v.Bool(), nil
	case types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt:
		return v.Int, nil
	case types.KindFloat, types.KindDouble:
		return v.Float(), nil
	case types.KindString:
		return v.Str, nil
	case types.KindBinary:
		return []byte(v.Str), nil
	case types.KindDate:
		return time.Unix(v.Int*secondsInDay, 0).UTC(), nil
	case types.KindTimestamp:
		return time.UnixMicro(v.Int).In(r.Zone), nil
	case types.KindTimestampNTZ:
		return time.UnixMicro(v.Int).UTC(), nil
	case types.KindDayTime:
		if v.Int > math.MaxInt64/1000 || v.Int < math.MinInt64/1000 {
			return nil, fmt.Errorf("%s is too long for a time.Duration; cast it to STRING", format.Value(t, v, r.Zone))
		}
		return time.Duration(v.Int) * time.Microsecond, nil
	case types.KindDecimal:
		return string(decimal.Append(nil, v.Decimal(), t.Scale)), nil
	case types.KindArray, types.KindMap, types.KindStruct:
		return r.nestedValue(t, v)
	}
	return format.Value(t, v, r.Zone), nil
}

func (r *rows) nestedValue(t types.Type, v types.Value) (_ any, err error) {
	items := make([]any, len(v.Items))
	for i, item := range v.Items {
		if items[i], err = r.goValue(t.Fields[i%len(t.Fields)].Type, item); err != nil {
			return nil, err
		}
	}
	switch t.Kind {
	case types.KindStruct:
		fields := make(map[string]any, len(items))
		for i, field := range t.Fields {
			fields[field.Name] = items[i]
		}
		if len(fields) < len(items) {
			return nil, fmt.Errorf("two fields of %s have the same name, which a Go map cannot hold", quoted(t.String()))
		}
		return fields, nil
	case types.KindMap:
		entries := make(map[any]any, len(items)/2)
		for i := 0; i < len(items); i += 2 {
			if bytes, ok := items[i].([]byte); ok {
				items[i] = string(bytes)
			}
			if !reflect.ValueOf(items[i]).Comparable() {
				return nil, fmt.Errorf("a Go map cannot have the keys of %s; use map_entries", quoted(t.String()))
			}
			entries[items[i]] = items[i+1]
		}
		return entries, nil
	}
	return items, nil
}

func (r *rows) ColumnTypeScanType(column int) reflect.Type {
	switch t := r.Schema[column].Type; t.Kind {
	case types.KindNull:
		return reflect.TypeFor[any]()
	case types.KindStruct:
		return reflect.TypeFor[map[string]any]()
	case types.KindCalendar:
		return reflect.TypeFor[string]()
	default:
		zero, _ := r.goValue(t, types.Value{})
		return reflect.TypeOf(zero)
	}
}

// ColumnTypeDatabaseTypeName leaves out a type's parameters, as database/sql asks.
func (r *rows) ColumnTypeDatabaseTypeName(column int) string {
	name := r.Schema[column].Type.String()
	return strings.ToUpper(name[:strings.IndexAny(name+"(", "(<")])
}

func (r *rows) ColumnTypeNullable(int) (nullable, ok bool) { return true, true }

func (r *rows) ColumnTypePrecisionScale(column int) (precision, scale int64, ok bool) {
	t := r.Schema[column].Type
	return int64(t.Precision), int64(t.Scale), t.Kind == types.KindDecimal
}

func (r *rows) ColumnTypeLength(column int) (length int64, ok bool) {
	if r.Schema[column].Type.Layout() == types.LayoutBytes {
		return math.MaxInt64, true
	}
	return 0, false
}
