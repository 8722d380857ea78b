package tune

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"gatehouse/internal/stats"
)

const (
	// dropChance is how often noise alone makes an equal cell look clearly worse.
	dropChance = 0.005
	// Until repeats show the noise, it is taken to be this share of a value.
	assumedNoise = 0.03
	pilots       = 3 // cells that are repeated to learn the noise before any is dropped
)

// race measures the field again and halves it, until the finalists are left.
func (s *search) race() ([]int, error) {
	field := s.ranked()
	if len(field) <= s.finalists {
		return field, nil
	}
	field, err := s.repeat(field, field[:min(pilots, len(field))], 2)
	for trials := 2; err == nil && len(field) > s.finalists; trials++ {
		field, err = s.repeat(field, field, trials)
		kept := min(len(field), max(s.finalists, (len(field)+1)/2))
		for _, cell := range field[kept:] {
			s.fates[cell] = outranked
		}
		field = field[:kept]
	}
	return field, err
}

// repeat brings some cells up to so many trials, and returns the field without
// its clear losers, the best first.
func (s *search) repeat(field, some []int, trials int) ([]int, error) {
	for _, i := range s.random.Perm(len(some)) {
		if cell := some[i]; len(s.values[cell]) < trials {
			if err := s.try(cell, racing); err != nil {
				return nil, err
			}
		}
	}
	field = slices.DeleteFunc(s.ranked(), func(cell int) bool { return !slices.Contains(field, cell) })
	// One trial is no proof that a leader keeps to the constraints, or was not lucky.
	lead := slices.IndexFunc(field, func(cell int) bool { return len(s.values[cell]) > 1 })
	if lead < 0 {
		return field, nil
	}
	leader := s.values[field[lead]]
	noise := s.noise(leader)
	return slices.DeleteFunc(field, func(cell int) bool {
		own := s.values[cell]
		gap := stats.Estimate{Value: s.cost(own) - s.cost(leader), Freedom: noise.Freedom,
			Error: noise.Sigma * math.Sqrt(1/float64(len(own))+1/float64(len(leader)))}
		if gap.Value <= gap.Beyond(dropChance) {
			return false
		}
		s.fates[cell] = dropped
		return true
	}), nil
}

// noise pools the spread of every cell's repeats with what is assumed.
func (s *search) noise(leader []float64) stats.Noise {
	assumed := assumedNoise
	if s.linear {
		assumed *= math.Abs(s.cost(leader))
	}
	squares, freedom := 2*assumed*assumed, 2.0
	for _, cell := range s.ranked() {
		if n := float64(len(s.values[cell])); n > 1 {
			squares, freedom = squares+(n-1)*stat.Variance(s.costs(s.values[cell]), nil), freedom+n-1
		}
	}
	return stats.Noise{Sigma: math.Sqrt(squares / freedom), Freedom: freedom}
}
