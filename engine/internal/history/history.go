// Package history keeps the recent past of a scheduler, and presents it as the system tables.
//
// It is a view of the scheduler's events and nothing else. What is active is always kept; of what has
// ended, only the latest so many. It copies what it keeps, so that it holds no lineage alive.
package history

import (
	"strings"
	"sync"

	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/internal/task"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/scheduler"
)

// The states of jobs, stages, tasks and executors.
const (
	pending   = "PENDING"
	running   = "RUNNING"
	succeeded = "SUCCEEDED"
	failed    = "FAILED"
	cancelled = "CANCELLED"
	killed    = "KILLED"
	skipped   = "SKIPPED"

	active          = "ACTIVE"
	excluded        = "EXCLUDED"
	decommissioning = "DECOMMISSIONING"
	lost            = "LOST"
)

// History is safe for concurrent use.
type History struct {
	mutex     sync.Mutex
	jobs      table[int, job]
	stages    table[task.StageKey, stage]
	tasks     table[task.ID, attempt]
	executors table[string, executor]
	events    ring[event]

	heard      int64
	stageUsers map[int]int  // How many active jobs have each stage.
	bordering  map[int]bool // The stages of active jobs that are their last, or that a submitted stage reads.
}

// none is an ID that does not apply.
const none = -1

// New returns an empty history with the limits in values.
func New(values settings.Values) *History {
	return &History{
		jobs:      newTable[int, job](settings.RetainedJobs.Get(values)),
		stages:    newTable[task.StageKey, stage](settings.RetainedStages.Get(values)),
		tasks:     newTable[task.ID, attempt](settings.RetainedTasks.Get(values)),
		executors: newTable[string, executor](settings.RetainedExecutors.Get(values)),
		events:    ring[event]{limit: settings.RetainedEvents.Get(values)},

		stageUsers: map[int]int{},
		bordering:  map[int]bool{},
	}
}

// Hear is a scheduler.Listener.
func (h *History) Hear(e *scheduler.Event) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if e.Kind == scheduler.StageSkipped && !h.bordering[e.Stage.ID] {
		// A recursive CTE skips all earlier levels at each one. Those would crowd out the stages that ran.
		delete(h.stages.rows, task.StageKey{ID: e.Stage.ID})
		return
	}
	h.log(e)
	switch e.Kind {
	case scheduler.TaskBegan:
		h.taskBegan(e)
	case scheduler.TaskEnded:
		h.taskEnded(e)
	case scheduler.JobSubmitted, scheduler.MapStageSubmitted:
		h.jobBegan(e)
	case scheduler.JobEnded:
		h.jobEnded(e)
	case scheduler.StageSubmitted:
		s := h.stageOf(e.Stage, e.StageAttempt, e.Job)
		s.job, s.tasks, s.span = e.Job.ID, e.Tasks, span{state: running, began: e.Time}
		for _, parent := range e.Stage.Parents {
			h.bordering[parent] = true
		}
	case scheduler.StageCompleted:
		s := h.stageOf(e.Stage, e.StageAttempt, e.Job)
		s.end(e)
		h.stages.retire(s.key)
	case scheduler.StageSkipped:
		s := h.stageOf(e.Stage, 0, e.Job)
		s.state = skipped
		h.stages.retire(s.key)
	case scheduler.ExecutorAdded:
		h.executors.rows[e.Executor.Executor] = &executor{Executor: *e.Executor, state: active, added: e.Time, order: int(h.heard)}
	case scheduler.ExecutorLost, scheduler.ExecutorDecommissioning, scheduler.ExecutorExcluded, scheduler.ExecutorReadmitted:
		h.executorChanged(e)
	}
}

func (h *History) log(e *scheduler.Event) {
	row := event{id: h.heard, time: e.Time, kind: e.Kind, job: none, stage: none, task: none, detail: shortened(e.Detail)}
	h.heard++
	if e.Job != nil {
		row.job = int64(e.Job.ID)
	}
	if e.Stage != nil {
		row.stage = int64(e.Stage.ID)
	}
	if e.Attempt != nil {
		row.task, row.executor = int64(e.Attempt.Task.ID), e.Attempt.At.Executor
	}
	if e.Executor != nil {
		row.executor = e.Executor.Executor
	}
	if e.Err != nil {
		row.detail = shortened(e.Err.Error())
	}
	h.events.push(row)
}

// maxText bounds a statement or an error in the history, in bytes.
const maxText = 2000

func shortened(text string) string { return usererr.Shorten(text, maxText) }

func (h *History) jobBegan(e *scheduler.Event) {
	j := &job{
		span: span{state: running, began: e.Time}, id: e.Job.ID, group: e.Job.Group, pool: e.Job.Pool.Name, tags: e.Job.Tags,
		description: strings.Clone(shortened(e.Job.Description)), // It may be a slice of a long script.
	}
	h.jobs.rows[j.id] = j
	for _, info := range e.Stages {
		if h.stageUsers[info.ID]++; h.stageUsers[info.ID] == 1 {
			h.stageOf(info, 0, e.Job)
		}
		j.stages = append(j.stages, info.ID)
	}
	if len(j.stages) > 0 {
		h.bordering[j.stages[len(j.stages)-1]] = true
	}
}

func (h *History) jobEnded(e *scheduler.Event) {
	j := h.jobs.rows[e.Job.ID]
	j.end(e)
	for _, id := range j.stages {
		if h.stageUsers[id]--; h.stageUsers[id] > 0 {
			continue
		}
		delete(h.stageUsers, id)
		delete(h.bordering, id)
		if s := h.stages.rows[task.StageKey{ID: id}]; s != nil && s.state == pending {
			s.state = cancelled
			h.stages.retire(s.key)
		}
	}
	h.jobs.retire(j.id)
}

// stageOf returns the row of a stage attempt, which is pending if it is new.
func (h *History) stageOf(info *scheduler.Stage, attempt int, owner *scheduler.JobInfo) *stage {
	key := task.StageKey{ID: info.ID, Attempt: attempt}
	if h.stages.rows[key] == nil {
		s := &stage{span: span{state: pending}, key: key, job: owner.ID, name: info.Root.Name, tasks: info.Root.Partitions, shuffle: none, parents: info.Parents}
		if info.Shuffle != nil {
			s.shuffle = int(info.Shuffle.ID)
		}
		h.stages.rows[key] = s
	}
	return h.stages.rows[key]
}

func (h *History) taskBegan(e *scheduler.Event) {
	t := &e.Attempt.Task
	a := &attempt{
		span: span{state: running, began: e.Time}, id: t.ID, stage: t.Stage.Key, job: e.Job.ID,
		partition: t.Partition, number: t.Attempt, at: e.Attempt.At, speculative: e.Attempt.Speculative,
	}
	h.tasks.rows[t.ID] = a
	h.tally(a, counts{running: 1}, e.Job.Needs.Cores)
}

func (h *History) taskEnded(e *scheduler.Event) {
	a := h.tasks.rows[e.Attempt.Task.ID]
	failure, _ := e.Err.(*task.Failure)
	if a != nil && failure != nil {
		a.reason = failure.Reason.String()
	}
	if failure != nil && failure.Reason == task.Resubmitted {
		return // It ended before, and did succeed.
	}
	a.end(e)
	a.work = work{e.Rows, e.Bytes, e.Metrics.ShuffleRead, e.Metrics.RemoteRead, e.Metrics.BytesSpilled}
	change := counts{running: -1}
	switch {
	case failure == nil:
		change.succeeded = 1
	case failure.Reason == task.Killed:
		a.state, a.err, change.killed = killed, "", 1
	default:
		change.failed = 1
	}
	h.tally(a, change, -e.Job.Needs.Cores)
	h.tasks.retire(a.id)
}

// tally adds a task's news to its job, stage and executor, as far as they are still kept.
func (h *History) tally(a *attempt, change counts, cores int) {
	if j := h.jobs.rows[a.job]; j != nil {
		j.add(change)
	}
	if s := h.stages.rows[a.stage]; s != nil {
		s.add(change)
		s.work = work{s.rows + a.rows, s.bytes + a.bytes, s.shuffleRead + a.shuffleRead, s.remoteRead + a.remoteRead, s.spilled + a.spilled}
	}
	if x := h.executors.rows[a.at.Executor]; x != nil {
		x.add(change)
		x.usedCores += cores
	}
}

func (h *History) executorChanged(e *scheduler.Event) {
	x := h.executors.rows[e.Executor.Executor]
	switch {
	case x == nil || x.state == lost:
	case e.Kind == scheduler.ExecutorLost:
		x.state, x.cause, x.removed = lost, shortened(e.Detail), e.Time
		h.executors.retire(e.Executor.Executor)
	case e.Kind == scheduler.ExecutorDecommissioning:
		x.state = decommissioning
	case e.Kind == scheduler.ExecutorExcluded && x.state == active:
		x.state, x.cause = excluded, e.Detail
	case e.Kind == scheduler.ExecutorReadmitted && x.state == excluded:
		x.state, x.cause = active, ""
	}
}
