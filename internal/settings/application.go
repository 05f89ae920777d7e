package settings

import (
	"errors"
	"math"
	"strings"
	"time"
)

// Settings of an application under a cluster manager. Most are what a flag of spark-submit sets.
var (
	AppName = define("spark.app.name", "chert", verbatim,
		"The application's name in the web UI, the event log and a cluster manager's lists (--name).").atStart()
	Queue = define("spark.yarn.queue", "default", verbatim,
		"The YARN queue that the application runs in (--queue).").atStart()
	ExecutorInstances = define("spark.executor.instances", "0", between(0, maxExecutors),
		"How many executors to ask for (--num-executors). 0 is as many as fit under a master, and 2 on YARN.").atStart()
	ExecutorCores = define("spark.executor.cores", "0", between(0, 4096),
		"The cores of each executor (--executor-cores). 0 is all that a worker has free under a master, and 1 on YARN.").atStart()
	ExecutorMemory = define("spark.executor.memory", "0", processMemory,
		"All the memory that each executor may take (--executor-memory), of which 60% is its budget. 0 is its cores' share of the worker's under a master, and the default container on YARN.").atStart()
	DriverMemory = define("spark.driver.memory", "1g", processMemory,
		"The memory of a cluster-mode driver (--driver-memory). If it is set in client mode, it stands for --memory.").atStart()
	MaxCores = define("spark.cores.max", "0", between(0, math.MaxInt32),
		"The most cores that a master gives the application's executors in all (--total-executor-cores). 0 is no limit.").atStart()
	Supervise = define("spark.driver.supervise", "false", boolean,
		"Whether a cluster-mode driver that is lost starts again from the first statement, and so repeats its writes (--supervise).").atStart()
	MaxExecutorFailures = define("spark.executor.maxNumFailures", "10", between(1, math.MaxInt32),
		"How many executors may fail to start, or be killed for their memory, with no job succeeding between, before running jobs fail.").atStart()
	MinRegisteredRatio = define("spark.scheduler.minRegisteredResourcesRatio", "0.8", realBetween(0, 1),
		"The share of the executors that were asked for at the start which the first query waits for.").atStart()
	MaxRegisteredWait = define("spark.scheduler.maxRegisteredResourcesWaitingTime", "3s", durationFrom(0),
		"The longest wait for that share, from when the first executor is there.").atStart()
)

// Settings of dynamic allocation.
var (
	DynamicAllocation = define("spark.dynamicAllocation.enabled", "false", boolean,
		"Whether executors are asked for as tasks wait, and given back when idle. It needs a cluster manager.").atStart()
	MinExecutors = define("spark.dynamicAllocation.minExecutors", "0", between(0, maxExecutors),
		"The fewest executors to keep.").atStart()
	MaxExecutors = define("spark.dynamicAllocation.maxExecutors", "100000", between(1, maxExecutors),
		"The most executors to ask for.").atStart()
	InitialExecutors = define("spark.dynamicAllocation.initialExecutors", "0", between(0, maxExecutors),
		"The executors to start with, if that is more than minExecutors and spark.executor.instances.").atStart()
	AllocationRatio = define("spark.dynamicAllocation.executorAllocationRatio", "1", realBetween(0.001, 1),
		"The share of the waiting and running tasks that there should be slots for.").atStart()
	BacklogTimeout = define("spark.dynamicAllocation.schedulerBacklogTimeout", "1s", durationFrom(0),
		"How long tasks wait before more executors are asked for.").atStart()
	SustainedBacklogTimeout = define("spark.dynamicAllocation.sustainedSchedulerBacklogTimeout", "1s", durationFrom(0),
		"The time between later requests, each twice the last. Unless it is set, it follows schedulerBacklogTimeout.").atStart()
	ExecutorIdleTimeout = define("spark.dynamicAllocation.executorIdleTimeout", "60s", durationFrom(0),
		"How long an executor is idle before it is given back.").atStart()
	CachedIdleTimeout = define("spark.dynamicAllocation.cachedExecutorIdleTimeout", "infinity", durationOrInfinity,
		"The same for an executor that holds cached partitions, which are then computed again when needed.").atStart()
	ShuffleTrackingTimeout = define("spark.dynamicAllocation.shuffleTracking.timeout", "infinity", durationOrInfinity,
		"The same for an executor whose map outputs are still needed and would go with it, as on YARN.").atStart()
)

const maxExecutors = 100_000

// Infinity is the value of a time that never passes.
const Infinity time.Duration = math.MaxInt64

func durationOrInfinity(text string) (time.Duration, error) {
	if strings.EqualFold(text, "infinity") {
		return Infinity, nil
	}
	return durationFrom(0)(text)
}

// processMemory reads a size that is in MiB unless it has a unit, as Spark does.
func processMemory(text string) (int64, error) {
	if text == "0" {
		return 0, nil
	}
	size, err := mebibytes(text)
	if err == nil && size < 16<<20 {
		return 0, errors.New("expected at least 16MiB")
	}
	return size, err
}
