package eval_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chert-sql/chert/internal/eval"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	_ "github.com/chert-sql/chert/internal/function/builtin"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/internal/vector/vectortest"
)

var (
	env     = eval.BindingEnv(nil, 0)
	columns = []expr.Column{{ID: 1, Type: types.TinyInt}, {ID: 2, Type: types.TinyInt}, {ID: 3, Type: types.String}, {ID: 4, Type: types.Boolean}}
	x, y    = columns[0].Ref(), columns[1].Ref()
	s, flag = columns[2].Ref(), columns[3].Ref()
)

func call(name string, args ...*expr.Expr) *expr.Expr {
	e, err := function.Bind(env, name, args...)
	if err != nil {
		panic(err)
	}
	return e
}

// conditions cannot fail, though parts of them would on rows that they must not see.
func conditions() []*expr.Expr {
	zero, isZero := function.IntLiteral(0), call("=", y, function.IntLiteral(0))
	divides := call("=", call("%", x, y), zero)
	return []*expr.Expr{
		call("and", call("not", isZero), divides),
		call("or", isZero, divides, flag),
		expr.Call(expr.Case, types.Boolean, isZero, flag, call("isnull", x), expr.Bool(true), divides),
		call("coalesce", call("<", x, y), flag, call("isnull", s)),
		call(">", expr.Call(expr.Try, types.TinyInt, call("*", x, y)), zero),
		call("or", call("like", s, function.StringLiteral("%a")), call("<=>", s, function.StringLiteral(""))),
		call("<", call("coalesce", s, function.StringLiteral("b")), call("if", flag, s, function.StringLiteral("common"))),
	}
}

// alone computes e for one row, with no selection, dictionary or neighbour.
func alone(t *testing.T, e *expr.Expr, b *vector.Batch, row int32) types.Value {
	literals := map[expr.ColumnID]*expr.Expr{}
	for i, c := range columns {
		literals[c.ID] = expr.Literal(c.Type, b.Cols[i].Value(int(row)))
	}
	value, err := eval.Constant(env, e.Substitute(literals))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestBatchesAgreeWithSingleRows(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for number, e := range conditions() {
		projection, err := eval.NewProjection(env, columns, []*expr.Expr{e})
		if err != nil {
			t.Fatal(err)
		}
		filter, err := eval.NewFilter(env, columns, e)
		if err != nil {
			t.Fatal(err)
		}
		for range 40 {
			b := vectortest.Batch(random, expr.Types(columns), 1+random.IntN(40))
			results, err := projection.Eval(b)
			if err != nil {
				t.Fatalf("condition %d: %v", number, err)
			}
			var passing []int32
			for i, row := range b.Selected() {
				want := alone(t, e, b, row)
				if got := results[0].Value(i); !got.Identical(want) {
					t.Fatalf("condition %d gives %v for row %d, want %v", number, got, row, want)
				}
				if !want.Null && want.Bool() {
					passing = append(passing, row)
				}
			}
			if got, err := filter.Select(b); err != nil || !slices.Equal(got, passing) {
				t.Fatalf("condition %d selects %v (%v), want %v", number, got, err, passing)
			}
		}
	}
}

func TestFunctionsOfADateAgreeWithSingleRows(t *testing.T) {
	random, input := rand.New(rand.NewPCG(5, 6)), []expr.Column{{ID: 1, Type: types.Date}}
	day := input[0].Ref()
	exprs := []*expr.Expr{
		call("<", call("month", day), function.IntLiteral(5)), call("date_format", day, function.StringLiteral("yyyy-MM E")),
		call("coalesce", call("dayofweek", day), function.IntLiteral(-1)),
	}
	projection, err := eval.NewProjection(env, input, exprs)
	filter, errFilter := eval.NewFilter(env, input, exprs[0])
	if err != nil || errFilter != nil {
		t.Fatal(err, errFilter)
	}
	// The days move both ways, with and without NULLs, and at last lie too far apart for a dictionary.
	for _, c := range []struct{ first, span, nulls int }{{0, 1, 100}, {19000, 20, 0}, {19010, 40, 10}, {18900, 30, 0}, {18900, 150, 50}, {0, 1, 100}, {-50000, 9, 0}} {
		v := vector.New(types.Date)
		v.Reset(600)
		for row := range v.Ints {
			if v.Ints[row] = int64(c.first + random.IntN(c.span)); random.IntN(100) < c.nulls {
				v.Ints[row] = random.Int64()
				v.SetNull(row)
			}
		}
		b := &vector.Batch{Cols: []*vector.Vector{v}, Len: v.Len}
		results, err := projection.Eval(b)
		passing, errFilter := filter.Select(b)
		if err != nil || errFilter != nil {
			t.Fatal(err, errFilter)
		}
		for row := range v.Len {
			for i, e := range exprs {
				want, err := eval.Constant(env, e.Substitute(map[expr.ColumnID]*expr.Expr{1: expr.Literal(types.Date, v.Value(row))}))
				if got := results[i].Value(row); err != nil || !got.Identical(want) {
					t.Fatalf("%+v: expression %d gives %v for %v, want %v (%v)", c, i, got, v.Value(row), want, err)
				}
				if i == 0 && slices.Contains(passing, int32(row)) != (!want.Null && want.Bool()) {
					t.Fatalf("%+v: the filter is wrong about %v", c, v.Value(row))
				}
			}
		}
	}
}

func TestADictionaryEntryThatNoRowUsesCannotFail(t *testing.T) {
	number, err := function.Cast(env, s, types.Int)
	if err != nil {
		t.Fatal(err)
	}
	projection, err := eval.NewProjection(env, columns[2:3], []*expr.Expr{number})
	if err != nil {
		t.Fatal(err)
	}
	v := vector.New(types.String)
	v.ResetDict(vector.Of(types.String, types.StringValue("7"), types.StringValue("seven")), 5)
	clear(v.Codes)
	b := &vector.Batch{Cols: []*vector.Vector{v}, Len: 5}
	if results, err := projection.Eval(b); err != nil || results[0].Value(4).Int != 7 {
		t.Fatalf("got %v, want 7", err)
	}
	v.Codes[2] = 1
	if _, err := projection.Eval(b); err == nil {
		t.Fatal("cast 'seven' to a number")
	}
}

func TestAConditionWithinAConditionIsCompiledOnce(t *testing.T) {
	var compiled int
	abs := function.Lookup("abs")
	prepare := abs.Kernel
	abs.Kernel = func(env *function.Env, e *expr.Expr) (function.Kernel, error) {
		compiled++
		return prepare(env, e)
	}
	defer func() { abs.Kernel = prepare }()
	for _, comparison := range []string{"<", "<=>"} {
		e := call("abs", x)
		for range 8 {
			e = call("if", call(comparison, e, y), x, y)
		}
		compiled = 0
		if _, err := eval.NewProjection(env, columns, []*expr.Expr{e}); err != nil || compiled != 1 {
			t.Errorf("under %s, the innermost call was compiled %d times (%v)", comparison, compiled, err)
		}
	}
}
