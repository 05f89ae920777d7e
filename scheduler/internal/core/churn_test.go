package core

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/chert-sql/chert/internal/task"
	"github.com/chert-sql/chert/scheduler/internal/protocol"
)

func TestLostExecutorsAreForgotten(t *testing.T) {
	c := New(protocol.Config{})
	heapAfter := func(first, end int) int64 {
		for i := first; i < end; i++ {
			at := task.Location{Executor: fmt.Sprint("x", i), Host: fmt.Sprint("h", i)}
			c.Step(0, protocol.ExecutorRegistered{Executor: protocol.Executor{Location: at, Cores: 1, Service: true}})
			c.Step(0, protocol.HostRemoved{Host: at.Host})
		}
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		return int64(memory.HeapAlloc)
	}
	const warmUp, executors = 2000, 30_000
	before := heapAfter(0, warmUp)
	if kept := heapAfter(warmUp, warmUp+executors) - before; kept > 8*executors {
		t.Errorf("%d bytes are kept for each lost executor", kept/executors)
	}
	runtime.KeepAlive(c)
}
