package storage

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/format"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/internal/vector/vectortest"
)

// readText reads files as the engine would, planning again after a wrong guess. With a step
// above 0, a file that is planned from a sample is cut into pieces of that many bytes.
func (r *rig) readText(path string, schema []types.Field, step int64, options ...string) (_ []types.Field, rows []types.Value, notices []string, err error) {
	for attempt := 0; ; attempt++ {
		s := r.snapshot()
		relation, err := s.Files([]string{path}, "", pairs(options...), schema)
		if err != nil {
			return nil, nil, nil, err
		}
		if s.Guessed() && step > 0 {
			relation = &finelyCut{relation, step}
		}
		rows, err = r.scan(relation, everything(relation.Schema()))
		if !IsWrongGuess(err) || !s.Guessed() || attempt > 0 {
			return relation.Schema(), rows, s.Notices(), err
		}
		if _, err := s.Confirm(); err != nil {
			return nil, nil, nil, err
		}
	}
}

type finelyCut struct {
	dataset.Relation
	step int64
}

func (c *finelyCut) Split(selection dataset.Selection, spread dataset.Spread) (dataset.Source, error) {
	source, err := c.Relation.Split(selection, spread)
	file := source.Splits[0].Pieces[0].File
	source.Splits = []dataset.Split{{}}
	for at := int64(0); at < file.Size; at += c.step {
		source.Splits[0].Pieces = append(source.Splits[0].Pieces, dataset.Piece{File: file, Start: at, End: min(at+c.step, file.Size)})
	}
	return source, err
}

func (r *rig) saved(name, text string) string {
	path := filepath.Join(r.TempDir(), name)
	r.ok(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// shown returns the columns, rows and notices of files, or the error with its hint.
func (r *rig) shown(path string, options ...string) string {
	schema, rows, notices, err := r.readText(path, nil, 0, options...)
	if user := usererr.As(err); user != nil {
		return "error: " + user.Msg + " / " + user.Hint
	}
	r.ok(err)
	text := types.Struct(schema...).String()
	for _, row := range rows {
		text += " " + format.Value(types.Struct(schema...), row, testEnv.Zone)
	}
	return strings.Join(append([]string{text}, notices...), " ! ")
}

type textCase struct {
	name, text string
	want       string // All that is shown, where * stands for anything.
	options    []string
}

func checkTexts(t *testing.T, file string, cases []textCase) {
	r := newRig(t, "")
	for _, c := range cases {
		got := r.shown(r.saved(file, c.text), c.options...)
		parts := strings.Split(c.want, "*")
		rest, ok := strings.CutPrefix(got, parts[0])
		for _, part := range parts[1:] {
			if ok && part == "" {
				rest = ""
			} else if ok {
				_, rest, ok = strings.Cut(rest, part)
			}
		}
		if !ok || rest != "" {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func utf16LE(text string) string {
	out := []byte{0xff, 0xfe}
	for _, c := range text {
		out = append(out, byte(c), byte(c>>8))
	}
	return string(out)
}

func with(options ...string) []string { return options }

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const clean = "name,amount,day\nZoë,1234.5,2024-03-04\nAl,-2,2024-12-25\n"
	const rows = " {Zoë, 1234.5, 2024-03-04} {Al, -2.0, 2024-12-25}"
	const same = "struct<name:string,amount:double,day:date>" + rows
	checkTexts(t, "f.csv", []textCase{
		{"clean", clean, same, nil},
		{"BOM", "\ufeff" + clean, same, nil},
		{"UTF-16", utf16LE(clean), same, nil},
		{"gzip", gzipped("\ufeff" + clean), same, nil},
		{"CRLF", strings.ReplaceAll(clean, "\n", "\r\n"), same, nil},
		{"CR", strings.ReplaceAll(clean, "\n", "\r"), same, nil},
		{"no last line end", strings.TrimSpace(clean), same, nil},
		{"tabs", strings.ReplaceAll(clean, ",", "\t"), same, nil},
		{"spaces after separators", strings.ReplaceAll(clean, ",", ", "), same, nil},
		{"separators end lines", strings.ReplaceAll(clean, "\n", ",\n"), same, nil},
		{"blank lines", "\n" + strings.ReplaceAll(clean, "\n", "\n  \n\n"), same, nil},
		{"German", "name;amount;day\nZoë;1.234,5;04.03.2024\nAl;-2;25.12.2024\n", same, nil},
		{"American", "name,amount,day\nZoë,\"1,234.5\",3/4/2024\nAl,−2,12/25/2024\n", same, nil},
		{"month names", " name ,amount,day\nZoë,1.2345e3,4 Mar 2024\nAl,-2,\"December 25, 2024\"\n", same, nil},
		{"Excel's sep line", "sep=|\n" + strings.ReplaceAll(clean, ",", "|"), same, nil},
		{"title", "Sales,,\n,,\n" + clean, same + " ! *line 3: the table begins here*", nil},
		{"details above", "Made by,me\nOn,Monday\n\n" + clean, same + " ! *line 4: the table begins here*", nil},
		{"skipRows", "a,b,c\n" + clean, same, with("skipRows", "1")},
		{"rows of separators", clean + ",,\n", same + " ! *line 4: rows with no values*keepEmptyRows*", nil},
		{"kept rows of separators", clean + ",,\n", same + " {null, null, null}", with("keepEmptyRows", "true")},
		{"joined files", strings.Replace(clean, "Al,", "\ufeffname,amount,day\nAl,", 1) + "name,amount,day", same + " ! *line 3: rows that repeat the header*", nil},
		{"a kept header", "a,b\n1,2\na,b\n", "struct<a:string,b:string> {1, 2} {a, b}", with("inferSchema", "false")},
		{"data like the header", "a,b\nx,y\na,b\n", "struct<a:string,b:string> {x, y} {a, b}", with("header", "true")},
		{"no header", clean[len("name,amount,day\n"):], "struct<_c0:string,_c1:double,_c2:date>" + rows + " ! *taken for data*", nil},
		{"years as names", "land,2020,2021\nFR,1,2\n", "struct<land:string,2020:bigint,2021:bigint> {FR, 1, 2} ! *names*", nil},
		{"Latin-1", strings.ReplaceAll(clean, "ë", "\xeb"), "error: *line 2: the byte 0xEB is not UTF-8*encoding*", nil},
		{"Latin-1 named", strings.ReplaceAll(clean, "ë", "\xeb"), same, with("encoding", "ISO-8859-1")},
		{"cut gzip", gzipped(clean)[:40], "error: *damaged or cut short*", nil},
		{"long separator", strings.ReplaceAll(clean, ",", "::") + "#no\n", same, with("sep", "::", "comment", "#")},
		{"an odd number in the first row", "a,(12)\nb,2\nc,3\n", "struct<a:string,(12):bigint> {b, 2} {c, 3} ! *taken for the columns' names*", nil},
		{"repeated names", "a,A,\n1,2,3\n", "struct<a0:bigint,A1:bigint,_c2:bigint> {1, 2, 3}", nil},
		{"all text", "a,b\nx,y\n", "struct<a:string,b:string> {x, y} ! *header => true or false*", nil},
		{"Spark's escapes", "a,n\n\"x\\\"y\\\\\",1\n", `struct<a:string,n:bigint> {x"y\, 1}`, nil},
		{"a path in quotes", "a,n\n\"C:\\\",1\n", `struct<a:string,n:bigint> {C:\, 1}`, nil},
	})
}

func TestCSVNeverRoundsOrGuessesInSilence(t *testing.T) {
	checkTexts(t, "f.csv", []textCase{
		{"codes", "zip,tel\n01234,+4915112345678\n98765,+4915112345679\n", "struct<zip:string,tel:string> {01234, +4915112345678} {98765, +4915112345679}", nil},
		{"long integers", "n\n12345678901234567890\n", "struct<n:decimal(20,0)> {12345678901234567890}", nil},
		{"long fractions", "n\n9007199254740993\n0.5\n", "struct<n:decimal(17,1)> {9007199254740993.0} {0.5}", nil},
		{"printed doubles", "n\n0.10000000000000001\n0.30000000000000004\n", "struct<n:double> {0.1} {0.30000000000000004}", nil},
		{"nanoseconds", "n,t\n1,2024-01-01 00:00:00.123456789\n", "struct<n:bigint,t:string> {1, 2024-01-01 00:00:00.123456789}", nil},
		{"clocks", "t\n2024-01-01T01:00:00+01:00\n1/13/2024 1:05 PM\n", "struct<t:timestamp> {2024-01-01 00:00:00} {2024-01-13 13:05:00}", nil},
		{"addresses", "n,ip\n1,192.168.100.200\n", "struct<n:bigint,ip:string> {1, 192.168.100.200} ! *", nil},
		{"two dates", "d\n03/04/2024\n", "error: *line 2, column d: \"03/04/2024\" is ambiguous*dateFormat*", nil},
		{"settled dates", "d\n03/04/2024\n", "struct<d:date> {2024-03-04}", with("dateFormat", "MM/dd/yyyy")},
		{"another column settles", "d,e\n03/04/2024,13/04/2024\n", "struct<d:date,e:date> {2024-04-03, 2024-04-13}", nil},
		{"two numbers", "a;n\nx;1.234\n", "error: *line 2, column n: \"1.234\" is ambiguous*decimalSeparator*", nil},
		{"settled numbers", "a;n\nx;1.234\n", "struct<a:string,n:bigint> {x, 1234}", with("decimalSeparator", ",")},
		{"a word among numbers", "n\n1\nn/a\n2\n", "struct<n:string> {1} {n/a} {2} ! *line 3*nullValue*", nil},
		{"many words for NULL", "n\n1\nNA\n#N/A\n", "struct<n:string>* ! *line 3*nullValue*", nil},
		{"a word for NULL", "n\n1\nn/a\n", "struct<n:bigint> {1} {null}", with("nullValue", "n/a")},
		{"a list of words", "n,t\n1,x\nn/a,-\n-9,\"-\"\n", "struct<n:bigint,t:string> {1, x} {null, null} {null, -}", with("nullValue", "n/a\n-\n-9")},
		{"all in quotes", "n,t\n\"1\",\"x\"\n\"NA\",\"NA\"\n", "struct<n:bigint,t:string> {1, x} {null, null}", with("nullValue", "NA")},
		{"a number for NULL", "n\n1\n-999\n", "struct<n:bigint> {1} {null}", with("nullValue", "-999")},
		{"a declared scale", "n\n1.5\n1.255\n", "error: *line 3, column 1 (n): \"1.255\"*DECIMAL(5,2)*", with("schema", "n DECIMAL(5,2)")},
		{"a declared size", "n\n127\n128\n", "error: *line 3*TINYINT*", with("schema", "n TINYINT")},
		{"a number that means NaN", "x\n1.5\n-999\n", "struct<x:double> {1.5} {NaN}", with("nanValue", "-999")},
		{"a declared date", "d\n2024-01-01 10:00\n", "error: *line 2*DATE*", with("schema", "d DATE")},
	})
}

func TestSeparatorsThatFitEquallyWell(t *testing.T) {
	const tie, two = "a;1,5\nb;2,5\n", "struct<_c0:string,_c1:double> {a, 1.5} {b, 2.5}"
	checkTexts(t, "f.csv", []textCase{
		{"semicolons", tie, two + ` ! *f.csv: ";" is taken for the separator, though "," fits as well; the option sep settles it`, with("header", "false")},
		{"bars under a header", "a|b,c\nx|y,1\n", `struct<a|b:string,c:bigint> {x|y, 1} ! *"," is taken*though "|" fits*`, nil},
		{"a separator", tie, two, with("header", "false", "sep", ";")},
		{"a decimal comma", tie, two, with("header", "false", "decimalSeparator", ",")},
		{"a header", "k;n\n" + tie, "struct<k:string,n:double> {a, 1.5} {b, 2.5}", nil},
	})
	checkTexts(t, "part-0-x.csv", []textCase{{"a part", tie, `*{a;1, 5} {b;2, 5} ! *"," is taken*though ";" fits*`, with("header", "false")}})
	checkTexts(t, "f.tsv", []textCase{{"tabs", strings.ReplaceAll(tie, ";", "\t"), two, with("header", "false")}})
}

func TestBadRowsOfCSV(t *testing.T) {
	const text, schema = "a,b\n1,\"two\nlines\"\nx,y\n3\n4,z\n", "a INT, b STRING"
	checkTexts(t, "f.csv", []textCase{
		{"short", text, "error: *f.csv, line 5, column 2 (b): the row has 1 field(s) in place of 2*DROPMALFORMED*", nil},
		{"long", "a,b\n1,2\n3,4,5\n", "error: *line 3, column 3: the row has 3*", nil},
		{"open quote", "a,b\n1,2\n3,\"4\n5,6\n", "error: *line 3, column 2 (b): a quote is never closed*", nil},
		{"dropped", text, "struct<a:int,b:string> {1, two\nlines} {4, z}", with("schema", schema, "mode", "DROPMALFORMED")},
		{"kept", text, "struct<a:int,b:string,bad:string> {1, two\nlines, null} {null, y, x,y} {3, null, 3} {4, z, null}",
			with("schema", schema, "mode", "permissive", "columnNameOfCorruptRecord", "bad")},
		{"synonyms that differ", text, "error: the options sep, delimiter, delim are one and the same*", with("sep", ",", "delim", ";")},
		{"spellings that differ", text, "error: the option skip_rows is given twice*", with("skipRows", "1", "skip_rows", "2")},
		{"modes that differ", text, "error: the option ignoreErrors means*", with("mode", "PERMISSIVE", "ignoreErrors", "true")},
		{"all skipped", text, "error: *no lines after those that are skipped*", with("skipRows", "9")},
		{"an unknown option", text, "error: CSV has no option \"headr\"*header*", with("headr", "true")},
	})
}

func TestJSONAsPeopleSaveIt(t *testing.T) {
	const same = "struct<a:bigint,b:array<double>> {1, [1.5, 2.0]} {2, null}"
	const lines = "{\"a\":1,\"b\":[1.5,2]}\n{\"a\":2}\n"
	checkTexts(t, "f.json", []textCase{
		{"lines", lines, same, nil},
		{"BOM, CRLF and blank lines", "\ufeff" + strings.ReplaceAll(lines, "\n", "\r\n \r\n"), same, nil},
		{"UTF-16", utf16LE(lines), same, nil},
		{"an array", "[\n {\"b\": [1.5,\n 2], \"a\": 1},\n {\"a\": 2}\n]", same, nil},
		{"documents", "{\n\"a\":1,\"b\":[1.5,2]\n}\n{\n\"a\":2\n}", same, nil},
		{"one line", strings.ReplaceAll(lines, "\n", ""), same, nil},
		{"bare values", "[1, 2]", "struct<value:bigint> {1} {2}", nil},
		{"mixed kinds", `{"a":1.10}` + "\n" + `{"a":{"b":0.12345678901234567891}}`, `struct<a:string> {1.10} {{"b":0.12345678901234567891}}`, nil},
		{"long numbers", `{"a":0.12345678901234567891}`, "struct<a:decimal(20,20)> {0.12345678901234567891}", nil},
		{"a repeated name", `{"a":1,"a":2}`, "error: *line 1: the record has the name \"a\" twice*", nil},
		{"a cut array", "[{\"a\":1},\n", "error: *ends inside an array*", nil},
		{"a bad line", lines + "{\"a\" 3}\n", "error: *line 3, column 6: the JSON is not valid*", nil},
		{"a comment", "// mine\n" + lines, "error: *line 1, column 1*allowComments*", nil},
		{"a last comma", "[{\"a\":1},\n]", "error: *line 2, column 1*remove the comma*", nil},
		{"a last comma in a line", lines + "{\"a\":1, }\n", "error: *line 3*remove the comma*", nil},
		{"text after a record", lines + "{\"a\":3} x\n", "error: *line 3*not valid*", nil},
		{"dropped", "{\"a\":\n" + lines, same, with("mode", "DROPMALFORMED")},
		{"a declared type", lines, "error: *line 1, column b: \"[1.5,2]\"*ARRAY<INT>*", with("schema", "a INT, b ARRAY<INT>")},
		{"a declared scale", lines, "error: *line 1, column b*", with("schema", "b ARRAY<DECIMAL(5,0)>")},
		{"kept", lines + "oops\n", "struct<A:int,_corrupt_record:string> {1, null} {2, null} {null, oops}",
			with("schema", "A INT, _corrupt_record STRING", "mode", "PERMISSIVE")},
	})
}

func TestPlainText(t *testing.T) {
	checkTexts(t, "f.txt", []textCase{
		{"lines", "\ufeffa,b\r\n\nc", "struct<value:string> {a,b} {} {c}", nil},
		{"whole", "a\nb\n", "struct<value:string> {a\nb\n}", with("wholetext", "true")},
	})
}

func TestTextFilesAreMatchedByName(t *testing.T) {
	r := newRig(t, "")
	folder := filepath.Dir(r.saved("a.csv", "id,x\n1,2\n"))
	r.ok(os.WriteFile(filepath.Join(folder, "b.csv"), []byte("y;X;id\nu;2,5;3\n"), 0o600))
	if got, want := r.shown(folder), "struct<id:bigint,x:double,y:string> {1, 2.0, null} {3, 2.5, u}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLateValuesWidenColumns(t *testing.T) {
	small := with("sampleSize", "16")
	csv, json := "a,b\n"+strings.Repeat("1,\n", 20), strings.Repeat("{\"a\":1,\"s\":{\"x\":null}}\n", 20)
	checkTexts(t, "f.csv", []textCase{
		{"a fraction", csv + "1.5,\n", "struct<a:double,b:string>*{1.5, null}", small},
		{"a code", csv + "007,\n", "struct<a:string,b:string>*{007, null}", small},
		{"a code after exponents", "a\n" + strings.Repeat("1e3\n", 20) + "007\n", "struct<a:string>*{007}", small},
		{"a column with no name", "a,\n" + strings.Repeat("1,\n", 20) + "2,3\n", "struct<a:bigint,_c1:bigint>*{2, 3}", with("sampleSize", "16", "mode", "DROPMALFORMED")},
		{"a first value", csv + "1,2\n", "struct<a:bigint,b:bigint>*{1, 2}", small},
		{"the order of dates", "d\n" + strings.Repeat("03/04/2024\n", 9) + "12/25/2024\n", "struct<d:date> {2024-03-04}*{2024-12-25}", small},
		{"a repeated header", csv + "a,b\n2,\n", "struct<a:bigint,b:string>*{1, null} {2, null} ! *line 22: rows that repeat the header*", small},
		{"a row of separators", csv + ",\n", "struct<a:bigint,b:string>* ! *line 22: rows with no values*", small},
		{"Spark's escapes", csv + strings.Repeat("1,x\n", 200) + `2,"\""`, `struct<a:bigint,b:string>*{2, "}`, small},
	})
	checkTexts(t, "f.json", []textCase{
		{"a fraction", json + `{"a":1.5}`, "struct<a:double,s:struct<x:string>>*{1.5, null}", small},
		{"a name", json + `{"b":true}`, "struct<a:bigint,b:boolean,s:struct<x:string>>*{null, true, null}", small},
		{"a nested name", json + `{"s":{"y":2}}`, "struct<a:bigint,s:struct<x:string,y:bigint>>*{null, {null, 2}}", small},
	})
}

// Each record holds lines that look like records, so most guesses of where one begins are wrong.
func TestCutsInsideQuotesAreCaught(t *testing.T) {
	const records = 1200
	inner := strings.Repeat("7,x\n", 1000)
	var text strings.Builder
	var want []types.Value
	text.WriteString("n,t\n")
	for i := range records {
		fmt.Fprintf(&text, "%d,\"%s7,y\"\n", i, inner)
		want = append(want, types.Value{Items: []types.Value{types.IntValue(int64(i)), types.StringValue(inner + "7,y")}})
	}
	r := newRig(t, "")
	for _, mode := range []string{"FAILFAST", "DROPMALFORMED", "PERMISSIVE"} {
		_, got, _, err := r.readText(r.saved("f.csv", text.String()), nil, 0, "mode", mode)
		r.ok(err)
		vectortest.Same(t, got, want)
	}
}

func TestRoundTrips(t *testing.T) {
	r := newRig(t, "")
	names := []string{"f.csv", "f.tsv.gz", "f.json", "f.jsonl.zst", "f.arrow", "array.json", "folder.csv/"}
	for seed := range uint64(70) {
		random, name := rand.New(rand.NewPCG(seed, 0)), names[int(seed)%len(names)]
		isCSV := strings.Contains(name, "sv")
		schema := []types.Field{{Name: "id", Type: types.Int}}
		columns := []types.Type{types.Int}
		for _, t := range vectortest.Types {
			if random.IntN(2) == 0 && (!isCSV || t.Kind < types.KindArray && t.Kind != types.KindBinary) {
				schema, columns = append(schema, types.Field{Name: fmt.Sprint("c ", len(schema)), Type: t}), append(columns, t)
			}
		}
		var tasks []batches
		var want []types.Value
		for range random.IntN(4) {
			b := vectortest.Batch(random, columns, 1+random.IntN(200))
			b.Cols[0] = vector.New(types.Int)
			b.Cols[0].Fill(types.IntValue(1), b.Len)
			tasks, want = append(tasks, batches{b}), append(want, vectortest.Rows(b)...)
		}
		copying := &statement.Copy{Path: t.TempDir() + "/" + name}
		if name == "array.json" {
			copying.Options = pairs("array", "true")
		}
		r.ok(r.write(copying, schema, tasks...))
		var options []string
		var step int64
		if !strings.ContainsAny(name[len(name)-1:], "w/") {
			options = with("sampleSize", "1")
		}
		if name == "f.csv" || name == "f.json" {
			step = 50 + random.Int64N(3000)
		}
		_, got, _, err := r.readText(copying.Path, schema, step, options...)
		if err != nil {
			t.Fatalf("seed %d, %s: %v", seed, name, err)
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) { vectortest.Same(t, oneNaN(got), oneNaN(want)) })
	}
}

// oneNaN gives every NaN the same bits, which text does not keep.
func oneNaN(values []types.Value) []types.Value {
	for i, v := range values {
		if oneNaN(v.Items); v.Int == types.FloatValue(math.NaN()).Int {
			values[i].Int &^= 1
		}
	}
	return values
}

func TestCSVForSpreadsheets(t *testing.T) {
	r := newRig(t, "")
	schema := []types.Field{{Name: "=name", Type: types.String}, {Name: "n", Type: types.Int}}
	b := vector.NewBatch([]types.Type{types.String, types.Int})
	for _, text := range []string{"=1+1", " @a", "x;=2", "-3"} {
		b.Cols[0].AppendValue(types.StringValue(text))
		b.Cols[1].AppendValue(types.IntValue(-1))
		b.Len++
	}
	path := filepath.Join(t.TempDir(), "f.csv")
	r.ok(r.write(&statement.Copy{Path: path, Options: pairs("spreadsheet", "true")}, schema, batches{b}))
	got, err := os.ReadFile(path)
	if want := "'=name,n\n'=1+1,-1\n' @a,-1\n\"x;=2\",-1\n'-3,-1\n"; err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
