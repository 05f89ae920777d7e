package scheduler

import (
	"cmp"
	"encoding/xml"
	"os"
	"strings"

	"github.com/chert-sql/chert/internal/settings"
	"github.com/chert-sql/chert/internal/usererr"
	"github.com/chert-sql/chert/scheduler/internal/protocol"
)

const defaultPool = "default"

// describe reads a job's labels, share and policy from its session's settings.
func (s *Scheduler) describe(options JobOptions) *protocol.Job {
	v, onWorkers := options.Settings, s.placement.onWorkers.Load()
	return &protocol.Job{
		Description: cmp.Or(settings.JobDescription.Get(v), options.Description),
		Group:       settings.JobGroup.Get(v),
		Tags:        settings.JobTags.Get(v),
		Pool:        s.poolOf(v),
		Owner:       options.Owner,
		Needs:       protocol.Needs{Cores: settings.TaskCores.Get(v), Resources: settings.TaskResources(v)},
		Policy: protocol.Policy{
			MaxConsecutiveAttempts:  settings.StageMaxConsecutiveAttempts.Get(v),
			MaxStageAttempts:        settings.StageMaxAttempts.Get(v),
			DropHostOnFetchFailure:  settings.UnregisterOutputOnHost.Get(v),
			ForgiveDecommissionLoss: settings.IgnoreDecommissionFetchFailure.Get(v),
			MaxResultBytes:          settings.MaxResultSize.Get(v),
			Push:                    pushPolicy(v),
			MaxTaskFailures:         settings.TaskMaxFailures.Get(v),
			LocalityWait:            settings.LocalityWait.Get(v),
			SlotWait:                settings.SlotWait.Get(v),
			ExecutorWait:            settings.ExecutorWait.Get(v),
			MaxMessageBytes:         settings.MaxMessageSize.Get(v),
			Exclusion:               onWorkers && settings.Exclusion.Get(v),
			ExclusionTimeout:        settings.ExclusionTimeout.Get(v),
			UnschedulableTimeout:    settings.UnschedulableTimeout.Get(v),
			Speculation:             onWorkers && settings.Speculation.Get(v),
			SpeculationInterval:     settings.SpeculationInterval.Get(v),
			SpeculationMultiplier:   settings.SpeculationMultiplier.Get(v),
			SpeculationQuantile:     settings.SpeculationQuantile.Get(v),
			SpeculationMinRuntime:   settings.SpeculationMinRuntime.Get(v),
		},
	}
}

func pushPolicy(v settings.Values) protocol.PushPolicy {
	mode := settings.Push.Get(v)
	policy := protocol.PushPolicy{
		Enabled: mode.Or(true), MaxBlockBytes: settings.PushMaxBlockSize.Get(v), Ratio: settings.PushRatio.Get(v),
		FinalizeTimeout: settings.PushFinalizeTimeout.Get(v), ResultsTimeout: settings.PushResultsTimeout.Get(v),
	}
	if forced := mode.Or(false); !forced {
		policy.MinBlocks = settings.PushMinBlocks.Get(v)
	}
	return policy
}

func (s *Scheduler) poolOf(v settings.Values) protocol.Pool {
	name := cmp.Or(settings.Pool.Get(v), defaultPool)
	pool, defined := s.pools[name]
	if !defined {
		pool = protocol.Pool{Name: name, Weight: 1, Fair: name == defaultPool && settings.FairMode.Get(v)}
	}
	if settings.PoolWeight.Has(v) {
		pool.Weight = settings.PoolWeight.Get(v)
	}
	if settings.PoolMinShare.Has(v) {
		pool.MinShare = settings.PoolMinShare.Get(v)
	}
	if settings.PoolMode.Has(v) {
		pool.Fair = settings.PoolMode.Get(v)
	}
	return pool
}

// readPools reads Spark's fairscheduler.xml, if there is a path.
func readPools(path string) (map[string]protocol.Pool, error) {
	if path == "" {
		return nil, nil
	}
	var file struct {
		XMLName xml.Name `xml:"allocations"`
		Pools   []struct {
			Name     string `xml:"name,attr"`
			Mode     string `xml:"schedulingMode"`
			Weight   uint16 `xml:"weight"`
			MinShare uint16 `xml:"minShare"`
		} `xml:"pool"`
	}
	data, err := os.ReadFile(strings.TrimPrefix(path, "file://"))
	if err == nil {
		err = xml.Unmarshal(data, &file)
	}
	if err != nil {
		return nil, usererr.New("cannot read pools from %s (%s): %v", path, settings.AllocationFile.Key, err)
	}
	pools := map[string]protocol.Pool{}
	for _, p := range file.Pools {
		if _, twice := pools[p.Name]; twice || p.Name == "" {
			return nil, usererr.New("%s has a pool whose name %q is empty or repeated", path, p.Name)
		}
		fair, err := settings.ParseSchedulingMode(cmp.Or(strings.TrimSpace(p.Mode), "FIFO"))
		if err != nil {
			return nil, usererr.New("pool %q in %s has the schedulingMode %q: %v", p.Name, path, p.Mode, err)
		}
		pools[p.Name] = protocol.Pool{Name: p.Name, Weight: max(1, int(p.Weight)), MinShare: int(p.MinShare), Fair: fair}
	}
	return pools, nil
}
