// Package dag is the DAG scheduler: it turns jobs into stages, submits those that
// are ready as task sets, and computes lost data again from its lineage.
//
// It has no clock, goroutines or I/O, so the same events always give the same
// actions. It is not safe for concurrent use.
package dag

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/chert-sql/chert/internal/rdd"
	"github.com/chert-sql/chert/internal/task"
	"github.com/chert-sql/chert/scheduler/internal/protocol"
	"github.com/chert-sql/chert/scheduler/internal/registry"
)

// TaskScheduler runs task sets. It answers only by posting events.
type TaskScheduler interface {
	// Submit starts a set, and makes zombies of its stage's earlier ones.
	Submit(*protocol.TaskSet)
	// Stop kills all the tasks of a stage. A cause that is not nil raises StageFailed.
	Stop(stage int, cause error)
	// MarkDone tells the live set of a stage that an earlier set has finished a partition.
	MarkDone(stage, partition int)
	// Requeue makes a finished partition pending again, if it belongs to the stage's live set.
	Requeue(stage, partition int) bool
	// ServiceHosts returns, in order, the hosts that take tasks and serve map outputs.
	ServiceHosts() []string
}

// Scheduler is the state of all jobs and stages.
type Scheduler struct {
	config *protocol.Config
	out    *protocol.Outbox
	tasks  TaskScheduler

	jobs          map[int]*job
	refusedGroups []string
	undelivered   int64 // Bytes of results in the driver's memory.

	stages     map[int]*stage
	producers  map[rdd.ShuffleID]*stage
	sets       map[*protocol.TaskSet]*stage // Those that may still report, even if their stage is gone.
	nextStage  int
	resubmitAt time.Duration

	outputs map[rdd.ShuffleID]*registry.Outputs
	merging map[rdd.ShuffleID]*stage
	cache   registry.Cache
	holds   map[dataKey]*hold

	epoch     int
	executors map[string]*executor
	alive     int
}

// New returns a scheduler with no jobs.
func New(config *protocol.Config, out *protocol.Outbox, tasks TaskScheduler) *Scheduler {
	return &Scheduler{
		config: config, out: out, tasks: tasks, resubmitAt: protocol.Never,
		jobs: map[int]*job{}, stages: map[int]*stage{}, producers: map[rdd.ShuffleID]*stage{},
		sets: map[*protocol.TaskSet]*stage{}, outputs: map[rdd.ShuffleID]*registry.Outputs{},
		cache: registry.Cache{}, holds: map[dataKey]*hold{}, executors: map[string]*executor{}, merging: map[rdd.ShuffleID]*stage{},
	}
}

// Handle applies one event.
func (s *Scheduler) Handle(event protocol.Event) {
	switch e := event.(type) {
	case protocol.BeginEvent:
		s.out.Do(s.aboutTask(protocol.KindBegin, e.Attempt))
	case protocol.CompletionEvent:
		s.taskEnded(&e)
	case protocol.GettingResultEvent:
		s.out.Do(s.aboutTask("GettingResultEvent", e.Attempt))
	case protocol.JobSubmitted:
		s.startJob(protocol.KindJobSubmitted, e.Job)
	case protocol.MapStageSubmitted:
		s.startJob(protocol.KindMapStageSubmitted, e.Job)
	case protocol.JobCancelled, protocol.JobGroupCancelled, protocol.JobTagCancelled, protocol.AllJobsCancelled, protocol.StageCancelled:
		s.cancel(e)
	case protocol.ResultConsumed:
		s.undelivered -= e.Bytes
	case protocol.Released:
		s.release(e.Garbage)
	case protocol.SpeculativeTaskSubmitted:
		s.tellOfSet("SpeculativeTaskSubmitted", e.Set, fmt.Sprintf("partition %d", e.Partition))
	case protocol.UnschedulableTaskSetAdded:
		s.tellOfSet("UnschedulableTaskSetAdded", e.Set, "")
	case protocol.UnschedulableTaskSetRemoved:
		s.tellOfSet("UnschedulableTaskSetRemoved", e.Set, "")
	case protocol.TaskSetFailed:
		s.tellOfSet("TaskSetFailed", e.Set, e.Err.Error())
		s.abort(s.sets[e.Set], e.Err)
	case protocol.StageFailed:
		s.tellOfSet("StageFailed", e.Set, e.Err.Error())
		s.abort(s.sets[e.Set], e.Err)
	case protocol.TaskSetRemoved:
		s.setRemoved(e.Set)
	case protocol.ResubmitFailedStages:
		s.resubmitFailedStages()
	case protocol.ExecutorAdded:
		s.executorAdded(e.Executor)
	case protocol.ExecutorDecommissioning:
		s.executors[e.Executor.Executor].departing = true
		s.out.Do(&protocol.Notice{Kind: protocol.KindExecutorDecommissioning, Executor: e.Executor})
	case protocol.ExecutorLost:
		s.executorLost(e.Executor, e.Loss)
	case protocol.WorkerRemoved:
		s.workerRemoved(e.Host, e.Loss)
	case protocol.OutputMigrated:
		s.outputMigrated(e)
	case protocol.ShufflePushCompleted:
		s.pushCompleted(e)
	case protocol.RegisterMergeStatuses:
		s.registerMergeStatuses(e)
	case protocol.ShuffleMergeFinalized:
		s.mergeFinalized(e.MergeKey)
	default:
		panic(fmt.Sprintf("dag: unexpected event %T", event))
	}
}

// Wake returns when Expire next has something to do.
func (s *Scheduler) Wake() time.Duration { return min(s.resubmitAt, s.mergeWake()) }

// Expire fires the timers that are due.
func (s *Scheduler) Expire() {
	s.expireMerges()
	if s.out.Now >= s.resubmitAt {
		s.resubmitAt = protocol.Never
		s.out.Post(protocol.ResubmitFailedStages{})
	}
}

// Jobs returns the number of active jobs.
func (s *Scheduler) Jobs() int { return len(s.jobs) }

// Tables returns the size of each table that must be empty once all work has ended and all data is released.
func (s *Scheduler) Tables() map[string]int {
	return map[string]int{
		"jobs": len(s.jobs), "stages": len(s.stages), "producers": len(s.producers), "stage attempts": len(s.sets),
		"shuffles": len(s.outputs), "cached RDDs": len(s.cache), "holds": len(s.holds), "undelivered bytes": int(s.undelivered),
		"merges": len(s.merging),
	}
}

// Outputs returns where the outputs of a shuffle are, by map partition.
func (s *Scheduler) Outputs(shuffle rdd.ShuffleID) []task.Output {
	if outputs := s.outputs[shuffle]; outputs != nil {
		return outputs.List()
	}
	return nil
}

// Merged returns where the merged blocks of a shuffle are.
func (s *Scheduler) Merged(shuffle rdd.ShuffleID) []task.Merged {
	if outputs := s.outputs[shuffle]; outputs != nil {
		return outputs.Merged()
	}
	return nil
}

func (s *Scheduler) aboutSet(kind protocol.Kind, set *protocol.TaskSet) *protocol.Notice {
	return &protocol.Notice{Kind: kind, Job: set.Job, Stage: s.sets[set].info, StageAttempt: set.Stage.Key.Attempt}
}

func (s *Scheduler) tellOfSet(kind protocol.Kind, set *protocol.TaskSet, detail string) {
	notice := s.aboutSet(kind, set)
	notice.Detail = detail
	s.out.Do(notice)
}

func (s *Scheduler) aboutTask(kind protocol.Kind, attempt *protocol.Attempt) *protocol.Notice {
	notice := s.aboutSet(kind, attempt.Set)
	notice.Attempt = attempt
	return notice
}

// inOrder returns a table's values by key, because nothing may be done in a map's order.
func inOrder[K ~int, V any](table map[K]V) []V {
	values := make([]V, 0, len(table))
	for _, key := range slices.Sorted(maps.Keys(table)) {
		values = append(values, table[key])
	}
	return values
}
