package worker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/chert-sql/chert/internal/memory"
	"github.com/chert-sql/chert/internal/rpc"
	"github.com/chert-sql/chert/internal/rpc/wire"
	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/shuffle"
)

// exitDelay is how long an executor has to end by itself, once its connections are closed.
const exitDelay = time.Second

// RunExecutor runs a child process, and relays its connection to the driver, until either side is done.
func (w *worker) RunExecutor(stream wire.Worker_RunExecutorServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	t, err := w.enter(first.Tenant)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(t.ctx)
	defer stop()
	c, err := w.spawn(ctx, t, first.Name, first.Grant)
	if err != nil {
		t.users.Done()
		return fmt.Errorf("it cannot start an executor: %w", err)
	}
	log := w.Log.With("driver", t.name(), "executor", first.Name, "pid", c.pid)
	ended := w.track(t, first.Grant)
	log.Info("an executor started")

	// The clean-up must not wait for a send to a driver that has stopped reading.
	exit := make(chan string, 1)
	go func() {
		defer t.users.Done()
		store := rpc.NewPrivateServer(t.store.ServeExecutor)
		store.Accept(c.store)
		status := c.wait()
		c.hangUp()
		store.Stop()
		shuffle.Sweep(w.Dir)
		log.Info("an executor ended", "status", status)
		ended()
		exit <- "its process ended with " + status
	}()
	go func() {
		defer stop()
		for {
			input, err := stream.Recv()
			if err != nil {
				return
			}
			if _, err := c.driver.Write(input.Data); err != nil {
				return
			}
		}
	}()
	rpc.Pump(c.driver, func(data []byte) error { return stream.Send(&wire.ExecutorOutput{Data: data}) })
	stop()
	return stream.Send(&wire.ExecutorOutput{Exit: new(<-exit)})
}

// child is an executor process, with this side of its two sockets.
type child struct {
	driver, store net.Conn
	pid           int
	wait          func() (status string)
}

// spawn starts an executor that lives until ctx ends. The token goes by standard input, where no other process sees it.
func (w *worker) spawn(ctx context.Context, t *tenant, name string, grant *wire.Grant) (*child, error) {
	values, err := t.settings.With(settings.ExecutorResources.Key, w.Resources)
	if err != nil {
		return nil, err
	}
	spec := &wire.ExecutorSpec{
		Tenant: t.id, Name: name, Token: []byte(w.Token), Dir: []byte(w.Dir), MoreDirs: w.MoreDirs, Settings: values,
		Cores: cmp.Or(grant.GetCores(), int64(w.Cores)), Memory: cmp.Or(memory.LimitWithin(grant.GetMemory()), w.Memory),
	}
	driver, driverEnd, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer driverEnd.Close()
	store, storeEnd, err := socketPair()
	if err != nil {
		return nil, errors.Join(err, driver.Close())
	}
	defer storeEnd.Close()

	c, start := &child{driver: driver, store: store}, w.startProcess
	if w.Runner != nil {
		start = w.startEmbedded
	}
	if err := start(ctx, c, spec, driverEnd, storeEnd); err != nil {
		c.hangUp()
		return nil, err
	}
	return c, nil
}

func (w *worker) startProcess(ctx context.Context, c *child, spec *wire.ExecutorSpec, driverEnd, storeEnd *os.File) error {
	encoded, err := proto.Marshal(spec)
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, w.Command[0], w.Command[1:]...)
	command.Stdin, command.Stderr, command.ExtraFiles = bytes.NewReader(encoded), os.Stderr, []*os.File{driverEnd, storeEnd}
	command.WaitDelay, command.Cancel = exitDelay, func() error {
		c.hangUp()
		return nil
	}
	if err := startWithSlack(command); err != nil {
		return err
	}
	c.pid, c.wait = command.Process.Pid, func() string {
		_ = command.Wait() // The state says more.
		return command.ProcessState.String()
	}
	return nil
}

func (c *child) hangUp() {
	_ = c.driver.Close()
	_ = c.store.Close()
}
