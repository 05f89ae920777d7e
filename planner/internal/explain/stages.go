package explain

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/chert-sql/chert/internal/expr"
	"github.com/chert-sql/chert/internal/physical"
	"github.com/chert-sql/chert/internal/rdd"
	"github.com/chert-sql/chert/internal/types"
)

// Stage is the RDDs that one task computes together: Root and its narrow ancestors.
type Stage struct {
	ID      int
	Root    *rdd.RDD
	Shuffle *rdd.Shuffle // What it writes; nil if it gives the result.
	Parents []int
}

// Figures is what a run measured.
type Figures struct {
	Operators    map[rdd.ID]OperatorFigures
	ShuffleBytes map[rdd.ShuffleID]int64
}

// OperatorFigures sums an operator's tasks. Its time leaves out that of its inputs.
type OperatorFigures struct {
	Rows    int64
	Time    time.Duration
	Spilled int64
}

type stagePrinter struct {
	printer
	writers map[*rdd.Shuffle]int
	figures *Figures
}

// Stages draws the lineage of each stage. Notes go with the stages that write their shuffles. Figures may be nil.
func Stages(stages []Stage, notes map[*rdd.Shuffle][]string, zone *time.Location, figures *Figures) string {
	p := stagePrinter{printer{zone}, map[*rdd.Shuffle]int{}, figures}
	for _, stage := range stages {
		p.writers[stage.Shuffle] = stage.ID
	}
	var out strings.Builder
	for _, stage := range stages {
		out.WriteString(p.heading(stage) + "\n")
		for _, note := range notes[stage.Shuffle] {
			out.WriteString("│  Adaptive: " + note + "\n")
		}
		tree(&out, rdd.Dependency{Parent: stage.Root}, "└─ ", "   ", p.dependency)
	}
	return out.String()
}

// Operator is an RDD's line among the stages, without figures. Writers says which stage writes each shuffle.
func Operator(r *rdd.RDD, writers map[*rdd.Shuffle]int, zone *time.Location) string {
	return stagePrinter{printer: printer{zone}, writers: writers}.operator(r, r.Payload.(*physical.Operator))
}

func (p stagePrinter) heading(stage Stage) string {
	kind := "shuffle map"
	if stage.Shuffle == nil {
		kind = "result"
	}
	text := fmt.Sprintf("Stage %d (%s): %s", stage.ID, kind, counted(int64(stage.Root.Partitions), "partition"))
	if len(stage.Parents) > 0 {
		text += ", after " + list(stage.Parents, ", ", func(id int) string { return fmt.Sprint(id) })
	}
	if p.figures != nil && stage.Shuffle != nil {
		text += ", shuffled " + humanize.IBytes(uint64(p.figures.ShuffleBytes[stage.Shuffle.ID]))
	}
	return text
}

func (p stagePrinter) origin(s *rdd.Shuffle) string {
	if id, ok := p.writers[s]; ok {
		return fmt.Sprint("stage ", id)
	}
	return "an earlier job"
}

func (p stagePrinter) dependency(dep rdd.Dependency) (string, []rdd.Dependency) {
	switch dep.Kind {
	case rdd.Shuffled:
		return "Shuffle read of " + p.origin(dep.Shuffle), nil
	case rdd.Broadcast:
		return "Broadcast of " + p.origin(dep.Shuffle), nil
	}
	r := dep.Parent
	op := r.Payload.(*physical.Operator)
	line := p.operator(r, op)
	if r.Cached {
		line += "  (cached)"
	}
	if p.figures != nil {
		measured := p.figures.Operators[r.ID]
		line += fmt.Sprintf("  (%s, %.1f ms", counted(measured.Rows, "row"), measured.Time.Seconds()*1000)
		if measured.Spilled > 0 {
			line += ", spilled " + humanize.IBytes(uint64(measured.Spilled))
		}
		line += ")"
	}
	return line, r.Deps[:len(op.Inputs)]
}

func (p stagePrinter) operator(r *rdd.RDD, op *physical.Operator) string {
	switch spec := op.Spec.(type) {
	case *physical.Scan:
		keys := list(spec.KeyFilters, ", ", func(f physical.KeyFilter) string {
			return spec.Selection.Columns[f.Column].Name + " in " + p.origin(r.Deps[f.Dependency].Shuffle)
		})
		return words(r.Name, "["+names(op.Output)+"]", clause("where", p.conditions(spec.Selection.Filter)), clause("keeping", keys))
	case *physical.Range:
		return rangeText(spec.Start, spec.Step, spec.Count)
	case *physical.Filter:
		return "Filter " + p.conditions(expr.Conjuncts(spec.Condition))
	case *physical.Project:
		return words("Project", names(op.Output))
	case *physical.Limit:
		return limitText(spec.Offset, spec.Count)
	case *physical.Sort:
		if spec.Limit >= 0 {
			return fmt.Sprintf("Top %d by %s", spec.Limit, p.sortKeys(spec.Keys))
		}
		return "Sort by " + p.sortKeys(spec.Keys)
	case *physical.RankLimit:
		return words(fmt.Sprint("Rank limit ", spec.Rank), clause("partition by", list(spec.PartitionBy, ", ", p.expr)), "order by", p.sortKeys([]expr.SortKey{spec.Key}))
	case *physical.Aggregate:
		return words([...]string{"Aggregate", "Partial aggregate", "Final aggregate"}[spec.Mode], p.aggregate(spec.Keys, spec.Calls))
	case *physical.Join:
		return p.join(op, spec)
	case *physical.Window:
		return "Window " + p.window(spec.Calls, spec.PartitionBy, spec.OrderBy)
	case *physical.Generate:
		return "Generate " + p.expr(spec.Call)
	case *physical.Exchange:
		return words("Exchange", spec.Partitioner.Scheme.String(), clause("by", p.sortKeys(spec.Keys)),
			"into", counted(int64(spec.Partitioner.Partitions), "partition"))
	}
	return r.Name
}

func (p stagePrinter) join(op *physical.Operator, spec *physical.Join) string {
	method, build := "Hash join", "(builds right)"
	switch {
	case len(spec.Keys) > 0 && len(spec.Bounds) > 0:
		method = "Hash and range join"
	case len(spec.Bounds) > 0:
		method = "Range join"
	case len(spec.Keys) == 0:
		method = "Nested-loop join"
	}
	if spec.BuildLeft {
		build = "(builds left)"
	}
	var conditions []*expr.Expr
	for _, key := range spec.Keys {
		comparison := expr.Equal
		if key.NullSafe {
			comparison = expr.NullSafeEqual
		}
		conditions = append(conditions, expr.Call(comparison, types.Boolean, op.Inputs[0][key.Left].Ref(), op.Inputs[1][key.Right].Ref()))
	}
	return words(method, spec.Kind.String(), build, clause("on", p.conditions(append(conditions, expr.Conjuncts(spec.Residual)...))))
}
