package engine_test

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/chert-sql/chert/engine"
	"github.com/chert-sql/chert/internal/sqltest"
)

const endlessQuery = "SELECT max(id % 7) FROM range(1000000000000000)"

// rowsOf runs a statement to its end, and spells its rows as .slt files do.
func rowsOf(t *testing.T, session *engine.Session, sql string) []string {
	t.Helper()
	outcome, err := run(t.Context(), session, sql)
	var rows []string
	if err == nil && outcome.Rows != nil {
		defer outcome.Rows.Close()
		rows, err = sqltest.Rows(outcome)
	}
	if err != nil {
		t.Errorf("%s: %v", sql, err)
	}
	return rows
}

func expectRows(t *testing.T, session *engine.Session, sql string, want ...string) {
	t.Helper()
	if got := rowsOf(t, session, sql); !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", sql, got, want)
	}
}

func TestSessionsShareOnlyTables(t *testing.T) {
	db := open(t, engine.Config{})
	a, b := db.NewSession(), db.NewSession()
	for _, sql := range []string{"CREATE TABLE t AS SELECT 1 AS n", "CREATE TEMP VIEW t AS SELECT 2 AS n", "SET x = 1"} {
		rowsOf(t, a, sql)
	}
	expectRows(t, a, "SELECT n FROM t", "2")
	expectRows(t, b, "SELECT n FROM t", "1")
	expectRows(t, b, "SET x", "x\t<undefined>")
}

func TestConcurrentUpdatesLoseNothing(t *testing.T) {
	db := open(t, engine.Config{})
	rowsOf(t, db.NewSession(), "CREATE TABLE counter AS SELECT 0 AS n")
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for range 5 {
				rowsOf(t, db.NewSession(), "UPDATE counter SET n = n + 1")
			}
		})
	}
	writers.Wait()
	expectRows(t, db.NewSession(), "SELECT n FROM counter", "20")
}

func TestEndingAQueryFreesItsSlots(t *testing.T) {
	session := open(t, engine.Config{Cores: 1}).NewSession()
	ctx, cancel := context.WithCancel(t.Context())
	cancelled, errCancelled := session.Run(ctx, endlessQuery)
	closed, errClosed := session.Run(t.Context(), endlessQuery)
	cancel()
	if err := errors.Join(errCancelled, errClosed); err != nil {
		t.Fatal(err)
	}
	defer cancelled.Close()
	if cancelled.Next() || !errors.Is(cancelled.Err(), context.Canceled) {
		t.Errorf("the cancelled query ended with %v", cancelled.Err())
	}
	closed.Close()
	expectRows(t, session, "SELECT count(*) FROM range(10)", "10")
}

func TestCloseEndsEverything(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	db := open(t, engine.Config{Settings: map[string]string{"chert.shuffle.memory": "0"}})
	session := db.NewSession()
	rowsOf(t, session, "CREATE TABLE t AS SELECT id % 3 AS k, count(*) AS n FROM range(100) GROUP BY 1")
	running, err := session.Run(t.Context(), endlessQuery)
	if err = errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	if running.Next() || running.Err() == nil {
		t.Error("a query outlived the engine")
	}
	running.Close()
	if _, err := session.Run(t.Context(), "SELECT 1"); err == nil {
		t.Error("a closed engine took a statement")
	}
}

func TestShownDefinitionRunsAgain(t *testing.T) {
	session := open(t, engine.Config{}).NewSession()
	for _, name := range []string{"From", "select", "table", "values", "with", "order"} {
		runAll(t, session, "CREATE TABLE t (`"+name+"` INT, n INT)")
		definition := rowsOf(t, session, "SHOW CREATE TABLE t")[0]
		runAll(t, session, "DROP TABLE t", strings.ReplaceAll(definition, `\n`, " "))
		expectRows(t, session, "SHOW COLUMNS IN t", name, "n")
		runAll(t, session, "DROP TABLE t")
	}
}

func TestErrorHasPlaceAndHint(t *testing.T) {
	const sql = "SELECT totl FROM VALUES (1) AS t(total)"
	_, err := open(t, engine.Config{}).NewSession().Run(t.Context(), sql)
	mistake, ok := errors.AsType[*engine.Error](err)
	if !ok || sql[mistake.Span.Start:mistake.Span.End] != "totl" || !strings.Contains(mistake.Hint, "total") {
		t.Errorf("got %#v", err)
	}
}

func TestDescendingTopNKeepsTheNumberingOfALargeTable(t *testing.T) {
	session := open(t, engine.Config{}).NewSession()
	rowsOf(t, session, "CREATE TABLE numbers AS SELECT id FROM range(0, 1100000, 1, 4)")
	expectRows(t, session, "SELECT id FROM (SELECT id, monotonically_increasing_id() AS n FROM numbers) ORDER BY n DESC LIMIT 1", "1099999")
}

func TestExplainAnalyzeCountsRows(t *testing.T) {
	session := open(t, engine.Config{Settings: map[string]string{"spark.sql.shuffle.partitions": "3"}}).NewSession()
	const sql = "SELECT id % 789, count(*) FROM range(2000) WHERE id % 2 = 0 GROUP BY 1"
	plain, analyzed := rowsOf(t, session, "EXPLAIN "+sql)[0], rowsOf(t, session, "EXPLAIN ANALYZE "+sql)[0]
	for _, figure := range []string{`\(1,?000 rows, [\d.]+ ms`, `\(789 rows, [\d.]+ ms`} {
		if pattern := regexp.MustCompile(figure); !pattern.MatchString(analyzed) || pattern.MatchString(plain) {
			t.Errorf("%s must be in the analysed plan only:\n%s\n%s", figure, plain, analyzed)
		}
	}
}

func TestSubqueryWithTwoRowsIsPointedAt(t *testing.T) {
	session := open(t, engine.Config{}).NewSession()
	for _, subquery := range []string{"(SELECT id FROM range(2))", "(SELECT id FROM range(3) WHERE id > o.id)"} {
		sql := "SELECT (SELECT 1), " + subquery + " FROM range(1) o"
		rows, err := session.Run(t.Context(), sql)
		if err == nil {
			rows.Next()
			err = rows.Err()
			rows.Close()
		}
		if mistake, ok := errors.AsType[*engine.Error](err); !ok || sql[mistake.Span.Start:mistake.Span.End] != subquery {
			t.Errorf("got %#v for %s", err, subquery)
		}
	}
}
