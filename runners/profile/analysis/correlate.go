package analysis

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

// Correlation says that step time rose and fell with a signal, too often for chance.
type Correlation struct {
	Source string `json:"source"`
	Signal string `json:"signal"`
	// Suspect is false for a signal that follows the work, as traffic does, and so may be only a symptom.
	Suspect bool    `json:"suspect"`
	R       float64 `json:"r"`           // of their ranks, with trends taken away
	Lag     float64 `json:"lag_seconds"` // by which the signal leads
	// Where steps slowed markedly, they did so by this share on average, and the signal changed by so much.
	Slowdown float64 `json:"slowdown_ratio"`
	Change   float64 `json:"change"`

	score float64
}

const (
	fewestBins = 20
	mostBins   = 2048
	mostLag    = 8 // bins
	// falseAlarms is the chance that a job with nothing to find gets a correlation.
	falseAlarms = 0.01
)

// view is a way of looking at two series that takes their trends away.
type view struct {
	coarseness float64
	filter     func(levels []float64) []float64
}

// Changes give the sharpest lag. Departures find a ragged tie, as of lost packets
// to stalls, and coarse changes a slow response or a long lag.
var views = []view{{1, changes}, {1, departures}, {4, changes}}

func moving(node Node) []Signal {
	return slices.DeleteFunc(slices.Clone(node.Signals), func(s Signal) bool {
		about, _ := signals.Describe(s.Signal)
		return about.Trouble == signals.Fact || len(s.Values) < 3
	})
}

// resolution is the time between a node's readings.
func resolution(node Node) float64 {
	var gaps []float64
	for _, s := range moving(node) {
		gaps = append(gaps, spacing(s.track(0)))
	}
	return stats.Quantile(gaps, 0)
}

// correlations never compares levels: two things that both drift, as a card's
// temperature and a growing model's step time do, have levels that agree and
// changes that do not. Candidates is how many signals the whole job has.
func correlations(node Node, steps signals.Track, candidates int) []Correlation {
	found := []Correlation{}
	if len(steps) < 3 {
		return found
	}
	span := result.Span{From: max(0, steps[0].Seconds), To: min(node.Seconds, steps[len(steps)-1].Seconds)}
	width := max(spacing(steps), resolution(node), (span.To-span.From)/mostBins)
	var grids []grid
	for _, v := range views {
		if width > 0 && (span.To-span.From)/(v.coarseness*width) > fewestBins {
			grids = append(grids, newGrid(steps, span, width, v))
		}
	}
	needed := -distuv.UnitNormal.Quantile(falseAlarms / float64(max(1, candidates*len(grids))*(mostLag+1)))
	for _, s := range moving(node) {
		var best Correlation
		for _, g := range grids {
			c, follows := g.correlate(s)
			if follows && c.score >= needed {
				break // the later views would blur the order
			}
			if !follows && c.score > best.score {
				best = c
			}
			if best.score >= needed {
				break
			}
		}
		if best.score >= needed {
			found = append(found, best)
		}
	}
	slices.SortStableFunc(found, func(a, b Correlation) int {
		return cmp.Or(rank(a.Signal)-rank(b.Signal), cmp.Compare(b.score, a.score))
	})
	return found
}

// grid is the step times in bins of one width.
type grid struct {
	from, width float64
	bins        int
	coarse      bool
	filter      func([]float64) []float64
	changes     []float64 // of the logarithm
	scores      []float64 // of the changes
	echoes      []float64
	marked      float64 // the least change that counts as a slowdown
}

func newGrid(steps signals.Track, span result.Span, width float64, v view) grid {
	width *= v.coarseness
	g := grid{from: span.From, width: width, filter: v.filter, coarse: v.coarseness > 1, bins: int((span.To - span.From) / width)}
	levels := g.resample(steps)
	for i, level := range levels {
		levels[i] = math.Log(max(level, 1e-9))
	}
	g.changes = g.filter(levels)
	g.scores = normalScores(g.changes)
	g.echoes = autocorrelations(g.scores)
	g.marked = max(0.05, 2*noise(levels))
	return g
}

func (g grid) resample(track signals.Track) []float64 {
	levels := make([]float64, g.bins)
	for i := range levels {
		var known bool
		if levels[i], known = track.Mean(result.Span{From: g.from + float64(i)*g.width, To: g.from + float64(i+1)*g.width}); !known {
			levels[i] = track[len(track)-1].Value
		}
	}
	return levels
}

// changes are the differences between neighbours, less their running median, which a curved trend would leave.
func changes(levels []float64) []float64 {
	return lessRunningMedian(floats.SubTo(make([]float64, len(levels)-1), levels[1:], levels[:len(levels)-1]), 7)
}

// departures are from the level round about.
func departures(levels []float64) []float64 { return lessRunningMedian(levels, 20) }

func lessRunningMedian(series []float64, reach int) []float64 {
	list := make([]float64, len(series))
	var window []float64
	for i := range list {
		// The window narrows at the ends to stay centred.
		near := min(reach, i, len(list)-1-i)
		window = append(window[:0], series[i-near:i+near+1]...)
		slices.Sort(window)
		list[i] = series[i] - window[near]
	}
	return list
}

// normalScores keeps only the order, so that one huge step that meets one spike by chance proves little.
func normalScores(list []float64) []float64 {
	sorted := slices.Sorted(slices.Values(list))
	scores := make([]float64, len(list))
	for i, value := range list {
		tie := 1e-9 * max(1, math.Abs(value))
		first, _ := slices.BinarySearch(sorted, value-tie)
		end, _ := slices.BinarySearch(sorted, value+tie)
		scores[i] = distuv.UnitNormal.Quantile(float64(first+end) / 2 / float64(len(list)))
	}
	floats.AddConst(-stat.Mean(scores, nil), scores)
	return scores
}

func autocorrelations(list []float64) []float64 {
	echoes := make([]float64, min(len(list)/4, 60))
	if total := floats.Dot(list, list); total > 0 {
		for i := range echoes {
			echoes[i] = floats.Dot(list[i+1:], list[:len(list)-i-1]) / total
		}
	}
	return echoes
}

// shifted pairs x with y some bins later.
func shifted(x, y []float64, lag int) ([]float64, []float64) {
	if lag < 0 {
		return x[-lag:], y[:len(y)+lag]
	}
	return x[:len(x)-lag], y[lag:]
}

// correlate scores a signal at its best lag, in standard deviations of chance.
// If it follows the steps, it is their effect.
func (g grid) correlate(s Signal) (c Correlation, follows bool) {
	about, _ := signals.Describe(s.Signal)
	moves := g.filter(g.resample(s.track(0)))
	x := normalScores(moves)
	// Bartlett's formula: series that repeat themselves agree by chance more easily.
	chance := floats.Norm(x, 2) * math.Sqrt(max(1, 1+2*floats.Dot(autocorrelations(x), g.echoes)))
	if chance < 1e-9 {
		return c, false
	}
	c = Correlation{Source: s.Source, Signal: s.Signal, Suspect: isTrouble(about)}
	lag, reach := 0, min(mostLag, g.bins/4)
	for try := reach; try >= -reach; try-- {
		score := worse(about) * floats.Dot(shifted(x, g.scores, try)) / chance
		if !c.Suspect {
			score = math.Abs(score)
		}
		if score > c.score {
			c.score, lag = score, try
		}
	}
	x, y := shifted(x, g.scores, lag)
	c.R, c.Lag = stat.Correlation(x, y, nil), float64(max(lag, 0))*g.width
	x, y = shifted(moves, g.changes, lag)
	count := 0.0
	for i, change := range y {
		if math.Abs(change) >= g.marked {
			count, c.Slowdown, c.Change = count+1, c.Slowdown+math.Abs(change), c.Change+x[i]*math.Copysign(1, change)
		}
	}
	c.Slowdown, c.Change = math.Expm1(c.Slowdown/count), c.Change/count
	if count == 0 || !(math.Abs(c.R) >= 0.3) || math.Abs(c.Change) < about.Notable/2 {
		return Correlation{}, false
	}
	// A time-out is counted when it ends, which may be in the bin after the one in which it began to hold the step up.
	return c, lag < -1 || lag < 0 && g.coarse
}
