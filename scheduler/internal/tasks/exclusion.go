package tasks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/chert-sql/chert/internal/task"
	"github.com/chert-sql/chert/scheduler/internal/protocol"
)

// Spark's thresholds. The last two hold both within a set and for the whole application.
const (
	taskFailuresPerHost      = 2
	failedTasksPerExecutor   = 2
	excludedExecutorsPerHost = 2
)

// exclusions is where a set's tasks have failed. It holds for the life of the set.
type exclusions struct {
	failedAt    map[int][]task.Location // By task.
	failedTasks map[task.Location]int   // How many distinct ones, by executor.
	badOnHost   map[string]int          // The executors that the set avoids, by host.
	lastFailure *task.Failure
}

func (e *exclusions) exclude(index int, at task.Location) {
	if e.failedAt == nil {
		e.failedAt, e.failedTasks, e.badOnHost = map[int][]task.Location{}, map[task.Location]int{}, map[string]int{}
	}
	if !slices.Contains(e.failedAt[index], at) {
		if e.failedTasks[at]++; e.failedTasks[at] == failedTasksPerExecutor {
			e.badOnHost[at.Host]++
		}
	}
	e.failedAt[index] = append(e.failedAt[index], at)
}

func (e *exclusions) avoids(x *executor) bool {
	return e.failedAt != nil && (e.failedTasks[x.Location] >= failedTasksPerExecutor || e.badOnHost[x.Host] >= excludedExecutorsPerHost)
}

func (e *exclusions) taskAvoids(index int, x *executor) bool {
	onHost := 0
	for _, at := range e.failedAt[index] {
		if at == x.Location {
			return true
		}
		if at.Host == x.Host {
			onHost++
		}
	}
	return onHost >= taskFailuresPerHost
}

// health is what the whole application holds against executors. Each entry expires.
type health struct {
	strikes  []strike // Oldest first.
	excluded map[task.Location]exclusion
	onHost   map[string]int
}

type strike struct {
	at    task.Location
	tasks int
	until time.Duration
}

type exclusion struct {
	executor *protocol.Executor
	until    time.Duration
}

func (h *health) excludesHost(name string) bool { return h.onHost[name] >= excludedExecutorsPerHost }

func (h *health) excludes(x *executor) bool {
	_, excluded := h.excluded[x.Location]
	return excluded || h.excludesHost(x.Host)
}

func (h *health) wake() time.Duration {
	if len(h.strikes) == 0 {
		return protocol.Never
	}
	return h.strikes[0].until // Every exclusion ends with the strike that caused it.
}

func compareLocations(a, b task.Location) int { return cmp.Compare(a.Executor, b.Executor) }

// countFailures takes over the failures of a set that succeeded, which shows that the tasks were not to blame.
func (s *Scheduler) countFailures(ts *set) {
	if ts.failedTasks == nil {
		return
	}
	h, until := &s.health, s.out.Now+ts.Job.ExclusionTimeout
	if h.excluded == nil {
		h.excluded, h.onHost = map[task.Location]exclusion{}, map[string]int{}
	}
	for _, at := range slices.SortedFunc(maps.Keys(ts.failedTasks), compareLocations) {
		h.strikes = append(h.strikes, strike{at, ts.failedTasks[at], until})
		total := 0
		for _, earlier := range h.strikes {
			if earlier.at == at {
				total += earlier.tasks
			}
		}
		if _, already := h.excluded[at]; already || total < failedTasksPerExecutor {
			continue
		}
		info := &protocol.Executor{Location: at}
		h.excluded[at] = exclusion{info, until}
		h.onHost[at.Host]++
		s.clusterChanged()
		s.out.Do(&protocol.Notice{Kind: protocol.KindExecutorExcluded, Executor: info, Detail: fmt.Sprintf("%d tasks failed there", total)})
	}
}

func (s *Scheduler) readmit() {
	for h := &s.health; h.wake() <= s.out.Now; h.strikes = h.strikes[1:] {
		at := h.strikes[0].at
		if e, ok := h.excluded[at]; ok && e.until <= s.out.Now {
			s.endExclusion(at)
		}
	}
}

func (s *Scheduler) endExclusion(at task.Location) {
	s.out.Do(&protocol.Notice{Kind: protocol.KindExecutorReadmitted, Executor: s.health.excluded[at].executor})
	delete(s.health.excluded, at)
	if s.health.onHost[at.Host]--; s.health.onHost[at.Host] == 0 {
		delete(s.health.onHost, at.Host)
	}
	s.clusterChanged()
	s.offerAll = true
}

// pardon forgets what other sets have held against a host. Or every job would fail until that expired.
func (s *Scheduler) pardon(host string) {
	s.health.strikes = slices.DeleteFunc(s.health.strikes, func(old strike) bool { return old.at.Host == host })
	for _, at := range slices.SortedFunc(maps.Keys(s.health.excluded), compareLocations) {
		if at.Host == host {
			s.endExclusion(at)
		}
	}
}

// checkStuck looks for a way on for a set whose next task may run on no executor.
func (s *Scheduler) checkStuck(ts *set) {
	if ts.failedAt == nil && len(s.health.excluded) == 0 || ts.stuckUntil != protocol.Never || ts.starvedUntil != protocol.Never {
		return
	}
	index, ok := ts.next(&ts.all, nil)
	if !ok {
		return
	}
	var idle, untried *executor
	replacing := false
	for _, x := range s.executors {
		switch {
		case x.departing:
			replacing = true
		case !ts.fitsWhenIdle(x):
		case s.accepts(ts, index, x):
			return
		default:
			// Its replacement comes on the same host. Were that excluded too, the killing would never end.
			replacement := &executor{Executor: &protocol.Executor{Location: task.Location{Host: x.Host}}}
			if idle == nil && len(x.attempts) == 0 && s.accepts(ts, index, replacement) {
				idle = x
			}
			if !ts.avoids(x) && !ts.taskAvoids(index, x) {
				untried = x
			}
		}
	}
	switch {
	case idle != nil:
		s.depart(idle)
		s.out.Do(protocol.KillExecutor{Executor: idle.name()})
	case untried != nil:
		s.pardon(untried.Host)
		return
	case s.config.DynamicAllocation:
		ts.stuckNoticed = true
		s.out.Post(protocol.UnschedulableTaskSetAdded{Set: ts.TaskSet})
	case !replacing:
		s.abort(ts, ts.excludedEverywhere())
		return
	}
	ts.stuckUntil = s.out.Now + ts.Job.UnschedulableTimeout
}

func (s *Scheduler) accepts(ts *set, index int, x *executor) bool {
	return !s.health.excludes(x) && !ts.avoids(x) && !ts.taskAvoids(index, x)
}

func (s *Scheduler) unstick(ts *set) {
	if ts.stuckNoticed {
		s.out.Post(protocol.UnschedulableTaskSetRemoved{Set: ts.TaskSet})
	}
	ts.stuckUntil, ts.stuckNoticed = protocol.Never, false
}

func (ts *set) excludedEverywhere() error {
	err := fmt.Errorf("a task of stage %d is excluded from every executor (spark.excludeOnFailure.enabled)", ts.Stage.Key.ID)
	if ts.lastFailure != nil {
		return fmt.Errorf("%w; the last failure: %w", err, ts.lastFailure)
	}
	return err
}
