package history

import (
	"slices"

	"github.com/chert-sql/chert/internal/statement"
)

// OfJobs returns what is kept of some jobs: their rows of the tables jobs and stages, and their latest maxTasks of tasks.
func (h *History) OfJobs(ids []int, maxTasks int) (jobs, stages, tasks *statement.Rows) {
	wantedJobs, wantedStages := map[int]bool{}, map[int]bool{}
	for _, id := range ids {
		wantedJobs[id] = true
	}
	jobs = present(h, func() []job {
		return h.jobs.matching(func(j *job) bool {
			for i := 0; wantedJobs[j.id] && i < len(j.stages); i++ {
				wantedStages[j.stages[i]] = true
			}
			return wantedJobs[j.id]
		})
	}, compareJobs, (*job).columns)
	stages = present(h, func() []stage {
		return h.stages.matching(func(s *stage) bool { return wantedStages[s.key.ID] || wantedJobs[s.job] })
	}, compareStages, (*stage).columns)

	h.mutex.Lock()
	attempts := h.tasks.matching(func(a *attempt) bool { return wantedStages[a.stage.ID] || wantedJobs[a.job] })
	h.mutex.Unlock()
	slices.SortFunc(attempts, compareAttempts)
	tasks = present(h, func() []attempt { return attempts[max(0, len(attempts)-maxTasks):] }, compareAttempts, (*attempt).columns)
	return jobs, stages, tasks
}
