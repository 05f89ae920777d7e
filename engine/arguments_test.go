package engine_test

import (
	"database/sql"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/scalar"

	"github.com/chert-sql/chert/engine"
	"github.com/chert-sql/chert/internal/result"
	"github.com/chert-sql/chert/internal/sqltest"
)

func tryWith(t *testing.T, session *engine.Session, text string, args ...any) ([]string, error) {
	outcome, err := session.Run(t.Context(), text, args...)
	if err != nil {
		return nil, err
	}
	defer outcome.Close()
	if outcome.Schema() == nil {
		return nil, nil
	}
	return sqltest.Rows(result.Behind(outcome))
}

func TestArgumentsKeepTheirTypes(t *testing.T) {
	type label string
	session := open(t, engine.Config{}).NewSession()
	for _, c := range []struct {
		arg           any
		literal, kind string
	}{
		{nil, "NULL", "void"},
		{(*int)(nil), "NULL", "void"},
		{true, "true", "boolean"},
		{7, "7", "int"},
		{new(1 << 40), "1099511627776", "bigint"},
		{int8(-128), "-128", "tinyint"},
		{uint8(255), "255", "smallint"},
		{int64(7), "7", "bigint"},
		{uint64(math.MaxUint64), "18446744073709551615", "decimal(20,0)"},
		{float32(0.1), "0.1F", "float"},
		{math.Inf(-1), "double('-inf')", "double"},
		{label(`'); DROP TABLE t; -- \ ? :x`), `"'); DROP TABLE t; -- \\ ? :x"`, "string"},
		{[]byte{0, 255}, "X'00FF'", "binary"},
		{[]byte{}, "X''", "binary"},
		{[]byte(nil), "NULL", "binary"},
		{time.Date(1969, 12, 31, 23, 0, 0, 1500, time.FixedZone("", -1800)), "TIMESTAMP '1969-12-31 23:30:00.000001'", "timestamp"},
		{-90 * time.Minute, "INTERVAL '-90' MINUTE", "interval day to second"},
		{arrow.Date32(365), "DATE '1971-01-01'", "date"},
		{scalar.NewDecimal128Scalar(decimal128.FromI64(-150), &arrow.Decimal128Type{Precision: 5, Scale: 2}), "-1.5", "decimal(5,2)"},
		{scalar.MakeNullScalar(arrow.BinaryTypes.String), "NULL", "string"},
		{scalar.MakeNullScalar(arrow.ListOf(arrow.PrimitiveTypes.Int32)), "NULL", "array<int>"},
		{sql.NullString{String: "a", Valid: true}, "'a'", "string"},
		{sql.NullInt64{}, "NULL", "void"},
		{[]int{1, 1 << 40}, "array(1, 1099511627776)", "array<bigint>"},
		{[]string{}, "array()", "array<string>"},
		{[][]any{{nil}, {"a"}}, "array(array(NULL), array('a'))", "array<array<string>>"},
	} {
		got, err := tryWith(t, session, "SELECT :x <=> "+c.literal+", typeof(:x)", sql.Named("x", c.arg))
		if want := "true " + c.kind; err != nil || len(got) != 1 || strings.Join(strings.Fields(got[0]), " ") != want {
			t.Errorf("%#v: got %q and %v, want %q", c.arg, got, err, want)
		}
	}
}

func TestParametersStandWhereConstantsDo(t *testing.T) {
	session := open(t, engine.Config{}).NewSession()
	file := t.TempDir() + "/it's.csv"
	rowsOf(t, session, "COPY (SELECT 5 AS n) TO \""+file+"\"")
	for _, c := range []struct {
		text string
		args []any
		want []string
	}{
		{"CREATE TABLE IDENTIFIER(?) (n INT, s STRING)", []any{"t"}, nil},
		{"INSERT INTO IDENTIFIER(?) VALUES (?, ?), (2, ?)", []any{"t", int64(1), "a", nil}, nil},
		{"UPDATE t SET s = :s WHERE n = :n", []any{sql.Named("n", 2), sql.Named("s", "?")}, nil},
		{"SELECT IDENTIFIER(?) FROM t WHERE s <> '?' /* ? */ AND n = ? -- :x", []any{"s", 1}, []string{"a"}},
		{"SELECT id FROM range(9) ORDER BY id LIMIT ? OFFSET ?", []any{int64(2), 3}, []string{"3", "4"}},
		{"WITH w AS (SELECT ? AS a) SELECT a || ? || (SELECT ?) FROM w WHERE ? ORDER BY ?", []any{"1", "2", "3", true, 9}, []string{"123"}},
		{"FROM (SELECT ? AS a) SELECT a || ?", []any{"1", "2"}, []string{"12"}},
		{"SELECT CAST(named_struct('a', :a) AS struct<a:int>).a + :a", []any{sql.Named("a", 2)}, []string{"4"}},
		{"SELECT count(*) FROM t WHERE array_contains(?, n)", []any{[]int{2, 3}}, []string{"1"}},
		{"SELECT to_json(?)", []any{map[string]int{"b": 2, "a": 1, "c": 3}}, []string{`{"a":1,"b":2,"c":3}`}},
		{"SELECT substr('abcd', ?, ?) || date_add(DATE '2024-01-01', ?)", []any{int64(2), int64(1), 1}, []string{"b2024-01-02"}},
		{"SELECT n FROM read_csv(?)", []any{file}, []string{"5"}},
		{"SUBMIT later AS SELECT ? + 1", []any{1}, nil},
		{"AWAIT later", nil, []string{"2"}},
	} {
		if got, err := tryWith(t, session, c.text, c.args...); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q and %v, want %q", c.text, got, err, c.want)
		}
	}
}

func TestBadArgumentsAreRefused(t *testing.T) {
	session := open(t, engine.Config{}).NewSession()
	circle := []any{nil}
	circle[0] = circle
	for _, c := range []struct {
		text string
		args []any
		want string
	}{
		{"SELECT ?, ?", []any{1}, "no value was given"},
		{"SELECT ?", []any{1, 2}, "2 values were given by position"},
		{"SELECT :a", []any{1}, "by position"},
		{"SELECT :a", []any{sql.Named("a", 1), sql.Named("b", 1)}, "given for :b"},
		{"SELECT :a", []any{sql.Named("a", 1), sql.Named("a", 1)}, "twice"},
		{"SELECT ?", []any{struct{}{}}, "argument 1: the Go type struct {}"},
		{"SELECT ?", []any{"\xff"}, "not UTF-8"},
		{"SELECT ?", []any{[]any{1, "a"}}, "both int and string"},
		{"SELECT ?", []any{map[any]int{1: 1, int64(1): 2}}, "a key of the map"},
		{"SELECT ?", []any{scalar.NewLargeStringScalar("a")}, "Arrow scalar"},
		{"SELECT ?", []any{circle}, "nested"},
		{"SELECT ?", []any{time.Date(300_000, 1, 1, 0, 0, 0, 0, time.UTC)}, "out of range"},
		{"CREATE TEMP VIEW v AS SELECT ?", []any{1}, "stored definition"},
		{"CACHE TABLE v AS SELECT ?", []any{1}, "stored definition"},
		{"CREATE TABLE d (n INT DEFAULT ?)", []any{1}, "stored definition"},
		{"SELECT * FROM IDENTIFIER(?)", []any{"range(1) UNION SELECT 1"}, "is not a name"},
	} {
		if _, err := tryWith(t, session, c.text, c.args...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.text, err, c.want)
		}
	}
}
