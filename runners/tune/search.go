package tune

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Stage is the part of the search that a trial belongs to.
type Stage string

const (
	screening Stage = "screen" // every cell once
	racing    Stage = "race"   // the better ones again, until few are left
	final     Stage = "final"  // those in alternation, judged by these trials alone
)

// Fate is what became of a cell.
type Fate string

const (
	best      Fate = "best"
	tied      Fate = "tied"      // a finalist that cannot be told from the best
	beaten    Fate = "beaten"    // a finalist that is clearly worse
	outranked Fate = "outranked" // in the worse half of the race, though not clearly worse
	dropped   Fate = "dropped"   // clearly worse before the final
	rejected  Fate = "rejected"  // it failed, cannot run here, or broke a constraint
)

// search knows cells by their indexes, and nothing of suites.
type search struct {
	cells                       int
	distance                    func(a, b int) float64
	higher                      bool // is better
	maxCells, finalists, rounds int
	confidence                  float64
	random                      *rand.Rand
	// measure reports false for a cell that is out.
	measure func(cell int, stage Stage) (value float64, ok bool, err error)

	values, finals map[int][]float64
	fates          map[int]Fate
	linear         bool // a value was not positive, so they are compared by difference and not by ratio
}

// standing is a finalist's result. Its gap is how much worse than the best it is, as a cost.
type standing struct {
	cell        int
	value       float64
	gap, margin float64
}

// run returns the finalists, the best first; none if every cell was rejected.
func (s *search) run() ([]standing, error) {
	s.values, s.finals, s.fates = map[int][]float64{}, map[int][]float64{}, map[int]Fate{}
	if err := s.screen(); err != nil {
		return nil, err
	}
	if s.cells == 1 && len(s.ranked()) == 1 { // nothing was picked, so nothing was lucky
		s.finals, s.fates[0] = s.values, best
		return []standing{{value: s.values[0][0]}}, nil
	}
	field, err := s.race()
	for err == nil && len(s.ranked()) > 0 {
		// A winner needs a rival even if all others were dropped, and a finalist may be rejected late.
		for _, reserve := range s.ranked() {
			if len(field) < 2 && !slices.Contains(field, reserve) {
				field = append(field, reserve)
			}
		}
		if field, err = s.playFinal(field); err == nil && len(field) > 0 && len(field) >= min(2, len(s.ranked())) {
			return s.judge(field), nil
		}
	}
	return nil, err
}

func (s *search) try(cell int, stage Stage) error {
	value, ok, err := s.measure(cell, stage)
	switch {
	case err != nil:
		return err
	case !ok:
		s.fates[cell] = rejected
		return nil
	case stage == final:
		s.finals[cell] = append(s.finals[cell], value)
	default:
		s.values[cell] = append(s.values[cell], value)
	}
	s.linear = s.linear || value <= 0
	return nil
}

// costs are lower where values are better.
func (s *search) costs(values []float64) []float64 {
	costs := slices.Clone(values)
	for i := range costs {
		if !s.linear {
			costs[i] = math.Log(costs[i])
		}
		if s.higher {
			costs[i] = -costs[i]
		}
	}
	return costs
}

func (s *search) cost(values []float64) float64 { return stat.Mean(s.costs(values), nil) }

// ranked lists the cells that were tried and not rejected, the best first.
func (s *search) ranked() (cells []int) {
	for cell := range s.values {
		if s.fates[cell] != rejected {
			cells = append(cells, cell)
		}
	}
	slices.SortFunc(cells, func(a, b int) int {
		return cmp.Or(cmp.Compare(s.cost(s.values[a]), s.cost(s.values[b])), cmp.Compare(a, b))
	})
	return cells
}
