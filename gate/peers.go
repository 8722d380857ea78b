package gate

import (
	"fmt"
	"math"
	"slices"

	"gatehouse/baselines"
)

// peerSearch finds the series that can tell a slow machine from slow code.
type peerSearch struct {
	bySuite map[[2]string][]*test
	byFit   map[*baselines.Fit]*test
}

func newPeerSearch(tests []*test) peerSearch {
	s := peerSearch{map[[2]string][]*test{}, map[*baselines.Fit]*test{}}
	for _, t := range tests {
		suite := [2]string{t.Testbed, t.Suite}
		s.bySuite[suite], s.byFit[t.model] = append(s.bySuite[suite], t), t
	}
	return s
}

// relativeTest takes out of t's attempts the shift that its peers had in the
// same runs. It returns nil if the series has no peers that help.
func (s peerSearch) relativeTest(t *test) (*test, []*test) {
	var candidates []*baselines.Fit
	for _, other := range s.bySuite[[2]string{t.Testbed, t.Suite}] {
		// The sizes of one sweep would slow down together, and hide each other.
		if other.Benchmark != t.Benchmark {
			candidates = append(candidates, other.model)
		}
	}
	relative := t.model.Relative(candidates)
	if relative == nil {
		return nil, nil
	}
	var controls []*test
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

// decideByPeers gives a second look to a series whose own noise hides the
// threshold. It can only add regressions, so a change that slows everything is
// still judged on the plain figures.
func (j *judge) decideByPeers(t *test, search peerSearch, more int, cutoff float64) {
	// Something must be slower in fact: making the peers faster is no regression.
	if t.estimate.Beyond(cutoff) <= t.gap || t.distances[0] < t.gap {
		return
	}
	relative, controls := search.relativeTest(t)
	if relative == nil {
		return
	}
	// Show the measured value against the level that the peers predict.
	shown := relative.comparison
	shown.level = t.level + t.estimate.Value - shown.estimate.Value
	switch before := t.Finding; {
	case relative.couldConvict(more):
		if !j.couldBlock(relative, cutoff) {
			t.Finding = before
			return
		}
		j.settle(t.seriesCase, Suspect, shown, cutoff)
		for _, control := range controls {
			control.Remeasure = true
		}
	// The peers were picked for fitting the past, so one attempt is not trusted.
	case len(t.distances) >= confirming && t.estimate.Value >= t.gap && relative.convicts(cutoff) && t.Status != Suspect:
		j.settle(t.seriesCase, Regressed, shown, cutoff)
	default:
		return
	}
	t.Reason = fmt.Sprintf("The baseline is adjusted for the machine's speed, going by %d series that usually move with this one.", len(controls))
}
