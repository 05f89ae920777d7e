package dag

import (
	"fmt"
	"maps"
	"slices"

	"github.com/chert-sql/chert/internal/task"
	"github.com/chert-sql/chert/scheduler/internal/protocol"
)

// executor is remembered after its loss, for as long as a task may fail to fetch from it.
type executor struct {
	service, departing, lost bool
	// The epochs at which it last failed, and at which its files were last dropped. Older news of either changes nothing.
	failedAt, filesLostAt int
}

const noEpoch = -1

func (s *Scheduler) executorAdded(e *protocol.Executor) {
	s.alive++
	s.executors[e.Executor] = &executor{service: e.Service, failedAt: noEpoch, filesLostAt: noEpoch}
	s.out.Do(&protocol.Notice{Kind: protocol.KindExecutorAdded, Executor: e})
	for _, st := range inOrder(s.producers) {
		s.seekMergers(st)
	}
}

func (s *Scheduler) executorLost(e *protocol.Executor, loss protocol.Loss) {
	s.alive--
	s.out.Do(&protocol.Notice{Kind: protocol.KindExecutorLost, Executor: e, Detail: loss.Cause})
	s.cache.DropExecutor(e.Executor)
	s.pusherLost(e.Executor)
	state := s.executors[e.Executor]
	state.failedAt, state.lost = s.epoch, true
	if !e.Service {
		state.filesLostAt = s.epoch
		s.dropOutputs(func(o task.Output) bool { return o.At.Executor == e.Executor }, true)
	}
	s.forgetLostExecutors()
}

// forgetLostExecutors keeps those that a registered output, or the input of a live task set, still names.
func (s *Scheduler) forgetLostExecutors() {
	named := map[string]bool{}
	mark := func(outputs []task.Output) {
		for _, o := range outputs {
			named[o.At.Executor] = true
		}
	}
	for _, outputs := range s.outputs {
		mark(outputs.List())
	}
	for set := range s.sets {
		for _, inputs := range set.Stage.Inputs {
			mark(inputs)
		}
	}
	maps.DeleteFunc(s.executors, func(name string, x *executor) bool { return x.lost && !named[name] })
}

func (s *Scheduler) outputMigrated(e protocol.OutputMigrated) {
	outputs := s.outputs[e.Shuffle]
	if outputs == nil {
		return
	}
	outputs.Move(e.Map, e.Output)
	if heir := e.Output.At.Executor; s.executors[heir] == nil { // It was lost, and forgotten, while the output moved to its host.
		s.executors[heir] = &executor{service: true, lost: true, failedAt: noEpoch, filesLostAt: noEpoch}
	}
}

func (s *Scheduler) workerRemoved(host string, loss protocol.Loss) {
	s.out.Do(&protocol.Notice{Kind: protocol.KindWorkerRemoved, Detail: host + ": " + loss.Cause})
	s.dropOutputs(func(o task.Output) bool { return o.At.Host == host }, true)
	s.mergerLost(host)
}

// dropOutputs unregisters outputs in every shuffle. With requeue, a stage that is running
// computes its own again in the same attempt. Any other reruns only when it is needed.
func (s *Scheduler) dropOutputs(match func(task.Output) bool, requeue bool) {
	s.epoch++
	for _, outputs := range inOrder(s.outputs) {
		dropped := outputs.Drop(match)
		if st := s.producers[outputs.Shuffle.ID]; requeue && st != nil && st.running != nil {
			for _, partition := range slices.Backward(dropped) {
				if s.tasks.Requeue(st.info.ID, partition) {
					st.pending.set(partition, true)
				}
			}
		}
	}
}

func (s *Scheduler) fetchFailed(reader *stage, attempt *protocol.Attempt, failure *task.Failure) {
	fetch, number := failure.Fetch, attempt.Set.Stage.Key.Attempt
	if number != reader.attempts-1 {
		return
	}
	producer := s.producers[fetch.Shuffle]
	if !slices.Contains(reader.parents, producer) {
		s.abort(reader, fmt.Errorf("stage %d does not read the shuffle that failed it: %w", reader.info.ID, failure))
		return
	}
	producer.outputs.DropMerged(fetch.Merged)
	source := s.executors[fetch.Output.At.Executor]
	if fetch.Output.Missing() {
		reader.ignoreCache = true
	} else {
		producer.outputs.Drop(func(o task.Output) bool { return o == fetch.Output })
		s.epoch++
	}
	if source != nil {
		s.condemn(source, fetch.Output.At, attempt.Set)
	}
	if reader.running == nil && !reader.failed && !reader.waiting {
		return // A leftover task, of an attempt that ended without it.
	}

	forgiven := attempt.Set.Job.ForgiveDecommissionLoss && source != nil && source.departing
	if !forgiven && !slices.Contains(reader.failedAttempts, number) {
		reader.failedAttempts = append(reader.failedAttempts, number)
	}
	if n := len(reader.failedAttempts); n >= attempt.Set.Job.MaxConsecutiveAttempts {
		s.abort(reader, fmt.Errorf("stage %d failed %d times in a row (spark.stage.maxConsecutiveAttempts); the last time: %w", reader.info.ID, n, failure))
		return
	}
	s.endAttempt(reader, failure)
	s.markFailed(reader)
	if !producer.complete() {
		s.markFailed(producer)
		if producer.Indeterminate && producer.running == nil {
			s.rollBack(producer) // Now, before more results come from rows that are going to change.
		}
	}
}

// condemn takes a fetch failure to mean that an executor and its files were lost at the epoch of the set that failed.
func (s *Scheduler) condemn(source *executor, at task.Location, set *protocol.TaskSet) {
	epoch := set.Epoch
	source.failedAt = max(source.failedAt, epoch)
	if source.filesLostAt >= epoch {
		return
	}
	source.filesLostAt = epoch
	wholeHost := set.Job.DropHostOnFetchFailure && (source.service || source.departing)
	s.dropOutputs(func(o task.Output) bool { return o.At == at || wholeHost && o.At.Host == at.Host }, false)
}

func (s *Scheduler) markFailed(st *stage) {
	st.failed = true
	s.resubmitAt = min(s.resubmitAt, s.out.Now+s.config.ResubmitDelay)
}

func (s *Scheduler) resubmitFailedStages() {
	failed := slices.DeleteFunc(inOrder(s.stages), func(st *stage) bool { return !st.failed })
	if len(failed) == 0 {
		return
	}
	s.out.Do(&protocol.Notice{Kind: "ResubmitFailedStages"})
	slices.SortStableFunc(failed, func(a, b *stage) int { return a.jobs[0].ID - b.jobs[0].ID })
	for _, st := range failed {
		st.failed, st.waiting = false, false
	}
	for _, st := range failed {
		s.submit(st)
	}
}
