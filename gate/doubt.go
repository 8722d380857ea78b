package gate

import (
	"slices"

	"gatehouse/baselines"
	"gatehouse/baselines/fitting"
	"gatehouse/warehouse/result"
)

// InDoubt reports whether history has left a finding of Judge(in) uncleared, so that it
// is to be measured beside the base commit. queued says that the change is in a merge queue.
func InDoubt(f Finding, in Input, queued bool) bool {
	rule, b := in.Policy.RuleFor(f.Testbed, f.Series), in.baselineOf(f.Testbed)
	switch {
	case f.Excuse != "" || rule.FailOn == Never && !f.Blocking || b.Muted(f.Series, in.Now) != nil:
		return false
	case NeedsWholeSuite(f, in):
		return true
	case f.Value == nil:
		return false // the base commit excuses no failure
	case f.Blocking || f.Status == Suspect || f.Status == New || f.Status == Improved || f.BaselineRuns < fitting.ThinBelow:
		return true
	case queued && (b.Behind > 0 || b.ByTime):
		return true // a speed-up in the entry ahead would hide this one's slowdown
	case f.Change == nil:
		return f.Status != Unchanged
	}
	_, worse, most := f.worseRange()
	if f.Status == Unchanged {
		return worse <= -f.Threshold // a runner that is faster today could hide a slowdown
	}
	return rule.FailOn == Low || f.Disturbed != "" || reaches(most, rule.Tiers.start(rule.FailOn))
}

// NeedsWholeSuite reports whether only a whole run of the base commit can tell which series the change has lost.
func NeedsWholeSuite(f Finding, in Input) bool {
	ofSuite := func(run result.Run) bool { return run.Suite == f.Suite }
	return f.Status == Missing || f.Status == New && !slices.ContainsFunc(in.baselineOf(f.Testbed).Runs, ofSuite)
}

func (in Input) baselineOf(testbed string) *baselines.Baseline {
	for _, b := range in.Baselines {
		if b.Testbed == testbed {
			return b
		}
	}
	return &baselines.Baseline{}
}
