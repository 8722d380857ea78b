package gate

import (
	"fmt"
	"math"
	"slices"

	"gatehouse/baselines/fitting"
)

// peerSearch finds the series that can tell a slow machine from slow code.
type peerSearch struct {
	bySuite map[suiteID][]*seriesTest
	byFit   map[*fitting.Fit]*seriesTest
}

func newPeerSearch(tests []*seriesTest) peerSearch {
	s := peerSearch{map[suiteID][]*seriesTest{}, map[*fitting.Fit]*seriesTest{}}
	for _, t := range tests {
		suite := suiteID{t.Testbed, t.Suite}
		s.bySuite[suite], s.byFit[t.model] = append(s.bySuite[suite], t), t
	}
	return s
}

// relativeTest takes out of t's attempts the shift that its peers had in the
// same runs. It returns nil if the series has no peers that help.
func (s peerSearch) relativeTest(t *seriesTest) (*seriesTest, []*seriesTest) {
	var candidates []*fitting.Fit
	for _, other := range s.bySuite[suiteID{t.Testbed, t.Suite}] {
		// The sizes of one sweep would slow down together, and hide each other.
		if other.Benchmark != t.Benchmark {
			candidates = append(candidates, other.model)
		}
	}
	relative := t.model.Relative(candidates)
	if relative == nil {
		return nil, nil
	}
	var controls []*seriesTest
	for _, fit := range relative.Peers {
		controls = append(controls, s.byFit[fit])
	}
	var costs []float64
	for _, attempt := range t.alone {
		distances := make([]float64, len(controls))
		for i, control := range controls {
			distances[i] = math.NaN()
			if k := slices.IndexFunc(control.alone, func(m measurement) bool { return m.run == attempt.run }); k >= 0 {
				distances[i] = control.model.Cost.Of(*control.alone[k].Value) - control.model.Level
			}
		}
		cost, ok := relative.Adjust(t.model.Cost.Of(*attempt.Value), distances)
		if !ok {
			return nil, nil
		}
		costs = append(costs, cost)
	}
	return t.newTest(FromPeers, relative.Fit, costs, relative.Level, relative.LevelRuns), controls
}

// testAgainstPeers gives a second look to the series whose own noise hides the
// threshold. It can only add regressions, so a change that slows everything is
// still judged on the plain figures.
func (j *judge) testAgainstPeers(tests []*seriesTest, used int, budget float64) {
	search, cutoff := newPeerSearch(tests), budget/float64(len(tests))
	type secondLook struct {
		plain    *seriesTest
		controls []*seriesTest
	}
	var relatives, unexamined []*seriesTest
	looks := map[*seriesTest]secondLook{}
	for _, t := range tests {
		switch {
		case t.Status == Regressed || t.moved || t.estimate.Beyond(cutoff) <= t.gap:
		// Something must be slower in fact: making the peers faster is no regression.
		case t.distances[0] < t.gap || len(t.distances) < used:
			unexamined = append(unexamined, t)
		default:
			if relative, controls := search.relativeTest(t); relative != nil {
				relatives, looks[relative] = append(relatives, relative), secondLook{t, controls}
			}
		}
	}
	suspects := slices.DeleteFunc(slices.Clone(relatives), func(r *seriesTest) bool {
		plain := looks[r].plain
		return plain.estimate.Value < plain.gap || plain.Status == Suspect || !r.showsRegression(cutoff)
	})
	// Finding peers is slow, so the other series get theirs only if the replay is needed.
	everyone := slices.Clone(relatives)
	for i := 0; len(suspects) > 0 && i < len(unexamined); i++ {
		if relative, _ := search.relativeTest(unexamined[i]); relative != nil {
			everyone = append(everyone, relative)
		}
	}
	// A second look is a second chance of a false alarm, so it gets half the budget.
	confirmed := beyondPastSpikes(suspects, everyone, budget/2)
	for _, relative := range relatives {
		j.decideByPeers(looks[relative].plain, relative, looks[relative].controls, confirmed[relative], j.verdict.MaxAttempts-used, cutoff)
	}
}

func (j *judge) decideByPeers(plain, relative *seriesTest, controls []*seriesTest, confirmed bool, more int, cutoff float64) {
	status, before := Regressed, *plain.seriesCase
	if relative.couldShowRegression(more) && j.couldBlock(relative, cutoff) {
		status = Suspect
		for _, control := range controls {
			control.Remeasure = true
		}
	} else if !confirmed {
		*plain.seriesCase = before // couldBlock has tried a status on it
		return
	}
	// Show the measured value against the level that the peers predict.
	shown := relative.comparison
	shown.level = plain.level + plain.estimate.Value - shown.estimate.Value
	j.settle(plain.seriesCase, status, shown, cutoff)
	plain.Reason = fmt.Sprintf("The baseline is adjusted for the machine's speed, going by %d series that usually move with this one.", len(controls))
}
