package tune

import (
	"cmp"
	"slices"

	"gatehouse/runners/suitefile"
)

// screen goes in random order, so that a machine that warms up favours no end
// of an axis. If there are too many cells, the second half of those it tries
// are the nearest to the best so far.
func (s *search) screen() error {
	untried := s.random.Perm(s.cells)
	for tried := range min(s.cells, s.maxCells) {
		next := untried[0]
		if s.cells > s.maxCells && tried >= s.maxCells/2 {
			if leaders := s.ranked(); len(leaders) > 0 {
				next = slices.MinFunc(untried, func(a, b int) int { return cmp.Compare(s.distance(a, leaders[0]), s.distance(b, leaders[0])) })
			}
		}
		untried = slices.DeleteFunc(untried, func(cell int) bool { return cell == next })
		if err := s.try(next, screening); err != nil {
			return err
		}
	}
	return nil
}

// distances counts the axes on which two cells differ, and a little more the
// further apart their values are listed.
func distances(cells []suitefile.Cell) func(a, b int) float64 {
	listed := map[string][]string{}
	for _, cell := range cells {
		for axis, value := range cell.Params {
			if !slices.Contains(listed[axis], value) {
				listed[axis] = append(listed[axis], value)
			}
		}
	}
	return func(a, b int) float64 {
		differing, steps := 0, 0
		for axis, values := range listed {
			if x, y := cells[a].Params[axis], cells[b].Params[axis]; x != y {
				apart := slices.Index(values, x) - slices.Index(values, y)
				differing, steps = differing+1, steps+max(apart, -apart)
			}
		}
		return float64(differing) + float64(steps)/4
	}
}
