package scheduler

import (
	"context"
	"slices"

	"github.com/chert-sql/chert/internal/application"
	"github.com/chert-sql/chert/internal/rdd"
	"github.com/chert-sql/chert/internal/rpc"
	"github.com/chert-sql/chert/internal/task"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/scheduler/internal/files"
	"github.com/chert-sql/chert/scheduler/internal/lineage"
	"github.com/chert-sql/chert/scheduler/internal/peers"
	"github.com/chert-sql/chert/shuffle"
)

// Workers says how a driver uses peers, whether they are listed from the start or added later.
type Workers struct {
	// Addresses are as rpc.ParseAddress gives them. If there are any, no task ever runs in this process.
	Addresses []string
	// Manager, if it is not nil, grants the workers in their place. The scheduler closes it.
	Manager application.Client
	// Results keeps the rows that come from workers.
	Results *shuffle.Store
	// Access lists the files that a stage's tasks read and the folders that they write into.
	Access func(*task.Stage) FileAccess
	// Warn hears, before New returns, of each listed worker that cannot be used while others can.
	Warn func(error)
}

// FileAccess is what the tasks of a stage may ask the driver for.
type FileAccess = files.Access

// change runs one change of the workers at a time, and returns when listeners have heard of it.
func (s *Scheduler) change(ctx context.Context, address string, do func(context.Context, *peers.Manager, string) error) error {
	p := s.placement
	if p.leased != nil {
		return usererr.New("the cluster manager chooses this driver's workers").WithHint("start or stop the worker itself")
	}
	address, err := rpc.ParseAddress(address)
	if err != nil {
		return usererr.New("%v", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.closed, cancel)()
	defer s.Sync()
	p.changing.Lock()
	defer p.changing.Unlock()
	if p.closed.Err() != nil {
		return errClosed
	}
	manager, err := p.manager()
	if err != nil {
		return err
	}
	return do(ctx, manager, address)
}

// AddWorker returns once a worker takes tasks. If they ran in this process until now, they
// no longer do, and what they had stored here is computed again when it is needed.
func (s *Scheduler) AddWorker(ctx context.Context, address string) error {
	return s.change(ctx, address, func(ctx context.Context, manager *peers.Manager, address string) error {
		if err := manager.Add(ctx, address); err != nil {
			return err
		}
		if !s.placement.onWorkers.Swap(true) {
			s.placement.local.Retire(s.Sync)
		}
		return nil
	})
}

// RemoveWorker lets a worker's tasks finish, moves its map outputs to the others, and leaves it.
// After the last, a driver that began without workers runs tasks itself again, and reports that.
func (s *Scheduler) RemoveWorker(ctx context.Context, address string) (localAgain bool, err error) {
	err = s.change(ctx, address, func(ctx context.Context, manager *peers.Manager, address string) error {
		p := s.placement
		if localAgain = p.local != nil && slices.Equal(manager.Listed(), []string{address}); localAgain {
			p.onWorkers.Store(false)
			defer p.local.Rejoin()
		}
		return manager.Remove(ctx, address)
	})
	return localAgain, err
}

// Ready returns an error that says why, if tasks are to run on workers and none can be used.
// Under a cluster manager it waits for one. If none is granted yet, it asks for them near the input of the lineage that sketch returns.
func (s *Scheduler) Ready(ctx context.Context, sketch func() *rdd.RDD) error {
	if manager := s.placement.leased; manager != nil {
		defer s.Sync()
		return manager.Ready(ctx, func() map[string]int { return lineage.Near(sketch()) })
	}
	if s.Capacity().Executors > 0 || !s.placement.onWorkers.Load() {
		return nil
	}
	defer s.Sync()
	return s.placement.workers.Load().manager.Ready(ctx)
}
