package sqldriver_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/chert-sql/chert/engine"
	"github.com/chert-sql/chert/engine/sqldriver"
	"github.com/chert-sql/chert/internal/limits"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func Example() {
	db, err := sql.Open("chert", "?cores=2")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	if _, err := db.Exec("CREATE TABLE squares AS SELECT id, id * id AS square FROM range(?)", 10); err != nil {
		log.Fatal(err)
	}
	var square int
	if err := db.QueryRow("SELECT square FROM squares WHERE id = :id", sql.Named("id", 7)).Scan(&square); err != nil {
		log.Fatal(err)
	}
	fmt.Println(square)
	// Output: 49
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, name string) *sql.DB {
	db, err := sql.Open("chert", name)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func TestValuesAndColumnTypes(t *testing.T) {
	db := open(t, "?spark.sql.session.timeZone=+05:30")
	for _, c := range []struct {
		sql, name string
		want      any
	}{
		{"true", "BOOLEAN", true},
		{"-1Y", "TINYINT", int64(-1)},
		{"2S", "SMALLINT", int64(2)},
		{"3", "INT", int64(3)},
		{"4L", "BIGINT", int64(4)},
		{"0.5F", "FLOAT", 0.5},
		{"1e300", "DOUBLE", 1e300},
		{"-12345678901234567890.000000001", "DECIMAL", "-12345678901234567890.000000001"},
		{"'é'", "STRING", "é"},
		{"X''", "BINARY", []byte{}},
		{"DATE '1500-02-03'", "DATE", time.Date(1500, 2, 3, 0, 0, 0, 0, time.UTC)},
		{"TIMESTAMP '2024-01-01 05:30:00.000001'", "TIMESTAMP", time.Date(2024, 1, 1, 0, 0, 0, 1000, time.UTC)},
		{"TIMESTAMP_NTZ '2024-01-01 05:30:00'", "TIMESTAMP_NTZ", time.Date(2024, 1, 1, 5, 30, 0, 0, time.UTC)},
		{"INTERVAL '1 02' DAY TO HOUR", "INTERVAL DAY TO HOUR", 26 * time.Hour},
		{"INTERVAL '1-2' YEAR TO MONTH", "INTERVAL YEAR TO MONTH", "INTERVAL '1-2' YEAR TO MONTH"},
		{"make_interval(0, 1, 0, 2)", "INTERVAL", "1 months 2 days"},
		{"array(1, NULL)", "ARRAY", []any{int64(1), nil}},
		{"map(X'61', array('b'))", "MAP", map[any]any{"a": []any{"b"}}},
		{"named_struct('a', 1.50, 'b', NULL)", "STRUCT", map[string]any{"a": "1.50", "b": nil}},
	} {
		rows, err := db.Query("SELECT " + c.sql + " AS c UNION ALL SELECT NULL")
		check(t, err)
		columns, err := rows.ColumnTypes()
		check(t, err)
		if column := columns[0]; column.Name() != "c" || column.DatabaseTypeName() != c.name || column.ScanType() != reflect.TypeOf(c.want) {
			t.Errorf("%s: the column is %+v", c.sql, column)
		}
		var got []any
		for rows.Next() {
			var value any
			check(t, rows.Scan(&value))
			if instant, ok := value.(time.Time); ok {
				value = instant.UTC()
			}
			got = append(got, value)
		}
		if check(t, rows.Err()); !reflect.DeepEqual(got, []any{c.want, nil}) {
			t.Errorf("%s: got %#v, want %#v and nil", c.sql, got, c.want)
		}
	}
	rows, err := db.Query("SELECT 1.50")
	check(t, err)
	defer rows.Close()
	columns, _ := rows.ColumnTypes()
	if precision, scale, ok := columns[0].DecimalSize(); precision != 3 || scale != 2 || !ok {
		t.Errorf("1.50 is a DECIMAL(%d, %d)", precision, scale)
	}
}

func TestValuesThatGoCannotHoldAreRefused(t *testing.T) {
	db := open(t, "")
	for value, want := range map[string]string{
		"INTERVAL '200000' DAY": "too long", "map(array(1), 1)": "map_entries", "named_struct('a', 1, 'a', 2)": "same name",
	} {
		if err := db.QueryRow("SELECT " + value).Scan(new(any)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", value, err)
		}
	}
}

func TestErrorsOfRowsAreBounded(t *testing.T) {
	db, long := open(t, ""), strings.Repeat("x", 2*limits.ErrorBytes)
	for value, want := range map[string]string{
		"INTERVAL '200000' DAY AS " + long:                "too long",
		"map(named_struct('" + long + "', 1), 1)":         "map_entries",
		"named_struct('a', 1, 'a', 2, '" + long + "', 3)": "same name",
		"raise_error('" + long + "' || id) FROM range(1)": "xxx",
	} {
		if err := db.QueryRow("SELECT " + value).Scan(new(any)); err == nil || len(err.Error()) > limits.ErrorBytes || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %d bytes: %.200v", value, len(fmt.Sprint(err)), err)
		}
	}
}

func TestConnectionsShareADatabaseThatLasts(t *testing.T) {
	folder := t.TempDir()
	db := open(t, folder+"?memory=256MiB")
	_, err := db.Exec("CREATE TABLE t (n INT, s STRING)")
	check(t, err)
	insert, err := db.Prepare("INSERT INTO t VALUES (?, ?)")
	check(t, err)
	var writers sync.WaitGroup
	for n := range 8 {
		writers.Go(func() {
			if _, err := insert.Exec(n, sql.NullString{String: "x", Valid: n%2 == 0}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	deleted, err := db.Exec("DELETE FROM t WHERE s IS NULL AND n > ?", 1)
	check(t, err)
	if rows, err := deleted.RowsAffected(); rows != 3 || err != nil {
		t.Errorf("%d rows were deleted: %v", rows, err)
	}
	if _, err := deleted.LastInsertId(); err == nil {
		t.Error("there is an insert ID")
	}
	check(t, db.Close())

	var sum int
	if check(t, open(t, folder).QueryRow("SELECT sum(n) FROM t").Scan(&sum)); sum != 0+1+2+4+6 {
		t.Errorf("the sum is %d", sum)
	}
}

func TestManyRowsAndLateErrors(t *testing.T) {
	db := open(t, "")
	rows, err := db.Query("SELECT id, string(id) FROM range(30000) WHERE id % 3 = 0")
	check(t, err)
	want := 0
	for ; rows.Next(); want += 3 {
		var n, text int
		if check(t, rows.Scan(&n, &text)); n != want || text != want {
			t.Fatalf("got %d and %d, want %d", n, text, want)
		}
	}
	if check(t, rows.Err()); want != 30000 {
		t.Errorf("the rows end at %d", want)
	}
	const failing = "SELECT 1 / id FROM range(3)"
	_, errExec := db.Exec(failing)
	for _, err := range []error{errExec, db.QueryRow(failing).Scan(new(any))} {
		if mistake, ok := errors.AsType[*engine.Error](err); !ok || !strings.Contains(mistake.Message, "zero") {
			t.Errorf("got %#v", err)
		}
	}
}

func TestContextCancelsAndCarriesOptions(t *testing.T) {
	shared, err := engine.Open(engine.Config{})
	check(t, err)
	defer shared.Close()
	db := sql.OpenDB(sqldriver.NewConnector(shared))
	ctx, cancel := context.WithCancel(engine.WithPool(t.Context(), "mine"))
	ctx = engine.WithListener(ctx, func(e engine.Event) {
		if e.Kind == engine.TaskStarted {
			cancel()
		}
	})
	if err := db.QueryRowContext(ctx, "SELECT max(id % 7) FROM range(1000000000000000)").Scan(new(any)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	var state string
	if check(t, db.QueryRow("SELECT state FROM system.jobs WHERE pool = 'mine'").Scan(&state)); state != "CANCELLED" {
		t.Errorf("the job is %s", state)
	}
	check(t, db.Close())
	_, err = shared.NewSession().Run(t.Context(), "CREATE SCHEMA still_open")
	check(t, err)
}

func TestRefusals(t *testing.T) {
	db := open(t, ":memory:")
	check(t, db.Ping())
	if _, err := db.Begin(); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("Begin gave %v", err)
	}
	for _, name := range []string{"?core=2", "?cores=two", "?cores=1&cores=2", "?memory=lots", "?a.b=%zz", "?spark.sql.session.timeZone=Mars"} {
		if _, err := sql.Open("chert", name); !errors.Is(err, engine.ErrConfig) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
