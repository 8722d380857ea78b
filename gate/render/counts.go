package render

import (
	"gatehouse/baselines/fitting"
	"gatehouse/gate"
	"gatehouse/internal/display"
)

// Counts covers the statuses that have no rows on the first screen:
// "412 unchanged", "3 improved", "5 not judged (too noisy)".
func (s *Summary) Counts() []string {
	var counts []string
	add := func(n int, words string) {
		if n > 0 {
			counts = append(counts, display.Number(n)+" "+words)
		}
	}
	add(s.counts[gate.Unchanged], "unchanged")
	add(s.counts[gate.Improved], "improved")
	unstable := s.matching(func(f *gate.Finding) bool { return f.Status == gate.Unstable && !f.Undecided })
	add(s.counts[gate.Unstable]-len(unstable), "undecided")
	add(len(unstable), notJudged(unstable))
	add(s.counts[gate.New], "new")
	add(s.counts[gate.Missing], "missing")
	unknown := len(s.Series)
	for _, status := range gate.Statuses() {
		unknown -= s.counts[status]
	}
	add(unknown, "of unknown status")
	return counts
}

func notJudged(unstable []*gate.Finding) string {
	if why := whyUnstable(unstable); why != "" {
		return "not judged (" + why + ")"
	}
	return "not judged"
}

// whyUnstable gives the reason in a word or two, if all the series have the same.
func whyUnstable(unstable []*gate.Finding) (why string) {
	for i, f := range unstable {
		own := ""
		switch {
		case f.Disturbed != "":
			own = "disturbed"
		case f.Change == nil:
		case f.Pairs == 0 && f.Basis == gate.FromHistory && f.BaselineRuns < fitting.ThinBelow:
			own = "too little history"
		case f.Change.Low*f.Change.High <= 0:
			own = "too noisy"
		}
		if i > 0 && own != why {
			return ""
		}
		why = own
	}
	return why
}
