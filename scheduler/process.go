package scheduler

import (
	"context"
	"log/slog"
	"net"

	"github.com/chert-sql/chert/scheduler/internal/executor"
	"github.com/chert-sql/chert/scheduler/internal/worker"
	"github.com/chert-sql/chert/scheduler/internal/yarn"
)

// WorkerConfig describes a worker.
type WorkerConfig = worker.Config

// ServeWorker runs a worker. When ctx ends it decommissions, and returns once its drivers have left or its grace is over.
func ServeWorker(ctx context.Context, listener net.Listener, config WorkerConfig) error {
	return worker.Serve(ctx, listener, config)
}

// ExecutorMain is the whole of the process that WorkerConfig.Command starts.
func ExecutorMain(newRunner executor.NewRunner) error { return executor.Main(newRunner) }

// YARNMaster is the whole of an ApplicationMaster's container. In cluster mode it calls runDriver.
func YARNMaster(ctx context.Context, log *slog.Logger, runDriver yarn.RunDriver) error {
	return yarn.Master(ctx, log, runDriver)
}

// YARNWorker is the whole of an executor's container.
func YARNWorker(ctx context.Context, log *slog.Logger, newRunner executor.NewRunner) error {
	return yarn.Worker(ctx, log, newRunner)
}
