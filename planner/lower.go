package planner

import (
	"context"

	"github.com/chert-sql/chert/planner/internal/explain"
	"github.com/chert-sql/chert/planner/internal/logical"
	"github.com/chert-sql/chert/planner/internal/lower"
	"github.com/chert-sql/chert/planner/internal/optimize"
	"github.com/chert-sql/chert/planner/internal/stats"
)

type (
	// Cluster is where a query will run.
	Cluster = lower.Cluster
	// Stage is one stage of a lineage, as the scheduler cut it.
	Stage = explain.Stage
	// Figures is what a run measured.
	Figures = explain.Figures
	// OperatorFigures sums the tasks of one operator.
	OperatorFigures = explain.OperatorFigures
)

// Lineage is a query that is ready to run.
type Lineage struct {
	lower.Lineage

	query     *Query
	plan      logical.Node
	estimator *stats.Estimator
}

// Lower optimises q and turns it into lineage. If it fails, the caller releases the shuffles that cluster.Planned heard of.
func (q *Query) Lower(cluster Cluster) (*Lineage, error) {
	l := &Lineage{query: q, estimator: stats.New()}
	var err error
	if l.plan, err = optimize.Optimize(q.plan, q.ids, q.env, l.estimator); err == nil {
		l.Lineage, err = lower.Lower(l.plan, q.ids, q.env, l.estimator, cluster)
	}
	if err != nil && q.env.Ctx.Err() != nil {
		return nil, context.Cause(q.env.Ctx)
	}
	if err != nil {
		return nil, err
	}
	return l, nil
}

// Cached is a dataset.Relation over rows that executors keep once they have computed them.
// Its shuffles must stay as long as it does, so that a lost partition can be rebuilt.
type Cached struct {
	*lower.Cached
	Lineage *Lineage
}

// Cache returns q's rows as a relation. It computes none of them.
func (q *Query) Cache(cluster Cluster) (*Cached, error) {
	cluster.Lazy = true
	lineage, err := q.Lower(cluster)
	if err != nil {
		return nil, err
	}
	return &Cached{Cached: lower.Cache(lineage.Root, q.Schema, lineage.estimator.AsStored(lineage.plan)), Lineage: lineage}, nil
}
