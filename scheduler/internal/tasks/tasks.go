// Package tasks is the task scheduler: it matches the tasks of task sets with the
// free cores of executors, and retries, copies and kills attempts.
//
// It has no clock, goroutines or I/O, so the same events and seed always give
// the same actions. It is not safe for concurrent use.
package tasks

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/chert-sql/chert/internal/task"
	"github.com/chert-sql/chert/scheduler/internal/protocol"
)

// Scheduler is the state of all task sets and executors.
type Scheduler struct {
	config *protocol.Config
	out    *protocol.Outbox
	random *rand.Rand

	sets     []*set // By job and then stage, zombies included.
	pools    map[string]*pool
	attempts map[task.ID]*attempt // Those that have not ended.
	lastTask task.ID

	executors []*executor // Oldest first.
	byName    map[string]*executor
	gone      []string // The latest to be removed, so that a late registration cannot bring one back.
	hosts     map[string]*host
	health    health

	offerAll bool        // A full round of offers is due.
	freed    []*executor // A partial round is due for these.

	reviveAt, overdraftAt time.Duration
}

// New returns a scheduler with no executors.
func New(config *protocol.Config, out *protocol.Outbox) *Scheduler {
	return &Scheduler{
		config: config, out: out, random: rand.New(rand.NewPCG(config.Seed, 0)),
		pools: map[string]*pool{}, attempts: map[task.ID]*attempt{}, byName: map[string]*executor{}, hosts: map[string]*host{},
		reviveAt: protocol.Never, overdraftAt: protocol.Never,
	}
}

// Handle applies an event from the backend, and reports whether it was one.
func (s *Scheduler) Handle(event protocol.Event) bool {
	switch e := event.(type) {
	case protocol.TaskEnded:
		s.taskEnded(&e)
	case protocol.TaskRunning:
		if a := s.attempts[e.Task]; a != nil {
			a.began, a.rows = true, max(a.rows, e.Rows)
		}
	case protocol.ResultFetched:
		s.resultFetched(e)
	case protocol.ExecutorRegistered:
		s.addExecutor(e.Executor)
	case protocol.ExecutorRemoved:
		if x := s.byName[e.Executor]; x != nil {
			s.removeExecutor(x, e.Loss)
		} else {
			s.markGone(e.Executor)
		}
	case protocol.HostRemoved:
		s.removeHost(e.Host, e.Loss)
	case protocol.DecommissionStarted:
		s.decommission(e.Executor, e.Grace)
	case protocol.Tick:
	default:
		return false
	}
	return true
}

// Submit starts a set, and makes zombies of its stage's earlier ones.
func (s *Scheduler) Submit(request *protocol.TaskSet) {
	for _, earlier := range s.setsOf(request.Stage.Key.ID) {
		s.retire(earlier)
	}
	ts := newSet(request, s.poolFor(request.Job.Pool), s.out.Now)
	position, _ := slices.BinarySearchFunc(s.sets, ts, compareFIFO)
	s.sets = slices.Insert(s.sets, position, ts)
	if err := s.check(ts); err != nil {
		s.abort(ts, err)
		return
	}
	s.offerAll = true
	s.reviveAt = min(s.reviveAt, s.out.Now+s.config.ReviveInterval)
	if ts.Job.Speculation {
		ts.speculateAt = s.out.Now + ts.Job.SpeculationInterval
	}
}

// check refuses a set that could never be launched.
func (s *Scheduler) check(ts *set) error {
	if len(s.executors) > 0 && !s.config.DynamicAllocation && !slices.ContainsFunc(s.executors, ts.fitsWhenIdle) {
		return fmt.Errorf("no executor has %s", describeNeeds(ts.Job.Needs))
	}
	if s.config.Measure == nil {
		return nil
	}
	size, err := s.config.Measure(ts.Stage)
	if err != nil {
		return fmt.Errorf("stage %d cannot be encoded: %w", ts.Stage.Key.ID, err)
	}
	if size >= ts.Job.MaxMessageBytes {
		return fmt.Errorf("the tasks of stage %d take %d bytes, and spark.rpc.message.maxSize allows less than %d",
			ts.Stage.Key.ID, size, ts.Job.MaxMessageBytes)
	}
	return nil
}

// Stop kills all the tasks of a stage. A cause that is not nil raises StageFailed.
func (s *Scheduler) Stop(stage int, cause error) {
	for _, ts := range s.setsOf(stage) {
		if cause != nil && !ts.zombie {
			s.out.Post(protocol.StageFailed{Set: ts.TaskSet, Err: cause})
		}
		for _, a := range ts.running.sorted() {
			s.kill(a)
		}
		s.retire(ts)
	}
}

// MarkDone tells the live set of a stage that an earlier set has finished a partition.
func (s *Scheduler) MarkDone(stage, partition int) {
	if ts, index := s.find(stage, partition); ts != nil && !ts.tasks[index].done {
		s.markDone(ts, index)
	}
}

// Requeue makes a finished partition pending again, if it belongs to the stage's live set.
func (s *Scheduler) Requeue(stage, partition int) bool {
	ts, index := s.find(stage, partition)
	if ts == nil || !ts.tasks[index].done {
		return false
	}
	t := &ts.tasks[index]
	if t.winner != nil {
		s.out.Post(protocol.CompletionEvent{Attempt: t.winner, Failure: &task.Failure{Reason: task.Resubmitted, Message: "its output was lost"}})
	}
	t.done, t.winner = false, nil
	ts.done--
	s.retry(ts, index)
	return true
}

func (s *Scheduler) find(stage, partition int) (*set, int) {
	for _, ts := range s.sets {
		if ts.Stage.Key.ID == stage && !ts.zombie {
			if index, ok := slices.BinarySearch(ts.Partitions, partition); ok {
				return ts, index
			}
		}
	}
	return nil, 0
}

func (s *Scheduler) setsOf(stage int) (sets []*set) {
	for _, ts := range s.sets {
		if ts.Stage.Key.ID == stage {
			sets = append(sets, ts)
		}
	}
	return sets
}

// Running returns an attempt that has neither ended nor been told to.
func (s *Scheduler) Running(id task.ID) *protocol.Attempt {
	if a := s.attempts[id]; a != nil && !a.killed {
		return &a.Attempt
	}
	return nil
}

// Wake returns when Expire next has something to do.
func (s *Scheduler) Wake() time.Duration {
	wake := min(s.reviveAt, s.overdraftAt, s.health.wake())
	for _, ts := range s.sets {
		if !ts.zombie {
			wake = min(wake, ts.widenAt, ts.stuckUntil, ts.starvedUntil, ts.speculateAt)
		}
	}
	return wake
}

// Expire fires the timers that are due.
func (s *Scheduler) Expire() {
	now := s.out.Now
	if now < s.Wake() {
		return
	}
	s.readmit()
	if now >= s.overdraftAt {
		s.offerAll, s.overdraftAt = true, protocol.Never
	}
	if now >= s.reviveAt {
		s.offerAll, s.reviveAt = true, now+s.config.ReviveInterval
	}
	for _, ts := range slices.Clone(s.sets) {
		switch {
		case ts.zombie:
		case now >= ts.stuckUntil:
			s.abort(ts, ts.excludedEverywhere())
		case now >= ts.starvedUntil:
			s.abort(ts, fmt.Errorf("no executor with %s was available for %v (chert.scheduler.executorWait)", describeNeeds(ts.Job.Needs), ts.Job.ExecutorWait))
		default:
			if now >= ts.widenAt {
				s.offerAll, ts.widenAt = true, protocol.Never
			}
			if now >= ts.speculateAt {
				ts.speculateAt = now + ts.Job.SpeculationInterval
				s.speculate(ts)
			}
		}
	}
}

// Tables returns the size of each table that must be empty once all work has ended.
func (s *Scheduler) Tables() map[string]int {
	tables := map[string]int{"task sets": len(s.sets), "pools": len(s.pools), "attempts": len(s.attempts)}
	for _, x := range s.executors {
		tables["cores in use"] += x.Cores - x.freeCores
		for name, addresses := range x.Resources {
			tables["resources in use"] += len(addresses) - len(x.freeResources[name])
		}
	}
	return tables
}
