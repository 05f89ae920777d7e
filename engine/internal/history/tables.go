package history

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
)

// Names lists the tables.
func Names() []string { return []string{"events", "executors", "jobs", "stages", "tasks"} }

// Table returns the present rows of a table, oldest first, or nil if there is none of that name.
func (h *History) Table(name string) *statement.Rows {
	switch name {
	case "jobs":
		return present(h, h.jobs.copies, compareJobs, (*job).columns)
	case "stages":
		return present(h, h.stages.copies, compareStages, (*stage).columns)
	case "tasks":
		return present(h, h.tasks.copies, compareAttempts, (*attempt).columns)
	case "executors":
		return present(h, h.executors.copies, func(a, b executor) int { return a.order - b.order }, (*executor).columns)
	case "events":
		return present(h, h.events.inOrder, func(a, b event) int { return cmp.Compare(a.id, b.id) }, (*event).columns)
	}
	return nil
}

func compareJobs(a, b job) int         { return a.id - b.id }
func compareStages(a, b stage) int     { return cmp.Or(a.key.ID-b.key.ID, a.key.Attempt-b.key.Attempt) }
func compareAttempts(a, b attempt) int { return cmp.Compare(a.id, b.id) }

// present holds the lock only while it copies, since the scheduler waits meanwhile.
func present[R any](h *History, copies func() []R, compare func(a, b R) int, columns func(*R, *row)) *statement.Rows {
	h.mutex.Lock()
	records := copies()
	h.mutex.Unlock()
	slices.SortFunc(records, compare)
	header := &row{header: true}
	columns(new(R), header)
	rows := &statement.Rows{Schema: header.fields}
	for i := range records {
		r := &row{values: make([]types.Value, 0, len(header.fields))}
		columns(&records[i], r)
		rows.Values = append(rows.Values, r.values)
	}
	return rows
}

func (j *job) columns(r *row) {
	r.number("job_id", int64(j.id))
	r.text("state", j.state)
	r.text("description", j.description)
	r.text("job_group", j.group)
	r.add("tags", types.Array(types.String), list(j.tags, types.StringValue))
	r.text("pool", j.pool)
	r.numbers("stage_ids", j.stages)
	j.counts.columns(r)
	j.span.columns(r)
}

func (s *stage) columns(r *row) {
	r.number("stage_id", int64(s.key.ID))
	r.number("attempt", int64(s.key.Attempt))
	r.number("job_id", int64(s.job))
	r.text("state", s.state)
	r.text("name", s.name)
	r.number("shuffle_id", int64(s.shuffle))
	r.numbers("parent_ids", s.parents)
	r.number("tasks", int64(s.tasks))
	s.counts.columns(r)
	s.work.columns(r)
	s.span.columns(r)
}

func (a *attempt) columns(r *row) {
	r.number("task_id", int64(a.id))
	r.number("job_id", int64(a.job))
	r.number("stage_id", int64(a.stage.ID))
	r.number("stage_attempt", int64(a.stage.Attempt))
	r.number("partition_id", int64(a.partition))
	r.number("attempt", int64(a.number))
	r.text("state", a.state)
	r.text("reason", a.reason)
	r.text("executor_id", a.at.Executor)
	r.text("host", a.at.Host)
	r.add("speculative", types.Boolean, types.BoolValue(a.speculative))
	a.work.columns(r)
	a.span.columns(r)
}

func (x *executor) columns(r *row) {
	r.text("executor_id", x.Location.Executor)
	r.text("host", x.Host)
	r.text("state", x.state)
	r.number("cores", int64(x.Cores))
	r.number("used_cores", int64(x.usedCores))
	r.number("memory_bytes", x.Memory)
	var resources types.Value
	for _, name := range slices.Sorted(maps.Keys(x.Resources)) {
		resources.Items = append(resources.Items, types.StringValue(name), list(x.Resources[name], types.StringValue))
	}
	r.add("resources", types.Map(types.String, types.Array(types.String)), resources)
	x.counts.columns(r)
	r.time("added_at", x.added)
	r.time("removed_at", x.removed)
	r.text("reason", x.cause)
}

func (e *event) columns(r *row) {
	r.number("event_id", e.id)
	r.time("time", e.time)
	r.text("event", string(e.kind))
	r.number("job_id", e.job)
	r.number("stage_id", e.stage)
	r.number("task_id", e.task)
	r.text("executor_id", e.executor)
	r.text("detail", e.detail)
}

func (c counts) columns(r *row) {
	r.number("running_tasks", int64(c.running))
	r.number("succeeded_tasks", int64(c.succeeded))
	r.number("failed_tasks", int64(c.failed))
	r.number("killed_tasks", int64(c.killed))
}

func (w work) columns(r *row) {
	r.number("output_rows", w.rows)
	r.number("output_bytes", w.bytes)
	r.number("shuffle_read_bytes", w.shuffleRead)
	r.number("remote_read_bytes", w.remoteRead)
	r.number("spilled_bytes", w.spilled)
}

func (s span) columns(r *row) {
	r.time("started_at", s.began)
	r.time("ended_at", s.ended)
	milliseconds := float64(s.ended.Sub(s.began).Microseconds()) / 1000
	r.add("duration_ms", types.Double, nullIf(s.ended.IsZero(), types.FloatValue(milliseconds)))
	r.text("error", s.err)
}

// row collects the values of a record, or as a header the names and types of its columns.
type row struct {
	header bool
	fields []types.Field
	values []types.Value
}

func (r *row) add(name string, t types.Type, value types.Value) {
	if r.header {
		r.fields = append(r.fields, types.Field{Name: name, Type: t})
	} else {
		r.values = append(r.values, value)
	}
}

func (r *row) number(name string, n int64) {
	r.add(name, types.BigInt, nullIf(n == none, types.IntValue(n)))
}

func (r *row) numbers(name string, ns []int) {
	r.add(name, types.Array(types.BigInt), list(ns, func(n int) types.Value { return types.IntValue(int64(n)) }))
}

func (r *row) text(name, text string) {
	r.add(name, types.String, nullIf(text == "", types.StringValue(text)))
}

func (r *row) time(name string, t time.Time) {
	r.add(name, types.Timestamp, nullIf(t.IsZero(), types.IntValue(t.UnixMicro())))
}

func nullIf(absent bool, value types.Value) types.Value {
	if absent {
		return types.NullValue
	}
	return value
}

func list[T any](items []T, convert func(T) types.Value) (array types.Value) {
	for _, item := range items {
		array.Items = append(array.Items, convert(item))
	}
	return array
}
