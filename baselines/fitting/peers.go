package fitting

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"gatehouse/internal/stats"
)

const (
	// peerCount lets two peers change for reasons of their own without moving the median.
	peerCount = 5
	// mostPeersTried bounds the search in a suite of thousands.
	mostPeersTried = 200
)

// Relative is a series seen against its peers: the series that have moved with
// it from run to run, as happens when runs land on faster and slower machines.
type Relative struct {
	*Fit         // of the series' cost less what its peers predict
	Peers []*Fit // those given to Relative
	slope float64
}

// Relative picks f's peers among fits of the same baseline. It returns nil
// unless they account for at least half of f's variance.
func (f *Fit) Relative(candidates []*Fit) *Relative {
	if len(f.Costs) < MostLevelRuns || len(candidates) < peerCount {
		return nil
	}
	r := &Relative{Peers: f.closest(candidates)}
	if len(r.Peers) < peerCount {
		return nil
	}
	residuals, distances := make([][]float64, peerCount), make([][]float64, peerCount)
	for i, peer := range r.Peers {
		residuals[i], distances[i] = f.align(peer, peer.Residuals), f.align(peer, peer.Costs)
		for j := range distances[i] {
			distances[i][j] -= peer.Level
		}
	}
	var together, alone float64
	for run, residual := range f.Residuals {
		if shift, ok := sharedShift(column(residuals, run)); ok {
			together, alone = together+shift*stats.Clamp(residual, stats.Stray*f.Noise.Sigma), alone+shift*shift
		}
	}
	if together <= 0 {
		return nil
	}
	r.slope = together / alone
	var adjusted []float64
	var runs []int
	for run, cost := range f.Costs {
		if cost, ok := r.Adjust(cost, column(distances, run)); ok {
			adjusted, runs = append(adjusted, cost), append(runs, f.Runs[run])
		}
	}
	if len(adjusted) < MostLevelRuns {
		return nil
	}
	r.Fit = fitCosts(adjusted, stats.Noise{})
	r.Cost, r.Runs = f.Cost, runs
	if r.Noise.Sigma > f.Noise.Sigma/math.Sqrt2 {
		return nil
	}
	return r
}

// Adjust takes out of a cost what the peers predict, given how far each of
// them was from its level in the same run (NaN where it was not measured).
func (r *Relative) Adjust(cost float64, peerDistances []float64) (float64, bool) {
	shift, ok := sharedShift(peerDistances)
	return cost - r.slope*shift, ok
}

func sharedShift(distances []float64) (float64, bool) {
	known := slices.DeleteFunc(slices.Clone(distances), math.IsNaN)
	if len(known) <= peerCount/2 {
		return 0, false
	}
	return stats.Median(known), true
}

// closest ranks by the correlation of run-to-run changes, which two series
// that merely drift together do not have.
func (f *Fit) closest(candidates []*Fit) []*Fit {
	type scored struct {
		fit         *Fit
		correlation float64
	}
	var ranked []scored
	own := changes(f.Costs, f.Noise.Sigma)
	// The best of many unrelated series correlates well by chance. Over all
	// those tried, chance gives a tenth of a series that passes this bar.
	tried := float64(min(len(candidates), mostPeersTried))
	bar := math.Tanh(distuv.UnitNormal.Quantile(1-0.1/tried) / math.Sqrt(float64(len(own))*2/3-3))
	for i := 0; i < len(candidates); i += 1 + len(candidates)/mostPeersTried {
		other := candidates[i]
		if c := stat.Correlation(own, changes(f.align(other, other.Costs), other.Noise.Sigma), nil); c > bar {
			ranked = append(ranked, scored{other, c})
		}
	}
	slices.SortStableFunc(ranked, func(a, b scored) int { return cmp.Compare(b.correlation, a.correlation) })
	var peers []*Fit
	for _, s := range ranked[:min(peerCount, len(ranked))] {
		peers = append(peers, s.fit)
	}
	return peers
}

func changes(costs []float64, sigma float64) []float64 {
	changes := make([]float64, len(costs)-1)
	for i := range changes {
		if change := costs[i+1] - costs[i]; !math.IsNaN(change) {
			changes[i] = stats.Clamp(change, stats.Stray*math.Sqrt2*sigma)
		}
	}
	return changes
}

// align lists another fit's figures by f's runs, with NaN where it has none.
func (f *Fit) align(other *Fit, figures []float64) []float64 {
	aligned := make([]float64, len(f.Runs))
	for i, run := range f.Runs {
		aligned[i] = math.NaN()
		if j, ok := slices.BinarySearch(other.Runs, run); ok {
			aligned[i] = figures[j]
		}
	}
	return aligned
}

func column(rows [][]float64, i int) []float64 {
	column := make([]float64, len(rows))
	for j, row := range rows {
		column[j] = row[i]
	}
	return column
}
