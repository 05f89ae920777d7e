package bind

import (
	"slices"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/limits"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/planner/internal/ast"
	"github.com/chert-sql/chert/planner/internal/logical"
)

// groups is a bound GROUP BY.
type groups struct {
	keys      []logical.Assignment // Each is there once.
	positions expr.Index[int]
	byText    map[string]*expr.Expr

	// sets lists positions in keys. It is nil for a plain GROUP BY.
	sets [][]int
	id   expr.Column // With sets: a bit for each key that a row's set lacks, the first key highest.
}

func (s *scope) groupBy(clause *ast.GroupBy) error {
	g := &s.block.groups
	g.positions, g.byText = expr.Index[int]{}, map[string]*expr.Expr{}
	if first := clause.Items[0]; len(clause.Items) == 1 && first.Kind == ast.GroupKeys && len(first.Keys) == 1 && s.meansAll(first.Keys[0]) {
		return s.groupByAll(clause)
	}
	sets, isPlain := [][]int{nil}, true
	for _, item := range clause.Items {
		own, err := s.groupingSets(item)
		if err != nil {
			return err
		}
		if len(sets)*len(own) > limits.GroupingSets {
			return tooManySets(clause)
		}
		sets, isPlain = crossed(sets, own), isPlain && item.Kind == ast.GroupKeys
	}
	if isPlain {
		return nil
	}
	if len(g.keys) > limits.GroupingKeys {
		return errorAt(clause, "grouping sets can have at most %d keys, not %d", limits.GroupingKeys, len(g.keys))
	}
	g.sets, g.id = sets, s.ids.New("grouping_id", types.BigInt)
	return nil
}

// meansAll reports whether e is the keyword ALL, and not a column of that name.
func (s *scope) meansAll(e ast.Expr) bool {
	return isWord(e, "all") && len(s.input.matches(nil, "all")) == 0 && len(s.list.byName["all"]) == 0
}

func (s *scope) groupByAll(clause *ast.GroupBy) error {
	for _, it := range s.list.items {
		if s.block.traits(it.value)&^nested == 0 {
			if _, err := s.addKey(clause, it.value); err != nil {
				return err
			}
		}
	}
	return nil
}

func tooManySets(at ast.Node) error {
	return errorAt(at, "GROUP BY has more than %d grouping sets", limits.GroupingSets)
}

// crossed returns every set of a joined with every set of b.
func crossed(a, b [][]int) (sets [][]int) {
	if len(a) == 1 && len(b) == 1 {
		return [][]int{append(a[0], b[0]...)}
	}
	for _, left := range a {
		for _, right := range b {
			sets = append(sets, slices.Concat(left, right))
		}
	}
	return sets
}

func (s *scope) groupingSets(item *ast.Grouping) ([][]int, error) {
	set, err := tryAll(item.Keys, s.groupKey) // Before GROUPING SETS, they only fix the order of the keys.
	if item.Kind == ast.GroupKeys || err != nil {
		return [][]int{set}, err
	}
	parts, err := tryAll(item.Items, s.groupingSets)
	if err != nil {
		return nil, err
	}
	sets := [][]int{nil}
	switch item.Kind {
	case ast.Rollup:
		for _, part := range parts {
			sets = append(sets, slices.Concat(sets[len(sets)-1], part[0]))
		}
		slices.Reverse(sets)
	case ast.Cube:
		for _, part := range parts {
			if sets = crossed(sets, [][]int{part[0], nil}); len(sets) > limits.GroupingSets {
				return nil, tooManySets(item)
			}
		}
	default:
		sets = slices.Concat(parts...)
	}
	return sets, nil
}

// groupKey binds a key, and returns its position among the keys.
func (s *scope) groupKey(e ast.Expr) (int, error) {
	it, err := s.ordinal(e)
	if err != nil {
		return 0, err
	}
	if it == nil {
		it = &item{}
		if it.value, err = s.expr(e); err != nil {
			return 0, err
		}
		s.block.groups.byText[s.spelling(e)] = it.value
	}
	return s.addKey(e, it.value)
}

func (s *scope) addKey(at ast.Node, key *expr.Expr) (int, error) {
	if err := s.permit(at, s.block.traits(key)); err != nil {
		return 0, err
	}
	if t := key.Type; !t.IsOrderable() && (t.Kind != types.KindMap || !types.Struct(t.Fields...).IsOrderable()) {
		return 0, errorAt(at, "cannot group by a value of type %s", t)
	}
	g, key := &s.block.groups, s.block.unshared(key)
	position, ok := g.positions.Find(key)
	if !ok {
		position = len(g.keys)
		g.positions.Add(key, position)
		name := "key"
		if key.Kind == expr.KindColumn {
			name = key.Name
		}
		g.keys = append(g.keys, s.assign(name, key))
	}
	return position, nil
}

func notGrouped(column *expr.Expr) *usererr.Error {
	return usererr.At(column.Span, "column %q is neither in GROUP BY nor inside an aggregate function", column.Name).
		WithHint("add it to GROUP BY, or write any_value(%s)", column.Name)
}

// aggregation groups the block's input, and computes its aggregates.
func (k *block) aggregation(input logical.Node) (logical.Node, error) {
	f := formula{env: k.env}
	for i, key := range k.groups.keys {
		if key.Column.Type.Kind == types.KindMap { // The order of its entries must not matter.
			k.groups.keys[i].Expr = f.call("map_from_entries", f.call("sort_array", f.call("map_entries", key.Expr)))
		}
	}
	node := &logical.Aggregate{Keys: k.groups.keys, Calls: k.aggregates}
	node.Input = k.attach(input, logical.Exprs(node)...)
	if k.groups.sets != nil {
		return k.overSets(node), f.err
	}
	return node, f.err
}
