package gate

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"gatehouse/baselines/fitting"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

// processNoise is how far two processes of one program differ, however long they take turns: each has a memory layout of its own.
var processNoise = stats.Noise{Sigma: 0.015, Freedom: 4}

// paired estimates the difference within pairs, by a trimmed mean: on a busy
// machine a few pairs are far off, and they would swamp a plain one.
func (c *seriesCase) paired() comparison {
	differences, bases := make([]float64, len(c.pairs)), make([]float64, len(c.pairs))
	inTurns, variance := true, 0.0
	for i, p := range c.pairs {
		d := p.difference(c.fit.Cost)
		differences[i], bases[i] = d.Value, c.fit.Cost.Of(*p.base.Value)
		inTurns, variance = inTurns && d.Error > 0, variance+d.Error*d.Error/float64(len(c.pairs))
	}
	// A few pairs can agree by luck; two pairs' worth of the expected noise keeps that from showing a regression.
	expected := stats.Noise{Sigma: math.Sqrt2 * fitting.AssumedNoise, Freedom: 2}
	if c.onMain {
		expected.Sigma = math.Sqrt2 * min(c.fit.Noise.Sigma, fitting.AssumedNoise)
	}
	if inTurns {
		expected = stats.Noise{Sigma: math.Hypot(processNoise.Sigma, math.Sqrt(variance)), Freedom: processNoise.Freedom}
	}
	estimate := stats.TrimmedMean(differences, expected)
	if inTurns {
		// Much of that noise was measured within the pairs, so it is more than a guess.
		estimate.Freedom = max(estimate.Freedom, float64(min(len(c.pairs), 5)-1)+processNoise.Freedom)
	}
	return c.comparisonWith(FromPairs, stats.Median(bases), estimate, estimate.Margin(c.rule.Confidence))
}

// difference is the change's cost less the base's. Where they took turns it is found
// turn by turn, which cancels what the machine did to both, and has an Error.
func (p pair) difference(cost stats.Cost) stats.Estimate {
	const fewestTurns = 5
	if p.change.run.Environment[result.InTurnsKey] != "" {
		turns, base := sampleCosts(cost, []measurement{p.change}), sampleCosts(cost, []measurement{p.base})
		if len(turns) == len(base) && len(turns) >= fewestTurns {
			floats.Sub(turns, base)
			return stats.TrimmedMean(turns, stats.Noise{Sigma: fitting.LeastNoise, Freedom: 1})
		}
	}
	return stats.Estimate{Value: cost.Of(*p.change.Value) - cost.Of(*p.base.Value)}
}
