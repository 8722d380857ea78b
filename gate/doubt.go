package gate

import (
	"gatehouse/baselines"
	"gatehouse/baselines/fitting"
)

// InDoubt reports whether history has left a finding of Judge(in) uncleared, so that it
// is to be measured beside the base commit.
func InDoubt(f Finding, in Input) bool {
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
	case f.Change == nil:
		return f.Status != Unchanged
	}
	_, worse, most := f.worseRange()
	if f.Status == Unchanged {
		return worse <= -f.Threshold // a runner that is faster today could hide a slowdown
	}
	return rule.FailOn == Low || f.Disturbed != "" || reaches(most, rule.Tiers.start(rule.FailOn))
}

// NeedsWholeSuite reports whether only a whole run of the base commit can tell what the change has lost or slowed.
func NeedsWholeSuite(f Finding, in Input) bool {
	return f.Status == Missing || f.Value != nil && f.Pinned == "" && !in.baselineOf(f.Testbed).RanAtBase(f.Suite)
}

func (in Input) baselineOf(testbed string) *baselines.Baseline {
	for _, b := range in.Baselines {
		if b.Testbed == testbed {
			return b
		}
	}
	return &baselines.Baseline{}
}
