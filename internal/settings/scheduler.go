package settings

import (
	"errors"
	"math"
	"strings"
	"time"
)

// Settings that label a session's jobs and give them their share of the cluster.
var (
	JobDescription = define("spark.job.description", "", verbatim,
		"What system.jobs says of the session's jobs, in place of their SQL.")
	JobGroup = define("spark.jobGroup.id", "", verbatim,
		"The group of the session's jobs, for CANCEL GROUP.")
	JobTags = define("spark.job.tags", "", commaList,
		"The tags of the session's jobs, with commas between, for CANCEL TAG.")
	FairMode = define("spark.scheduler.mode", "FIFO", ParseSchedulingMode,
		"Whether the jobs in the default pool run in order (FIFO) or share it alike (FAIR).")
	Pool = define("spark.scheduler.pool", "default", verbatim,
		"The pool of the session's jobs. Pools share the cluster by weight and minShare.")
	PoolWeight = define("chert.scheduler.pool.weight", "1", between(1, 1_000_000),
		"The weight of the session's pool. Setting it overrides the allocation file.")
	PoolMinShare = define("chert.scheduler.pool.minShare", "0", between(0, 1_000_000),
		"The running tasks that the session's pool gets before weights count. Setting it overrides the allocation file.")
	PoolMode = define("chert.scheduler.pool.mode", "FIFO", ParseSchedulingMode,
		"Whether the jobs in the session's pool run in order (FIFO) or share it alike (FAIR). Setting it overrides the allocation file.")
	SlotWait = define("chert.scheduler.slotWait", "0s", durationFrom(0),
		"How long other tasks may hold every core of an executor before a job that runs no task gets one beside them. 0 is for ever.")
	AllocationFile = define("spark.scheduler.allocation.file", "", verbatim,
		"A file that defines pools, in the format of Spark's fairscheduler.xml.").atStart()
	TaskCores = define("spark.task.cpus", "1", between(1, 4096),
		"The cores that each task takes.")
)

// Settings of failure, locality, speculation and sizes. A job follows those of the session that started it.
var (
	TaskMaxFailures = define("spark.task.maxFailures", "4", between(1, 1000),
		"The failures of one task that fail its job. An error in the SQL or the data is never retried.")
	StageMaxConsecutiveAttempts = define("spark.stage.maxConsecutiveAttempts", "4", between(1, 1000),
		"The attempts at a stage, in a row, that may fail to fetch their input before its job fails.")
	StageMaxAttempts = define("spark.stage.maxAttempts", "0", between(0, math.MaxInt32),
		"The most attempts at a stage for any reason. 0 is no limit.")
	IgnoreDecommissionFetchFailure = define("spark.stage.ignoreDecommissionFetchFailure", "true", boolean,
		"Whether a failure to fetch from a worker that is shutting down goes uncounted.")
	UnregisterOutputOnHost = define("spark.files.fetchFailure.unRegisterOutputOnHost", "false", boolean,
		"Whether one failure to fetch from a worker drops all its map outputs, and not only one executor's.")
	ExecutorWait = define("chert.scheduler.executorWait", "60s", durationFrom(0),
		"How long a job waits while no executor could run its tasks.")
	LocalityWait = define("spark.locality.wait", "300ms", durationFrom(0),
		"The longest wait, at each level of locality, for an executor that is nearer to a task's data.")
	Exclusion = define("spark.excludeOnFailure.enabled", "true", boolean,
		"Whether tasks avoid the executors and workers where tasks have failed. It needs workers.")
	ExclusionTimeout = define("spark.excludeOnFailure.timeout", "1h", durationFrom(time.Millisecond),
		"How long an executor stays excluded from all jobs.")
	UnschedulableTimeout = define("spark.scheduler.excludeOnFailure.unschedulableTaskSetTimeout", "30s", durationFrom(0),
		"How long a task that is excluded from every executor waits for a new one.")
	Speculation = define("spark.speculation", "true", boolean,
		"Whether a slow task gets a copy on another worker. It needs workers.")
	SpeculationInterval = define("spark.speculation.interval", "100ms", durationFrom(time.Millisecond),
		"How often slow tasks are looked for.")
	SpeculationMultiplier = define("spark.speculation.multiplier", "3", realBetween(0, 1000),
		"How many times the median duration makes a task slow.")
	SpeculationQuantile = define("spark.speculation.quantile", "0.9", realBetween(0, 1),
		"The share of a stage's tasks that must have finished before any is copied.")
	SpeculationMinRuntime = define("spark.speculation.minTaskRuntime", "500ms", durationFrom(0),
		"The least time that a task runs before it is copied.")
	MaxMessageSize = define("spark.rpc.message.maxSize", "128", mebibytes,
		"The size at which a stage is too large to send to executors, in MiB unless a unit is given.")
	MaxResultSize = define("spark.driver.maxResultSize", "256MiB", ParseSize,
		"The most bytes of results that wait in memory for their client; more wait on disk. 0 is no limit.")
)

// TaskResource returns the NAME in a key spark.task.resource.NAME.amount, and whether it is such a key.
func TaskResource(key string) (name string, ok bool) {
	name, isResource := strings.CutPrefix(key, "spark.task.resource.")
	name, isAmount := strings.CutSuffix(name, ".amount")
	return name, isResource && isAmount
}

var resourceAmount = between(0, 4096)

// TaskResources returns how many addresses of each named resource a task takes.
func TaskResources(v Values) (amounts map[string]int) {
	for key, text := range v {
		name, ok := TaskResource(key)
		if !ok {
			continue
		}
		if amount, _ := resourceAmount(text); amount > 0 { // With has checked it.
			if amounts == nil {
				amounts = map[string]int{}
			}
			amounts[name] = amount
		}
	}
	return amounts
}

// ExecutorResources lists the named resources of the executor in this process.
var ExecutorResources = define("chert.executor.resources", "", resourceAddresses,
	"The named resources of the executor and their addresses, as in gpu=0,1;fpga=a. Tasks ask with spark.task.resource.NAME.amount.").atStart()

func resourceAddresses(text string) (map[string][]string, error) {
	resources := map[string][]string{}
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' }) {
		name, list, _ := strings.Cut(part, "=")
		addresses, _ := commaList(list)
		if name = strings.TrimSpace(name); name == "" || len(addresses) == 0 || resources[name] != nil {
			return nil, errors.New("expected distinct names with their addresses, such as gpu=0,1;fpga=a")
		}
		resources[name] = addresses
	}
	return resources, nil
}

// ParseSchedulingMode reads FIFO or FAIR.
func ParseSchedulingMode(text string) (fair bool, _ error) { return either("FIFO", "FAIR")(text) }
