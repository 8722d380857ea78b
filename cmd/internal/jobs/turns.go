package jobs

import (
	"context"
	"errors"
	"slices"

	"gatehouse/runners"
	"gatehouse/runners/suitefile"
	"gatehouse/warehouse/result"
)

// cellKey names a cell of a suite.
type cellKey struct{ suite, cell string }

// partner is the side of a pair whose grid is measured second. The first side's grid
// measures their common cells in turns, and leaves the partner's half of each here.
type partner struct {
	checkout *checkout
	measured map[cellKey]runners.Measured
}

// measureCell measures a cell alone, or in turns with the partner's.
func (m *Measurer) measureCell(ctx context.Context, c *checkout, suite suitefile.Suite, cell suitefile.Cell, only []result.Series) (run result.Run, _ error) {
	own, key := cellOf{c, suite, cell}, cellKey{suite.Name, cell.String()}
	defer func() {
		// Only a whole measurement has the steps to tell.
		if _, known := c.evenSteps[key]; !known && (m.partner == nil || only == nil) {
			if c.evenSteps == nil {
				c.evenSteps = map[cellKey]bool{}
			}
			c.evenSteps[key] = runners.HasEvenSteps(run)
		}
	}()
	switch {
	case m.partner == nil:
	case m.partner.checkout == c:
		if half, done := m.partner.measured[key]; done {
			return narrowed(half.Run, only), half.Err
		}
	case !m.whole[key]:
		if other, found := m.partner.checkout.find(key); found {
			if both, taken := m.measureInTurns(ctx, [2]cellOf{own, other}, only); taken {
				m.partner.measured[key] = both[1]
				return both[0].Run, both[0].Err
			}
		}
	}
	return m.measureAlone(ctx, own, only)
}

func (c *checkout) find(key cellKey) (cellOf, bool) {
	for _, suite := range c.suites {
		if suite.Name != key.suite {
			continue
		}
		cells, _ := suite.Cells() // its own grid reports what is wrong
		if i := slices.IndexFunc(cells, func(cell suitefile.Cell) bool { return cell.String() == key.cell }); i >= 0 {
			return cellOf{c, suite, cells[i]}, true
		}
	}
	return cellOf{}, false
}

// narrowed is the run as if only these series had been asked for.
func narrowed(run result.Run, only []result.Series) result.Run {
	wholeSuite := slices.ContainsFunc(only, func(s result.Series) bool { return s.Metric == result.SuiteMetric })
	if len(only) == 0 || wholeSuite {
		return run
	}
	for _, r := range run.Results {
		if r.Metric == result.SuiteMetric {
			only = append(slices.Clip(only), r.Series)
		}
	}
	run.Results = runners.KeepWanted(run.Results, only)
	return run
}

// measureInTurns reports whether it did. If not, the cell has whole processes from then on.
func (m *Measurer) measureInTurns(ctx context.Context, cells [2]cellOf, only []result.Series) (both [2]runners.Measured, taken bool) {
	key := cellKey{cells[0].suite.Name, cells[0].cell.String()}
	pair := runners.Pair{SetupOnce: cells[0].suite.SetupOnce && cells[1].suite.SetupOnce,
		Sides: [2]runners.Side{m.sideOf(ctx, cells[0], only), m.sideOf(ctx, cells[1], only)}}
	first, knownOfFirst := cells[0].checkout.evenSteps[key]
	second, knownOfSecond := cells[1].checkout.evenSteps[key]
	even := (first || second) && first == knownOfFirst && second == knownOfSecond
	pair.Sides[0].Options.EvenSteps, pair.Sides[1].Options.EvenSteps = even, even
	if !pair.CanTakeTurns() {
		m.whole[key] = true
		return both, false
	}
	both = runners.MeasureInTurns(ctx, pair)
	delete(m.last, key.suite)
	for i, half := range both {
		if half.SetUp {
			m.noteSetUp(cells[i])
		}
		cells[i].finish(&both[i].Run)
	}
	if ctx.Err() == nil && slices.ContainsFunc(both[:], mayHaveClashed) {
		m.log.Printf("%s: that failed with both sides alive, so they are measured one after the other.", key.suite)
		m.whole[key] = true
		return both, false
	}
	return both, true
}

// mayHaveClashed reports a failure that the other side may have caused, by holding memory, a port or a file.
func mayHaveClashed(half runners.Measured) bool {
	if half.Err != nil {
		return !errors.Is(half.Err, runners.ErrNoEngine)
	}
	return slices.ContainsFunc(half.Run.Results, func(r result.Result) bool {
		return r.Outcome != result.OK && r.Outcome != result.Skipped
	})
}
