package bind

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/chert-sql/chert/internal/format"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/planner/internal/ast"
)

// columnName returns the name that Spark gives a select item with no alias. The item has been bound.
func (s *scope) columnName(node ast.Expr) string {
	switch e := node.(type) {
	case *ast.Name:
		if last := e.Parts[len(e.Parts)-1]; !s.bareCalls[e] {
			return last
		}
	case *ast.Cast:
		if inner, ok := e.Expr.(*ast.Name); ok && len(inner.Parts)-s.qualifiers[inner] == 1 {
			return s.columnName(inner)
		}
	case *ast.Call:
		if isTimeWindow(e) {
			return e.Name
		}
	}
	p := printer{scope: s}
	if p.expr(node); p.Len() > maxNameLength {
		return strings.ToValidUTF8(p.String()[:maxNameLength], "") + "..."
	}
	return p.String()
}

// maxNameLength also bounds the work, since a CASE is spelled with its operand in every branch.
const maxNameLength = 4096

// printer spells an expression as Spark does in the name of a column.
type printer struct {
	strings.Builder
	scope  *scope
	params []string // Of the enclosing lambdas.
}

// print writes strings as they are, and expressions and lists of them in their printed form.
func (p *printer) print(parts ...any) {
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			p.WriteString(part)
		case ast.Expr:
			p.expr(part)
		case []ast.Expr:
			for i, e := range part {
				p.print(separator(i), e)
			}
		case []ast.SortItem:
			for i, key := range part {
				p.print(separator(i), key.Expr, either(key.Descending, " DESC", " ASC"), either(key.NullsFirst, " NULLS FIRST", " NULLS LAST"))
			}
		}
	}
}

func separator(position int) string { return either(position > 0, ", ", "") }

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func (p *printer) expr(node ast.Expr) {
	if p.Len() > maxNameLength {
		return
	}
	switch e := node.(type) {
	case *ast.Name:
		p.name(e)
	case *ast.Literal:
		p.literal(e.Type, e.Value)
	case *ast.TypedLiteral:
		literal, _ := p.scope.typedLiteral(e)
		p.literal(literal.Type, literal.Value)
	case *ast.Call:
		p.call(e)
	case *ast.Alias:
		p.print(e.Expr, " AS ", e.Name.Text)
	case *ast.NamedArg:
		p.print(e.Value)
	case *ast.Row:
		p.row(e)
	case *ast.Cast:
		if e.Type.Kind >= types.KindArray {
			p.print(e.Expr)
			break
		}
		p.print(either(e.Try, "TRY_CAST(", "CAST("), e.Expr, " AS ", typeSQL(e.Type), ")")
	case *ast.Case:
		p.caseWhen(e)
	case *ast.Field:
		p.print(e.Expr, ".", e.Name.Text)
	case *ast.Subscript:
		p.print(e.Expr, "[", e.Index, "]")
	case *ast.Lambda:
		p.lambda(e)
	case *ast.Star:
		items, _ := p.scope.star(e)
		p.print(strings.Join(mapAll(items, func(it *item) string { return it.name }), ", "))
	case *ast.Subquery:
		p.print("scalarsubquery()")
	case *ast.Exists:
		p.print("exists()")
	case *ast.Quantified:
		p.print("(", e.Left, " ", either(e.Op == "=" && !e.All, "IN", e.Op+either(e.All, " ALL", " ANY")), " (listquery()))")
	default:
		p.print(p.scope.text(node))
	}
}

func typeSQL(t types.Type) string { return strings.ToUpper(t.String()) }

func (p *printer) literal(t types.Type, value types.Value) {
	switch {
	case value.Null:
		p.print("NULL")
	case t.Kind == types.KindBinary:
		p.print("X'", strings.ToUpper(hex.EncodeToString([]byte(value.Str))), "'")
	case function.IsDatetime(t):
		p.print(typeSQL(t), " '", format.Value(t, value, p.scope.env.Zone), "'")
	default:
		p.print(format.Value(t, value, p.scope.env.Zone))
	}
}

const lambdaVariable = "namedlambdavariable()"

func (p *printer) name(e *ast.Name) {
	parts := slices.Clone(e.Parts[p.scope.qualifiers[e]:])
	if p.scope.bareCalls[e] {
		parts[0] = bareName(e) + "()"
	} else if slices.Contains(p.params, fold(e.Parts[0])) {
		parts[0] = lambdaVariable
	}
	p.print(strings.Join(parts, "."))
}

func (p *printer) lambda(e *ast.Lambda) {
	outer := p.params
	p.params = slices.Concat(outer, mapAll(e.Params, func(param ast.Ident) string { return fold(param.Text) }))
	p.print("lambdafunction(", e.Body, strings.Repeat(", "+lambdaVariable, len(e.Params)), ")")
	p.params = outer
}

func (p *printer) row(e *ast.Row) {
	p.print("named_struct(")
	for i, field := range e.Items {
		name, value := structField(field, i)
		p.print(separator(i), name, ", ", value)
	}
	p.print(")")
}

func (p *printer) caseWhen(e *ast.Case) {
	p.print("CASE")
	for _, when := range e.Whens {
		if e.Operand != nil {
			p.print(" WHEN (", e.Operand, " = ", when.Condition, ")")
		} else {
			p.print(" WHEN ", when.Condition)
		}
		p.print(" THEN ", when.Result)
	}
	if e.Else != nil {
		p.print(" ELSE ", e.Else)
	}
	p.print(" END")
}

var (
	infix = []string{"+", "-", "*", "/", "%", "div", "&", "|", "^", "=", "<", "<=", ">", ">=", "<=>"}
	// capitals are the functions that Spark prints in capitals.
	capitals = strings.Fields(`acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh cot csc degrees dense_rank e exp expm1 floor
		hypot log log10 log1p log2 percent_rank pi power radians rank rlike sec signum sin sinh sqrt tan tanh`)
	typeFunctions = strings.Fields("boolean tinyint smallint int bigint float double decimal string binary date timestamp")
	trimSides     = map[string]string{"trim": "BOTH", "ltrim": "LEADING", "rtrim": "TRAILING"}
	shifts        = map[string]string{"shiftleft": "<<", "shiftright": ">>", "shiftrightunsigned": ">>>"}
	// implied gives the arguments that Spark fills in, by position.
	implied = map[string][]string{
		"round": {1: "0"}, "bround": {1: "0"}, "substring": {2: "2147483647"}, "substr": {2: "2147483647"}, "split": {2: "-1"},
		"regexp_replace": {3: "1"}, "regexp_extract": {2: "1"}, "regexp_extract_all": {2: "1"}, "lpad": {2: " "}, "rpad": {2: " "},
		"locate": {2: "1"}, "position": {2: "1"}, "sort_array": {1: "true"}, "months_between": {2: "true"}, "percentile": {2: "1"},
		"percentile_approx": {2: "10000"}, "approx_percentile": {2: "10000"}, "lead": {1: "1", 2: "NULL"}, "lag": {1: "1", 2: "NULL"},
		"from_unixtime": {1: "yyyy-MM-dd HH:mm:ss"}, "unix_timestamp": {0: "current_timestamp()", 1: "yyyy-MM-dd HH:mm:ss"},
		"to_unix_timestamp": {1: "yyyy-MM-dd HH:mm:ss"}, "str_to_map": {1: ",", 2: ":"}, "overlay": {3: "-1"},
		"replace": {2: ""}, "listagg": {1: "NULL"}, "string_agg": {1: "NULL"},
	}
)

func (p *printer) call(e *ast.Call) {
	if p.operator(e) {
		return
	}
	name := either(e.Name == "array_agg", "collect_list", e.Name)
	p.print(either(slices.Contains(capitals, name), strings.ToUpper(name), name), "(", either(e.Distinct, "DISTINCT ", ""))
	switch f := builtin(name); {
	case len(e.Args) == 1 && name == function.Count && p.scope.text(e.Args[0]) == "*":
		p.print("1")
	case len(e.Args) == 1 && name == "log":
		p.print("E(), ", e.Args)
	case f != nil && slices.Contains(takesIgnoreNullsArgument, f.Name):
		p.print(e.Args[0])
	default:
		p.print(e.Args)
	}
	for i := len(e.Args); i < len(implied[e.Name]); i++ {
		p.print(separator(i), implied[e.Name][i])
	}
	p.print(")")
	if e.WithinGroup != nil {
		p.print(" WITHIN GROUP (ORDER BY ")
		for i, key := range e.WithinGroup {
			p.print(separator(i), key.Expr, either(key.Descending, " DESC", ""))
		}
		p.print(")")
	}
	if e.Filter != nil {
		p.print(" FILTER (WHERE ", e.Filter, ")")
	}
	if e.Over != nil {
		p.window(e)
	}
}

// operator prints a call that has a form of its own, and reports whether it has.
func (p *printer) operator(e *ast.Call) bool {
	args, upper := e.Args, strings.ToUpper(e.Name)
	switch f := builtin(e.Name); {
	case f == nil || len(args) == 0 || slices.ContainsFunc(args, isStar):
		return false
	case slices.Contains(infix, e.Name):
		p.print("(", args[0], " ", e.Name, " ", args[1], ")")
	case e.Operator && shifts[e.Name] != "":
		p.print("(", args[0], " ", shifts[e.Name], " ", args[1], ")")
	case len(args) == 2 && trimSides[e.Name] != "":
		p.print("TRIM(", trimSides[e.Name], " ", args[0], " FROM ", args[1], ")")
	case slices.Contains(typeFunctions, e.Name):
		p.print(args[0])
	case e.Name == "!=":
		p.print("(NOT (", args[0], " = ", args[1], "))")
	case e.Name == "and" || e.Name == "or":
		p.print(strings.Repeat("(", len(args)-1), args[0])
		for _, arg := range args[1:] {
			p.print(" ", upper, " ", arg, ")")
		}
	case e.Name == "not":
		p.print("(NOT ", args[0], ")")
	case e.Name == "isnull" || e.Name == "isnotnull":
		p.print("(", args[0], either(e.Name == "isnull", " IS NULL)", " IS NOT NULL)"))
	case e.Name == "negative" && e.Operator, e.Name == "positive":
		p.print(either(e.Name == "negative", "(- ", "(+ "), args[0], ")")
	case e.Name == "~":
		p.print("~", args[0])
	case e.Name == "in":
		p.print("(", args[0], " IN (", args[1:], "))")
	case e.Name == "like":
		p.print(args[0], " LIKE ", args[1])
	case e.Name == "if":
		p.print("(IF(", args, "))")
	case e.Name == "extract":
		p.print("extract(", args[0], " FROM ", args[1], ")")
	default:
		return false
	}
	return true
}

func (p *printer) window(e *ast.Call) {
	w, _ := p.scope.block.completed(e.Over, 0)
	p.print(" OVER (")
	if len(w.PartitionBy) > 0 {
		p.print("PARTITION BY ", w.PartitionBy, " ")
	}
	if len(w.OrderBy) > 0 {
		p.print("ORDER BY ", w.OrderBy, " ")
	}
	switch {
	case w.Frame != nil:
		p.print(either(w.Frame.Range, "RANGE", "ROWS"), " BETWEEN ")
		p.bound(w.Frame.Start)
		p.print(" AND ")
		p.bound(w.Frame.End)
	case e.Name == "lead" || e.Name == "lag":
		offset := "1"
		if len(e.Args) > 1 {
			offset = p.scope.text(e.Args[1])
		}
		p.print(fmt.Sprintf("ROWS BETWEEN %[1]s FOLLOWING AND %[1]s FOLLOWING", either(e.Name == "lag", "-", "")+offset))
	case len(w.OrderBy) == 0:
		p.print("ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING")
	default:
		isRanking := builtin(e.Name).Class == function.Window && e.Name != "nth_value" && e.Name != "cume_dist"
		p.print(either(isRanking, "ROWS", "RANGE"), " BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW")
	}
	p.print(")")
}

func (p *printer) bound(bound ast.Bound) {
	switch bound.Kind {
	case ast.Preceding:
		p.print(bound.Offset, " PRECEDING")
	case ast.Following:
		p.print(bound.Offset, " FOLLOWING")
	case ast.CurrentRow:
		p.print("CURRENT ROW")
	default:
		p.print("UNBOUNDED ", either(bound.Kind == ast.UnboundedPreceding, "PRECEDING", "FOLLOWING"))
	}
}
