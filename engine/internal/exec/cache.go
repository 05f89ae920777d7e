package exec

import (
	"github.com/chert-sql/chert/engine/internal/basic"
	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/rdd"
	"github.com/chert-sql/chert/internal/task"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/shuffle"
)

// throughCache reads a partition that this executor keeps, and first computes it if need be.
func (p *pipeline) throughCache(r *rdd.RDD, partition int, compute func() (vector.Stream, error)) (vector.Stream, error) {
	key := cachedKey{partition, p.task.Stage.CacheVersions[r.ID]}
	rows, err := p.openCached(r.ID, key, nil)
	if rows == nil && err == nil {
		computed := p.lazy(nil, compute)
		defer computed.Close()
		var block *shuffle.Block
		if block, _, err = p.collect(r, computed); err == nil {
			rows, err = p.openCached(r.ID, key, block)
		}
	}
	if err != nil {
		return nil, err
	}
	p.cachedParts = append(p.cachedParts, task.CachedPartition{RDD: r.ID, Partition: partition})
	return basic.Split(rows, expr.Types(payload(r).Output), p.context(r, partition).BatchSize), nil
}

// cachedKey names a partition of a cached RDD. See task.Stage.CacheVersions.
type cachedKey struct{ partition, version int }

// openCached returns nil if it neither has the partition nor is offered it. Of two offers it keeps the first.
func (r *Runner) openCached(id rdd.ID, key cachedKey, offer *shuffle.Block) (vector.Stream, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if block := r.cached[id][key]; block != nil {
		if offer != nil {
			offer.Release()
		}
		return block.Open()
	}
	if offer == nil {
		return nil, nil
	}
	if r.cached[id] == nil {
		r.cached[id] = map[cachedKey]*shuffle.Block{}
	}
	r.cached[id][key] = offer
	return offer.Open()
}
