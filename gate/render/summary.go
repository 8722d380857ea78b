package render

import (
	"cmp"
	"math"
	"slices"

	"gatehouse/gate"
	"gatehouse/gate/attribution"
	"gatehouse/internal/display"
)

// Summary is a verdict, sorted and counted.
type Summary struct {
	// Series holds every finding, worst first.
	Series []*gate.Finding

	verdict *gate.Verdict
	counts  map[gate.Status]int
	names   display.Names
	rows    []Row
}

// Summarize summarises v, which it does not change.
func Summarize(v *gate.Verdict) *Summary {
	if v == nil {
		v = &gate.Verdict{}
	}
	s := &Summary{verdict: v, names: display.NewNames(), counts: map[gate.Status]int{}}
	for i := range v.Series {
		s.Series = append(s.Series, &v.Series[i])
		s.counts[v.Series[i].Status]++
		s.names.Add(v.Series[i].Testbed, v.Series[i].Series)
	}
	slices.SortStableFunc(s.Series, worseFirst)
	s.rows = s.fold()
	return s
}

var statuses = gate.Statuses()

func statusRank(status gate.Status) int {
	if rank := slices.Index(statuses, status); rank >= 0 {
		return rank
	}
	return statusRank(gate.Unstable)
}

// severityRank is -1 for anything that is not a tier.
func severityRank(severity gate.Severity) int {
	return slices.Index([]gate.Severity{gate.Low, gate.Medium, gate.High, gate.Critical}, severity)
}

func worseFirst(a, b *gate.Finding) int {
	if a.Blocking != b.Blocking {
		if a.Blocking {
			return -1
		}
		return 1
	}
	return cmp.Or(
		cmp.Compare(statusRank(a.Status), statusRank(b.Status)),
		cmp.Compare(severityRank(b.Severity), severityRank(a.Severity)),
		cmp.Compare(magnitude(b), magnitude(a)),
	)
}

func magnitude(f *gate.Finding) float64 {
	if f.Change == nil {
		return 0
	}
	return math.Abs(f.Change.Percent)
}

// Name is the shortest name that tells a series from the others of its metric.
// It is users' text.
func (s *Summary) Name(f *gate.Finding) string { return s.names.Row(f.Testbed, f.Series) }

// Explained returns the finding that an account is about, or nil.
func (s *Summary) Explained(a *attribution.Account) *gate.Finding {
	for _, f := range s.Series {
		if f.Testbed == a.Testbed && f.Benchmark == a.Series.Benchmark && f.Key() == a.Series.Key() {
			return f
		}
	}
	return nil
}

// Total is the number of series with a status.
func (s *Summary) Total(status gate.Status) int { return s.counts[status] }

// Any matches every finding.
func Any(*gate.Finding) bool { return true }

// hasStatus matches the findings of one status.
func hasStatus(status gate.Status) func(*gate.Finding) bool {
	return func(f *gate.Finding) bool { return f.Status == status }
}

func noWorse(f *gate.Finding) bool { return f.Status == gate.Unchanged || f.Status == gate.Improved }

// Pressing reports whether a finding belongs on the first screen.
func Pressing(f *gate.Finding) bool {
	return f.Blocking || f.Undecided || f.Status == gate.Failed || f.Status == gate.Regressed || f.Status == gate.Suspect ||
		f.Status == gate.Unstable && f.Disturbed != ""
}

// Label is a regression's severity, "undecided", or else the status. It never repeats a
// word that it does not know.
func Label(f *gate.Finding) string {
	switch {
	case f.Status == gate.Regressed && severityRank(f.Severity) >= 0:
		return string(f.Severity)
	case f.Status == gate.Unstable && f.Undecided:
		return "undecided"
	case slices.Contains(gate.Statuses(), f.Status):
		return string(f.Status)
	}
	return "unknown"
}
