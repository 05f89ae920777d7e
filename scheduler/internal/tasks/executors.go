package tasks

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"time"

	"github.com/chert-sql/chert/internal/task"
	"github.com/chert-sql/chert/scheduler/internal/protocol"
)

// maxGone bounds the memory of removed executors. The oldest is forgotten.
const maxGone = 1000

type executor struct {
	*protocol.Executor
	machine       string // Its host without the port, which is how HDFS names the place of a block.
	freeCores     int
	freeResources map[string][]string
	attempts      attemptTable
	lastBusy      time.Duration // When it came, or an attempt last ended there.

	departing bool          // It is decommissioning, being killed or gone.
	killedAt  time.Duration // When a decommissioning executor will be.
}

// host counts the executors of a worker that take tasks.
type host struct {
	rack   string
	active int
}

func (x *executor) name() string { return x.Location.Executor }

func fits(needs protocol.Needs, cores int, resources map[string][]string) bool {
	if cores < needs.Cores {
		return false
	}
	for name, amount := range needs.Resources {
		if len(resources[name]) < amount {
			return false
		}
	}
	return true
}

func (ts *set) fitsWhenIdle(x *executor) bool { return fits(ts.Job.Needs, x.Cores, x.Resources) }

func describeNeeds(needs protocol.Needs) string {
	text := "a core"
	if needs.Cores > 1 {
		text = fmt.Sprintf("%d cores (spark.task.cpus)", needs.Cores)
	}
	for _, name := range slices.Sorted(maps.Keys(needs.Resources)) {
		text += fmt.Sprintf(" and %d %s (spark.task.resource.%[2]s.amount)", needs.Resources[name], name)
	}
	return text + " for a task"
}

func (x *executor) take(needs protocol.Needs) (taken map[string][]string) {
	x.freeCores -= needs.Cores
	for name, amount := range needs.Resources {
		if taken == nil {
			taken = map[string][]string{}
		}
		free := x.freeResources[name]
		taken[name], x.freeResources[name] = slices.Clone(free[:amount]), free[amount:]
	}
	return taken
}

func (x *executor) giveBack(cores int, taken map[string][]string) {
	x.freeCores += cores
	for name, addresses := range taken {
		x.freeResources[name] = append(x.freeResources[name], addresses...)
	}
}

func (s *Scheduler) addExecutor(info protocol.Executor) {
	if s.byName[info.Executor] != nil || slices.Contains(s.gone, info.Executor) {
		return // A repeat.
	}
	x := &executor{Executor: &info, freeCores: info.Cores, freeResources: map[string][]string{}, attempts: attemptTable{}, killedAt: protocol.Never}
	x.machine, _, _ = net.SplitHostPort(info.Host)
	for name, addresses := range info.Resources {
		x.freeResources[name] = slices.Clone(addresses)
	}
	x.lastBusy = s.out.Now
	s.executors, s.byName[x.name()] = append(s.executors, x), x
	if s.hosts[x.Host] == nil {
		s.hosts[x.Host] = &host{}
	}
	s.hosts[x.Host].rack = x.Rack
	s.hosts[x.Host].active++
	s.freed = append(s.freed, x)
	s.clusterChanged()
	s.out.Post(protocol.ExecutorAdded{Executor: x.Executor})
}

// depart stops an executor from getting tasks, and from counting as a place worth waiting for.
func (s *Scheduler) depart(x *executor) {
	if !x.departing {
		x.departing = true
		s.hosts[x.Host].active--
		s.clusterChanged()
		s.offerAll = true
	}
}

func (s *Scheduler) clusterChanged() {
	for _, ts := range s.sets {
		ts.stale = true
	}
}

func (s *Scheduler) decommission(name string, grace time.Duration) {
	if x := s.byName[name]; x != nil && !x.departing {
		s.depart(x)
		if grace > 0 {
			x.killedAt = s.out.Now + grace
		}
		s.out.Post(protocol.ExecutorDecommissioning{Executor: x.Executor})
	}
}

func (s *Scheduler) removeExecutor(x *executor, loss protocol.Loss) {
	blameless := loss.Blameless || x.departing
	s.depart(x)
	delete(s.byName, x.name())
	s.markGone(x.name())
	s.executors = slices.DeleteFunc(s.executors, func(other *executor) bool { return other == x })
	failure := &task.Failure{Reason: task.ExecutorLost, Message: fmt.Sprintf("executor %s was lost: %s", x.name(), loss.Cause)}
	for _, a := range x.attempts.sorted() {
		counted := !blameless && a.began && a.fetching == nil
		if a.fetching == nil {
			s.freeSlot(a)
		}
		s.fail(a, failure, counted)
	}
	s.out.Post(protocol.ExecutorLost{Executor: x.Executor, Loss: loss})
}

func (s *Scheduler) markGone(name string) {
	s.gone = append(s.gone[max(0, len(s.gone)+1-maxGone):], name)
}

func (s *Scheduler) removeHost(name string, loss protocol.Loss) {
	for _, x := range slices.Clone(s.executors) {
		if x.Host == name {
			s.removeExecutor(x, loss)
		}
	}
	delete(s.hosts, name)
	s.out.Post(protocol.WorkerRemoved{Host: name, Loss: loss})
}

// ServiceHosts returns, in order, the hosts that take tasks and serve map outputs.
func (s *Scheduler) ServiceHosts() (hosts []string) {
	for _, x := range s.executors {
		if x.Service && !x.departing && !s.health.excludes(x) {
			hosts = append(hosts, x.Host)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
