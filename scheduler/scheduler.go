// Package scheduler runs lineage as jobs: it cuts RDDs into stages, gives their tasks to
// executors, and computes again what is lost.
//
// All decisions are made by a pure state machine, in package core. This package
// is the one loop that feeds it events and carries out its actions.
//
// This is not public API: any release may change or remove it. Programs use engine and engine/sqldriver.
package scheduler

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/chert-sql/chert/internal/rdd"
	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/internal/task"
	"github.com/chert-sql/chert/scheduler/internal/lineage"
	"github.com/chert-sql/chert/scheduler/internal/protocol"
)

// ErrCancelled is in the chain of every cancelled job's error.
var ErrCancelled = protocol.ErrCancelled

var errClosed = errors.New("the scheduler is closed")

const (
	// resubmitDelay lets one retry of a stage serve the many fetch failures that one loss causes.
	resubmitDelay = 50 * time.Millisecond
	// reviveInterval is a safety net: every change that frees a slot makes its own offer.
	reviveInterval = time.Second
)

// Config describes a driver.
type Config struct {
	Settings settings.Values // Only those that are read at the start; each job brings its own.
	// Listeners hear every event from the first.
	Listeners []Listener

	// Of the executor in this process.
	Runner task.Runner
	Cores  int
	Memory int64

	Workers Workers
}

// Scheduler is one driver's scheduler. It is safe for concurrent use.
type Scheduler struct {
	loop      *loop
	placement *placement
	pools     map[string]protocol.Pool // From the allocation file.

	mu      sync.Mutex // Held while a job is posted, so that jobs arrive in the order of their IDs.
	nextJob int

	closing  sync.Once
	closeErr error
}

// New returns a scheduler over the listed workers or a cluster manager's or, without either, one whose only executor is this process.
func New(config Config) (*Scheduler, error) {
	pools, err := readPools(settings.AllocationFile.Get(config.Settings))
	if err != nil {
		return nil, err
	}
	p := newPlacement(config)
	fixed := protocol.Config{ResubmitDelay: resubmitDelay, ReviveInterval: reviveInterval}
	fixed.DynamicAllocation = config.Workers.Manager != nil && settings.DynamicAllocation.Get(config.Settings)
	if p.onWorkers.Load() {
		fixed.Seed = uint64(time.Now().UnixNano())
	}
	fixed.Measure = func(stage *task.Stage) (int64, error) {
		if !p.onWorkers.Load() {
			return 0, nil
		}
		encoded, err := stage.Encode()
		return int64(len(encoded)), err
	}
	s := &Scheduler{loop: newLoop(fixed, p, config.Listeners), placement: p, pools: pools}
	go s.loop.run()
	if err := p.Start(reports{s.loop}); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.Sync()
	return s, nil
}

// Close fails the active jobs and ends the executors.
func (s *Scheduler) Close() error {
	s.closing.Do(func() {
		s.loop.call(func() { s.loop.shutDown(errClosed) })
		s.closeErr = s.placement.Close()
		s.loop.stop()
	})
	return s.closeErr
}

// Sync returns once everything that was asked or reported before it has been handled, and listeners have heard.
func (s *Scheduler) Sync() { s.loop.call(func() {}) }

// Release frees data that no later job will need, as soon as no task can touch it.
func (s *Scheduler) Release(garbage task.Garbage) {
	if len(garbage.Shuffles)+len(garbage.Cached) > 0 {
		s.loop.post(protocol.Released{Garbage: garbage})
	}
}

// ReleaseShuffles is Release for the shuffles of a lineage.
func (s *Scheduler) ReleaseShuffles(shuffles []*rdd.Shuffle) {
	var garbage task.Garbage
	for _, shuffle := range shuffles {
		garbage.Shuffles = append(garbage.Shuffles, shuffle.ID)
	}
	s.Release(garbage)
}

// Capacity is the executors that take tasks.
type Capacity struct {
	Executors, Cores int
	Memory           int64 // Of the smallest.
}

// Capacity returns what the cluster has now.
func (s *Scheduler) Capacity() Capacity { return *s.loop.capacity.Load() }

// CancelJob cancels a job, and returns how many jobs ended: 0 if it was not active.
func (s *Scheduler) CancelJob(id int) int { return s.cancel(protocol.JobCancelled{Job: id}) }

// CancelStage cancels the jobs that use a stage, and counts them.
func (s *Scheduler) CancelStage(id int) int { return s.cancel(protocol.StageCancelled{Stage: id}) }

// CancelGroup cancels the active jobs of a group, and counts them. With future, it refuses the group's later jobs too.
func (s *Scheduler) CancelGroup(group string, future bool) int {
	if group == "" {
		return 0 // Jobs in no group are not a group.
	}
	return s.cancel(protocol.JobGroupCancelled{Group: group, Future: future})
}

// CancelTag cancels the jobs that have a tag, and counts them.
func (s *Scheduler) CancelTag(tag string) int { return s.cancel(protocol.JobTagCancelled{Tag: tag}) }

// CancelAll cancels every job, and counts them.
func (s *Scheduler) CancelAll() int { return s.cancel(protocol.AllJobsCancelled{}) }

func (s *Scheduler) cancel(event protocol.Event) (ended int) {
	s.loop.call(func() {
		before := len(s.loop.jobs)
		s.loop.step(event)
		ended = before - len(s.loop.jobs)
	})
	return ended
}

// Stage describes a stage.
type Stage = protocol.StageInfo

// Stages returns the stages that a job on root would have, parents first and numbered from 0, and runs nothing.
func Stages(root *rdd.RDD) ([]Stage, error) {
	cut, err := lineage.Cut(root, nil)
	stages, writers := make([]Stage, len(cut)), map[rdd.ShuffleID]int{}
	for id, shape := range cut {
		stages[id] = Stage{ID: id, Root: shape.Root, Shuffle: shape.Shuffle}
		for _, read := range shape.Reads {
			stages[id].Parents = append(stages[id].Parents, writers[read.ID])
		}
		slices.Sort(stages[id].Parents)
		if shape.Shuffle != nil {
			writers[shape.Shuffle.ID] = id
		}
	}
	return stages, err
}
