package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/chert-sql/chert/internal/application"
	"github.com/chert-sql/chert/internal/rpc/wire"
	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/repl"
)

// clusterFlags have spark-submit's names. Each is another way to give a setting.
type clusterFlags struct {
	Name               *string `group:"Cluster" placeholder:"TEXT" help:"The application's name."`
	Queue              *string `group:"Cluster" placeholder:"NAME" help:"The YARN queue."`
	NumExecutors       *string `group:"Cluster" placeholder:"N" help:"How many executors to ask for."`
	ExecutorCores      *string `group:"Cluster" placeholder:"N" help:"The cores of each executor."`
	ExecutorMemory     *string `group:"Cluster" placeholder:"SIZE" help:"The memory of each executor."`
	TotalExecutorCores *string `group:"Cluster" placeholder:"N" help:"The most cores to take from a master."`
	DriverMemory       *string `group:"Cluster" placeholder:"SIZE" help:"The driver's memory."`
}

// addTo overrides what --conf has given, as spark-submit does.
func (c *clusterFlags) addTo(conf map[string]string) error {
	for _, flag := range []struct {
		name, key string
		value     *string
		isSize    bool
	}{
		{name: "--name", key: settings.AppName.Key, value: c.Name},
		{name: "--queue", key: settings.Queue.Key, value: c.Queue},
		{"--num-executors", settings.ExecutorInstances.Key, c.NumExecutors, true},
		{"--executor-cores", settings.ExecutorCores.Key, c.ExecutorCores, true},
		{"--executor-memory", settings.ExecutorMemory.Key, c.ExecutorMemory, true},
		{"--total-executor-cores", settings.MaxCores.Key, c.TotalExecutorCores, true},
		{"--driver-memory", settings.DriverMemory.Key, c.DriverMemory, true},
	} {
		if flag.value == nil {
			continue
		}
		if err := checkAsSetting(flag.name, flag.key, *flag.value); err != nil {
			return err
		}
		if n, err := strconv.Atoi(*flag.value); flag.isSize && err == nil && n == 0 {
			return fmt.Errorf("%s must be above 0", flag.name)
		}
		conf[flag.key] = *flag.value
	}
	return nil
}

// checkAsSetting checks the value of a flag that stands for a setting, and names the flag in its error.
func checkAsSetting(flag, key, value string) error {
	if _, err := settings.Values(nil).With(key, value); err != nil {
		return errors.New(strings.Replace(err.Error(), key, flag, 1))
	}
	return nil
}

// takeSetting removes one of Spark's settings that only stands for an option, and returns its value.
func takeSetting(conf map[string]string, key string) string {
	defer delete(conf, key)
	return conf[key]
}

func checkedSettings(conf map[string]string) (values settings.Values, err error) {
	for _, key := range slices.Sorted(maps.Keys(conf)) {
		if values, err = values.With(key, conf[key]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func printWarning(err error) { fmt.Fprint(os.Stderr, repl.Report("warning", err)) }

func printProgress(line string) { fmt.Fprintln(os.Stderr, line) }

// hosting ties a run of scripts, the shell or a server to its application under a cluster manager.
type hosting struct {
	end     context.CancelCauseFunc
	outcome *wire.Outcome
}

// endedError is why the cluster manager has ended the application.
type endedError struct{ error }

func (e endedError) Unwrap() error { return e.error }

// host returns a context that ends with the application, and a function to call once the engine is open.
// Until then Ctrl-C withdraws the application.
func host(ctx context.Context) (_ context.Context, _ *hosting, opened func()) {
	h := &hosting{outcome: &wire.Outcome{Status: exitFailed, Killed: true, Diagnostics: []byte("it was withdrawn before it began")}}
	ctx, h.end = context.WithCancelCause(ctx)
	starting, stop := untilSignal(ctx, os.Interrupt)
	application.Process.Starting = starting
	application.Process.Ended = func(cause error) { h.end(endedError{cause}) }
	application.Process.Outcome = func() *wire.Outcome { return h.outcome }
	return ctx, h, func() {
		if starting.Err() != nil {
			h.end(nil)
		}
		stop()
	}
}

// conclude notes how the run has ended, before the engine closes. It returns what to tell the user.
func (h *hosting) conclude(ctx context.Context, err error, failure string) error {
	if ended, ok := errors.AsType[endedError](context.Cause(ctx)); ok && errors.Is(err, context.Canceled) {
		err = ended
	}
	h.outcome = outcomeOf(err, failure)
	return err
}

// maxDiagnostics is how many characters of an error a cluster manager is given to keep.
const maxDiagnostics = 8000

// outcomeOf describes a run that ended with err. Failure is the report of its last statement that failed.
func outcomeOf(err error, failure string) *wire.Outcome {
	status, report := describe(err)
	if errors.Is(err, repl.ErrFailed) {
		report = failure
	} else if repl.IsClosedOutput(err) {
		report = "its output was closed"
	}
	return &wire.Outcome{Status: int64(status), Killed: status == exitInterrupted, Diagnostics: fmt.Appendf(nil, "%.*s", maxDiagnostics, strings.TrimSpace(report))}
}
