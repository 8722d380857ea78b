package gate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"gatehouse/baselines/fitting"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

// Compare judges the runs after against the runs before, with no history and
// whatever their testbeds. It uses Welch's test on the runs' values where each
// side has two runs, and otherwise on their samples, which a note then says.
func Compare(before, after []result.Run, policy Policy) (*Verdict, error) {
	var runs []result.Run
	var testbeds []string
	for i, run := range slices.Concat(before, after) {
		run.ID, _ = run.Identity()
		if !slices.Contains(testbeds, run.Testbed) {
			testbeds = append(testbeds, run.Testbed)
		}
		// Unnumbered, every run after stays an attempt of its own.
		run.Testbed, run.Job, run.Attempt, run.Role = "", "", 0, result.Candidate
		if i < len(before) {
			run.Role, run.Commit = result.Reference, before[len(before)-1].Commit
		}
		runs = append(runs, run)
	}
	if len(testbeds) == 1 {
		for i := range runs {
			runs[i].Testbed = testbeds[0]
		}
	}
	policy.MaxAttempts, policy.MaxPairs = 1, 0
	v, err := (&judge{Input: Input{Runs: runs, Policy: policy}, comparing: true}).run()
	if err != nil {
		return nil, err
	}
	v.Testbeds = testbeds
	if len(testbeds) > 1 {
		v.Notes = append(v.Notes, Note{"testbeds_differ", "The runs are from different hardware (" + listOf(testbeds) + "), so a change need not come from the code."})
	}
	return v, nil
}

// unpaired compares the attempts with the references, without pairing them.
func (c *seriesCase) unpaired() comparison {
	cost := c.fit.Cost
	before, after := cost.OfAll(valuesOf(c.references)), cost.OfAll(c.Values)
	if len(before) == 0 {
		before = c.fit.Costs
	}
	basis := FromRuns
	if len(before) < 2 || len(after) < 2 {
		if oldSamples, newSamples := sampleCosts(cost, c.references), sampleCosts(cost, c.alone); len(oldSamples) > 1 && len(newSamples) > 1 {
			basis, before, after = FromSamples, oldSamples, newSamples
		}
	}
	level, estimate := c.fit.Level, c.fit.Estimate(stat.Mean(after, nil))
	if len(before) > 1 && len(after) > 1 {
		level, estimate = stat.Mean(before, nil), stats.Welch(before, after, fitting.LeastNoise)
	}
	return c.comparisonWith(basis, level, estimate, estimate.Margin(c.rule.Confidence))
}

// sampleCosts returns nothing if a sample is off the scale, as a zero is off a logarithmic one.
func sampleCosts(cost stats.Cost, measurements []measurement) (costs []float64) {
	for _, m := range measurements {
		costs = append(costs, cost.OfAll(m.Samples)...)
	}
	if slices.ContainsFunc(costs, func(c float64) bool { return math.IsNaN(c) || math.IsInf(c, 0) }) {
		return nil
	}
	return costs
}
