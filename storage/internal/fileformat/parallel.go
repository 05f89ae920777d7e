package fileformat

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/chert-sql/chert/internal/task"
)

// waiters is how many calls run at once beyond one for each core, since they mostly wait for files.
const waiters = 8

// Guarded returns a panic of work as an error. Storage's own goroutines need it, since no task or statement recovers for them.
func Guarded(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = task.Recovered(value)
		}
	}()
	return work()
}

// Parallel calls work for 0 to n-1 several at a time, and returns the first error in that order.
func Parallel(n int, work func(i int) error) error {
	if n == 1 {
		return work(0)
	}
	errs := make([]error, n)
	var next atomic.Int64
	var failed atomic.Bool
	var group sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)+waiters) {
		group.Go(func() {
			for !failed.Load() {
				i := int(next.Add(1) - 1)
				if i >= n {
					return
				}
				if errs[i] = Guarded(func() error { return work(i) }); errs[i] != nil {
					failed.Store(true)
				}
			}
		})
	}
	group.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
