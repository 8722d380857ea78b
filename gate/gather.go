package gate

import (
	"slices"

	"gatehouse/warehouse/result"
)

// measurement is one run's result for a series.
type measurement struct {
	run *result.Run
	*result.Result
}

func (m measurement) worked() bool { return m.Value != nil }

// measured is everything that the runs being judged say about one series.
type measured struct {
	testbed    string
	series     result.Series
	attempts   []measurement // of the change, in order
	references []measurement // of the base commit
}

type (
	seriesID struct{ testbed, key string }
	suiteID  struct{ testbed, suite string }
)

// gathered holds the series in the order in which they first appear.
type gathered struct {
	all  []*measured
	byID map[seriesID]*measured
	// jobs holds the job that last measured each suite. Earlier jobs add
	// evidence, but use up no attempts.
	jobs map[suiteID]string
}

func gather(runs []result.Run) gathered {
	g := gathered{byID: map[seriesID]*measured{}, jobs: lastJobs(runs)}
	for i := range runs {
		run := &runs[i]
		for j := range run.Results {
			res := &run.Results[j]
			id := seriesID{run.Testbed, res.Key()}
			m := g.byID[id]
			if m == nil {
				m = &measured{testbed: run.Testbed, series: res.Series}
				g.byID[id], g.all = m, append(g.all, m)
			}
			if run.Role == result.Reference {
				m.references = append(m.references, measurement{run, res})
			} else {
				m.attempts = append(m.attempts, measurement{run, res})
			}
		}
	}
	return g
}

func (g gathered) find(testbed string, series result.Series) *measured {
	return g.byID[seriesID{testbed, series.Key()}]
}

func lastJobs(runs []result.Run) map[suiteID]string {
	jobs := map[suiteID]string{}
	for _, run := range runs {
		if run.Role != result.Reference {
			jobs[suiteID{run.Testbed, run.Suite}] = run.Job
		}
	}
	return jobs
}

// current keeps the measurements of the last job.
func (g gathered) current(measurements []measurement) []measurement {
	return slices.DeleteFunc(slices.Clone(measurements), func(m measurement) bool { return m.run.Job != g.jobs[suiteID{m.run.Testbed, m.run.Suite}] })
}

// withPresentBase drops an earlier job's reference runs unless the last job
// measured the same commit: a change's base can move, or be pinned.
func withPresentBase(runs []result.Run) []result.Run {
	jobs, bases := lastJobs(runs), map[suiteID][]string{}
	for _, run := range runs {
		id := suiteID{run.Testbed, run.Suite}
		if job, measured := jobs[id]; run.Role == result.Reference && (!measured || run.Job == job || run.Job == "") {
			bases[id] = append(bases[id], run.Commit)
		}
	}
	return slices.DeleteFunc(slices.Clone(runs), func(run result.Run) bool {
		return run.Role == result.Reference && !slices.Contains(bases[suiteID{run.Testbed, run.Suite}], run.Commit)
	})
}

// ofLastBase keeps the references of the commit that was measured last.
func ofLastBase(references []measurement) []measurement {
	return slices.DeleteFunc(slices.Clone(references), func(m measurement) bool { return m.run.Commit != references[len(references)-1].run.Commit })
}

// inUnit keeps the measurements that have a value in this unit.
func inUnit(measurements []measurement, unit string) []measurement {
	return slices.DeleteFunc(slices.Clone(measurements), func(m measurement) bool { return m.Value == nil || m.Unit != unit })
}

func valuesOf(measurements []measurement) []float64 {
	values := make([]float64, len(measurements))
	for i, m := range measurements {
		values[i] = *m.Value
	}
	return values
}

// pair is the change and its base, measured one after the other.
type pair struct{ change, base measurement }

// pairUp matches each reference with the attempt of the same job and number,
// and returns the attempts that are left. Unnumbered runs pair up from the end,
// and such an attempt stays an attempt.
func pairUp(attempts, references []measurement) (pairs []pair, alone []measurement) {
	alone = slices.Clone(attempts)
	for i, base := range references {
		j := slices.IndexFunc(alone, func(m measurement) bool {
			return m.run.Attempt > 0 && m.run.Attempt == base.run.Attempt && m.run.Job == base.run.Job
		})
		if j >= 0 {
			pairs, alone = append(pairs, pair{alone[j], base}), slices.Delete(alone, j, j+1)
		} else if j = len(attempts) - len(references) + i; base.run.Attempt == 0 && j >= 0 {
			pairs = append(pairs, pair{attempts[j], base})
		}
	}
	return pairs, alone
}
