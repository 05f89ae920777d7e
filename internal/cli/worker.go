package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/chert-sql/chert/engine/executor"
	"github.com/chert-sql/chert/internal/memory"
	"github.com/chert-sql/chert/internal/rpc"
	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/scheduler"
)

type workerCommand struct {
	Listen    string        `default:"127.0.0.1:7078" placeholder:"HOST:PORT" help:"Where to listen. The default, ${default}, is for this machine alone; 0.0.0.0:7078 is for any. Port 0 picks a free one."`
	Master    string        `placeholder:"URL" help:"Register with the master at chert://HOST:PORT, which then shares --cores and --memory among applications."`
	Advertise string        `placeholder:"HOST[:PORT]" help:"With --master, where others reach this worker. The default is --listen's address, or for 0.0.0.0 the one that reaches the master."`
	Dir       string        `placeholder:"DIR" help:"Where shuffle data goes. The default is the system's folder for temporary files."`
	Cores     *int          `placeholder:"N" help:"Tasks that each driver may run here at once. The default is one for each core."`
	Memory    *size         `placeholder:"SIZE" help:"The memory budget of each driver's executor. The default is 60% of the machine's or cgroup's. With --master, the memory to offer, by default all."`
	Resources string        `placeholder:"LIST" help:"Named resources and their addresses, as in gpu=0,1;fpga=a."`
	Grace     time.Duration `default:"30s" help:"How long drivers have, after SIGTERM or Ctrl-C, to finish tasks and move data away."`
}

// workerOverhead is the budget of the worker itself, which holds only blocks that are passing through.
const workerOverhead = 1 << 30

func (c *workerCommand) Run(ctx context.Context) error {
	config, err := c.config()
	if err != nil {
		return usageError{err}
	}
	token, source, err := rpc.LoadToken()
	if err != nil {
		return usageError{err}
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	config.Token, config.Command = token, []string{program, "executor"}
	listener, err := listen(c.Listen, rpc.DefaultPort)
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := c.join(&config, listener.Addr().(*net.TCPAddr)); err != nil {
		return usageError{err}
	}
	memory.TuneCollector(workerOverhead)
	runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), config.Cores)) // Spare threads would spin at each message, on cores that executors need.
	ctx, stop := untilSignal(ctx, os.Interrupt)
	defer stop()
	config.Log.Info("listening", "address", listener.Addr(), "version", version(), "cores", config.Cores, "dir", config.Dir, "token", source)
	return scheduler.ServeWorker(ctx, listener, config)
}

// join says which master to register with, and under what address.
func (c *workerCommand) join(config *scheduler.WorkerConfig, bound *net.TCPAddr) (err error) {
	if c.Master == "" {
		if c.Advertise != "" {
			return errors.New("--advertise needs --master")
		}
		return nil
	}
	if config.Master, err = scheduler.MasterAddress(c.Master); err != nil {
		return err
	}
	if config.Offered = memory.OfMachine(); c.Memory != nil {
		config.Offered = int64(*c.Memory)
	}
	port := strconv.Itoa(bound.Port)
	if c.Advertise != "" {
		config.Advertised, err = rpc.ParseAddressOr(c.Advertise, port)
		return err
	}
	host, _, _ := net.SplitHostPort(c.Listen)
	if bound.IP.IsUnspecified() {
		host = ""
	}
	config.Advertised = net.JoinHostPort(strings.ToLower(host), port)
	if master, _, _ := net.SplitHostPort(config.Master); bound.IP.IsLoopback() && master != "localhost" && !net.ParseIP(master).IsLoopback() {
		config.Log.Warn("only this machine can reach this worker; --listen 0.0.0.0:" + port + " lets the rest of the cluster")
	}
	return nil
}

func (c *workerCommand) config() (config scheduler.WorkerConfig, err error) {
	config = scheduler.WorkerConfig{
		Dir: cmp.Or(c.Dir, os.TempDir()), Cores: runtime.GOMAXPROCS(0), Resources: c.Resources, Grace: c.Grace,
		Log: slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}
	if c.Cores != nil {
		if config.Cores = *c.Cores; config.Cores < 1 || config.Cores > 4096 {
			return config, errors.New("--cores must be from 1 to 4096")
		}
	}
	if config.Memory, err = memoryBudget(c.Memory); err != nil {
		return config, err
	}
	if c.Grace < 0 {
		return config, errors.New("--grace is negative")
	}
	if err := checkAsSetting("--resources", settings.ExecutorResources.Key, c.Resources); err != nil {
		return config, err
	}
	if err := checkWritable(config.Dir); err != nil {
		return config, fmt.Errorf("cannot keep shuffle data in %s: %w", config.Dir, err)
	}
	return config, nil
}

func checkWritable(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	probe, err := os.MkdirTemp(dir, "chert-probe-")
	if err != nil {
		return err
	}
	return os.Remove(probe)
}

// executorCommand is how a worker starts its children.
type executorCommand struct{}

func (executorCommand) Run() error { return executor.Main() }
