package aggregates

import (
	"cmp"
	"slices"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/vector"
)

// leaders keeps the values of the k rows of each group whose keys come first by a rule.
type leaders struct {
	bag
	rule pickRule
	k    int
	live int // The entries that were left by the last trim.
}

func newLeaders(rule pickRule, call *expr.Expr) *leaders {
	return &leaders{bag: newBag(typesOf(call.Args[:2])...), rule: rule, k: int(call.Args[2].Value.Int)}
}

func (l *leaders) best(entries []int32) []int32 {
	keys := l.entries.Children[1]
	slices.SortFunc(entries, func(a, b int32) int { return cmp.Or(-int(l.rule)*compare(keys, int(a), keys, int(b)), int(a-b)) })
	return entries[:min(len(entries), l.k)]
}

func (l *leaders) Clear() {
	l.bag.Clear()
	l.live = 0
}

func (l *leaders) Update(groups []int32, args []*vector.Vector) error {
	l.keep(groups, args, notNull(&l.rows, args[1]))
	const slack = 1 << 14
	if len(l.owners) < 2*max(l.live, l.groups)+slack {
		return nil
	}
	states := vector.New(l.StateType())
	states.Reset(l.groups)
	l.arrays(states, l.entries, 0, l.best)
	l.bag.Clear()
	l.Grow(states.Len)
	l.live = states.Children[0].Len
	return l.bag.Merge(vector.Sequence(states.Len), states)
}

func (l *leaders) Merge(groups []int32, states *vector.Vector) error {
	return l.Update(l.unpack(groups, states))
}

func (l *leaders) State(out *vector.Vector, first int) error {
	l.arrays(out, l.entries, first, l.best)
	return nil
}

func (l *leaders) Result(out *vector.Vector, first int) error {
	l.arrays(out, l.entries.Children[0], first, l.best)
	for row, span := range out.Spans {
		if span.Len() == 0 {
			out.SetNull(row)
		}
	}
	return nil
}
