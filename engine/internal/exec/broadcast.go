package exec

import (
	"context"
	"slices"

	"github.com/chert-sql/chert/engine/internal/operator"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/memory"
	"github.com/chert-sql/chert/internal/rdd"
	"github.com/chert-sql/chert/internal/task"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/shuffle"
)

// broadcast is one set of a shuffle's outputs, read whole. A rerun makes another set, which may have other rows.
type broadcast struct {
	outputs []task.Output
	handle  *operator.Broadcast
}

// shared returns this process's one handle on the outputs.
func (r *Runner) shared(s *rdd.Shuffle, outputs []task.Output, columns []expr.Column) *operator.Broadcast {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, b := range r.broadcasts[s.ID] {
		if slices.Equal(b.outputs, outputs) {
			return b.handle
		}
	}
	var handle *operator.Broadcast
	handle = operator.NewBroadcast(func(ctx context.Context) ([]*vector.Batch, error) {
		reader := r.config.Store.Read(ctx, s.ID, outputs, shuffle.Range{End: s.Partitioner.Partitions}, expr.Types(columns))
		defer reader.Close()
		reservation := r.config.Budget.Reserve("a broadcast")
		batches, err := readAll(ctx, reader, reservation)
		if err != nil {
			reservation.Close()
			return nil, err
		}
		handle.Hold(reservation)
		return batches, nil
	})
	r.broadcasts[s.ID] = append(r.broadcasts[s.ID], broadcast{outputs, handle})
	return handle
}

func readAll(ctx context.Context, reader *shuffle.Reader, reservation *memory.Reservation) (batches []*vector.Batch, _ error) {
	for ctx.Err() == nil {
		b, err := reader.Next()
		if b == nil || err != nil {
			return batches, err
		}
		if err := reservation.ResizeSpare(reader.Figures().Decoded); err != nil {
			return nil, err
		}
		batches = append(batches, b)
	}
	return nil, ctx.Err()
}
