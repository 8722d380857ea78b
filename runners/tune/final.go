package tune

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"gatehouse/internal/stats"
)

// playFinal measures each finalist once a round, and each takes its turn at
// going first. The number of rounds is fixed: stopping at the first lead
// would crown noise. It returns those that were not rejected.
func (s *search) playFinal(field []int) ([]int, error) {
	clear(s.finals)
	for round := range s.rounds {
		for i := range field {
			if cell := field[(i+round)%len(field)]; s.fates[cell] != rejected {
				if err := s.try(cell, final); err != nil {
					return nil, err
				}
			}
		}
	}
	return slices.DeleteFunc(field, func(cell int) bool { return s.fates[cell] == rejected }), nil
}

// judge goes by the final's trials alone, since the earlier ones picked the
// finalists and so flatter them. It compares within each round, which takes out
// what the machine did at the time. The interval has two sides because either
// of two equal cells may come out ahead.
func (s *search) judge(field []int) (standings []standing) {
	slices.SortStableFunc(field, func(a, b int) int { return cmp.Compare(s.cost(s.finals[a]), s.cost(s.finals[b])) })
	for place, cell := range field {
		own := standing{cell: cell, value: stat.Mean(s.finals[cell], nil)}
		if !s.linear && floats.Min(s.finals[cell]) < floats.Max(s.finals[cell]) {
			own.value = stat.GeometricMean(s.finals[cell], nil)
		}
		gaps := s.costs(s.finals[cell])
		floats.Sub(gaps, s.costs(s.finals[field[0]]))
		mean, deviation := stat.MeanStdDev(gaps, nil)
		n := float64(len(gaps))
		own.gap, own.margin = mean, stats.Estimate{Error: deviation / math.Sqrt(n), Freedom: n - 1}.Margin(s.confidence)
		standings = append(standings, own)
		switch {
		case place == 0:
			s.fates[cell] = best
		case own.gap > own.margin:
			s.fates[cell] = beaten
		default:
			s.fates[cell] = tied
		}
	}
	return standings
}

// percent turns a gap to the best into a change of the metric, from the best's value.
func (s *search) percent(gap, from float64) float64 {
	if s.higher {
		gap = -gap
	}
	if s.linear {
		return 100 * gap / math.Abs(from)
	}
	return 100 * math.Expm1(gap)
}
