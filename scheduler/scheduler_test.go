package scheduler

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chert-sql/chert/internal/rdd"
	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/internal/task"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/internal/vector"
	"github.com/chert-sql/chert/scheduler/internal/protocol"
)

// work is the payload of a test's RDD.
type work func(context.Context, *task.Task, task.Coordinator) error

// runner gives each result task a block of one batch, whose length is its partition plus one.
type runner struct {
	blocks, inMemory atomic.Int64
	released         []rdd.ShuffleID
}

func (r *runner) Run(ctx context.Context, t *task.Task, coordinator task.Coordinator) (task.Result, error) {
	if do, ok := t.Stage.Root.Payload.(work); ok {
		if err := do(ctx, t, coordinator); err != nil {
			return task.Result{}, err
		}
	}
	if t.Stage.Shuffle != nil {
		return task.Result{Rows: 10}, nil
	}
	r.blocks.Add(1)
	r.inMemory.Add(100)
	return task.Result{Block: &block{runner: r, batch: &vector.Batch{Len: t.Partition + 1}, bytes: 100}}, nil
}

func (r *runner) Release(garbage task.Garbage) { r.released = append(r.released, garbage.Shuffles...) }

type block struct {
	runner *runner
	batch  *vector.Batch
	bytes  int64
}

func (b *block) Open() (vector.Stream, error) { return b, nil }
func (b *block) InMemory() int64              { return b.bytes }
func (b *block) Close()                       {}

func (b *block) Next() (batch *vector.Batch, _ error) {
	batch, b.batch = b.batch, nil
	return batch, nil
}

func (b *block) Spill() error {
	b.runner.inMemory.Add(-b.bytes)
	b.bytes = 0
	return nil
}

func (b *block) Release() {
	b.runner.inMemory.Add(-b.bytes)
	b.runner.blocks.Add(-1)
}

func open(t testing.TB, cores int) (*Scheduler, *runner) {
	r := &runner{}
	s, err := New(Config{Runner: r, Cores: cores})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil || r.blocks.Load() != 0 {
			t.Errorf("closing gave %v, and left %d blocks", err, r.blocks.Load())
		}
	})
	return s, r
}

func source(partitions int, do work) *rdd.RDD {
	if do == nil {
		return &rdd.RDD{Partitions: partitions}
	}
	return &rdd.RDD{Partitions: partitions, Payload: do}
}

func shuffled(id rdd.ShuffleID, parent *rdd.RDD) (*rdd.RDD, *rdd.Shuffle) {
	shuffle := &rdd.Shuffle{ID: id, Parent: parent, Partitioner: rdd.Partitioner{Partitions: 2}}
	return &rdd.RDD{Partitions: 2, Deps: []rdd.Dependency{{Kind: rdd.Shuffled, Shuffle: shuffle}}}, shuffle
}

func read(j *Job) (lengths []int, _ error) {
	defer j.Close()
	for {
		b, err := j.Next()
		if b == nil {
			return lengths, err
		}
		lengths = append(lengths, b.Len)
	}
}

func expect(t *testing.T, j *Job, want ...int) {
	t.Helper()
	if got, err := read(j); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}

// blocked returns work that runs until it is killed, and says when it has begun.
func blocked(began *sync.WaitGroup) work {
	return func(ctx context.Context, _ *task.Task, _ task.Coordinator) error {
		began.Done()
		<-ctx.Done()
		return ctx.Err()
	}
}

func TestPartitionsComeInOrder(t *testing.T) {
	s, _ := open(t, 2)
	lastBegan := make(chan struct{})
	expect(t, s.RunJob(t.Context(), source(4, func(_ context.Context, t *task.Task, _ task.Coordinator) error {
		switch t.Partition {
		case 0:
			<-lastBegan
		case 3:
			close(lastBegan)
		}
		return nil
	}), JobOptions{}), 1, 2, 3, 4)
	expect(t, s.RunJob(t.Context(), source(0, nil), JobOptions{}))
}

func TestUnreadResultsHoldNoSlotAndLittleMemory(t *testing.T) {
	s, r := open(t, 2)
	j := s.RunJob(t.Context(), source(50, nil), JobOptions{Settings: settings.Values{settings.MaxResultSize.Key: "300"}})
	if err := j.Wait(); err != nil {
		t.Fatal(err)
	}
	for _, p := range j.arrived {
		p.spilling.Wait()
	}
	if got := r.inMemory.Load(); got != 300 {
		t.Errorf("%d bytes wait in memory, want 300", got)
	}
	if lengths, err := read(j); err != nil || len(lengths) != 50 || !slices.IsSorted(lengths) {
		t.Errorf("got %v and %v", lengths, err)
	}
}

func TestFailures(t *testing.T) {
	s, _ := open(t, 2)
	for _, c := range []struct {
		name, want string
		runs       int64
		fail       func() error
	}{
		{"a panic", "internal error: boom", 1, func() error { panic("boom") }},
		{"the user's error", "division by zero", 1, func() error { return usererr.New("division by zero") }},
		{"any other error", "failed 4 times", 4, func() error { return errors.New("disk hiccup") }},
	} {
		var runs atomic.Int64
		_, err := read(s.RunJob(t.Context(), source(1, func(context.Context, *task.Task, task.Coordinator) error {
			runs.Add(1)
			return c.fail()
		}), JobOptions{}))
		if err == nil || !strings.Contains(err.Error(), c.want) || runs.Load() != c.runs {
			t.Errorf("%s: %d runs gave %v", c.name, runs.Load(), err)
		}
		if isUsers := usererr.As(err) != nil; isUsers != (c.name == "the user's error") {
			t.Errorf("%s: taken for the user's is %v", c.name, isUsers)
		}
		expect(t, s.RunJob(t.Context(), source(2, nil), JobOptions{}), 1, 2)
	}
}

// failsOnce is a runner whose first task fails.
type failsOnce struct {
	runner
	failed atomic.Bool
}

func (r *failsOnce) Run(ctx context.Context, t *task.Task, coordinator task.Coordinator) (task.Result, error) {
	if !r.failed.Swap(true) {
		return task.Result{}, errors.New("disk hiccup")
	}
	return r.runner.Run(ctx, t, coordinator)
}

// A job keeps its policy when the last worker is removed, and so may exclude the executor in this process.
func TestJobFromWorkersIsRetriedHere(t *testing.T) {
	s, err := New(Config{Runner: &failsOnce{}, Cores: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	s.placement.onWorkers.Store(true)
	job := s.RunJob(t.Context(), source(1, nil), JobOptions{})
	s.placement.onWorkers.Store(false)
	expect(t, job, 1)
	expect(t, s.RunJob(t.Context(), source(2, nil), JobOptions{}), 1, 2)
}

func TestFetchFailureIsRetriedByTheTimer(t *testing.T) {
	s, _ := open(t, 1)
	root, shuffle := shuffled(0, source(1, nil))
	root.Payload = work(func(_ context.Context, t *task.Task, _ task.Coordinator) error {
		if t.Stage.Key.Attempt == 0 && t.Partition == 1 {
			return &task.FetchFailed{Shuffle: shuffle.ID, Output: t.Stage.Inputs[shuffle.ID][0]}
		}
		return nil
	})
	expect(t, s.RunJob(t.Context(), root, JobOptions{}), 1, 2)
}

func TestEveryWayToCancelFreesTheSlots(t *testing.T) {
	labels := settings.Values{settings.JobGroup.Key: "nightly", settings.JobTags.Key: "a, b"}
	for name, cancel := range map[string]func(*Scheduler, *Job, context.CancelFunc) int{
		"context": func(_ *Scheduler, _ *Job, interrupt context.CancelFunc) int { interrupt(); return 1 },
		"close":   func(_ *Scheduler, j *Job, _ context.CancelFunc) int { j.Close(); return 1 },
		"job":     func(s *Scheduler, j *Job, _ context.CancelFunc) int { return s.CancelJob(j.ID) },
		"stage":   func(s *Scheduler, _ *Job, _ context.CancelFunc) int { return s.CancelStage(0) },
		"group":   func(s *Scheduler, _ *Job, _ context.CancelFunc) int { return s.CancelGroup("nightly", false) },
		"tag":     func(s *Scheduler, _ *Job, _ context.CancelFunc) int { return s.CancelTag("b") },
		"all":     func(s *Scheduler, _ *Job, _ context.CancelFunc) int { return s.CancelAll() },
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := open(t, 2)
			var began sync.WaitGroup
			began.Add(2)
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			j := s.RunJob(ctx, source(10, blocked(&began)), JobOptions{Settings: labels})
			began.Wait()
			if missed := s.CancelJob(7) + s.CancelStage(7) + s.CancelGroup("other", false) + s.CancelTag("c"); missed != 0 {
				t.Errorf("other names cancelled %d jobs", missed)
			}
			if ended := cancel(s, j, interrupt); ended != 1 {
				t.Errorf("%d jobs ended", ended)
			}
			if _, err := read(j); !errors.Is(err, ErrCancelled) || errors.Is(err, context.Canceled) != (name == "context") {
				t.Errorf("got %v", err)
			}
			bothCores := settings.Values{settings.TaskCores.Key: "2"}
			expect(t, s.RunJob(t.Context(), source(1, nil), JobOptions{Settings: bothCores}), 1)
		})
	}
}

func TestCloseEndsJobs(t *testing.T) {
	s, _ := open(t, 1)
	var began sync.WaitGroup
	began.Add(1)
	j := s.RunJob(t.Context(), source(1, blocked(&began)), JobOptions{})
	began.Wait()
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	for _, j := range []*Job{j, s.RunJob(t.Context(), source(1, nil), JobOptions{})} {
		if _, err := read(j); !errors.Is(err, errClosed) {
			t.Errorf("got %v", err)
		}
	}
}

func TestMapStageIsSkippedUntilReleased(t *testing.T) {
	s, r := open(t, 2)
	root, shuffle := shuffled(7, source(3, nil))
	if statistics, err := s.SubmitMapStage(t.Context(), shuffle, JobOptions{}); err != nil || statistics.Rows != 30 {
		t.Fatalf("got %+v and %v", statistics, err)
	}
	tasksOfJob := func() (tasks int) {
		expect(t, s.RunJob(t.Context(), root, JobOptions{Listener: func(e *Event) {
			if e.Kind == TaskEnded {
				tasks++
			}
		}}), 1, 2)
		return tasks
	}
	if tasks := tasksOfJob(); tasks != 2 {
		t.Errorf("%d tasks ran over a finished shuffle, want 2", tasks)
	}
	s.ReleaseShuffles([]*rdd.Shuffle{shuffle})
	if tasks := tasksOfJob(); tasks != 5 || !slices.Equal(r.released, []rdd.ShuffleID{7}) {
		t.Errorf("%d tasks ran after releasing %v, want 5", tasks, r.released)
	}
}

func TestListener(t *testing.T) {
	s, _ := open(t, 1)
	var heard []Kind
	stop := s.Listen(func(e *Event) { heard = append(heard, e.Kind) })
	commit := func(ctx context.Context, t *task.Task, coordinator task.Coordinator) error {
		return coordinator.Commit(ctx, t)
	}
	expect(t, s.RunJob(t.Context(), source(1, commit), JobOptions{}), 1)
	stop()
	expect(t, s.RunJob(t.Context(), source(1, nil), JobOptions{}), 1)
	if want := []Kind{JobSubmitted, StageSubmitted, TaskBegan, TaskEnded, StageCompleted, JobEnded}; !slices.Equal(heard, want) {
		t.Errorf("heard %v, want %v", heard, want)
	}
}

func TestPanicOnTheLoopStopsTheDriver(t *testing.T) {
	s, _ := open(t, 1)
	for range 2 {
		_, err := read(s.RunJob(t.Context(), source(1, nil), JobOptions{Listener: func(*Event) { panic("boom") }}))
		if err == nil || !strings.Contains(err.Error(), "internal error in the scheduler: boom") {
			t.Errorf("got %v", err)
		}
	}
}

func TestDeepLineage(t *testing.T) {
	const depth = 5000
	s, _ := open(t, 2)
	root := source(2, nil)
	for id := range rdd.ShuffleID(depth) {
		root, _ = shuffled(id, root)
	}
	stages, err := Stages(root)
	if last := stages[len(stages)-1]; err != nil || last.ID != depth || last.Root != root || !slices.Equal(last.Parents, []int{depth - 1}) {
		t.Errorf("the last stage is %+v, with %v", last, err)
	}
	expect(t, s.RunJob(t.Context(), root, JobOptions{}), 1, 2)
}

func TestAllocationFile(t *testing.T) {
	withFile := func(pools string) (*Scheduler, error) {
		path := filepath.Join(t.TempDir(), "pools.xml")
		if err := os.WriteFile(path, []byte(`<?xml version="1.0"?><allocations>`+pools+`</allocations>`), 0o600); err != nil {
			t.Fatal(err)
		}
		return New(Config{Runner: &runner{}, Cores: 1, Settings: settings.Values{settings.AllocationFile.Key: path}})
	}
	s, err := withFile(`<pool name="etl"><schedulingMode>FAIR</schedulingMode><weight> 3 </weight><minShare>2</minShare></pool>`)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for want, values := range map[protocol.Pool]settings.Values{
		{Name: "etl", Weight: 3, MinShare: 2, Fair: true}: {settings.Pool.Key: "etl"},
		{Name: "etl", Weight: 9, MinShare: 2, Fair: true}: {settings.Pool.Key: "etl", settings.PoolWeight.Key: "9"},
		{Name: "other", Weight: 1}:                        {settings.Pool.Key: "other", settings.FairMode.Key: "FAIR"},
		{Name: "default", Weight: 1, Fair: true}:          {settings.FairMode.Key: "fair"},
		{Name: "default", Weight: 1}:                      nil,
	} {
		if got := s.poolOf(values); got != want {
			t.Errorf("%v gives %+v, want %+v", values, got, want)
		}
	}
	for pools, want := range map[string]string{
		`<pool name="a"/><pool name="a"/>`:                            "repeated",
		`<pool name="a"><weight>-1</weight></pool>`:                   "-1",
		`<pool name="a"><schedulingMode>LIFO</schedulingMode></pool>`: "FIFO or FAIR",
	} {
		if _, err := withFile(pools); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", pools, err)
		}
	}
}

// BenchmarkLocal includes the loop and the slots' goroutines, with tasks that do nothing.
func BenchmarkLocal(b *testing.B) {
	for _, tasks := range []int{1, 1000} {
		b.Run(fmt.Sprint("tasks=", tasks), func(b *testing.B) {
			s, _ := open(b, 2)
			for b.Loop() {
				if _, err := read(s.RunJob(b.Context(), source(tasks, nil), JobOptions{})); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*tasks), "µs/task")
		})
	}
}
