package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/memory"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector/vectortest"
)

func (r *rig) put(path, schema, rows string) {
	r.Helper()
	r.ok(r.copy(&statement.Copy{Path: path, Format: "parquet"}, schema, rows))
}

func (r *rig) touch(path, text string) {
	r.Helper()
	r.ok(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
}

func TestPaths(t *testing.T) {
	r := newRig(t, "")
	home := filepath.Join(t.TempDir(), "[home]")
	r.ok(os.Mkdir(home, 0o700))
	t.Chdir(home)
	r.put("d/a.parquet", "n int", "1")
	r.put("d/b.snappy.parquet", "n int", "2")
	r.put("d/deep/er/c.parquet", "n int", "3")
	r.put("d/_temporary/0/x.parquet", "n int", "9")
	r.put("odd/[1].parquet", "n int", "4")
	r.put("hive/000000_0", "n int", "5")
	for _, marker := range []string{"d/_SUCCESS", "d/.a.parquet.crc", "delta/_delta_log/0.json", "bad/x.parquet", "x.what", "bare/_SUCCESS"} {
		r.touch(marker, "not Parquet at all")
	}
	r.touch("d/empty.parquet", "")
	for path, want := range map[string]string{
		"d": "n int: 1; 2; 3", "d/": "n int: 1; 2; 3", "d/*.parquet": "n int: 1; 2", "d/**/*.parquet": "n int: 1; 2; 3",
		"d/**": "n int: 1; 2; 3", "*/./de?p": "n int: 3", "d/{a,c}.parquet": "n int: 1", "odd/[1].parquet": "n int: 4",
		"file://" + home + "/d/a.parquet": "n int: 1", "hive": "n int: 5",
		"d/**/**/*.parquet": "n int: 1; 2; 3", "d/**/*e*/*": "n int: 3",
		"d/z*":        "error: no file matches d/z*",
		"nowhere/*":   "error: no file matches nowhere/*",
		"d/[a":        "error: d/[a is not a valid pattern",
		"d/q.parquet": "error: there is no file or folder d/q.parquet",
		"bare":        "error: bare holds no data files, so its columns are unknown",
		"delta":       "error: " + home + "/delta is a Delta Lake or Hudi table, which is not supported",
		"bad":         "error: " + home + "/bad/x.parquet is not a Parquet file, or is cut short",
		"x.what":      "error: cannot tell the format of " + home + "/x.what from its name",
		"gopher://x":  "error: the file system gopher:// is not supported",
	} {
		if got := r.show(r.files(path)); got != want {
			t.Errorf("%s gives %s, want %s", path, got, want)
		}
	}
	s := r.snapshot()
	_, err := s.Files([]string{"d"}, "", nil, nil)
	r.ok(err)
	r.same(fmt.Sprint(s.Notices()), "[skipped 1 empty file(s), such as "+home+"/d/empty.parquet]")
	r.same(r.show(r.files("d", "binary_as_strung", "true")), `error: Parquet has no option "binaryasstrung"`)
}

func TestColumnsThatDrift(t *testing.T) {
	r := newRig(t, "")
	t.Chdir(t.TempDir())
	r.put("d/1.parquet", "id int, price decimal(5,2), gone string", "1 1.25 x")
	r.put("d/2.parquet", "new date, PRICE decimal(7,1), id bigint", "2024-02-29 123456.5 5000000000")
	r.same(r.show(r.files("d")), "id bigint, price decimal(8,2), gone string, new date: 1 1.25 x NULL; 5000000000 123456.50 NULL 2024-02-29")

	declared := func(schema string) string { return r.show(r.snapshot().Files([]string{"d"}, "", nil, columns(schema))) }
	r.same(declared("gone string, other int"), "gone string, other int: x NULL; NULL NULL")
	r.fails(errors.New(declared("id int")), "2.parquet: 5000000000 is out of range for INT")
	r.fails(errors.New(declared("price decimal(9,1)")), "cannot be read as decimal(9,1)")
	r.put("d/3.parquet", "id string", "x")
	r.fails(errors.New(r.show(r.files("d"))), "3.parquet, but bigint in the files before it")
}

func TestPartitionFolders(t *testing.T) {
	r := newRig(t, "")
	t.Chdir(t.TempDir())
	r.put("t/day=2024-01-31/k=a%2Fb 100%/n=07/x.parquet", "v int, k string", "1 inner")
	r.put("t/day=__HIVE_DEFAULT_PARTITION__/k=5/n=3000000000/x.parquet", "v int, k string", "2 inner")
	const all = "v int, k string, day date, n bigint: 1 a/b 100% 2024-01-31 7; 2 5 NULL 3000000000"
	r.same(r.show(r.files("t")), all)
	r.same(r.show(r.files("t/*/*/*/*.parquet")), all)
	r.same(r.show(r.files("t/day=2024-01-31")), "v int, k string, n int: 1 a/b 100% 7")
	r.same(r.show(r.files("t/day=2024-01-31", "basePath", "t")), "v int, k string, day date, n int: 1 a/b 100% 2024-01-31 7")
	r.same(r.show(r.files("t", "hive_partitioning", "false")), "v int, k string: 1 inner; 2 inner")
	r.same(r.show(r.snapshot().Files([]string{"t/day=2024-01-31"}, "", nil, columns("n string, v int"))), "n string, v int, k string: 07 1 a/b 100%")

	relation, err := r.files("t")
	r.ok(err)
	selection := everything(relation.Schema())
	year, err := function.Bind(testEnv, "year", selection.Columns[2].Ref())
	r.ok(err)
	selection.Filter = []*expr.Expr{expr.Call(expr.Equal, types.Boolean, year, function.IntLiteral(2024))}
	source, err := relation.Split(selection, dataset.Spread{Slots: 4})
	r.ok(err)
	if len(source.Splits) != 1 || len(source.Splits[0].Pieces) != 1 || !strings.Contains(source.Splits[0].Pieces[0].File.Path, "2024") {
		t.Errorf("splits are %+v, want only the file of 2024", source.Splits)
	}
	r.put("t/stray.parquet", "v int, k string", "3 own")
	r.fails(errors.New(r.show(r.files("t"))), "stray.parquet is in no folder named day=...")

	r.put("twice/a=1/A=2/x.parquet", "v int", "1")
	r.fails(errors.New(r.show(r.files("twice"))), "give the partition column A two values")
	r.same(r.show(r.files("twice/a=1")), "v int, A int: 1 2")
	r.put("alike/a=1/a=1/x.parquet", "v int", "1")
	r.same(r.show(r.files("alike")), "v int, a int: 1 1")
}

var partName = regexp.MustCompile(`part-\d+-\w+`)

func layout(dir string) string {
	return partName.ReplaceAllString(strings.Join(filesUnder(dir), " "), "part")
}

func TestCopyToFolders(t *testing.T) {
	r := newRig(t, "")
	t.Chdir(t.TempDir())
	to := func(options ...string) *statement.Copy {
		return &statement.Copy{Path: "out/t", PartitionBy: 1, Options: pairs(options...)}
	}
	const schema = "n int, k string"
	r.ok(r.copy(to(), schema, "1 ../../up; 2 NULL; 3 ..", "4 __HIVE_DEFAULT_PARTITION__"))
	r.same(layout("out"), "t/_SUCCESS t/k=%5F_HIVE_DEFAULT_PARTITION__/part.parquet t/k=../part.parquet "+
		"t/k=..%2F..%2Fup/part.parquet t/k=__HIVE_DEFAULT_PARTITION__/part.parquet")
	r.same(r.show(r.files("out/t")), schema+": 4 __HIVE_DEFAULT_PARTITION__; 3 ..; 1 ../../up; 2 NULL")

	r.fails(r.copy(to(), schema, "5 a"), "the folder out/t is not empty")
	r.ok(r.copy(to("overwrite", "true"), schema, "5 a"))
	r.ok(r.copy(to("append", "true", "maxRecordsPerFile", "1"), schema, "6 b; 7 b"))
	r.same(layout("out"), "t/_SUCCESS t/k=a/part.parquet t/k=b/part.parquet t/k=b/part.parquet")
	r.same(r.show(r.files("out/t")), schema+": 5 a; 6 b; 7 b")

	r.ok(r.copy(&statement.Copy{Path: "out/t", Directory: true}, schema))
	r.same(r.show(r.files("out/t")), schema+": ")
	r.ok(r.copy(&statement.Copy{Path: "out/none.parquet"}, schema))
	r.same(r.show(r.files("out/none.parquet")), schema+": ")
	r.same(layout("out"), "none.parquet t/_SUCCESS t/part.parquet")
}

func TestWritesThatAreRefused(t *testing.T) {
	top := t.TempDir()
	r := newRig(t, top+"/keep/db")
	r.touch(top+"/work/file", "mine")
	t.Chdir(top + "/work")
	r.ok(os.Symlink(top+"/keep", top+"/link"))
	for want, c := range map[string]*statement.Copy{
		"holds the working directory":      {Path: ".", Directory: true},
		"../keep, which would damage":      {Path: "../keep", Directory: true},
		"x.parquet, which would damage":    {Path: "../keep/db/data/x.parquet"},
		"y.parquet, which would damage":    {Path: "../link/db/data/y.parquet"},
		"skipRows, which is for reading":   {Path: "x.csv", Options: pairs("skipRows", "2")},
		"which is a file":                  {Path: "file", Directory: true},
		"cannot partition by every column": {Path: "x", PartitionBy: 1},
		`has no option "header"`:           {Path: "x.parquet", Options: pairs("header", "true")},
		"must be one of snappy":            {Path: "x.parquet", Options: pairs("compression", "rar")},
		"the option overwrite is false":    {Path: "file", Options: pairs("overwrite", "false")},
		"which its options say to keep":    {Path: "x", Directory: true, Options: pairs("append", "true")},
		"not a directory":                  {Path: "file/x.parquet"},
	} {
		r.fails(r.copy(c, "n int", "1"), want)
	}
	r.fails(r.copy(&statement.Copy{Path: "x.parquet"}, "n int, n int", "1 2"), `two fields named "n"`)
	r.same(layout(top+"/work"), "file")
}

func TestReplacedOutputKeepsItsLinkAndPermissions(t *testing.T) {
	r := newRig(t, "")
	t.Chdir(t.TempDir())
	r.touch("real.parquet", "private")
	r.ok(os.Symlink("real.parquet", "link.parquet"))
	r.put("link.parquet", "n int", "1")
	r.same(r.show(r.files("real.parquet")), "n int: 1")
	info, err := os.Stat("real.parquet")
	r.ok(err)
	r.same(info.Mode().String(), "-rw-------")
}

func TestOnlyOneAttemptCounts(t *testing.T) {
	db, out, schema := t.TempDir(), t.TempDir(), columns("n int")
	r := newRig(t, db)
	for _, command := range []statement.Command{creating("t", schema, 0), &statement.Copy{Path: out, Directory: true}} {
		s := r.snapshot()
		w, err := r.stage(s, command, schema, rowsOf(schema, "1"))
		r.ok(err)
		lost, denied := rowsOf(schema, "2"), rowsOf(schema, "3")
		_, err = WriteRows(r.task, w.Sink(), "lost", &lost, nil)
		r.ok(err)
		_, err = WriteRows(r.task, w.Sink(), "denied", &denied, func() error { return errors.New("denied") })
		r.fails(err, "denied")
		r.same(layout(w.Sink().Directory), "0-0.parquet lost-0.parquet")
		rows, err := w.Commit()
		r.same(fmt.Sprint(rows, err), "1 <nil>")
		s.Release()
	}
	r.same(r.table("t")+" | "+r.show(r.files(out)), "n int: 1 | n int: 1")
	r.same(fmt.Sprint(len(filesUnder(db+"/data")), " ", layout(out)), "1 _SUCCESS part.parquet")
}

func TestManyPartitionsFitALittleMemory(t *testing.T) {
	r, schema := newRig(t, ""), columns("n int, k int")
	var all batches
	for first := 0; first < 2000; first += 100 {
		var rows []string
		for n := first; n < first+100; n++ {
			rows = append(rows, fmt.Sprint(n, n%500))
		}
		all = append(all, rowsOf(schema, strings.Join(rows, "; "))...)
	}
	want, plenty := vectortest.Rows(all...), r.task.Budget
	r.task.Budget = memory.NewBudget(2 << 20)
	r.ok(r.write(creating("t", schema, 1), schema, all))
	r.task.Budget = plenty
	s := r.snapshot()
	defer s.Release()
	relation, err := s.Relation(named("t"))
	r.ok(err)
	got, err := r.scan(relation, everything(schema))
	r.ok(err)
	slices.SortFunc(got, func(a, b types.Value) int { return int(a.Items[0].Int - b.Items[0].Int) })
	vectortest.Same(t, got, want)
}

func TestATableOverTheUsersFolder(t *testing.T) {
	r, dir, schema := newRig(t, ""), t.TempDir(), columns("n int, k string")
	t.Chdir(dir)
	create := creating("t", schema, 1)
	create.Entry.Location = "t"
	r.ok(r.apply(create))
	t.Chdir(t.TempDir())
	r.same(r.table("t"), "n int, k string: ")
	r.ok(r.insert("t", "1 01; 2 b; 3 c"))
	r.ok(r.change(&statement.Write{Verb: "INSERT", Table: named("t"), Overwrite: true, Dynamic: true}, "4 b"))
	r.same(r.table("t"), "n int, k string: 1 01; 4 b; 3 c")
	r.fails(r.apply(&statement.Truncate{Table: named("t")}), "not the database's own")
	r.ok(r.apply(&statement.Drop{Object: statement.Table, Name: named("t")}))
	r.same(layout(dir), "t/_SUCCESS t/k=01/part.parquet t/k=b/part.parquet t/k=c/part.parquet")

	undeclared := creating("t", schema, 0)
	undeclared.Entry.Location = dir + "/t"
	r.ok(r.apply(undeclared))
	r.ok(r.insert("t", "5 d"))
	r.same(r.table("t"), "n int, k string: 1 01; 4 b; 3 c; 5 d")
}

func TestATableOverAFolderReadsWhatItWrites(t *testing.T) {
	r := newRig(t, "")
	t.Chdir(t.TempDir())
	create := creating("parts", []types.Field{{Name: "n", Type: types.Int}, {Name: ".k", Type: types.String}}, 1)
	create.Entry.Location = "parts"
	r.ok(r.apply(create))
	r.ok(r.insert("parts", "1 NULL; 2 a._COPYING_; 3 b_$folder$"))
	r.ok(r.change(&statement.Write{Verb: "INSERT", Table: named("parts"), Overwrite: true, Static: statement.Partition{".k": types.StringValue("")}}, "4 NULL"))
	r.same(r.table("parts"), "n int, .k string: 4 NULL; 2 a._COPYING_; 3 b_$folder$")

	create = creating("text", columns("a string, b string"), 0)
	create.Entry.Location, create.Entry.Format, create.Entry.Options = "text", "csv", pairs("header", "false")
	r.ok(r.apply(create))
	r.ok(r.insert("text", "x;y 1; z;w 2"))
	r.same(r.table("text"), "a string, b string: x;y 1; z;w 2")
}

func TestAnInsertGoesByTheFilesThatATableFinds(t *testing.T) {
	r := newRig(t, "")
	t.Chdir(t.TempDir())
	over := func(name, location, schema string) {
		create := creating(name, columns(schema), 0)
		create.Entry.Location = location
		r.ok(r.apply(create))
	}
	r.touch("text/old.csv", "n\n1\n")
	over("text", "text", "n int")
	r.ok(r.insert("text", "2"))
	r.same(r.table("text"), "n int: 1; 2")

	r.put("a/x.parquet", "n int", "1")
	over("matched", "{a,b}", "n int")
	r.fails(r.insert("matched", "2"), "is a pattern")
	r.put("[c]/a.parquet", "n int", "1")
	over("named", "[c]", "n int")
	r.ok(r.insert("named", "2"))
	r.same(r.table("matched")+" | "+r.table("named"), "n int: 1 | n int: 1; 2")
}

func TestAnInsertThatFolderOptionsWouldMisreadIsRefused(t *testing.T) {
	r := newRig(t, "")
	t.Chdir(t.TempDir())
	over := func(name, location string, partitionBy int, options ...string) {
		create := creating(name, columns("n int, k int"), partitionBy)
		create.Entry.Location, create.Entry.Options = location, pairs(options...)
		r.ok(r.apply(create))
	}
	r.put("t/k=1/x.parquet", "n int", "1")
	over("one", "t/k=1", 0, "basePath", "t")
	over("absent", "t/k=3", 1, "basePath", "t")
	for _, name := range []string{"one", "absent"} {
		for _, overwrite := range []bool{false, true} {
			r.fails(r.change(&statement.Write{Verb: "INSERT", Table: named(name), Overwrite: overwrite}, "2 2"), "one partition of the column k")
		}
	}
	over("outside", "u", 0, "basePath", "t")
	r.fails(r.insert("outside", "2 2"), "not under the basePath")
	over("blind", "v", 1, "hivePartitioning", "false")
	r.fails(r.insert("blind", "2 2"), "hivePartitioning says to ignore them")

	over("whole", "t", 1, "basePath", ".")
	r.ok(r.insert("whole", "2 2"))
	r.same(r.table("whole"), "n int, k int: 1 1; 2 2")
}

func TestATableMadeOverFilesForgetsHowItWasWritten(t *testing.T) {
	r, dir, schema := newRig(t, ""), t.TempDir(), columns("n int")
	r.ok(r.copy(&statement.Copy{Path: dir}, "n int", "1"))
	create := creating("t", schema, 0)
	create.Entry.Location = dir
	r.fails(r.write(create, schema, rowsOf(schema, "2")), "is not empty")
	create.Entry.Options = pairs("OVERWRITE", "true")
	r.ok(r.write(create, schema, rowsOf(schema, "2")))
	r.same(r.table("t"), "n int: 2")
}

func TestADeclaredTypeIsCheckedWhateverStatisticsSkip(t *testing.T) {
	r := newRig(t, "")
	for _, name := range []string{"x.parquet", "x.arrow"} {
		t.Chdir(t.TempDir())
		r.ok(r.copy(&statement.Copy{Path: "t/k=1/" + name}, "x float, n int", "1.5 1"))
		r.ok(r.copy(&statement.Copy{Path: "t/k=2/" + name}, "x double, n int", "1.5 2"))
		relation, err := r.snapshot().Files([]string{"t"}, "", nil, columns("n int, x float, k int"))
		r.ok(err)
		below := func(selection dataset.Selection, column int, bound int64) (int, error) {
			selection.Filter = []*expr.Expr{expr.Call(expr.Less, types.Boolean, selection.Columns[column].Ref(), expr.Literal(types.Int, types.IntValue(bound)))}
			rows, err := r.scan(relation, selection)
			return len(rows), err
		}
		all := everything(relation.Schema())
		_, err = below(all, 0, 0)
		r.fails(err, name+", which cannot be read as float")
		r.same(fmt.Sprint(below(all, 2, 2)), "1 <nil>")
		r.same(fmt.Sprint(below(everything(relation.Schema()[:1]), 0, 3)), "2 <nil>")
	}
}

func TestNanosecondsAreNotCutInSilence(t *testing.T) {
	r, path := newRig(t, ""), filepath.Join(t.TempDir(), "x.arrows")
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "coarse", Type: arrow.FixedWidthTypes.Timestamp_us}, {Name: "fine", Type: arrow.ListOf(arrow.FixedWidthTypes.Timestamp_ns)},
	}, nil)
	var stream strings.Builder
	r.ok(ipc.NewWriter(&stream, ipc.WithSchema(schema)).Close())
	r.touch(path, stream.String())
	r.same(r.shown(path), "struct<coarse:timestamp,fine:array<timestamp>> ! "+path+": column fine is in nanoseconds, and is read to the microsecond")
}
