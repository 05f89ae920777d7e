package exec

import (
	"context"
	"maps"
	"time"

	"github.com/chert-sql/chert/engine/internal/basic"
	"github.com/chert-sql/chert/engine/internal/operator"
	"github.com/chert-sql/chert/internal/dataset"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/function"
	"github.com/chert-sql/chert/internal/physical"
	"github.com/chert-sql/chert/internal/rdd"
	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/internal/task"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/shuffle"
)

// pipeline is the state of one running task.
type pipeline struct {
	*Runner
	ctx         context.Context
	task        *task.Task
	coordinator task.Coordinator

	query       *physical.Query // The statement that env is of. A cached RDD has an older one.
	env         *function.Env
	streams     []*checked
	readers     []*shuffle.Reader
	meters      []*meter
	inputTime   time.Duration // What the inputs of the running operator have taken since it was called.
	cachedParts []task.CachedPartition
	scanFilters map[*rdd.RDD][]dataset.KeyFilter // What operators above a scan have asked of it.
}

func payload(r *rdd.RDD) *physical.Operator { return r.Payload.(*physical.Operator) }

func (p *pipeline) context(r *rdd.RDD, partition int) *operator.Context {
	query := payload(r).Query
	if p.query == nil || p.query != query && (p.query.Now != query.Now || !maps.Equal(p.query.Settings, query.Settings)) {
		p.query, p.env = query, function.NewEnv(query.Settings, query.Now)
	}
	// Above a union, partition numbers are unique among the tasks of a stage. Below one they are not.
	env := *p.env
	env.Ctx, env.Partition = p.ctx, p.task.Partition
	return &operator.Context{
		Ctx: p.ctx, Env: &env, BatchSize: settings.BatchSize.Get(query.Settings), Budget: p.config.Budget,
		Partition: partition, Partitions: r.Partitions,
	}
}

// open returns a partition of r. Nothing is done until it is read.
func (p *pipeline) open(r *rdd.RDD, partition int) vector.Stream {
	m := p.meter(r)
	compute := func() (vector.Stream, error) {
		ctx := p.context(r, partition)
		ctx.Scratch = &m.scratch
		return p.operator(ctx, r)
	}
	if r.Cached {
		return p.lazy(m, func() (vector.Stream, error) { return p.throughCache(r, partition, compute) })
	}
	return p.lazy(m, compute)
}

// input returns what the task's partition of r reads through one dependency.
func (p *pipeline) input(ctx *operator.Context, r *rdd.RDD, position int) vector.Stream {
	dep, columns := r.Deps[position], payload(r).Inputs[position]
	if dep.Kind == rdd.Broadcast {
		return p.lazy(nil, func() (vector.Stream, error) {
			all := rdd.Slice{End: dep.Shuffle.Partitioner.Partitions, EndMap: dep.Shuffle.Parent.Partitions}
			return p.read(ctx, dep.Shuffle, all, columns), nil
		})
	}
	partition, ok := dep.ParentPartition(ctx.Partition)
	switch {
	case !ok:
		return basic.Batches()
	case dep.Kind == rdd.Narrow:
		return p.open(dep.Parent, partition)
	}
	return p.lazy(nil, func() (vector.Stream, error) {
		slice, _ := dep.Slice(ctx.Partition)
		return p.read(ctx, dep.Shuffle, slice, columns), nil
	})
}

func (p *pipeline) read(ctx *operator.Context, s *rdd.Shuffle, slice rdd.Slice, columns []expr.Column) vector.Stream {
	types := expr.Types(columns)
	reader := p.config.Store.ReadSlice(p.ctx, s.ID, p.outputs(s), p.task.Stage.Merged[s.ID], slice, types)
	p.readers = append(p.readers, reader)
	return basic.Split(reader, types, ctx.BatchSize)
}

// outputs has an entry for every map partition. The driver lists none if it expected a cached partition to serve.
func (p *pipeline) outputs(s *rdd.Shuffle) []task.Output {
	if outputs := p.task.Stage.Inputs[s.ID]; len(outputs) == s.Parent.Partitions {
		return outputs
	}
	return make([]task.Output, s.Parent.Partitions)
}

func (p *pipeline) broadcast(s *rdd.Shuffle, columns []expr.Column) *operator.Broadcast {
	return p.shared(s, p.outputs(s), columns)
}

// checked stands between any two operators. It opens its stream when first read, stops
// a cancelled task, and closes its stream exactly once: at its end, if it gets there,
// so that an operator's memory is free for those that are still working.
type checked struct {
	pipeline *pipeline
	meter    *meter // Nil if the work counts as the reader's.
	open     func() (vector.Stream, error)
	stream   vector.Stream
	closed   bool
}

func (p *pipeline) lazy(m *meter, open func() (vector.Stream, error)) *checked {
	c := &checked{pipeline: p, meter: m, open: open}
	p.streams = append(p.streams, c)
	return c
}

func (c *checked) Next() (*vector.Batch, error) {
	if err := c.pipeline.ctx.Err(); err != nil || c.closed {
		return nil, err
	}
	if c.meter != nil {
		defer c.meter.stop(c.meter.start())
	}
	if c.stream == nil {
		stream, err := c.open()
		if err != nil {
			return nil, err
		}
		c.stream = stream
	}
	b, err := c.stream.Next()
	if b == nil && err == nil {
		c.Close()
	} else if b != nil && c.meter != nil {
		c.meter.Rows += int64(b.Rows())
		if progress, ok := c.pipeline.coordinator.(task.Progress); ok {
			progress.Advance(b.Rows())
		}
	}
	return b, err
}

func (c *checked) Close() {
	stream := c.stream
	if c.stream, c.closed = nil, true; stream != nil {
		stream.Close()
	}
}

// close also reaches the inputs of an operator that failed or panicked as it was made.
func (p *pipeline) close() {
	for _, c := range p.streams {
		c.Close()
	}
	for _, m := range p.meters {
		m.scratch.Close()
	}
}
