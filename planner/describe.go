package planner

import (
	"time"

	"github.com/chert-sql/chert/internal/rdd"
	"github.com/chert-sql/chert/planner/internal/explain"
)

// Plan shows the optimised plan.
func (l *Lineage) Plan() string { return explain.Plan(l.plan, l.query.env.Zone, l.estimator.Rows) }

// Explain shows the optimised plan and then the stages. Figures is nil unless the query has run.
func (l *Lineage) Explain(stages []Stage, figures *Figures) string {
	return "== Optimised plan ==\n" + l.Plan() + "\n== Stages ==\n" + explain.Stages(stages, l.Notes, l.query.env.Zone, figures)
}

// DescribeOperator is the line that Explain gives an RDD. Writers says which stage writes each shuffle.
func DescribeOperator(r *rdd.RDD, writers map[*rdd.Shuffle]int, zone *time.Location) string {
	return explain.Operator(r, writers, zone)
}
