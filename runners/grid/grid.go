// Package grid measures a suite cell by cell, each in processes of its own, and
// makes one run of them. A suite without a matrix is a grid of one cell.
package grid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatehouse/runners"
	"gatehouse/runners/suitefile"
	"gatehouse/warehouse/result"
)

// Why a run is result.PartialKey.
const (
	Interrupted = "interrupted"
	filtered    = "filtered"
)

// Grid is a suite that is ready to be measured.
type Grid struct {
	Suite       suitefile.Suite
	Cells       []suitefile.Cell
	Filtered    bool // Cells are not all of the suite's
	MeasureCell func(ctx context.Context, cell suitefile.Cell, only []result.Series) (result.Run, error)
	Memory      Memory
	Journal     *Journal // nil: nothing resumes
	Logf        func(format string, args ...any)
}

// Measure measures the cells that hold the series in only, or all if it is nil.
//
// A cell that fails or cannot run here is a result with result.SuiteMetric. It
// is an error only if no cell could be started. If ctx is cancelled, what had
// finished is returned beside the error.
func (g Grid) Measure(ctx context.Context, only []result.Series) (result.Run, error) {
	parts, err := g.measureCells(ctx, only)
	if errors.Is(err, ErrOutdated) {
		g.Logf("%s: %v.", g.Suite.Name, err)
		parts, err = g.measureCells(ctx, only)
	}
	run, clash := join(g.Suite, parts)
	switch {
	case ctx.Err() != nil:
		run.Environment[result.PartialKey] = Interrupted
		if kept := g.Journal.Pause(); kept > 0 {
			g.Logf("%s: %d of %d cells are done. The same command goes on from there.", g.Suite.Name, kept, len(g.Cells))
		}
		return run, context.Cause(ctx)
	case g.Filtered:
		run.Environment[result.PartialKey] = filtered
	}
	g.Journal.Finish()
	return run, cmp.Or(err, clash)
}

// part is what one cell gave.
type part struct {
	cell suitefile.Cell
	run  result.Run
	took time.Duration
}

func (g Grid) measureCells(ctx context.Context, only []result.Series) (parts []part, err error) {
	var failures []error
	for i, cell := range g.Cells {
		wanted := wantedIn(cell, only)
		if only != nil && len(wanted) == 0 || ctx.Err() != nil {
			continue
		}
		if earlier, done := g.Journal.find(cell.String()); done {
			g.logCell(i, cell, "done earlier (--fresh measures it again)")
			g.Memory.note(cell, earlier.Reported, earlier.Run.Results)
			parts = append(parts, part{cell, earlier.Run, earlier.Took})
			continue
		}
		g.logCell(i, cell, "")
		p, err := g.measureCell(ctx, cell, wanted)
		if err != nil && ctx.Err() == nil {
			if !g.Suite.IsGrid() || errors.Is(err, ErrOutdated) {
				return nil, err
			}
			failures = append(failures, fmt.Errorf("in the cell %s: %w", cell, err))
			p.run = result.Run{Results: []result.Result{Failure(g.Suite, cell, err)}}
			g.logCell(i, cell, fmt.Sprintf("%s: %s", p.run.Results[0].Outcome, p.run.Results[0].Message))
		}
		parts = append(parts, p)
	}
	if len(failures) > 0 && len(failures) == len(parts) && only == nil {
		mistake := slices.IndexFunc(failures, func(err error) bool { return !errors.Is(err, runners.ErrNoEngine) })
		return nil, failures[max(mistake, 0)]
	}
	return parts, nil
}

func (g Grid) logCell(index int, cell suitefile.Cell, state string) {
	if g.Suite.IsGrid() {
		g.Logf("%s", strings.TrimSuffix(fmt.Sprintf("%s: cell %d of %d, %s: %s", g.Suite.Name, index+1, len(g.Cells), cell, state), ": "))
	}
}

func (g Grid) measureCell(ctx context.Context, cell suitefile.Cell, wanted []result.Series) (part, error) {
	start := time.Now()
	asked := g.asReported(cell, wanted)
	run, err := g.MeasureCell(ctx, cell, asked)
	p := part{cell, run, time.Since(start)}
	reported := seriesOf(run.Results)
	if clash := Label(&p.run, g.Suite, cell); clash != nil {
		return part{cell: cell}, clash
	}
	g.Memory.note(cell, reported, p.run.Results)
	switch {
	case ctx.Err() != nil && err != nil:
		// What had not finished did not fail.
		p.run.Results = slices.DeleteFunc(p.run.Results, func(r result.Result) bool { return r.Outcome == result.Failed })
	case err == nil && wanted != nil && asked == nil:
		p.run.Results = keep(p.run.Results, wanted)
	case err == nil:
		err = g.Journal.add(entry{Name: cell.String(), Python: cell.Runner.Python, Run: p.run, Reported: reported, Took: p.took})
	}
	return p, err
}
