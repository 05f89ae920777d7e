package scheduler

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/chert-sql/chert/internal/rpc"
	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/internal/task"
	"github.com/chert-sql/chert/scheduler/internal/backend"
	"github.com/chert-sql/chert/scheduler/internal/cluster"
	"github.com/chert-sql/chert/scheduler/internal/leased"
	"github.com/chert-sql/chert/scheduler/internal/local"
	"github.com/chert-sql/chert/scheduler/internal/peers"
	"github.com/chert-sql/chert/scheduler/internal/protocol"
	"github.com/chert-sql/chert/scheduler/internal/remote"
)

// placement is the backend that runs tasks either in this process or on workers, never on both:
// workers could not fetch from here. It costs a local run nothing until a worker is added.
type placement struct {
	backend.Driver
	config Config
	local  *local.Backend // Nil if workers were listed from the start.

	leased *leased.Manager // Nil without a cluster manager.

	workers   atomic.Pointer[workerBackend]
	onWorkers atomic.Bool // Stages cross a network, and there may be other executors to turn to.

	changing sync.Mutex // Held while a worker is added or removed.
	closed   context.Context
	close    context.CancelFunc
}

type workerBackend struct {
	*remote.Backend
	manager *peers.Manager // Nil under a cluster manager.
}

func newPlacement(config Config) *placement {
	p := &placement{config: config}
	p.closed, p.close = context.WithCancel(context.Background())
	if len(config.Workers.Addresses) == 0 && config.Workers.Manager == nil {
		executor := protocol.Executor{Cores: config.Cores, Memory: config.Memory, Resources: settings.ExecutorResources.Get(config.Settings)}
		p.local = local.New(executor, config.Runner)
	}
	p.onWorkers.Store(p.local == nil)
	return p
}

func (p *placement) Start(driver backend.Driver) error {
	p.Driver = driver
	if p.local != nil {
		return p.local.Start(driver)
	}
	if p.config.Workers.Manager != nil {
		return p.startApplication()
	}
	_, err := p.manager()
	return err
}

// manager starts the remote backend when it is first needed.
func (p *placement) manager() (*peers.Manager, error) {
	if w := p.workers.Load(); w != nil {
		return w.manager, nil
	}
	workers, values := p.config.Workers, p.config.Settings
	manager, err := peers.New(peers.Config{Addresses: workers.Addresses, Settings: values, Warn: workers.Warn})
	if err != nil {
		return nil, err
	}
	w := &workerBackend{p.newRemote(manager), manager}
	p.workers.Store(w)
	return manager, w.Start(p)
}

func (p *placement) newRemote(manager cluster.Manager) *remote.Backend {
	workers := p.config.Workers
	return remote.New(remote.Config{Manager: manager, Pulse: rpc.NewPulse(p.config.Settings), Results: workers.Results, Access: workers.Access})
}

// Abort is the remote backend's. That no worker can be used is nothing to jobs that run here.
func (p *placement) Abort(cause error) {
	if p.onWorkers.Load() {
		p.Driver.Abort(cause)
	}
}

func (p *placement) of(executor string) backend.Backend {
	if local.Names(executor) {
		return p.local
	}
	return p.workers.Load()
}

func (p *placement) Launch(executor string, t *task.Task)   { p.of(executor).Launch(executor, t) }
func (p *placement) Kill(executor string, id task.ID)       { p.of(executor).Kill(executor, id) }
func (p *placement) DropResult(executor string, id task.ID) { p.of(executor).DropResult(executor, id) }
func (p *placement) KillExecutor(executor string)           { p.of(executor).KillExecutor(executor) }

func (p *placement) FetchResult(ctx context.Context, executor string, t *task.Task) (task.Block, error) {
	return p.of(executor).FetchResult(ctx, executor, t)
}

func (p *placement) ForgetStage(key task.StageKey) {
	if w := p.workers.Load(); w != nil {
		w.ForgetStage(key)
	}
}

func (p *placement) FinalizeMerge(request protocol.FinalizeMerge) {
	p.workers.Load().FinalizeMerge(request)
}

func (p *placement) Release(garbage task.Garbage) {
	if p.local != nil {
		p.local.Release(garbage)
	}
	if w := p.workers.Load(); w != nil {
		w.Release(garbage)
	}
}

func (p *placement) Close() (err error) {
	p.close()
	p.changing.Lock()
	defer p.changing.Unlock()
	if w := p.workers.Load(); w != nil {
		err = w.Close()
	}
	if p.local != nil {
		err = errors.Join(err, p.local.Close())
	}
	if manager := p.config.Workers.Manager; manager != nil {
		err = errors.Join(err, manager.Close())
	}
	return err
}
