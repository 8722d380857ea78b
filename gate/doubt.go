package gate

import (
	"slices"

	"gatehouse/baselines"
	"gatehouse/warehouse/result"
)

// JobFacts are what a CI job knows and the measurements do not show.
type JobFacts struct {
	SharedStore bool     // the baselines came from a store, whose address may be wrong
	MergeQueue  bool     // the change is an entry of a merge queue
	NotOnMain   []string // the suites that main never runs, which have no history to go by
}

// InDoubt reports whether measuring the base commit beside the change could settle a finding of Judge(in).
func InDoubt(f Finding, in Input, job JobFacts) bool {
	lacksRuns := func(b *baselines.Baseline) bool { return b.Testbed == f.Testbed && len(b.Runs) == 0 }
	lacksBase := func(b *baselines.Baseline) bool { return b.Behind > 0 || b.ByTime }
	switch {
	case f.Status == Regressed:
		return f.Blocking
	case f.Status == New && f.Value != nil:
		return job.SharedStore && slices.ContainsFunc(in.Baselines, lacksRuns) || slices.Contains(job.NotOnMain, f.Suite)
	case f.Status == Unstable && f.Disturbed != "" && f.Value != nil:
		// A disturbance that lasts would meet the base commit too, and one that the change brings would not.
		return true
	case f.Change == nil || *f.Baseline <= 0:
		return false
	case job.MergeQueue && slices.ContainsFunc(in.Baselines, lacksBase):
		// A speed-up in the entry ahead would hide this one's slowdown.
		return true
	}
	return f.Status == Unstable && everyAttemptLooksWorse(f, in.Policy.RuleFor(f.Testbed, f.Series).Tiers.High)
}

// everyAttemptLooksWorse holds the attempts against the level, past the noise or else
// severely so, and against a last run of main that has itself left the band.
func everyAttemptLooksWorse(f Finding, severe float64) bool {
	sign := 1.0 // makes worse positive
	if f.Better == result.Higher {
		sign = -1
	}
	allWorse := func(level, percent float64) bool {
		return !slices.ContainsFunc(f.Values, func(value float64) bool { return sign*100*(value/level-1) < percent })
	}
	least := max(f.Threshold, severe)
	if pastNoise := min(sign*f.Change.Low, sign*f.Change.High) > 0; pastNoise {
		least = f.Threshold
	}
	last := *f.Baseline
	if n := len(f.History.Values); n > 0 && f.History.Values[n-1] > 0 {
		last = f.History.Values[n-1]
	}
	leftBand := f.Band != nil && (last < f.Band.Low || last > f.Band.High)
	return allWorse(*f.Baseline, least) || leftBand && allWorse(last, f.Threshold)
}
