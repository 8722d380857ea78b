package trends

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/warehouse/result"
)

// Spans are the days over which a suite's trend is given.
var Spans = [3]int{7, 30, 90}

// Suite is the trend of one suite on one testbed: the geometric mean of its gated series.
type Suite struct {
	Testbed, Name string
	Series        int
	Last          time.Time
	Changes       [len(Spans)]*Trend // nil where the history is too short
	// Gains holds a figure for each day up to now: the percent better than on the first.
	Gains []float64
}

// Trend is a change of a suite.
type Trend struct {
	Worse  float64 // in percent; negative for the better
	Steady bool    // it is small, or within the noise
}

const steadyBelow = 1 // percent

func suiteKey(s *baselines.Standing) [2]string { return [2]string{s.Testbed, s.Suite} }

// Suites gives the trend of each that was measured in the last 30 days.
func Suites(a *baselines.Account) (suites []Suite) {
	ratios := slices.DeleteFunc(slices.Clone(a.Standings), func(s *baselines.Standing) bool { return !s.Gated() || slices.Min(s.Past.Values) <= 0 })
	for _, members := range groups(ratios, suiteKey) {
		if slices.ContainsFunc(members, func(s *baselines.Standing) bool { return a.Now.Sub(s.LastTime) <= 30*day }) {
			suites = append(suites, suiteOf(members, a.Now))
		}
	}
	slices.SortStableFunc(suites, func(a, b Suite) int {
		return cmp.Or(cmp.Compare(b.weight(), a.weight()), cmp.Compare(a.Testbed, b.Testbed), cmp.Compare(a.Name, b.Name))
	})
	return suites
}

// weight puts the suites that got worse first, then those that got better.
func (s Suite) weight() float64 {
	switch week := s.Changes[0]; {
	case week == nil || week.Steady:
		return 0
	case week.Worse < 0:
		return min(-week.Worse, 100) / 1000
	default:
		return week.Worse
	}
}

// inUse is false for a series that its suite has gone on without.
func inUse(s *baselines.Standing) bool { return s.Past.Current || !s.Silent }

func suiteOf(members []*baselines.Standing, now time.Time) Suite {
	s := Suite{Testbed: members[0].Testbed, Name: members[0].Suite}
	began, noise := now, 0.0
	for _, member := range members {
		if inUse(member) {
			// The series of a suite share their machine, so more of them need not average the noise out.
			_, runs := member.LevelAt(member.LastTime)
			s.Series, noise = s.Series+1, noise+member.Noise/100*math.Sqrt(2/float64(runs))
		}
		if member.LastTime.After(s.Last) {
			s.Last = member.LastTime
		}
		if member.Time(0).Before(began) {
			began = member.Time(0)
		}
	}
	noise /= float64(max(s.Series, 1))

	// Rates fall by the percent that they would show themselves; all else counts as time does.
	rates := !slices.ContainsFunc(members, func(s *baselines.Standing) bool { return s.Better != result.Higher })
	worse := func(cost float64) float64 {
		if rates {
			return -100 * math.Expm1(min(-cost, 200))
		}
		return 100 * math.Expm1(min(cost, 200))
	}
	index := chain(members, now, min(int(now.Sub(began)/day), Spans[2]))
	for _, cost := range index {
		s.Gains = append(s.Gains, 0-worse(cost))
	}
	for i, days := range Spans {
		span := time.Duration(days) * day
		// A figure needs history for three quarters of its span, and a run within it.
		if last := len(index) - 1; now.Sub(began) >= span*3/4 && now.Sub(s.Last) < span {
			cost := index[last] - index[max(last-days, 0)]
			s.Changes[i] = &Trend{Worse: worse(cost), Steady: math.Abs(worse(cost)) < steadyBelow || math.Abs(cost) < 2*noise}
		}
	}
	return s
}

// chain adds up each day's mean change of cost, over the series that were there
// both before and on that day. So one that comes or goes moves nothing.
func chain(members []*baselines.Standing, now time.Time, days int) []float64 {
	sums, counts := make([]float64, days+1), make([]float64, days+1)
	for _, s := range members {
		was, had := 0.0, 0
		for d := range sums {
			when := now.Add(-time.Duration(days-d) * day)
			level, runs := s.LevelAt(when)
			if had > 0 && (inUse(s) || s.LastTime.After(when.Add(-day))) {
				change := math.Log(level) - math.Log(was)
				if s.Better == result.Higher {
					change = -change
				}
				sums[d], counts[d] = sums[d]+change, counts[d]+1
			}
			was, had = level, runs
		}
	}
	for d := 1; d <= days; d++ {
		sums[d] = sums[d-1] + sums[d]/max(counts[d], 1)
	}
	return sums
}
