// Package forecast says where main's next run of a series would fall, and weighs a change's attempts against that.
//
// A [Forecast] puts a heavy-tailed bump on each past run, and the newer runs weigh more. So second modes, spikes
// and a level that has just moved need no rules of their own. [Forecast.Evidence] is how much likelier a measurement
// is if the change is slower than if it is not. A [Model] asks that of many series at once: it also asks it of what is
// left after each one's peers (peers.go), and finds how much evidence is enough by replaying main's own past (bar.go).
//
// All figures are costs, as in package fitting: up is worse, and 0.01 is about 1%.
// docs/method.md has a worked example, and the histories that the constants were tuned on. Its "left out in turn"
// chose ageing, bumpWidth and the least bar anew, from 27 combinations.
package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"gatehouse/baselines/fitting"
	"gatehouse/internal/stats"
)

const (
	// ageing is the power of its age by which a run's weight falls. The last run has about half of all the weight.
	ageing = 1.75
	// bumpWidth is in units of the noise. The scatter of the runs themselves supplies the rest.
	bumpWidth = 0.35
	// rareJump is how many times the noise a change between two runs may be, and still count towards it.
	rareJump = 10
	// levelRuns is how many runs' median is the level.
	levelRuns = 9
	// leastMove keeps the last digits of a series with no noise from counting as a new level.
	leastMove = 0.01
)

// runWeights and changeWeights are by age, from 0 for the newest. The noise is remembered for longer than the level.
var runWeights, changeWeights = byAge(1, ageing), byAge(4, 0.5)

func byAge(first, power float64) (weights [fitting.Window]float64) {
	for age := range weights {
		weights[age] = math.Pow(first+float64(age), -power)
	}
	return weights
}

// Forecast is the distribution of main's next run.
type Forecast struct {
	Level float64
	// MovedFor counts the runs since main came to a level that it had never been at, or is 0.
	MovedFor int
	// Noise is that of an ordinary run, without spikes and rare modes.
	Noise stats.Noise

	costs, centres []float64 // all the runs, and those that get a bump
	width, total   float64   // of a bump, and of the centres' weights
	// bandWidth is that of a bump in the band. Narrow ones tell modes apart, but a few of them leave out too much of the tails.
	bandWidth float64
}

// Of forecasts a fitted series. The fit's noise stands in where the runs are too few to show their own.
func Of(fit *fitting.Fit) Forecast {
	f := From(fit.Costs)
	if len(fit.Costs) < fitting.ThinBelow {
		f.Noise, f.width, f.bandWidth = fit.Noise, max(bumpWidth*fit.Noise.Sigma, fitting.LeastNoise), fit.Error
	}
	return f
}

// From forecasts the run after these, of which it needs one and uses the last [fitting.Window].
func From(costs []float64) Forecast {
	costs = fitting.Recent(costs, fitting.Window)
	f := Forecast{costs: costs, centres: costs, Noise: noiseOf(costs)}
	// A short history knows its noise less well.
	f.width = math.Hypot(bumpWidth*f.Noise.Sigma*(1+4/float64(len(costs))), fitting.LeastNoise)
	f.bandWidth = 1.5 * f.width
	f.Noise.Sigma = max(f.Noise.Sigma, fitting.LeastNoise)
	f.findLevel()
	for _, weight := range runWeights[:len(f.centres)] {
		f.total += weight
	}
	return f
}

// noiseOf is the typical change from one run to the next, which for normal noise is about its standard deviation.
// It averages square roots, so that a frequent second mode counts for little, and then again without the rare jumps.
func noiseOf(costs []float64) stats.Noise {
	var buffer [fitting.Window]float64
	roots := buffer[:len(costs)-1]
	for age := range roots {
		roots[age] = math.Sqrt(math.Abs(costs[len(roots)-age] - costs[len(roots)-age-1]))
	}
	mean := math.Inf(1)
	for range 2 {
		limit, sum, total := mean*math.Sqrt(rareJump)+stats.Rounding, 0.0, 1e-300
		for age, root := range roots {
			if root <= limit {
				sum, total = sum+changeWeights[age]*root, total+changeWeights[age]
			}
		}
		mean = sum / total
	}
	return stats.Noise{Sigma: mean * mean, Freedom: max(float64(len(roots))/2, 1)}
}

// findLevel also drops the runs from before main first came to where it is. It does so after two runs if main was faster
// then, and otherwise after five: a spell of luck must not make main's usual level a regression.
func (f *Forecast) findLevel() {
	now, reach := median(fitting.Recent(f.costs, 3)), f.Reach()
	arrival, there := 0, 0
	for i, cost := range slices.Backward(f.costs) {
		if math.Abs(cost-now) <= reach {
			arrival, there = i, there+1
		}
	}
	if arrival > 0 && there >= 2 && len(f.costs) >= fitting.ThinBelow {
		f.MovedFor = len(f.costs) - arrival
		if there >= fitting.ThinBelow || f.costs[arrival-1] < now && median(fitting.Recent(f.costs[:arrival], levelRuns)) < now {
			f.centres = f.costs[arrival:]
		}
	} else {
		arrival = 0
	}
	f.Level = median(fitting.Recent(f.costs[arrival:], levelRuns))
}

// Reach is how far apart two runs can be, and still be at one level.
func (f *Forecast) Reach() float64 { return max(4*f.Noise.Sigma, leastMove) }

// median is that of stats, without an allocation for a few values.
func median(values []float64) float64 {
	var buffer [levelRuns]float64
	sorted := append(buffer[:0], values...)
	for i, value := range sorted {
		for ; i > 0 && sorted[i-1] > value; i-- {
			sorted[i] = sorted[i-1]
		}
		sorted[i] = value
	}
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// at returns the forecast's density at a cost, and the chance of a run below it.
// A bump is Student's t with four degrees of freedom, which has both in closed form.
func (f *Forecast) at(cost float64) (density, below float64) {
	perWidth, last := 1/f.width, len(f.centres)-1
	for i, centre := range f.centres {
		z := stats.Clamp((cost-centre)*perWidth, 1e30)
		square := 1 / (4 + z*z)
		root, weight := math.Sqrt(square), runWeights[last-i]
		density += weight * square * square * root
		below += weight * z * root * (3 - z*z*square)
	}
	return 12 * density * perWidth / f.total, min(max(0.5+below/f.total/4, 0), 1)
}

// quantile is the cost below which this share of runs fall.
func (f *Forecast) quantile(share float64) float64 {
	const farTail = 200 // widths, beyond which a bump has under one run in a hundred million
	low, high := slices.Min(f.centres)-farTail*f.width, slices.Max(f.centres)+farTail*f.width
	cost := f.Level + math.Copysign(2*f.Noise.Sigma, share-0.5)
	// Newton's method, and bisection where that leaves the bracket.
	for range 100 {
		density, below := f.at(cost)
		if below < share {
			low = cost
		} else {
			high = cost
		}
		next := cost + (share-below)/density
		if !(next >= low && next <= high) {
			next = (low + high) / 2
		}
		if math.Abs(next-cost) < f.width/100 {
			return next
		}
		cost = next
	}
	return cost
}

// Band is where main's next run falls with this confidence, given that it is not above limit. Four fifths of
// the rest are left on the fast side, and a fifth on the slow side, which has the spikes that no history has shown yet.
func (f *Forecast) Band(confidence, limit float64) (low, high float64) {
	const fastSide = 0.8
	wide := *f
	wide.width = f.bandWidth
	_, share := wide.at(limit)
	return wide.quantile(share * fastSide * (1 - confidence)), wide.quantile(share * (1 - (1-fastSide)*(1-confidence)))
}

const (
	// An innocent change may shift a series by any amount up to this share of the threshold. shifts is the density of that.
	tolerance, shifts = 0.6, 0.6
	// spikes is the share of runs in which even the quietest series is about a tenth off.
	spikes = 0.001
)

// likelihoods are the densities of a cost if the change is worse than main by gap or more, and if it is not worse.
func (f *Forecast) likelihoods(cost, gap float64) (slower, innocent float64) {
	asMain, _ := f.at(cost)
	_, belowTolerance := f.at(cost - tolerance*gap)
	_, belowGap := f.at(cost - gap)
	size := math.Abs(cost-f.Level) / 0.1 // in tenths
	// Small slowdowns are commoner than large ones. The density is 2 at a tenth.
	slower = belowGap * 2 / math.Sqrt(min(max(size, 0.5), 10))
	spike := 10 * math.Pow(2+min(size*size, 1e6), -1.5) // Student's t with two degrees of freedom
	return slower, asMain + shifts*(1-belowTolerance) + spikes*spike
}

// Evidence is the logarithm of the ratio of the likelihoods. A cost that is not gap above the level has none.
func (f *Forecast) Evidence(cost, gap float64) float64 {
	if distance := cost - f.Level; distance < gap || distance <= 0 {
		return none
	}
	slower, innocent := f.likelihoods(cost, gap)
	return max(math.Log(slower/innocent), none)
}

// none is less than any evidence that counts.
const none = -100.0

// Estimate is a cost's distance from the level, with the error that ordinary noise gives it.
func (f *Forecast) Estimate(cost float64) stats.Estimate {
	ofLevel := math.Pi / 2 / float64(min(len(f.centres), levelRuns))
	return stats.Estimate{Value: cost - f.Level, Error: f.Noise.Sigma * math.Sqrt(1+min(ofLevel, 1)), Freedom: f.Noise.Freedom}
}

// LastWasAsSlow reports whether main's last run stood out, and was not faster than this cost by gap.
func (f *Forecast) LastWasAsSlow(cost, gap float64) bool {
	noise, last := 2*f.Noise.Sigma, f.costs[len(f.costs)-1]
	return last-f.Level > noise && cost < last+max(gap, noise)
}

// mirrored is the forecast with better and worse swapped.
func (f *Forecast) mirrored() *Forecast {
	m := *f
	m.Level, m.costs = -f.Level, negated(f.costs)
	m.centres = fitting.Recent(m.costs, len(f.centres))
	return &m
}

func negated(costs []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(costs)), -1, costs)
}

// SmallestChange is the slowdown, in percent, that a series' own history shows more often than not in three attempts.
// It is the one figure for that in a verdict, a backtest and the weekly report.
func SmallestChange(fit *fitting.Fit) float64 {
	f := Of(fit)
	percent, _ := fit.Cost.Worse(f.Level, f.Level+stats.Stray*f.Estimate(f.Level).Error)
	return percent
}
