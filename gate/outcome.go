package gate

import (
	"slices"
)

var worstFirst = []Status{Failed, Regressed, Suspect, Missing, Unstable, Improved, New, Unchanged}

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
