package flightserver_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow/flight"
	"google.golang.org/grpc/codes"

	"github.com/chert-sql/chert/engine"
	"github.com/chert-sql/chert/engine/flightserver"
)

func TestClientsCannotChangeTheEngine(t *testing.T) {
	s := serveEngine(t, engine.Config{Settings: map[string]string{
		"spark.hadoop.fs.s3a.endpoint": "http://127.0.0.1:1/private", "fs.s3a.secret.key": "private", "spark.sql.session.timeZone": "Asia/Tokyo",
	}}, flightserver.Config{})
	c := s.connect()
	c.refuse(codes.PermissionDenied,
		"ADD WORKER '"+s.address+"'", "REMOVE WORKER '"+s.address+"'", "SUBMIT s AS ADD WORKER '"+s.address+"'",
		`EXECUTE IMMEDIATE "ADD WORKER '`+s.address+`'"`, "EXECUTE IMMEDIATE 'SET fs.s3a.endpoint = x'",
		"SELECT * FROM system.executors", "SELECT * FROM system.events")
	for _, key := range []string{
		"spark.hadoop.fs.s3a.endpoint", "fs.s3a.secret.key", "fs.s3a.bucket.b.endpoint", "fs.defaultFS", "dfs.nameservices", "hadoop.security.authentication",
		"chert.remote.caFile", "spark.scheduler.pool", "chert.scheduler.pool.weight", "chert.scheduler.slotWait", "spark.task.cpus",
		"spark.eventLog.dir", "spark.sql.ui.retainedExecutions", "my.password",
	} {
		c.refuse(codes.PermissionDenied, "SET "+key+" = 1", "SET "+key, "RESET "+key)
	}
	c.run("SET my.label = 1", "RESET")
	c.expect("SET", "spark.sql.session.timeZone Asia/Tokyo")
	if rows, err := c.try("SET -v"); err != nil || len(rows) < 10 || strings.Contains(strings.Join(rows, ""), "s3a") {
		t.Errorf("got %q and %v", rows, err)
	}
}

func TestClientsSeeAndCancelOnlyTheirOwnJobs(t *testing.T) {
	s := serve(t, flightserver.Config{})
	owner, other := s.connect(), s.connect()
	for _, c := range []*client{owner, other} {
		c.run("SET spark.jobGroup.id = g", "SET spark.job.tags = t")
	}
	info, err := owner.Execute(owner.ctx, endless)
	check(t, err)
	s.untilRunning(2)

	other.expect("SELECT (SELECT count(*) FROM system.jobs) + (SELECT count(*) FROM system.stages) + (SELECT count(*) FROM system.tasks)", "0")
	owner.expect("SELECT count(*), count(host) FROM system.tasks WHERE state = 'RUNNING'", "2 0")
	other.run("CANCEL ALL", "CANCEL JOB 0", "CANCEL STAGE 0", "CANCEL GROUP g", "CANCEL TAG t")
	_, err = other.CancelFlightInfo(other.ctx, &flight.CancelFlightInfoRequest{Info: info})
	expectError(t, err, codes.NotFound, "ticket")
	_, err = other.fetch(info, nil)
	expectError(t, err, codes.NotFound, "ticket")
	if state := s.operator("SELECT state FROM system.jobs WHERE job_id = 0"); state != "RUNNING" {
		t.Errorf("the job is %s", state)
	}
	owner.run("CANCEL JOB 0")
	s.untilRunning(0)
}

func TestACacheIsItsClients(t *testing.T) {
	s := serve(t, flightserver.Config{})
	s.operator("CREATE TABLE shared AS SELECT 1 AS n", "CREATE TABLE t AS SELECT 1 AS n", "CACHE TABLE shared")
	a, b := s.connect(), s.connect()
	expectCached := func(c *client, table string, want bool) {
		t.Helper()
		c.run("SELECT * FROM " + table)
		if plan, err := c.try("EXPLAIN SELECT * FROM " + table); err != nil || strings.Contains(plan[0], "cached") != want {
			t.Errorf("got %q and %v, want cached to be %v", plan, err, want)
		}
	}
	a.run("CACHE TABLE t")
	b.run("UNCACHE TABLE t", "UNCACHE TABLE shared", "CLEAR CACHE")
	expectCached(a, "t", true)
	expectCached(b, "t", false)
	expectCached(b, "shared", true)
	b.run("INSERT INTO t VALUES (2)")
	a.expect("SELECT sum(n) FROM t", "3")
	a.run("CLEAR CACHE")
	expectCached(a, "t", false)
}

func TestAClientsZoneLeavesTheOperatorsCache(t *testing.T) {
	s := serve(t, flightserver.Config{})
	drawn := s.operator("CREATE VIEW v AS SELECT uuid() AS id, hour(timestamp_seconds(0)) AS h", "CACHE TABLE v", "SELECT id FROM v")
	abroad := s.connect()
	abroad.run("SET TIME ZONE 'Asia/Tokyo'")
	abroad.expect("SELECT h FROM v", "9")
	s.connect().expect("SELECT id, h FROM v", drawn+" 0")
}

func TestTheOperatorsCacheGivesNoSystemTableAway(t *testing.T) {
	s := serve(t, flightserver.Config{})
	s.operator("CREATE GLOBAL TEMP VIEW near AS SELECT host FROM system.executors", "CREATE GLOBAL TEMP VIEW far AS SELECT * FROM global_temp.near",
		"CACHE TABLE global_temp.near", "CACHE TABLE global_temp.far")
	s.connect().refuse(codes.PermissionDenied, "SELECT * FROM global_temp.near", "SELECT * FROM global_temp.far")
}

// tree makes CSV files that hold their own names, and links where a name has an arrow.
func tree(t *testing.T, names ...string) (root string) {
	root = t.TempDir()
	for _, name := range names {
		name, target, isLink := strings.Cut(name, " -> ")
		path := filepath.Join(root, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if isLink {
			check(t, os.Symlink(filepath.Join(root, target), path))
		} else {
			check(t, os.WriteFile(path, []byte("name,n\n"+name+",1\n"), 0o600))
		}
	}
	return root
}

func TestOnlyAllowedPathsAreRead(t *testing.T) {
	root := tree(t, "data/a.csv", "data/within.csv -> data/a.csv", "data/out.txt -> secret/s.csv", "data/dir -> secret", "data/nested/b.csv",
		"data/trap/out.csv -> secret/s.csv", "data-private/p.csv", "secret/s.csv", "alias -> data", "one.csv")
	t.Chdir(root)
	s := serveEngine(t, engine.Config{TempDir: "data/temp", Database: "data/db"}, flightserver.Config{Read: []string{"alias", "one.csv"}})
	s.operator("CREATE TABLE own AS SELECT 1 AS n", "CREATE TABLE outside USING csv OPTIONS (header true) LOCATION 'secret'",
		"CREATE VIEW over_outside AS SELECT * FROM 'secret/s.csv'", "CREATE TABLE cached USING csv LOCATION 'secret'", "CACHE TABLE cached")
	c := s.connect()
	c.expect("SELECT * FROM own", "1")
	c.expect("SELECT name FROM 'data/*.csv'", "data/a.csv", "data/a.csv")
	c.expect("SELECT name FROM 'file://"+root+"/secret/../alias/nested/b.csv'", "data/nested/b.csv")
	c.expect("SELECT name FROM 'one.csv'", "one.csv")
	for _, path := range []string{
		"secret/s.csv", "secret/absent.csv", "secret", "data/../secret/s.csv", "data-private/p.csv", "data*/p.csv", "*/s.csv", ".",
		"data/out.txt", "data/dir/s.csv", "data/dir/*.csv", "data/*/s.csv", "data/**/s.csv", "data/trap", "data/trap/*.csv", "file:" + root + "/secret/s.csv",
		"data/db/FORMAT", "data/temp/chert-rows-1/a.arrow", "/dev/stdin",
	} {
		c.refuse(codes.PermissionDenied, "SELECT * FROM read_csv('"+path+"')", "SELECT * FROM text.`"+path+"`")
	}
	c.refuse(codes.PermissionDenied,
		"SELECT * FROM outside", "SELECT * FROM over_outside", "SELECT * FROM cached", "ANALYZE TABLE outside COMPUTE STATISTICS",
		"DESCRIBE SELECT * FROM 'secret/s.csv'", "EXPLAIN SELECT * FROM 'secret/s.csv'", "SUBMIT s AS SELECT * FROM 'secret/s.csv'",
		"SELECT * FROM read_csv(array('data/a.csv', 'secret/s.csv'))",
		"CREATE TABLE t (name STRING) USING csv LOCATION 'secret'", "CREATE TEMP VIEW v USING csv OPTIONS (path 'secret')",
		"CREATE VIEW v AS SELECT * FROM 'secret/s.csv'")

	// With declared columns, nothing need be opened before the tasks run.
	c.run("CREATE TABLE trapped (name STRING, n STRING) USING csv LOCATION 'data/trap'")
	if rows, err := c.try("SELECT * FROM trapped"); err == nil {
		t.Errorf("got %q", rows)
	}
	serve(t, flightserver.Config{}).connect().refuse(codes.PermissionDenied, "SELECT * FROM 'data/a.csv'")
}

func TestNoAllowedFolderGivesAwayCredentials(t *testing.T) {
	secrets := []string{".aws/credentials", "keys", "hadoop/core-site.xml", "ticket", "init.sql"}
	root := tree(t, append(secrets, "a.csv")...)
	t.Chdir(root)
	for name, value := range map[string]string{"HOME": root, "AWS_SHARED_CREDENTIALS_FILE": "keys", "HADOOP_CONF_DIR": "hadoop", "KRB5CCNAME": "FILE:ticket"} {
		t.Setenv(name, value)
	}
	c := serve(t, flightserver.Config{Write: []string{"."}, Hidden: []string{"init.sql"}}).connect()
	c.expect("SELECT name FROM 'a.csv'", "a.csv")
	for _, path := range secrets {
		c.refuse(codes.PermissionDenied, "SELECT * FROM read_text('"+path+"')", "COPY (SELECT 'x') TO '"+path+"' (FORMAT text)")
	}
}

func TestOnlyAllowedPathsAreWritten(t *testing.T) {
	root := tree(t, "data/a.csv", "out/dir -> secret", "out/file.csv -> secret/s.csv", "out/dangling.csv -> secret/new.csv",
		"out/parts/k=1 -> secret", "secret/s.csv", "whole/old.csv")
	t.Chdir(root)
	s := serveEngine(t, engine.Config{Settings: map[string]string{"spark.eventLog.dir": "out/own/logs"}},
		flightserver.Config{Read: []string{"data"}, Write: []string{"out", "whole"}})
	s.operator("CREATE TABLE readable USING csv OPTIONS (header true) LOCATION 'data'")
	c := s.connect()
	c.run("COPY (SELECT 1 AS n) TO 'out/new/a.csv'", "CREATE TABLE t USING parquet LOCATION 'out/t' AS SELECT 2 AS n", "INSERT INTO t VALUES (3)",
		"INSERT OVERWRITE DIRECTORY 'whole' USING parquet SELECT 4 AS n")
	c.expect("SELECT sum(n) FROM (FROM 'out/new/a.csv' UNION ALL FROM t UNION ALL FROM 'whole')", "10")
	for _, path := range []string{"data/b.csv", "secret/s.csv", "out/../secret/b.csv", "outer/b.csv", "out/dir/b.csv", "out/file.csv", "out/dangling.csv", "out/own/logs/b.csv"} {
		c.refuse(codes.PermissionDenied, "COPY (SELECT 1 AS n) TO '"+path+"'", "INSERT OVERWRITE DIRECTORY '"+path+"' USING csv SELECT 1",
			"CREATE TABLE u USING csv LOCATION '"+path+"' AS SELECT 1 AS n")
	}
	c.refuse(codes.PermissionDenied, "INSERT INTO readable VALUES ('x', 1)", "INSERT OVERWRITE readable VALUES ('x', 1)",
		"EXPLAIN ANALYZE COPY (SELECT 1) TO 'secret/b.csv'", "INSERT OVERWRITE DIRECTORY 'out/own' USING csv SELECT 1",
		"COPY (SELECT 1 AS n, 1 AS k) TO 'out/parts' (FORMAT csv, PARTITION_BY (k), APPEND true)")
	for folder, want := range map[string]int{"secret": 1, "data": 1, ".": 4} {
		if entries, err := os.ReadDir(folder); len(entries) != want {
			t.Errorf("%s holds %v (%v)", folder, entries, err)
		}
	}
}

func TestOnlyAllowedURLsAreFetched(t *testing.T) {
	var strays, visits atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer other.Close()
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch to := r.URL.Query().Get("to"); {
		case !strings.HasPrefix(r.URL.Path, "/public/") || strings.Contains(r.URL.Path, ".."):
			strays.Add(1)
		case to != "":
			http.Redirect(w, r, to, http.StatusFound)
		case r.URL.Path == "/public/fickle.csv" && visits.Add(1) > 1:
			http.Redirect(w, r, other.URL+"/fickle.csv", http.StatusFound)
		default:
			http.ServeContent(w, r, "", time.Unix(1, 0), strings.NewReader("n\n7\n"))
		}
	}))
	defer web.Close()
	c := serve(t, flightserver.Config{Read: []string{web.URL + "/public/"}}).connect()
	c.expect("SELECT n FROM '"+web.URL+"/public/a.csv?x=../..'", "7")
	c.expect("SELECT n FROM '"+web.URL+"/public/old/a.csv?to=/public/a.csv'", "7")
	for _, address := range []string{
		other.URL + "/public/a.csv", web.URL + "/a.csv", web.URL + "/public-not/a.csv", web.URL + "/public/../a.csv", web.URL + "/public/%2e%2E/a.csv",
		web.URL + "/public/..%2fa.csv", web.URL + "/public/%252e%252e/a.csv", web.URL + "/public/..;/a.csv", web.URL + "/public%2Fa.csv",
		web.URL + "@" + strings.TrimPrefix(other.URL, "http://") + "/public/a.csv",
		web.URL + "/public/a.csv?to=/a.csv", web.URL + "/public/a.csv?to=" + other.URL + "/public/a.csv", web.URL + "/public/fickle.csv",
	} {
		c.refuse(codes.PermissionDenied, "SELECT * FROM '"+address+"'")
	}
	if strays.Load() > 0 {
		t.Errorf("%d requests went where they may not", strays.Load())
	}
}
