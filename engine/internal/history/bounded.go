package history

import "slices"

// ring keeps the latest of the values pushed.
type ring[T any] struct {
	values []T
	oldest int
	limit  int // At least 1.
}

// push returns the value that had to make room, if one did.
func (r *ring[T]) push(value T) (dropped T, full bool) {
	if len(r.values) < r.limit {
		r.values = append(r.values, value)
		return dropped, false
	}
	dropped, r.values[r.oldest] = r.values[r.oldest], value
	r.oldest = (r.oldest + 1) % r.limit
	return dropped, true
}

func (r *ring[T]) inOrder() []T { return slices.Concat(r.values[r.oldest:], r.values[:r.oldest]) }

// table keeps every row until it is retired, and then the latest retired ones.
type table[K comparable, R any] struct {
	rows    map[K]*R
	retired ring[K]
}

func newTable[K comparable, R any](limit int) table[K, R] {
	return table[K, R]{rows: map[K]*R{}, retired: ring[K]{limit: limit}}
}

func (t *table[K, R]) retire(key K) {
	if dropped, full := t.retired.push(key); full {
		delete(t.rows, dropped)
	}
}

// copies returns the rows, in no order.
func (t *table[K, R]) copies() []R {
	rows := make([]R, 0, len(t.rows))
	for _, row := range t.rows {
		rows = append(rows, *row)
	}
	return rows
}

// matching is copies for the rows that match.
func (t *table[K, R]) matching(match func(*R) bool) (rows []R) {
	for _, row := range t.rows {
		if match(row) {
			rows = append(rows, *row)
		}
	}
	return rows
}
