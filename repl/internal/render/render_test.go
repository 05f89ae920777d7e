package render

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/chert-sql/chert/internal/result"
	"github.com/chert-sql/chert/internal/types"
)

var awkward = []string{"", "a,b", `"`, "line\nbreak", "tab\t", `back\slash`, "\x1b[2J", "抹茶🍵", strings.Repeat("長", 60), " padded "}

// written renders one row that has each awkward text in a column.
func written(t *testing.T, options Options) string {
	var schema []types.Field
	var row []types.Value
	for i, text := range awkward {
		schema, row = append(schema, types.Field{Name: fmt.Sprint(i), Type: types.String}), append(row, types.StringValue(text))
	}
	var out strings.Builder
	if err := Write(&out, result.Of(schema, [][]types.Value{row}), options); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestOtherProgramsReadWhatIsWritten(t *testing.T) {
	records, err := csv.NewReader(strings.NewReader(written(t, Options{Format: "csv"}))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var objects []map[string]string
	if err := json.Unmarshal([]byte(written(t, Options{Format: "json"})), &objects); err != nil {
		t.Fatal(err)
	}
	for i, want := range awkward {
		if inCSV, inJSON := records[1][i], objects[0][fmt.Sprint(i)]; inCSV != want || inJSON != want {
			t.Errorf("%q came back as %q from CSV and %q from JSON", want, inCSV, inJSON)
		}
	}
}

func TestTablesFitTheScreen(t *testing.T) {
	for room := 24; room < 250; room += 7 {
		table := written(t, Options{Format: "table", Screen: Screen{Width: room}})
		lines := strings.Split(table, "\n")
		for _, line := range lines[:len(lines)-2] { // The count of rows follows the box.
			if Width(line) != Width(lines[0]) || Width(line) > room || strings.Contains(line, "\x1b") {
				t.Fatalf("in %d columns:\n%s", room, table)
			}
		}
	}
}

func TestLongTableIsShownWhole(t *testing.T) {
	const late = 123456789
	schema := []types.Field{{Name: "n", Type: types.Int}, {Name: "text", Type: types.String}}
	text := types.StringValue(strings.Repeat("x", measuredBytes/4))
	var rows [][]types.Value
	for _, n := range []int64{1, 2, 3, 4, 5, late} {
		rows = append(rows, []types.Value{types.IntValue(n), text})
	}
	var out strings.Builder
	if err := Write(&out, result.Of(schema, rows), Options{Format: "table", Screen: Screen{Width: 40}}); err != nil {
		t.Fatal(err)
	}
	if table := out.String(); !strings.Contains(table, fmt.Sprint(late)) || !strings.HasSuffix(table, "\n6 rows\n") {
		t.Errorf("a number is cut, or rows are said to be left out:\n%s", table)
	}
}

func TestRepeatedNameTakesNoOtherColumnsKey(t *testing.T) {
	schema := []types.Field{{Name: "a", Type: types.Int}, {Name: "a", Type: types.Int}, {Name: "a_2", Type: types.Int}}
	rows := [][]types.Value{{types.IntValue(1), types.IntValue(2), types.IntValue(3)}}
	var out strings.Builder
	if err := Write(&out, result.Of(schema, rows), Options{Format: "jsonl"}); err != nil {
		t.Fatal(err)
	}
	if want := `{"a":1,"a_3":2,"a_2":3}` + "\n"; out.String() != want {
		t.Errorf("got %s, want %s", out.String(), want)
	}
}
