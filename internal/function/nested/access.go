package nested

import (
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
)

const (
	subscript = "$subscript"
	mapValue  = "$map_value"
	eachField = "$each_field"
)

func init() {
	elementType := func(args []*expr.Expr) types.Type { return args[0].Type.Element() }
	arrayGroup.Operator(subscript, "base[index]", "An element, counted from 0, a map's value, or a struct's field.").
		Prepares(indexing(fromZero, true)).Bind = bindSubscript
	arrayGroup.Operator("$dot", "base.name", "A struct's field, that of each struct in an array, or a map's value.").Bind = bindSubscript
	arrayGroup.Define("get(array, index)", "The element at index, counted from 0, or NULL if there is none.").
		Takes(function.Array, function.OneOf(function.Integral, function.Int)).ReturnsBy(elementType).Prepares(indexing(fromZero, false)).Safe()
	arrayGroup.Define("element_at(array | map, index | key)",
		"The element at index, counted from 1 or back from -1, or the key's value. An index out of range is an error.").
		Takes(collection, function.Any).Binds(bindElementAt("element_at")).Prepares(indexing(fromOne, true))
	arrayGroup.Define("try_element_at(array | map, index | key)", "Like element_at, but NULL for an index out of range.").
		Takes(collection, function.Any).Binds(bindElementAt("try_element_at")).Prepares(indexing(fromOne, false))
	mapGroup.Operator(mapValue, "", "").Prepares(stateful(valueOfKey)).Safe()
	arrayGroup.Operator(eachField, "", "").Prepares(stateful(fieldOfEach)).Safe()

	size := function.Rows(func(args []*vector.Vector, row int) (int64, error) { return int64(args[0].Spans[row].Len()), nil })
	arrayGroup.Define("size(array | map)", "The number of elements or entries.").Alias("cardinality").
		Takes(collection).Returns(types.Int).Runs(size).Safe()
	arrayGroup.Define("array_size(array)", "The number of elements.").Takes(function.Array).Returns(types.Int).Runs(size).Safe()
}

func bindSubscript(env *function.Env, args []*expr.Expr) (*expr.Expr, error) {
	base, index := args[0], function.Folded(env, args[1])
	named := index.Kind == expr.KindLiteral && index.Type.Kind == types.KindString && !index.Value.Null
	switch t := base.Type; {
	case t.Kind == types.KindMap:
		// Unlike element_at, this casts to the type of the keys. An integer that is too wide is just absent.
		if key := t.Fields[0].Type; function.CanCastImplicitly(index.Type, key) && (!key.IsIntegral() || !index.Type.IsIntegral()) {
			index = function.Coerce(index, key)
		}
		return bindMapValue("a map lookup", base, index)
	case t.Kind == types.KindStruct && named:
		position, err := function.FieldPosition(t, index.Value.Str)
		if err != nil {
			return nil, err
		}
		return expr.Call(expr.Field, t.Fields[position].Type, base, function.IntLiteral(int64(position))), nil
	case t.Kind == types.KindStruct:
		return nil, usererr.At(index.Span, "a struct's field must be named by a constant string")
	case t.Kind == types.KindNull:
		return expr.Null(types.Null), nil
	case t.Kind != types.KindArray:
		return nil, usererr.At(base.Span, "a value of type %s has no fields or elements", t)
	case named && t.Element().Kind == types.KindStruct:
		position, err := function.FieldPosition(t.Element(), index.Value.Str)
		if err != nil {
			return nil, err
		}
		return expr.Call(eachField, types.Array(t.Element().Fields[position].Type), base, function.IntLiteral(int64(position))), nil
	}
	return bindIndex(subscript, base, index)
}

func bindIndex(name string, array, index *expr.Expr) (*expr.Expr, error) {
	if index.Type.Kind == types.KindNull {
		index = function.Coerce(index, types.Int)
	}
	if !index.Type.IsIntegral() {
		return nil, usererr.At(index.Span, "an array's index must be an integer, not %s", index.Type)
	}
	return expr.Call(name, array.Type.Element(), array, index), nil
}

func bindElementAt(name string) func(*function.Env, []*expr.Expr) (*expr.Expr, error) {
	return func(_ *function.Env, args []*expr.Expr) (*expr.Expr, error) {
		if args[0].Type.Kind == types.KindMap {
			return bindMapValue(name, args[0], args[1])
		}
		return bindIndex(name, args[0], args[1])
	}
}

func bindMapValue(name string, m, key *expr.Expr) (*expr.Expr, error) {
	keyType, valueType := m.Type.Fields[0].Type, m.Type.Fields[1].Type
	common, err := commonType(name, keyType, key.Type)
	if err != nil {
		if common = keyType; !function.CanCastImplicitly(key.Type, keyType) {
			return nil, err
		}
	}
	return expr.Call(mapValue, valueType, function.Coerce(m, types.Map(common, valueType)), function.Coerce(key, common)), nil
}

var errIndexZero = usererr.New("the index 0 is invalid: the first element has the index 1")

func fromZero(index, _ int64) (int64, error) { return index, nil }

func fromOne(index, length int64) (int64, error) {
	switch {
	case index == 0:
		return 0, errIndexZero
	case index < 0:
		return length + index, nil
	}
	return index - 1, nil
}

func indexing(offsetOf func(index, length int64) (int64, error), strict bool) func(*function.Env, *expr.Expr) (function.Kernel, error) {
	return stateful(func(*expr.Expr) function.Kernel {
		var c chooser
		return func(out *vector.Vector, args []*vector.Vector) error {
			return c.values(out, args[0].Children[0], func(row int) (int32, error) {
				span, index := args[0].Spans[row], args[1].Ints[row]
				switch offset, err := offsetOf(index, int64(span.Len())); {
				case err != nil:
					return 0, err
				case offset >= 0 && offset < int64(span.Len()):
					return int32(span.Start) + int32(offset), nil
				case strict:
					return 0, usererr.New("the index %d is out of bounds: the array has %d elements", index, span.Len()).
						WithHint("get and try_element_at give NULL instead")
				}
				return absent, nil
			})
		}
	})
}

func valueOfKey(*expr.Expr) function.Kernel {
	var c chooser
	return func(out *vector.Vector, args []*vector.Vector) error {
		m := args[0]
		return c.values(out, m.Children[1], func(row int) (int32, error) {
			return indexOf(m.Children[0], m.Spans[row], args[1], row), nil
		})
	}
}

func fieldOfEach(call *expr.Expr) function.Kernel {
	var c chooser
	position := call.Args[1].Value.Int
	return func(out *vector.Vector, args []*vector.Vector) error {
		structs := args[0].Children[0]
		return c.lists(out, structs.Children[position:], func(chosen []int32, row int) ([]int32, error) {
			for i := args[0].Spans[row].Start; i < args[0].Spans[row].End; i++ {
				if chosen = append(chosen, int32(i)); structs.IsNull(int(i)) {
					chosen[len(chosen)-1] = absent
				}
			}
			return chosen, nil
		})
	}
}
