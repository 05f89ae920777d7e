package bind

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/logical"
)

func shop(t testing.TB) *Session {
	return sessionWith(t,
		"CREATE TABLE orders (id INT, total DECIMAL(8,2), day DATE, tags MAP<STRING, INT>) PARTITIONED BY (day)",
		"CREATE TABLE lines (id INT NOT NULL, item STRING)",
		"CREATE TEMP VIEW items AS SELECT item FROM lines",
		"CREATE FUNCTION twice(x INT) RETURN x + x")
}

// In each statement the marks « and » enclose what the error must point at.
var mistakes = []struct{ sql, message, hint string }{
	{"SELECT «totl» FROM orders", `unknown column "totl"`, `"total"`},
	{"SELECT «o.totl» FROM orders o", `unknown column "o.totl"`, `"o.total"`},
	{"SELECT 1 FROM «order»", `unknown table or view "order"`, `"orders"`},
	{"SELECT 1 FROM «sales.csv»", "unknown table", "'sales.csv'"},
	{"SELECT 1 FROM «defalt.orders»", `unknown schema "defalt"`, `"default"`},
	{"SELECT «coalesc»(id) FROM orders", `unknown function "coalesc"`, `"coalesce"`},
	{"SELECT «id» FROM orders, lines", "ambiguous", "orders.id or lines.id"},
	{"SELECT «total», count(*) FROM orders GROUP BY id", "neither in GROUP BY", "any_value(total)"},
	{"SELECT (SELECT max(item) FROM lines l WHERE l.id = «o.id») FROM orders o GROUP BY day", "neither in GROUP BY", ""},
	{"SELECT id FROM orders WHERE «sum(total)» > 1", "not allowed in WHERE", "HAVING"},
	{"SELECT id FROM orders WHERE «rank() OVER (ORDER BY id)» = 1", "not allowed in WHERE", "QUALIFY"},
	{"SELECT sum(id) AS s, «max(s)» FROM orders", "argument of an aggregate", ""},
	{"SELECT id FROM orders WHERE «id»", "must be boolean, not int", ""},
	{"SELECT id FROM orders ORDER BY «tags»", "cannot compare", ""},
	{"SELECT id FROM orders LIMIT «-1»", "must not be negative", ""},
	{"SELECT «abs(DISTINCT id)» FROM orders", "does not take DISTINCT", ""},
	{"SELECT transform(array(1), x -> «(SELECT x)»)", "lambda parameter", ""},
	{"SELECT id FROM orders UNION «SELECT day FROM orders»", "no common type: int and date", ""},
	{"SELECT * FROM orders JOIN lines USING («item»)", "not on the left side", ""},
	{"SELECT «?»", "no value was given", ""},
	{"SELECT «twice(1, 2)»", "takes 1 argument, not 2", ""},
	{"CREATE OR REPLACE FUNCTION twice(x INT) RETURN «twice(x)»", "in terms of itself", ""},
	{"CREATE VIEW v AS SELECT * FROM «items»", "permanent view cannot use the temporary view", ""},
	{"CREATE VIEW v AS SELECT «:x»", "stored definition", ""},
	{"CREATE TABLE t (a INT, «A» INT)", "appears twice", ""},
	{"CREATE TABLE t (a INT DEFAULT «'x'»)", "x", ""},
	{"INSERT INTO lines VALUES (1, 'a'), («DATE '2024-01-01'», 'b')", `date as int in the column "id"`, ""},
	{"INSERT INTO lines («itm») VALUES ('a')", `no column "itm"`, `"item"`},
	{"UPDATE «items» SET item = 'a'", "is a view", ""},
	{"UPDATE lines SET id = 1, «ID» = 2", "set twice", ""},
	{"MERGE INTO lines l USING orders o ON l.id = o.id WHEN NOT MATCHED THEN INSERT (id) VALUES («l.id»)", "unknown column", ""},
	{"WITH RECURSIVE c(n) AS (SELECT n FROM «c» UNION ALL SELECT 1) SELECT * FROM c", "only in the last part", ""},
}

func TestErrorsPointAtTheMistake(t *testing.T) {
	session := shop(t)
	for _, m := range mistakes {
		before, rest, _ := strings.Cut(m.sql, "«")
		culprit, after, _ := strings.Cut(rest, "»")
		_, err := Bind(t.Context(), session, before+culprit+after)
		want := usererr.Span{Start: len(before), End: len(before) + len(culprit)}
		if e := usererr.As(err); e == nil || e.Span != want || !strings.Contains(e.Msg, m.message) || !strings.Contains(e.Hint, m.hint) {
			t.Errorf("%s: got %#v, want %q at %v with the hint %q", m.sql, err, m.message, want, m.hint)
		}
	}
}

func mustBind(t *testing.T, session *Session, sql string) *Statement {
	t.Helper()
	bound, err := Bind(t.Context(), session, sql)
	if err != nil {
		t.Fatalf("%.100s: %v", sql, err)
	}
	return bound
}

func TestAnErrorInAViewPointsAtItsUse(t *testing.T) {
	session := sessionWith(t, "CREATE TABLE t (a INT)", "CREATE VIEW v AS SELECT a FROM t", "CREATE OR REPLACE TABLE t (b INT)")
	_, err := Bind(t.Context(), session, "SELECT * FROM v")
	if e := usererr.As(err); e == nil || e.Span != (usererr.Span{Start: 14, End: 15}) || e.Msg != `in the view "default.v": unknown column "a"` {
		t.Errorf("got %#v", err)
	}
}

func TestWarnings(t *testing.T) {
	for sql, want := range map[string]string{
		`SELECT "total" FROM orders`:                     "is a string here",
		"SELECT /*+ BROADCAST(line) */ 1 FROM lines":     `names "line"`,
		"SELECT /*+ SKEW('lines') */ 1 FROM lines":       "SKEW has no effect",
		"CREATE TABLE t (a INT PRIMARY KEY)":             "PRIMARY KEY has no effect",
		`SELECT /*+ BROADCAST(l) */ "text" FROM lines l`: "",

		"EXECUTE IMMEDIATE 'SELECT ?' USING 1, 2":                          "no parameter",
		"EXECUTE IMMEDIATE 'SELECT :b' USING 1 AS a, 2 AS b":               "no parameter",
		"EXECUTE IMMEDIATE 'SELECT :b, :a, :b' USING 1 AS a, 2 AS b":       "",
		"EXECUTE IMMEDIATE 'SELECT ? FROM IDENTIFIER(?)' USING 1, 'lines'": "",

		"CREATE TABLE t (a INT) USING csv OPTIONS (sep ',', sep ';') LOCATION 'p'": "a later one replaces it",
	} {
		session, got := shop(t), ""
		session.Warn = func(warning *usererr.Error) { got += warning.Msg }
		if mustBind(t, session, sql); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: warned %q, want %q", sql, got, want)
		}
	}
}

func TestParametersHaveTheirValuesTypes(t *testing.T) {
	session := shop(t)
	session.Positional = []*expr.Expr{function.BigIntLiteral(1), function.StringLiteral("a")}
	session.Named = map[string]*expr.Expr{"x": function.DoubleLiteral(1)}
	got := mustBind(t, session, "SELECT ? AS a, ? AS b, :x AS c").Query.Schema
	if want := []types.Field{{Name: "a", Type: types.BigInt}, {Name: "b", Type: types.String}, {Name: "c", Type: types.Double}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAMergeThatOnlyInsertsAppends(t *testing.T) {
	bound := mustBind(t, shop(t), "MERGE INTO lines l USING lines s ON l.id = s.id + 1 WHEN NOT MATCHED THEN INSERT *")
	if bound.Command.(*statement.Write).Overwrite {
		t.Error("it rewrites the table")
	}
}

func joined(n int, separator string, part func(i int) string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = part(i)
	}
	return strings.Join(parts, separator)
}

func numbered(format string) func(int) string {
	return func(i int) string { return fmt.Sprintf(format, i, i+1) }
}

var largeQueries = map[string]func(n int) string{
	"columns": func(n int) string {
		return fmt.Sprintf("SELECT %s FROM (SELECT %s) GROUP BY %s ORDER BY %[3]s",
			joined(n, ",", numbered("c%[1]d + sum(c%[1]d)")), joined(n, ",", numbered("%[1]d AS c%[1]d")), joined(n, ",", numbered("c%[1]d")))
	},
	"rows":  func(n int) string { return "VALUES " + joined(n, ",", numbered("(%d, 'a%d')")) },
	"union": func(n int) string { return joined(n/10, " UNION ALL ", numbered("SELECT %d, %d")) },
	"CTEs": func(n int) string {
		return "WITH c0 AS (SELECT 1 AS x), " + joined(n/50, ",", numbered("c%[2]d AS (SELECT a.x FROM c%[1]d a, c%[1]d b)")) + fmt.Sprintf(" SELECT * FROM c%d", n/50)
	},
	"repeats": func(n int) string {
		return "SELECT " + strings.Repeat("nullif(CASE twice(", n/50) + "id" + strings.Repeat(") WHEN 1 THEN 1 WHEN 2 THEN 2 END, 5)", n/50) + " FROM lines"
	},
	"aliases": func(n int) string {
		return "SELECT 1 AS a0, " + joined(n/100, ",", numbered("a%[1]d + a%[1]d AS a%[2]d"))
	},
}

func TestWorkGrowsWithTheText(t *testing.T) {
	session := shop(t)
	for name, query := range largeQueries {
		allocations := func(sql string) float64 { return testing.AllocsPerRun(1, func() { mustBind(t, session, sql) }) }
		if small, large := allocations(query(1000)), allocations(query(4000)); large > 5*small {
			t.Errorf("%s: four times the text takes %.1f times the allocations", name, large/small)
		}
	}
}

func TestAViewIsBoundOnce(t *testing.T) {
	creates := []string{"CREATE VIEW v0 AS SELECT 1 AS x"}
	for i := range 40 {
		creates = append(creates, numbered("CREATE VIEW v%[2]d AS SELECT a.x FROM v%[1]d a, v%[1]d b")(i))
	}
	definitions := map[*logical.Definition]int{}
	logical.Walk(mustBind(t, sessionWith(t, creates...), "SELECT 1 FROM v40 a, v40 b").Query.Plan, func(n logical.Node) {
		if use, ok := n.(*logical.Use); ok {
			definitions[use.Definition]++
		}
	})
	if len(definitions) != 1 {
		t.Errorf("the two uses have %d definitions", len(definitions))
	}
}
