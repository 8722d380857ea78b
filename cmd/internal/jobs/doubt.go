package jobs

import (
	"slices"

	"gatehouse/baselines"
	"gatehouse/cmd/internal/config"
	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

// inDoubt reports whether measuring the base commit could settle a finding.
func (r *review) inDoubt(f gate.Finding) bool {
	switch {
	case f.Status == gate.Regressed:
		return f.Blocking
	case f.Status == gate.New && f.Value != nil:
		return r.storeHasNoBaseline(f.Testbed) || r.neverRunsOnMain(f.Suite)
	case f.Status == gate.Unstable && f.Disturbed != "" && f.Value != nil:
		// A disturbance that lasts would meet the base commit too, and one that the change brings would not.
		return true
	case f.Change == nil || *f.Baseline <= 0:
		return false
	case r.queuedOnUnmeasuredBase():
		return true
	}
	return f.Status == gate.Unstable && looksWorse(f, r.in.Policy.RuleFor(f.Testbed, f.Series).Tiers.High)
}

// storeHasNoBaseline is true on a new testbed, and also with the wrong store.
func (r *review) storeHasNoBaseline(testbed string) bool {
	return r.StoreAddress() != "" && slices.ContainsFunc(r.in.Baselines, func(b *baselines.Baseline) bool { return b.Testbed == testbed && len(b.Runs) == 0 })
}

// neverRunsOnMain is true of a suite that has only the base commit to be compared with.
func (r *review) neverRunsOnMain(suite string) bool {
	return slices.ContainsFunc(r.change.suites, func(s config.Suite) bool { return s.Name == suite && !s.RunsOn(config.OnMain, config.Nightly) })
}

// queuedOnUnmeasuredBase is true behind another entry of a merge queue, whose
// speed-up would otherwise hide this one's slowdown.
func (r *review) queuedOnUnmeasuredBase() bool {
	return r.Event.Name == "merge_group" && slices.ContainsFunc(r.in.Baselines, func(b *baselines.Baseline) bool { return b.Behind > 0 || b.ByTime })
}

// looksWorse reports whether every attempt is worse than the level, past the noise or else
// severely so, or worse than a last run of main that has itself left the band.
func looksWorse(f gate.Finding, severe float64) bool {
	allWorse := func(level, percent float64) bool {
		return !slices.ContainsFunc(f.Values, func(value float64) bool { return worseBy(f, 100*(value/level-1)) < percent })
	}
	least := max(f.Threshold, severe)
	if pastNoise := min(worseBy(f, f.Change.Low), worseBy(f, f.Change.High)) > 0; pastNoise {
		least = f.Threshold
	}
	last := *f.Baseline
	if n := len(f.History.Values); n > 0 && f.History.Values[n-1] > 0 {
		last = f.History.Values[n-1]
	}
	leftBand := f.Band != nil && (last < f.Band.Low || last > f.Band.High)
	return allWorse(*f.Baseline, least) || leftBand && allWorse(last, f.Threshold)
}

// worseBy turns a percentage in the metric's own terms so that worse is positive.
func worseBy(f gate.Finding, percent float64) float64 {
	if f.Better == result.Higher {
		return -percent
	}
	return percent
}
