package monitor

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/internal/statement"
	"github.com/chert-sql/chert/internal/types"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/webui"
)

const (
	maxTasks     = 10_000 // In one answer.
	maxListedSQL = 400    // Bytes, in the list of queries.
)

type overview struct {
	webui.Summary
	Now         int64          `json:"now"`
	QueriesKept int            `json:"queries_kept"`
	Queries     []querySummary `json:"queries"`
	Executors   []object       `json:"executors"`
	Pools       []poolView     `json:"pools"`
	Tables      []tableView    `json:"cached_tables"`
	Settings    []settingView  `json:"settings"`
}

type poolView struct {
	pool
	RunningJobs  int64 `json:"running_jobs"`
	RunningTasks int64 `json:"running_tasks"`
	EndedJobs    int64 `json:"ended_jobs"`
}

type tableView struct {
	CachedTable
	Holders map[string]int `json:"partitions_by_executor"`
}

type settingView struct {
	Key     string `json:"key"`
	Value   string `json:"value"`
	Changed bool   `json:"changed"`
	Meaning string `json:"meaning,omitempty"`
}

type queryView struct {
	querySummary
	Now       int64             `json:"now"`
	Settings  map[string]string `json:"settings,omitempty"`
	Plans     []string          `json:"plans,omitempty"`
	Operators []operator        `json:"operators"`
	JobRows   []object          `json:"jobs"`
	Stages    []object          `json:"stages"`
	TaskRows  []object          `json:"task_attempts"`
	Executors []object          `json:"executors"`
}

// now is the time against which what is running should be drawn.
func (a *application) now() int64 {
	if a.summary.Live {
		return time.Now().UnixMicro()
	}
	return a.latest
}

// Overview implements webui.Application.
func (a *application) Overview(limit int) any {
	view := overview{Summary: a.summary, Queries: []querySummary{}, Executors: objectsOf(a.history.Table("executors")), Pools: a.pools()}
	a.mutex.Lock()
	view.Now, view.QueriesKept, view.Tables, view.Settings = a.now(), len(a.queries), a.tableViews(), a.settingViews()
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(a.queries))) {
		if q := a.queries[id]; len(view.Queries) < limit || q.State == running {
			view.Queries = append(view.Queries, q.querySummary)
		}
	}
	a.mutex.Unlock()
	for i := range view.Queries {
		view.Queries[i].SQL = usererr.Shorten(view.Queries[i].SQL, maxListedSQL)
	}
	return view
}

// pools describes those that the kept jobs have used, each as its newest query had it.
func (a *application) pools() []poolView {
	byName := map[string]poolView{}
	for _, job := range objectsOf(a.history.Table("jobs")) {
		p := byName[job.text("pool")]
		if p.Name = job.text("pool"); job.text("state") == running {
			p.RunningJobs++
		} else {
			p.EndedJobs++
		}
		p.RunningTasks += job.number("running_tasks")
		byName[p.Name] = p
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for _, id := range slices.Sorted(maps.Keys(a.queries)) {
		if p, used := byName[a.queries[id].Pool]; used {
			p.pool = a.queries[id].pool
			byName[p.Name] = p
		}
	}
	pools := slices.AppendSeq([]poolView{}, maps.Values(byName))
	slices.SortFunc(pools, func(a, b poolView) int { return cmp.Compare(a.Name, b.Name) })
	return pools
}

func (a *application) tableViews() []tableView {
	views := []tableView{}
	for _, table := range a.tables {
		view := tableView{table, map[string]int{}}
		for p, executor := range a.holders {
			if table.RDD != nil && p.RDD == *table.RDD {
				view.Holders[executor]++
			}
		}
		views = append(views, view)
	}
	return views
}

func (a *application) settingViews() (views []settingView) {
	for _, key := range slices.Sorted(maps.Keys(a.settings)) {
		definition, _ := settings.Lookup(key)
		views = append(views, settingView{key, a.settings[key], true, definition.Doc})
	}
	for _, d := range settings.All() {
		if _, changed := a.settings[d.Key]; !changed {
			views = append(views, settingView{d.Key, d.Default, false, d.Doc})
		}
	}
	return views
}

// Query implements webui.Application.
func (a *application) Query(id int) (any, error) {
	a.mutex.Lock()
	q := a.queries[id]
	if q == nil {
		a.mutex.Unlock()
		return nil, notFound("query", id)
	}
	view := queryView{querySummary: q.querySummary, Settings: q.settings, Plans: q.plans, Operators: []operator{}}
	for _, o := range q.operators {
		view.Operators = append(view.Operators, *o)
	}
	roots, notes := maps.Clone(q.roots), maps.Clone(q.notes)
	a.mutex.Unlock()

	slices.SortFunc(view.Operators, func(a, b operator) int { return a.RDD - b.RDD })
	jobs, stages, tasks := a.history.OfJobs(view.Jobs, maxTasks)
	view.JobRows, view.Stages, view.TaskRows = objectsOf(jobs), objectsOf(stages), objectsOf(tasks)
	view.Executors, view.Now = objectsOf(a.history.Table("executors")), a.now()
	for _, stage := range view.Stages {
		if root, known := roots[int(stage.number("stage_id"))]; known {
			stage["rdd_id"] = root
		}
		if shuffle, writes := stage["shuffle_id"].(int64); writes && notes[int(shuffle)] != nil {
			stage["adaptive"] = notes[int(shuffle)]
		}
	}
	return view, nil
}

// object is a row of a system table, without its NULLs.
type object map[string]any

func (o object) number(column string) int64 {
	n, _ := o[column].(int64)
	return n
}

func (o object) text(column string) string {
	text, _ := o[column].(string)
	return text
}

func objectsOf(rows *statement.Rows) []object {
	objects := make([]object, len(rows.Values))
	for i, row := range rows.Values {
		objects[i] = make(object, len(row))
		for column, field := range rows.Schema {
			switch value := row[column]; {
			case value.Null:
			case field.Name == "description" || field.Name == "error":
				objects[i][field.Name] = shown(value.Str, maxSQL)
			default:
				objects[i][field.Name] = plain(field.Type, value)
			}
		}
	}
	return objects
}

// plain converts the types that system tables have. A timestamp stays in microseconds.
func plain(t types.Type, value types.Value) any {
	switch t.Kind {
	case types.KindString:
		return value.Str
	case types.KindBoolean:
		return value.Int != 0
	case types.KindDouble:
		return value.Float()
	case types.KindArray:
		items := make([]any, len(value.Items))
		for i, item := range value.Items {
			items[i] = plain(t.Fields[0].Type, item)
		}
		return items
	case types.KindMap:
		entries := map[string]any{}
		for pair := range slices.Chunk(value.Items, 2) {
			entries[pair[0].Str] = plain(t.Fields[1].Type, pair[1])
		}
		return entries
	}
	return value.Int
}
