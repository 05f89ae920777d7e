package bind

import (
	"math/big"
	"strings"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/format"
	"github.com/chert-sql/chert/internal/limits"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/planner/internal/ast"
	"github.com/chert-sql/chert/planner/internal/logical"
)

// readers gives the format of each function that reads files. An empty one goes by an option or the extension.
func (s *scope) readers() map[string]string {
	readers := map[string]string{"read_files": "", "parquet_scan": "parquet", "read_csv_auto": "csv", "read_json_auto": "json"}
	for _, name := range s.session.Catalog.Formats() {
		readers["read_"+name] = name
	}
	return readers
}

func (s *scope) tableFunction(call *ast.Call) (*relation, error) {
	if err := refuseModifiers(call); err != nil {
		return nil, err
	}
	s = s.reading(&relation{}).in("the arguments of a table function", nested)
	var rel *relation
	var err error
	switch fileFormat, reads := s.readers()[call.Name]; {
	case reads:
		rel, err = s.readFiles(call, fileFormat)
	case call.Name == "range":
		rel, err = s.numbers(call)
	case isGenerator(call):
		rel, err = s.generatedTable(call)
	default:
		rel, err = s.storedTableCall(call)
	}
	if err != nil {
		return nil, err
	}
	return rel.named([]string{call.Name}, nil)
}

func (s *scope) generatedTable(call *ast.Call) (*relation, error) {
	generator, err := s.generator(call, nil)
	if err != nil {
		return nil, err
	}
	return relationOf(&logical.Project{Input: s.block.generate(logical.OneRow(), generator), Items: logical.PassThrough(generator.Cols)}), nil
}

// numbers binds range(end), and range(start, end[, step[, partitions]]).
func (s *scope) numbers(call *ast.Call) (*relation, error) {
	if len(call.Args) < 1 || len(call.Args) > 4 {
		return nil, errorAt(call, "range takes 1 to 4 arguments, not %d", len(call.Args)).WithHint("usage: %s", builtin("range").Signature)
	}
	given, err := tryAll(call.Args, func(e ast.Expr) (int64, error) {
		literal, err := s.constant(e, "an argument of range")
		if err != nil {
			return 0, err
		}
		if literal.Value.Null || !literal.Type.IsNumeric() && literal.Type.Kind != types.KindString {
			return 0, errorAt(e, "an argument of range must be a number")
		}
		value, err := s.convert(e, literal, types.BigInt)
		return value.Int, err
	})
	if err != nil {
		return nil, err
	}
	args := []int64{0, given[0], 1, 0}
	if len(given) > 1 {
		copy(args, given)
	}
	start, end, step, partitions := args[0], args[1], args[2], args[3]
	if step == 0 {
		return nil, errorAt(call.Args[2], "the step of range must not be 0")
	}
	if len(given) == 4 && (partitions < 1 || partitions > limits.HintedPartitions) {
		return nil, errorAt(call.Args[3], "the number of partitions must be from 1 to %d", limits.HintedPartitions)
	}
	node := &logical.Range{Col: s.ids.New("id", types.BigInt), Start: start, Step: step, Partitions: int(partitions)}
	if start != end && start < end == (step > 0) {
		count, rest := new(big.Int), new(big.Int)
		count.QuoRem(count.Sub(big.NewInt(end), big.NewInt(start)), big.NewInt(step), rest)
		if count.Add(count, big.NewInt(int64(min(rest.BitLen(), 1)))); !count.IsInt64() {
			return nil, errorAt(call, "the range has too many rows")
		}
		node.Count = count.Int64()
	}
	return relationOf(node), nil
}

// readFiles binds read_csv('path', option => value, ...) and its siblings.
func (s *scope) readFiles(call *ast.Call, fileFormat string) (*relation, error) {
	var paths []string
	options, hasFormat := map[string]string{}, false
	for _, arg := range call.Args {
		name, node := optionOf(arg)
		literal, err := s.constant(node, "an argument of "+call.Name)
		switch {
		case err != nil:
			return nil, err
		case literal.Value.Null:
			return nil, errorAt(node, "an argument of %s must not be NULL", call.Name)
		case fold(name) == "format" && hasFormat:
			return nil, errorAt(arg, "%q is given twice", name)
		case fold(name) == "format":
			fileFormat, hasFormat = fold(literal.Value.Str), true
		case name != "":
			text := s.optionText(literal)
			if other, twice := options[name]; twice && other != text {
				return nil, errorAt(arg, "%q is given twice, with different values", name)
			}
			options[name] = text
		case literal.Type.Equal(types.String):
			paths = append(paths, literal.Value.Str)
		case literal.Type.Equal(types.Array(types.String)):
			paths = append(paths, mapAll(literal.Value.Items, func(v types.Value) string { return v.Str })...)
		default:
			return nil, errorAt(node, "%s takes paths, and then options such as header => true", call.Name)
		}
	}
	if len(paths) == 0 {
		return nil, errorAt(call, "%s needs a path", call.Name)
	}
	return s.files(call, paths, fileFormat, options)
}

// optionOf splits name => value, and DuckDB's name = value. Any other argument has no name.
func optionOf(arg ast.Expr) (name string, value ast.Expr) {
	switch e := arg.(type) {
	case *ast.NamedArg:
		return e.Name.Text, e.Value
	case *ast.Call:
		if e.Name == expr.Equal && e.Operator {
			if name, ok := e.Args[0].(*ast.Name); ok {
				return dotted(name), e.Args[1]
			}
		}
	}
	return "", arg
}

// optionText gives an array as lines, since its elements may hold commas.
func (s *scope) optionText(literal *expr.Expr) string {
	if literal.Type.Kind == types.KindArray {
		return strings.Join(mapAll(literal.Value.Items, func(v types.Value) string { return format.Value(literal.Type.Element(), v, s.env.Zone) }), "\n")
	}
	return format.Value(literal.Type, literal.Value, s.env.Zone)
}
