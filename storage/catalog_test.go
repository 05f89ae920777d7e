package storage

import (
	"flag"
	"fmt"
	"math"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
)

var freeze = flag.String("freeze", "", "write the sample database to this directory, to pin a new format")

func (r *rig) reopen(dir string) *rig {
	r.ok(r.Close())
	return newRig(r.TB, dir)
}

var (
	sampleView = dataset.Entry{Name: dataset.Name{Schema: "shop", Name: "v"}, Columns: []dataset.Column{
		{Name: "one", Type: types.Map(types.String, types.Array(types.Interval(types.Hour, types.Minute)))}},
		View: &dataset.View{Text: "SELECT m FROM t", Schema: "shop", Outputs: []string{"m"}}}
	sampleExternal = dataset.Entry{Name: named("outside"), Location: "/data/x", Format: "parquet", Options: pairs("binaryAsString", "true"),
		Comment: "theirs", Properties: pairs("a", "b"),
		Columns: []dataset.Column{{Name: "c", Type: types.String, NotNull: true, Default: "'x'", Comment: "code", Length: 3, Padded: true}}}
	sampleFunction = dataset.Function{Name: dataset.Name{Schema: "shop", Name: "f"}, Text: "CREATE FUNCTION f() RETURN 1", Schema: "default"}
	sampleSchema   = dataset.Schema{Name: "shop", Comment: "sales", Properties: pairs("x", "y")}
)

func (r *rig) makeSample() {
	r.ok(r.apply(&statement.CreateSchema{Schema: sampleSchema}))
	r.ok(r.apply(&statement.CreateFunction{Function: sampleFunction}))
	r.ok(r.apply(&statement.Create{Object: statement.View, Entry: sampleView}))
	r.ok(r.apply(&statement.Create{Object: statement.Table, Entry: sampleExternal}))
	r.ok(r.apply(creating("old", columns("a int, b string, day date, big decimal(30,0), k string"), 3)))
	r.ok(r.insert("old", "1 x 2024-02-29 -100000000000000000000 é; 2 y NULL 1 NULL"))
	to := named("t")
	for _, alter := range []statement.Alter{
		{RenameColumn: "a", NewName: "id"}, {DropColumns: []string{"b"}},
		{AddColumns: []dataset.Column{{Name: "b", Type: types.Double}, {Name: "a", Type: types.Int, Default: "7", Initial: &types.Value{Int: 7}}}}, {RenameTo: &to},
	} {
		alter.Object, alter.Name = statement.Table, named("old")
		r.ok(r.apply(&alter))
	}
	r.ok(r.insert("t", "3 0.5 4 NULL 1 NULL"))
}

func (r *rig) checkSample() {
	r.same(r.table("T"), "id int, b double, a int, day date, big decimal(30,0), k string: "+
		"1 NULL 7 2024-02-29 -100000000000000000000 é; 2 NULL 7 NULL 1 NULL; 3 0.5 4 NULL 1 NULL")
	s := r.snapshot()
	defer s.Release()
	view, _ := s.Entry(sampleView.Name)
	external, _ := s.Entry(sampleExternal.Name)
	function, _ := s.Function(sampleFunction.Name)
	schema, _ := s.Schema("SHOP")
	got, want := []any{view, external, function, schema, s.Names("default")},
		[]any{&sampleView, &sampleExternal, &sampleFunction, &sampleSchema, []string{"outside", "t"}}
	for i := range got {
		if !reflect.DeepEqual(got[i], want[i]) {
			r.Errorf("got %+v, want %+v", got[i], want[i])
		}
	}
}

func TestCatalogLasts(t *testing.T) {
	dir := t.TempDir()
	if *freeze != "" {
		dir = *freeze
	}
	r := newRig(t, dir)
	r.makeSample()
	r.checkSample()
	r.reopen(dir).checkSample()
}

func TestFormat1StillOpens(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../testdata/database-v1")); err != nil {
		t.Fatal(err)
	}
	r := newRig(t, dir)
	r.checkSample()
	r.ok(r.change(&statement.Write{Table: named("t"), Overwrite: true}, "9 NULL NULL NULL NULL z"))
	r.fails(fmt.Errorf("%s", r.reopen(dir).table("t")), ": 9 NULL NULL NULL NULL z")
}

func TestDirectoriesThatAreRefused(t *testing.T) {
	dir := t.TempDir()
	r := newRig(t, dir+"/db")
	open := func(name string) error { _, err := OpenCatalog(Config{Dir: dir + "/" + name}); return err }
	r.fails(open("db"), "in use by another process")
	r.touch(dir+"/newer/FORMAT", "chert database 2\n")
	r.fails(open("newer"), "has format 2, and this chert reads up to format 1")
	r.touch(dir+"/theirs/data/precious", "x")
	r.fails(open("theirs"), "is not a database, and is not empty")
	r.same(layout(dir+"/theirs"), "data/precious")

	r.makeSample()
	r.ok(r.Close())
	before := layout(dir + "/db/data")
	r.ok(os.RemoveAll(dir + "/db/catalog"))
	r.fails(newRig(t, dir+"/db").apply(creating("x", columns("n int"), 0)), "its records are missing")
	r.same(layout(dir+"/db/data"), before)
}

func TestNothingIsOpenedUntilNeeded(t *testing.T) {
	dir, temp := t.TempDir(), t.TempDir()
	newRig(t, dir).snapshot().Release()
	c, err := OpenCatalog(Config{Temp: temp})
	r := rigOf(t, c)
	r.ok(err)
	r.ok(r.apply(creating("t", columns("n int"), 0)))
	r.same(layout(dir)+"|"+layout(temp), "FORMAT LOCK|")
	r.ok(r.insert("t", "1"))
	r.same(fmt.Sprint(len(filesUnder(temp))), "2") // With the lock.
	r.ok(r.Close())
	r.same(layout(temp), "")
}

func TestDefinitionsThatAreRefused(t *testing.T) {
	r := newRig(t, "")
	r.makeSample()
	view, taken, elsewhere := sampleView.Name, named("outside"), dataset.Name{Schema: "nowhere", Name: "x"}
	for want, command := range map[string]statement.Command{
		"table default.t already exists":       creating("T", columns("n int"), 0),
		"cannot partition by m":                creating("x", columns("n int, m array<int>"), 1),
		"is a view, not a table":               &statement.Drop{Object: statement.Table, Name: view},
		"view default.x does not exist":        &statement.Drop{Object: statement.View, Name: named("x")},
		"schema shop is not empty":             &statement.Drop{Object: statement.Schema, Name: dataset.Name{Name: "shop"}},
		"cannot drop the schema default":       &statement.Drop{Object: statement.Schema, Name: dataset.Name{Name: "default"}, Cascade: true},
		"table default.outside already exists": &statement.Alter{Name: named("t"), RenameTo: &taken},
		"schema nowhere does not exist":        &statement.Alter{Name: named("t"), RenameTo: &elsewhere},
		"is partitioned":                       &statement.Alter{Name: named("t"), DropColumns: []string{"a", "day"}},
		"already has a column ID":              &statement.Alter{Name: named("t"), RenameColumn: "a", NewName: "ID"},
		"has no such partition": &statement.Truncate{Table: named("t"), MustExist: true,
			Partitions: []statement.Partition{{"k": types.StringValue("q")}}},
	} {
		r.fails(r.apply(command), want)
	}
	r.checkSample()
}

func TestOverwritingPartitions(t *testing.T) {
	r := newRig(t, "")
	r.ok(r.apply(creating("t", columns("n int, a int, b string"), 2)))
	r.ok(r.insert("t", "1 1 x; 2 1 y; 3 2 x; 4 NULL x"))
	r.ok(r.change(&statement.Write{Table: named("t"), Overwrite: true, Dynamic: true}, "5 1 y"))
	r.same(r.table("t"), "n int, a int, b string: 1 1 x; 3 2 x; 4 NULL x; 5 1 y")
	r.ok(r.change(&statement.Write{Table: named("t"), Overwrite: true, Static: statement.Partition{"a": types.IntValue(1)}}, "6 1 z"))
	r.ok(r.apply(&statement.Truncate{Table: named("t"), Partitions: []statement.Partition{{"a": types.NullValue}}}))
	r.fails(r.apply(&statement.Truncate{Table: named("t"), Partitions: []statement.Partition{{"renamed": types.IntValue(1)}}}), "no partition column renamed")
	r.same(r.table("t"), "n int, a int, b string: 3 2 x; 6 1 z")
	s := r.snapshot()
	defer s.Release()
	r.same(fmt.Sprint(s.Partitions(named("t"))), "[a=1/b=z a=2/b=x] <nil>")
}

// As in Spark, partitions differ as their folders' names would.
func TestPartitionsOfZerosAndNaNs(t *testing.T) {
	r, schema := newRig(t, ""), columns("n int, d double")
	r.ok(r.apply(creating("t", schema, 1)))
	rows, otherNaN := rowsOf(schema, "1 0.0; 2 -0.0; 3 NaN"), math.Copysign(math.NaN(), -1)
	rows[0].Cols[1].Floats[2] = otherNaN
	r.ok(r.write(&statement.Write{Table: named("t")}, schema, rows))
	r.same(r.table("t"), "n int, d double: 1 0.0; 2 -0.0; 3 NaN")
	r.ok(r.change(&statement.Write{Table: named("t"), Overwrite: true, Dynamic: true}, "4 -0.0; 5 NaN"))
	r.same(r.table("t"), "n int, d double: 1 0.0; 4 -0.0; 5 NaN")
	r.ok(r.apply(&statement.Truncate{Table: named("t"), Partitions: []statement.Partition{{"d": types.FloatValue(otherNaN)}}}))
	r.same(r.table("t"), "n int, d double: 1 0.0; 4 -0.0")
}

func TestReadersKeepTheirSnapshot(t *testing.T) {
	dir := t.TempDir()
	r := newRig(t, dir)
	r.ok(r.apply(creating("t", columns("n int"), 0)))
	r.ok(r.insert("t", "1"))
	s := r.snapshot()
	relation, err := s.Relation(named("t"))
	r.ok(r.change(&statement.Write{Table: named("t"), Overwrite: true}, "2"))
	r.same(r.table("t"), "n int: 2")
	r.ok(r.apply(&statement.Drop{Object: statement.Table, Name: named("t")}))
	r.same(r.show(relation, err), "n int: 1")
	s.Release()
	left, err := os.ReadDir(dir + "/data")
	r.same(fmt.Sprint(left, err), "[] <nil>")
}

func TestConflicts(t *testing.T) {
	schema, name := columns("n int"), named("t")
	replace := creating("t", schema, 0)
	replace.IfExists = dataset.Replace
	insert := func(r *rig) error { return r.insert("t", "2") }
	for _, c := range []struct {
		name      string
		slow      statement.Command
		meanwhile func(*rig) error
		want      string // Empty for a conflict.
	}{
		{"two inserts", &statement.Write{Table: name}, insert, "n int: 1; 2; 3"},
		{"insert after truncate", &statement.Write{Table: name}, func(r *rig) error { return r.apply(&statement.Truncate{Table: name}) }, "n int: 3"},
		{"update after insert", &statement.Write{Table: name, Overwrite: true}, insert, ""},
		{"replace after insert", replace, insert, ""},
		{"insert after replace", &statement.Write{Table: name}, func(r *rig) error { return r.apply(replace) }, ""},
		{"insert after alter", &statement.Write{Table: name}, func(r *rig) error {
			return r.apply(&statement.Alter{Name: name, AddColumns: []dataset.Column{{Name: "m", Type: types.Int}}})
		}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, "")
			r.ok(r.write(creating("t", schema, 0), schema, rowsOf(schema, "1")))
			s := r.snapshot()
			defer s.Release()
			w, err := r.stage(s, c.slow, schema, rowsOf(schema, "3"))
			r.ok(err)
			r.ok(c.meanwhile(r))
			want := r.table("t")
			if _, err = w.Commit(); IsConflict(err) != (c.want == "") {
				t.Fatalf("commit gave %v", err)
			}
			if c.want != "" {
				want = c.want
			}
			r.same(r.table("t"), want)
		})
	}
}

func TestNoUpdateIsLost(t *testing.T) {
	r, schema := newRig(t, ""), columns("n int")
	r.ok(r.write(creating("t", schema, 0), schema, rowsOf(schema, "0")))
	increment := func() error {
		s := r.snapshot()
		defer s.Release()
		var n int
		if _, err := fmt.Sscanf(r.show(s.Relation(named("t"))), "n int: %d", &n); err != nil {
			return err
		}
		w, err := r.stage(s, &statement.Write{Table: named("t"), Overwrite: true}, schema, rowsOf(schema, fmt.Sprint(n+1)))
		if err == nil {
			_, err = w.Commit()
		}
		return err
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for done := 0; done < 20; {
				if err := increment(); err == nil {
					done++
				} else if !IsConflict(err) {
					t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
	r.same(r.table("t"), "n int: 80")
}

func TestSmallFilesAreMergedInOrder(t *testing.T) {
	temp := t.TempDir()
	c, err := OpenCatalog(Config{Temp: temp})
	r := rigOf(t, c)
	r.ok(err)
	r.ok(r.apply(creating("t", columns("n int, k int"), 1)))
	want := map[bool][]string{}
	for n := range 300 {
		row := fmt.Sprint(n, n%2)
		r.ok(r.insert("t", row))
		want[n%2 == 0] = append(want[n%2 == 0], row)
	}
	got := map[bool][]string{}
	for row := range strings.SplitSeq(strings.TrimPrefix(r.table("t"), "n int, k int: "), "; ") {
		even := strings.HasSuffix(row, " 0")
		got[even] = append(got[even], row)
	}
	r.same(fmt.Sprint(got), fmt.Sprint(want))
	if files := len(filesUnder(temp)); files > 2*20 {
		t.Errorf("%d files are left", files)
	}
}

// BenchmarkInserts takes as long for each insert however many there are, and -benchtime 10000x shows it.
func BenchmarkInserts(b *testing.B) {
	dir := b.TempDir()
	r := newRig(b, dir)
	r.ok(r.apply(creating("t", columns("n int, s string"), 0)))
	for n := 0; b.Loop(); n++ {
		r.ok(r.insert("t", fmt.Sprint(n, " text")))
	}
	b.ReportMetric(float64(len(filesUnder(dir+"/data"))), "files")
}
