package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chert-sql/chert/engine"
)

func expectCached(t *testing.T, session *engine.Session, table string, want bool) {
	t.Helper()
	plan := strings.Join(rowsOf(t, session, "EXPLAIN SELECT * FROM "+table), "\n")
	if strings.Contains(plan, "(cached)") != want {
		t.Errorf("%s should be cached: %v, but its plan is\n%s", table, want, plan)
	}
}

func TestCachedRowsAreComputedOnce(t *testing.T) {
	s := open(t, engine.Config{}).NewSession()
	runAll(t, s, "SET spark.sql.shuffle.partitions = 3", "CACHE LAZY TABLE c AS SELECT id, uuid() AS u FROM range(0, 20, 1, 2) DISTRIBUTE BY id")
	expectRows(t, s, "SELECT count(*) FROM system.jobs", "0")
	first := rowsOf(t, s, "SELECT * FROM c")
	expectRows(t, s, "SELECT * FROM c", first...)
	expectRows(t, s, "SELECT state FROM system.stages WHERE job_id = 1", "SKIPPED", "SUCCEEDED")
	expectRows(t, s, "SELECT count(*) FROM c x JOIN c y USING (u)", "20")

	runAll(t, s, "UNCACHE TABLE c")
	expectCached(t, s, "c", false)
	if again := rowsOf(t, s, "SELECT * FROM c"); len(again) != 20 || again[0] == first[0] {
		t.Errorf("after UNCACHE the view gives %q", again)
	}
}

func TestCacheFollowsWrites(t *testing.T) {
	db := open(t, engine.Config{})
	reader, writer := db.NewSession(), db.NewSession()
	runAll(t, reader, "CREATE TABLE t AS SELECT * FROM range(4)", "CREATE VIEW even AS SELECT * FROM t WHERE id % 2 = 0",
		"CACHE TABLE t", "CACHE TABLE total AS SELECT sum(id) AS s FROM even")
	expectCached(t, writer, "even", true)
	for _, step := range [][2]string{
		{"INSERT INTO t VALUES (10)", "12"},
		{"UPDATE t SET id = id + 1", "6"},
		{"DELETE FROM t WHERE id = 4", "2"},
		{"EXPLAIN ANALYZE INSERT INTO t SELECT id * 10 FROM t WHERE id = 2", "22"},
		{"CREATE OR REPLACE VIEW even AS SELECT * FROM t WHERE id > 10", "31"},
		{"INSERT OVERWRITE t VALUES (40)", "40"},
		{"TRUNCATE TABLE t", "NULL"},
		{"CREATE OR REPLACE TABLE t AS SELECT 50L AS id", "50"},
	} {
		runAll(t, writer, step[0])
		expectRows(t, reader, "SELECT * FROM total", step[1])
		expectCached(t, reader, "total", true)
	}
	expectCached(t, reader, "t", false)
	runAll(t, writer, "DROP TABLE t")
	expectFailure(t, reader, "SELECT * FROM total", `"t"`)
}

func TestCacheFollowsFunctionsAndTheTimeZone(t *testing.T) {
	s := open(t, engine.Config{}).NewSession()
	runAll(t, s, "CREATE TEMPORARY FUNCTION f(x INT) RETURNS INT RETURN x + 1", "CACHE TABLE c AS SELECT f(1) AS n, hour(timestamp_seconds(id)) AS h FROM range(1)")
	expectRows(t, s, "SELECT * FROM c", "2\t0")
	runAll(t, s, "CREATE OR REPLACE TEMPORARY FUNCTION f(x INT) RETURNS INT RETURN x + 2")
	expectRows(t, s, "SELECT * FROM c", "3\t0")
	runAll(t, s, "SET TIME ZONE '+05:00'")
	expectRows(t, s, "SELECT * FROM c", "3\t5")
}

func TestCacheOverFiles(t *testing.T) {
	db := open(t, engine.Config{})
	s, dir := db.NewSession(), t.TempDir()
	path := filepath.Join(dir, "a.parquet")
	write := func(session *engine.Session, n int) {
		runAll(t, session, fmt.Sprintf("COPY (SELECT %d AS n) TO '%s'", n, path))
	}
	write(s, 1)
	runAll(t, s, fmt.Sprintf("CACHE TABLE c AS SELECT * FROM '%s/*.parquet'", dir))
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	expectRows(t, s, "SELECT * FROM c", "1")

	write(open(t, engine.Config{}).NewSession(), 2) // Another program.
	expectRows(t, s, "SELECT * FROM c", "1")
	runAll(t, s, "REFRESH TABLE c")
	expectRows(t, s, "SELECT * FROM c", "2")
	write(db.NewSession(), 3)
	expectRows(t, s, "SELECT * FROM c", "3")
}

func TestCacheFollowsEveryWriteOfFiles(t *testing.T) {
	s, dir := open(t, engine.Config{}).NewSession(), filepath.ToSlash(t.TempDir())
	runAll(t, s, "CREATE TABLE a USING parquet LOCATION '"+dir+"/a' AS SELECT 1 AS n", "CREATE TABLE other (n INT)",
		"CACHE TABLE c AS SELECT sum(n) FROM '"+dir+"/*/*.parquet'")
	runAll(t, s, "FROM VALUES (2) INSERT INTO other SELECT * INSERT INTO a SELECT *")
	expectRows(t, s, "SELECT * FROM c", "3")
	runAll(t, s, "CREATE TABLE b USING parquet LOCATION '"+dir+"/b' AS SELECT 4 AS n")
	expectRows(t, s, "SELECT * FROM c", "7")
	expectFailure(t, s, "FROM VALUES (8) INSERT INTO a SELECT * INSERT INTO other SELECT 1 / (col1 - 8)", "zero")
	expectRows(t, s, "SELECT * FROM c", "15")
}

func TestCacheStatements(t *testing.T) {
	var warnings []string
	db := open(t, engine.Config{Warn: func(w *engine.Error) { warnings = append(warnings, w.Error()) }})
	s, other := db.NewSession(), db.NewSession()
	runAll(t, s, "CREATE TABLE `odd``name` (c CHAR(5))", "INSERT INTO `odd``name` VALUES ('ab')",
		"CACHE TABLE `odd``name` OPTIONS ('storageLevel' 'DISK_ONLY')", "ALTER TABLE `odd``name` RENAME TO t", "CACHE TABLE v AS SELECT 1 AS n")
	if len(warnings) != 1 || !strings.Contains(warnings[0], "DISK_ONLY") {
		t.Errorf("warnings: %q", warnings)
	}
	expectCached(t, other, "t", true)
	expectRows(t, other, "SELECT count(*) FROM t WHERE c = 'ab'", "1")

	// Another session's view of the same name is another view.
	runAll(t, other, "CREATE TEMP VIEW v AS SELECT 2 AS n")
	expectRows(t, other, "SELECT * FROM v", "2")
	expectFailure(t, other, "CACHE TABLE v AS SELECT 3", "already exists")
	expectFailure(t, other, "UNCACHE TABLE missing", "missing")
	runAll(t, other, "UNCACHE TABLE IF EXISTS missing", "UNCACHE TABLE v")
	expectCached(t, s, "v", true)

	// A variable of that name is another thing too.
	runAll(t, s, "DECLARE v = 1", "DROP TEMPORARY VARIABLE v")
	expectCached(t, s, "v", true)

	// One that fails leaves nothing behind.
	expectFailure(t, s, "CACHE TABLE bad AS SELECT 1 / id AS n FROM range(3)", "zero")
	runAll(t, s, "CREATE TEMP VIEW bad AS SELECT 1 AS n")
	expectCached(t, s, "bad", false)

	runAll(t, other, "CLEAR CACHE")
	expectCached(t, s, "t", false)
	expectCached(t, s, "v", false)
}

func TestUncacheSparesARunningQuery(t *testing.T) {
	s := open(t, engine.Config{Cores: 1}).NewSession()
	runAll(t, s, "CACHE TABLE c AS SELECT uuid() AS u FROM range(3)")
	before := rowsOf(t, s, "SELECT * FROM c")
	runAll(t, s, "SUBMIT blocker AS "+endlessQuery, "SUBMIT q AS SELECT * FROM c", "UNCACHE TABLE c", "CANCEL JOB 2")
	expectRows(t, s, "AWAIT q", before...)
}

func TestConcurrentUpdatesOfACachedTableLoseNothing(t *testing.T) {
	db := open(t, engine.Config{})
	runAll(t, db.NewSession(), "CREATE TABLE counter AS SELECT 0 AS n", "CACHE TABLE counter")
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for range 5 {
				runAll(t, db.NewSession(), "INSERT OVERWRITE counter SELECT n + 1 FROM counter", "SELECT * FROM counter")
			}
		})
	}
	writers.Wait()
	expectRows(t, db.NewSession(), "SELECT n FROM counter", "20")
}
