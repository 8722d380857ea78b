package render

import (
	"fmt"
	"slices"

	"gatehouse/gate"
	"gatehouse/internal/display"
)

// Counts covers the statuses that have no rows on the first screen:
// "412 unchanged", "3 improved", "5 too noisy to see 5%".
func (s *Summary) Counts() []string {
	var counts []string
	add := func(n int, words string) {
		if n > 0 {
			counts = append(counts, display.Number(n)+" "+words)
		}
	}
	add(s.counts[gate.Unchanged], "unchanged")
	add(s.counts[gate.Improved], "improved")
	add(s.counts[gate.Unstable], s.tooNoisy())
	add(s.counts[gate.New], "new")
	add(s.counts[gate.Missing], "missing")
	unknown := len(s.Series)
	for _, status := range gate.Statuses() {
		unknown -= s.counts[status]
	}
	add(unknown, "of unknown status")
	return counts
}

func (s *Summary) tooNoisy() string {
	var thresholds []float64
	for _, f := range s.Series {
		if f.Status == gate.Unstable {
			thresholds = append(thresholds, f.Threshold)
		}
	}
	if thresholds = slices.Compact(thresholds); len(thresholds) == 1 && thresholds[0] > 0 && display.Finite(thresholds[0]) {
		return s.whyUnstable(Any, fmt.Sprintf("too noisy to see %.3g%%", thresholds[0]))
	}
	return s.whyUnstable(Any, "too noisy to judge")
}

// whyUnstable names noise only if no matching unstable series failed, was
// disturbed, or changed by more than its noise and still could not be decided.
func (s *Summary) whyUnstable(match func(*gate.Finding) bool, noisy string) string {
	unstable := slices.DeleteFunc(slices.Clone(s.Series), func(f *gate.Finding) bool { return f.Status != gate.Unstable || !match(f) })
	if !slices.ContainsFunc(unstable, func(f *gate.Finding) bool { return f.Disturbed == "" }) {
		return "disturbed"
	}
	if slices.ContainsFunc(unstable, func(f *gate.Finding) bool {
		return f.Value == nil || f.Disturbed != "" || f.Change != nil && f.Change.Low*f.Change.High > 0 && magnitude(f) >= f.Threshold
	}) {
		return "undecided"
	}
	return noisy
}
