package exec

import (
	"time"

	"github.com/chert-sql/chert/engine/internal/operator"
	"github.com/chert-sql/chert/internal/rdd"
	"github.com/chert-sql/chert/internal/task"
)

// meter counts one operator's rows, its own time, and what it spills.
type meter struct {
	task.OperatorMetrics
	pipeline *pipeline
	scratch  operator.Scratch
}

func (p *pipeline) meter(r *rdd.RDD) *meter {
	m := &meter{task.OperatorMetrics{RDD: r.ID}, p, operator.Scratch{Store: p.config.Store}}
	p.meters = append(p.meters, m)
	return m
}

func (m *meter) start() (began time.Time, outer time.Duration) {
	outer, m.pipeline.inputTime = m.pipeline.inputTime, 0
	return time.Now(), outer
}

func (m *meter) stop(began time.Time, outer time.Duration) {
	elapsed := time.Since(began)
	m.Time += elapsed - m.pipeline.inputTime
	m.pipeline.inputTime = outer + elapsed
}

func (p *pipeline) metrics() (metrics task.Metrics) {
	for _, m := range p.meters {
		m.Spilled = m.scratch.Bytes
		metrics.BytesSpilled += m.Spilled
		metrics.Operators = append(metrics.Operators, m.OperatorMetrics)
	}
	for _, reader := range p.readers {
		metrics.ShuffleRead += reader.Figures().Read
		metrics.RemoteRead += reader.Figures().Remote
		metrics.MergedRead += reader.Figures().Merged
		metrics.Fetches += reader.Figures().Fetches
		metrics.StoredReads += reader.Figures().StoredReads
	}
	return metrics
}
