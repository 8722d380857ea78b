package symptoms

import (
	"math"
	"slices"

	"gatehouse/internal/stats"
)

// Norm is what a list of runs shows to be ordinary. The zero value knows nothing.
type Norm struct {
	views []View
	known map[normKey]spread
}

// NormOf takes whole runs, such as a baseline's, or the spans of the other side of some pairs.
func NormOf(views ...View) *Norm { return &Norm{views: views, known: map[normKey]spread{}} }

type normKey struct {
	gauge  *gauge
	source string
	peaks  bool
}

// spread is where a gauge stood in a norm's runs. A fifth of them lie beyond
// each end, so that an odd run does not make a symptom ordinary.
type spread struct {
	low, median, high float64
	runs              int
}

func (n *Norm) of(g *gauge, source string, peaks bool) spread {
	if len(n.views) == 0 {
		return spread{}
	}
	q := normKey{g, source, peaks}
	if s, asked := n.known[q]; asked {
		return s
	}
	var values []float64
	for _, v := range n.views {
		if peaks {
			v = v.peak()
		}
		if value, known := g.counterpart(v, source); known {
			values = append(values, value)
		}
	}
	s := spread{runs: len(values)}
	if s.runs > 0 {
		slices.Sort(values)
		outer := s.runs / 5
		s.low, s.median, s.high = values[outer], stats.Median(values), values[s.runs-1-outer]
	}
	n.known[q] = s
	return s
}

// counterpart reads a source in another run. That run's host may name its cards
// and links otherwise, and then the highest of them stands in.
func (g *gauge) counterpart(v View, source string) (float64, bool) {
	sources := v.telemetry.sources[g.signal]
	if slices.Contains(sources, source) || g.sameSource {
		return g.at(v, source)
	}
	highest := math.Inf(-1)
	for _, other := range sources {
		if value, known := g.at(v, other); known {
			highest = max(highest, value)
		}
	}
	return highest, !math.IsInf(highest, -1)
}
