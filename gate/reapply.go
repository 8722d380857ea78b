package gate

import (
	"slices"

	"gatehouse/warehouse/result"
)

// ApplyPolicy applies this policy to the figures of a verdict that was reached under
// another, such as a fork's. Whatever the verdict said about thresholds,
// severities, mutes, acceptances and its own outcome is dropped. What it found undecided or vanished stays so.
func (v *Verdict) ApplyPolicy(policy Policy) {
	v.ReportOnly = policy.ReportOnly
	for i := range v.Series {
		f := &v.Series[i]
		f.applyRule(policy.RuleFor(f.Testbed, f.Series))
	}
	v.recount()
}

// Red reports whether an outcome keeps a change out, unless the gate only reports.
func (o Outcome) Red() bool { return o == Fail || o == Undecided }

func (f *Finding) applyRule(rule Rule) {
	// Only the job knew that it ran the suite, and so that the series has vanished.
	vanished := f.Status == Missing && (f.Blocking || f.Excuse != "")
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
	case cleared && most > f.Threshold:
		f.Status = Unstable
	case f.Status != Regressed || f.Change == nil || reaches(worse, f.Threshold):
	case most < f.Threshold:
		f.Status = Unchanged
	default:
		f.Status = Unstable
	}
	if f.Status == Regressed {
		f.Severity = rule.Tiers.severity(worse)
	}
	f.Undecided = f.Undecided && f.Status == Unstable
	f.Blocking = vanished || rule.blocks(f)
}
