// Package records registers the functions that read and write one record of JSON or CSV in a string.
package records

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chert-sql/chert/internal/calendar"
	"github.com/chert-sql/chert/internal/datepattern"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/jsontext"
	"github.com/chert-sql/chert/internal/lexical"
	"github.com/chert-sql/chert/internal/sparkschema"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
)

const group function.Group = "JSON and CSV"

var (
	optionsType  = types.Map(types.String, types.String)
	optionsParam = function.Of(optionsType).Const().Default(expr.Literal(optionsType, types.Value{}))
	constantText = function.String.Exact().Const()
)

// fileOptions are Spark's options that mean nothing for a single record.
var fileOptions = []string{"header", "multiLine", "encoding", "charset", "lineSep", "samplingRatio", "inferSchema", "compression"}

// options reads the last argument of a call. It keeps the first mistake, which done returns.
type options struct {
	function string
	given    map[string]string // By lower-case name.
	known    []string
	err      error
}

func newOptions(function string, args []*expr.Expr) *options {
	o := &options{function: function, given: map[string]string{}, known: slices.Clone(fileOptions)}
	for entry := range slices.Chunk(args[len(args)-1].Value.Items, 2) {
		o.given[strings.ToLower(entry[0].Str)] = entry[1].Str
	}
	return o
}

func (o *options) fail(err error) {
	if o.err == nil {
		o.err = err
	}
}

func (o *options) text(name, fallback string) string {
	o.known = append(o.known, name)
	if value, ok := o.given[strings.ToLower(name)]; ok {
		return value
	}
	return fallback
}

func (o *options) flag(name string, fallback bool) bool {
	text := o.text(name, strconv.FormatBool(fallback))
	if !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
		o.fail(usererr.New("the option %s of %s must be true or false, not %q", name, o.function, text))
	}
	return strings.EqualFold(text, "true")
}

func (o *options) times(env *function.Env, compile func(string) (*datepattern.Pattern, error)) jsontext.Times {
	times := jsontext.Times{Zone: env.Zone, Patterns: map[types.Kind]*datepattern.Pattern{}}
	var err error
	if zone := o.text("timeZone", ""); zone != "" {
		if times.Zone, err = calendar.Zone(zone); err != nil {
			o.fail(usererr.New("the option timeZone of %s is %q: %v", o.function, zone, err))
		}
	}
	for i, name := range []string{"dateFormat", "timestampFormat", "timestampNTZFormat"} {
		if pattern := o.text(name, ""); pattern != "" {
			times.Patterns[types.KindDate+types.Kind(i)], err = compile(pattern)
			o.fail(err)
		}
	}
	if locale := o.text("locale", "en"); !strings.HasPrefix(locale, "en") {
		o.fail(usererr.Unsupported(usererr.Span{}, "the locale "+locale))
	}
	return times
}

// done refuses any option that nothing has asked for.
func (o *options) done() error {
	for _, name := range slices.Sorted(maps.Keys(o.given)) {
		if !slices.ContainsFunc(o.known, func(known string) bool { return strings.EqualFold(known, name) }) {
			o.fail(usererr.New("%s has no option %q", o.function, name).Suggest(name, o.known))
		}
	}
	return o.err
}

// checked binds a call, and reports now whatever would keep its kernel from being made.
func checked(env *function.Env, name string, t types.Type, args ...*expr.Expr) (*expr.Expr, error) {
	call := expr.Call(name, t, args...)
	_, err := function.Lookup(name).Kernel(env, call)
	return call, err
}

// bindParser binds a function of a text, a schema and options.
func bindParser(name string, kinds ...types.Kind) func(*function.Env, []*expr.Expr) (*expr.Expr, error) {
	return func(env *function.Env, args []*expr.Expr) (*expr.Expr, error) {
		t, err := parseSchema(args[1].Value.Str)
		if err != nil {
			return nil, usererr.At(args[1].Span, "the schema of %s is not valid: %v", name, err)
		}
		if !slices.Contains(kinds, t.Kind) {
			return nil, usererr.At(args[1].Span, "%s cannot give %s", name, t)
		}
		return checked(env, name, t, args[0], args[2])
	}
}

// parseSchema reads a schema as SQL writes it, or in Spark's JSON form.
func parseSchema(text string) (types.Type, error) {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return types.Parse(text)
	}
	var t sparkschema.Type
	err := json.Unmarshal([]byte(text), &t)
	return t.Type, err
}

// malformed is what becomes of a record that does not suit its schema.
type malformed struct {
	function string
	failFast bool
	column   int // Of the field that gets its text, or -1.
}

func (o *options) malformed(t types.Type) malformed {
	mode, column := o.text("mode", "PERMISSIVE"), o.text("columnNameOfCorruptRecord", "_corrupt_record")
	m := malformed{o.function, strings.EqualFold(mode, "FAILFAST"), slices.IndexFunc(t.Fields, func(f types.Field) bool { return f.Name == column })}
	if !m.failFast && !strings.EqualFold(mode, "PERMISSIVE") {
		o.fail(usererr.New("the mode of %s must be PERMISSIVE or FAILFAST, not %q", o.function, mode))
	}
	if m.column >= 0 && t.Fields[m.column].Type.Kind != types.KindString {
		o.fail(usererr.New("the field %s, for corrupt records, must be a STRING", column))
	}
	return m
}

// handle is told of a row whose text is malformed.
func (m malformed) handle(out *vector.Vector, row int, text string) error {
	if m.failFast {
		return usererr.New("%s met a malformed record: %.200s", m.function, text).WithHint("the mode PERMISSIVE gives NULLs instead")
	}
	if m.column >= 0 {
		out.Children[m.column].SetValue(row, types.StringValue(text))
	}
	return nil
}

var plainName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// ddl spells an inferred type as a schema.
func ddl(t types.Type) string {
	parts := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		switch {
		case t.Kind == types.KindArray:
			return "ARRAY<" + ddl(f.Type) + ">"
		case plainName.MatchString(f.Name):
			parts[i] = f.Name + ": " + ddl(f.Type)
		default:
			parts[i] = lexical.Quote(f.Name) + ": " + ddl(f.Type)
		}
	}
	if t.Kind == types.KindStruct {
		return "STRUCT<" + strings.Join(parts, ", ") + ">"
	}
	return strings.ToUpper(t.String())
}
