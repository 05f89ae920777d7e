// Package local is the backend whose one executor is this process. Its slots are goroutines, and nothing is serialised.
package local

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/chert-sql/chert/internal/task"
	"github.com/chert-sql/chert/scheduler/internal/backend"
	"github.com/chert-sql/chert/scheduler/internal/protocol"
)

// Location is where local tasks run.
var Location = task.Location{Executor: "driver", Host: "local"}

// Backend implements backend.Backend.
type Backend struct {
	executor protocol.Executor
	runner   task.Runner
	driver   backend.Driver

	queue chan launch  // Never full, since it gets no more tasks than there are slots.
	taken atomic.Int64 // Slots.
	slots sync.WaitGroup
	tasks sync.WaitGroup

	mu       sync.Mutex // Guards the executor's name too.
	running  map[task.ID]context.CancelFunc
	rejoined int
	retired  bool
}

type launch struct {
	ctx  context.Context
	task *task.Task
}

// New returns a backend with the cores, memory and resources of executor.
func New(executor protocol.Executor, runner task.Runner) *Backend {
	executor.Location = Location
	return &Backend{executor: executor, runner: runner, queue: make(chan launch, executor.Cores), running: map[task.ID]context.CancelFunc{}}
}

// Start starts the slots. They last, so that their stacks need to grow only once.
func (b *Backend) Start(driver backend.Driver) error {
	b.driver = driver
	for range b.executor.Cores {
		b.slots.Go(func() {
			for l := range b.queue {
				b.run(l, func() { b.taken.Add(-1) })
			}
		})
	}
	driver.ExecutorAdded(b.executor)
	return nil
}

func (b *Backend) run(l launch, leave func()) {
	defer b.tasks.Done()
	result, failure := task.Run(l.ctx, b.runner, l.task, b)
	b.Kill(Location.Executor, l.task.ID)
	leave()
	b.driver.TaskEnded(Location.Executor, l.task.ID, result, failure)
}

// Commit implements task.Coordinator.
func (b *Backend) Commit(ctx context.Context, t *task.Task) error { return b.driver.Commit(ctx, t.ID) }

// Launch hands a task to a free slot, or if the scheduler has overdrawn to a goroutine of its own.
func (b *Backend) Launch(_ string, t *task.Task) {
	ctx, cancel := context.WithCancel(context.Background())
	b.mu.Lock()
	b.running[t.ID] = cancel
	b.mu.Unlock()
	b.tasks.Add(1)
	if b.taken.Load() < int64(b.executor.Cores) {
		b.taken.Add(1)
		b.queue <- launch{ctx, t}
	} else {
		b.slots.Go(func() { b.run(launch{ctx, t}, func() {}) })
	}
}

// Kill ends a task's context.
func (b *Backend) Kill(_ string, id task.ID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if cancel := b.running[id]; cancel != nil {
		cancel()
		delete(b.running, id)
	}
}

// FetchResult fails, because a local result is handed over as it is.
func (b *Backend) FetchResult(context.Context, string, *task.Task) (task.Block, error) {
	return nil, errors.New("a local task gave an indirect result")
}

// DropResult has nothing to drop.
func (b *Backend) DropResult(string, task.ID) {}

// KillExecutor starts afresh under a new name. Only a job that began on workers asks for it, since exclusion is off for the others.
func (b *Backend) KillExecutor(executor string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.retired && executor == b.executor.Executor {
		b.driver.ExecutorRemoved(executor, protocol.Loss{Cause: "it was replaced", Blameless: true})
		b.addUnderNewName()
	}
}

// ForgetStage has nothing to forget: tasks point at their stage.
func (b *Backend) ForgetStage(task.StageKey) {}

// Release frees data at once.
func (b *Backend) Release(garbage task.Garbage) { b.runner.Release(garbage) }

// Names reports whether an executor is this process.
func Names(executor string) bool { return strings.HasPrefix(executor, Location.Executor) }

// Retire stops running tasks here, and reports what they stored as lost. settle waits for the scheduler to hear a report.
func (b *Backend) Retire(settle func()) {
	b.mu.Lock()
	b.retired = true
	b.driver.Decommission(b.executor.Executor, 0)
	b.mu.Unlock()
	settle()
	b.killAll()
	b.tasks.Wait()
	b.driver.WorkerRemoved(Location.Host, protocol.Loss{Cause: "tasks now run on workers", Blameless: true})
}

// Rejoin undoes Retire, under a new name.
func (b *Backend) Rejoin() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.retired = false
	b.addUnderNewName()
}

func (b *Backend) addUnderNewName() {
	b.rejoined++
	b.executor.Executor = fmt.Sprintf("%s-%d", Location.Executor, b.rejoined+1)
	b.driver.ExecutorAdded(b.executor)
}

func (b *Backend) killAll() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, cancel := range b.running {
		cancel()
	}
}

// Close kills the running tasks and waits for them.
func (b *Backend) Close() error {
	b.killAll()
	close(b.queue)
	b.slots.Wait()
	return nil
}

// FinalizeMerge is never called: a local executor's host merges nothing.
func (*Backend) FinalizeMerge(protocol.FinalizeMerge) {}
