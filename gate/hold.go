package gate

import (
	"slices"

	"gatehouse/warehouse/result"
)

// HoldTo judges the figures of a verdict that was reached elsewhere by this
// policy. Whatever the verdict said about thresholds, severities, excuses and
// its own outcome is dropped.
func (v *Verdict) HoldTo(policy Policy) {
	v.ReportOnly = policy.ReportOnly
	for i := range v.Series {
		f := &v.Series[i]
		f.holdTo(policy.RuleFor(f.Testbed, f.Series))
	}
	v.recount()
}

func (f *Finding) holdTo(rule Rule) {
	if f.Excuse != "" {
		f.Excuse, f.Reason = "", ""
	}
	if rule.Better == result.Lower || rule.Better == result.Higher {
		f.Better = rule.Better
	}
	var least, worse, most float64
	if f.Change != nil {
		least, worse, most = f.worseRange()
	}
	f.Threshold, f.Severity, f.Remeasure = rule.Tiers.Low, "", false
	switch cleared := f.Status == Unchanged || f.Status == Improved; {
	case f.Status == Suspect || !slices.Contains(worstFirst, f.Status):
		f.Status = Unstable
	case cleared && least >= f.Threshold:
		f.Status = Regressed
	case cleared && worse >= f.Threshold:
		f.Status = Unstable
	case f.Status == Regressed && f.Change != nil && most < f.Threshold:
		f.Status = Unchanged
	}
	if f.Status == Regressed {
		f.Severity = rule.Tiers.severity(worse)
	}
	f.Blocking = rule.blocks(f)
}

// blocks reports whether a finding turns the gate red, unless it is excused.
func (r Rule) blocks(f *Finding) bool {
	switch f.Status {
	case Failed:
		return true
	case Regressed:
		return f.Severity.rank() >= r.FailOn.rank()
	}
	return slices.Contains(r.AlsoFailOn, f.Status)
}

// recount works out the outcome, the severity and the counts from the findings.
func (v *Verdict) recount() {
	v.Outcome, v.Severity, v.Counts = Pass, "", map[Status]int{}
	for _, status := range worstFirst {
		v.Counts[status] = 0
	}
	for i := range v.Series {
		f := &v.Series[i]
		v.Counts[f.Status]++
		if f.Severity.rank() > v.Severity.rank() {
			v.Severity = f.Severity
		}
		if f.Status == Suspect {
			v.Outcome = Remeasure
		} else if f.Blocking && v.Outcome == Pass {
			v.Outcome = Fail
		}
	}
}
