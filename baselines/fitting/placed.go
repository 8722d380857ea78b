package fitting

import (
	"slices"

	"gatehouse/internal/stats"
)

// Placed is for naming the commit of a step, and leaves the level and the noise as they are. It returns
// the fit with each step at the run that made most of it. A last step that then has too few runs after
// it is left out, and so are their costs.
func (f *Fit) Placed() *Fit {
	placed := *f
	placed.Steps = slices.Clone(f.Steps)
	for i, at := range placed.Steps {
		from, to := 0, len(f.Costs)
		if i > 0 {
			from = placed.Steps[i-1]
		}
		if i+1 < len(f.Steps) {
			to = f.Steps[i+1]
		}
		placed.Steps[i] = from + stats.Edge(f.Costs[from:to], at-from, f.Noise.Sigma)
	}
	if last := len(f.Steps) - 1; last >= 0 && len(f.Costs)-placed.Steps[last] < stats.ShortestLevel {
		placed.Steps, placed.Costs = placed.Steps[:last], f.Costs[:placed.Steps[last]]
	}
	return &placed
}
