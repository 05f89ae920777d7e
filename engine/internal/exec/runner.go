// Package exec computes tasks: it opens the operators of an RDD's partition as one
// pipeline of streams, and stores what comes out as a map output or a result block.
package exec

import (
	"context"
	"fmt"
	"sync"

	"github.com/chert-sql/chert/engine/internal/exchange"
	"github.com/chert-sql/chert/engine/internal/operator"
	"github.com/chert-sql/chert/engine/internal/sorting"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/memory"
	"github.com/chert-sql/chert/internal/physical"
	"github.com/chert-sql/chert/internal/rdd"
	"github.com/chert-sql/chert/internal/task"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/shuffle"
	"github.com/chert-sql/chert/storage"
)

// Config is what a Runner works with. The caller closes the store.
type Config struct {
	Store  *shuffle.Store
	Budget *memory.Budget
	Files  storage.Files // Nil for this process's own.
}

// Runner implements task.Runner for one executor.
type Runner struct {
	config Config

	mutex      sync.Mutex
	broadcasts map[rdd.ShuffleID][]broadcast
	cached     map[rdd.ID]map[cachedKey]*shuffle.Block
	cutoffs    map[rdd.ShuffleID]map[cutoffKey]*sorting.Cutoff
}

// NewRunner returns a runner that holds nothing yet.
func NewRunner(config Config) *Runner {
	return &Runner{
		config: config, broadcasts: map[rdd.ShuffleID][]broadcast{}, cached: map[rdd.ID]map[cachedKey]*shuffle.Block{},
		cutoffs: map[rdd.ShuffleID]map[cutoffKey]*sorting.Cutoff{},
	}
}

// Run computes one task.
func (r *Runner) Run(ctx context.Context, t *task.Task, coordinator task.Coordinator) (result task.Result, err error) {
	p := &pipeline{Runner: r, ctx: ctx, task: t, coordinator: coordinator}
	defer p.close()
	var totals shuffle.Totals
	if t.Stage.Shuffle != nil {
		totals, err = p.writeMapOutput()
		result.Sizes = task.NewSizes(totals.Sizes)
	} else {
		root := t.Stage.Root
		var block *shuffle.Block
		if block, totals, err = p.collect(root, p.open(root, t.Partition)); totals.Rows > 0 {
			result.Block = block
		}
	}
	if err != nil {
		return task.Result{}, err
	}
	result.Rows, result.Bytes, result.Cached, result.Metrics = totals.Rows, totals.Bytes, p.cachedParts, p.metrics()
	return result, nil
}

func (p *pipeline) writeMapOutput() (totals shuffle.Totals, err error) {
	root := p.task.Stage.Root
	op := payload(root)
	spec, ok := op.Spec.(*physical.Exchange)
	if !ok {
		return totals, fmt.Errorf("map stage %d ends in %s, not in an exchange", p.task.Stage.Key.ID, root.Name)
	}
	var sample *operator.Broadcast
	if len(op.Inputs) > 1 {
		sample = p.broadcast(root.Deps[1].Shuffle, op.Inputs[1])
	}
	id := shuffle.OutputID{Shuffle: p.task.Stage.Shuffle.ID, Task: p.task.ID}
	writer := p.config.Store.NewWriter(p.ctx, id, expr.Types(op.Inputs[0]), spec.Partitioner.Partitions)
	defer writer.Close()
	if watcher, ok := p.coordinator.(task.PushWatcher); ok && p.task.Push != nil {
		t := p.task
		writer.PushTo(t.Push, t.Partition, func() { watcher.Pushed(t) })
	}

	ctx, meter := p.context(root, p.task.Partition), p.meter(root)
	defer meter.stop(meter.start())
	if err := exchange.Run(ctx, op, spec, p.input(ctx, root, 0), sample, writer); err != nil {
		return totals, err
	}
	totals, err = writer.Commit()
	meter.Rows = totals.Rows
	return totals, err
}

// collect stores all the rows of a stream of r.
func (p *pipeline) collect(r *rdd.RDD, rows vector.Stream) (*shuffle.Block, shuffle.Totals, error) {
	writer := p.config.Store.NewBlockWriter(p.ctx, expr.Types(payload(r).Output))
	defer writer.Close()
	for {
		b, err := rows.Next()
		if err == nil && b == nil {
			return writer.Block()
		}
		if err == nil {
			err = writer.Write(b, 0)
		}
		if err != nil {
			return nil, shuffle.Totals{}, err
		}
	}
}

// Release frees map outputs, broadcasts and cached partitions.
func (r *Runner) Release(garbage task.Garbage) {
	r.config.Store.Release(garbage.Shuffles...)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, id := range garbage.Shuffles {
		for _, b := range r.broadcasts[id] {
			b.handle.Close()
		}
		delete(r.broadcasts, id)
		delete(r.cutoffs, id)
	}
	for _, id := range garbage.Cached {
		for _, block := range r.cached[id] {
			block.Release()
		}
		delete(r.cached, id)
	}
}
