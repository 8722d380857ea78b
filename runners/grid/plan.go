package grid

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gatehouse/runners"
	"gatehouse/runners/suitefile"
)

// Check reports whether every cell's settings are valid, and any can run on this machine.
func Check(ctx context.Context, suite suitefile.Suite, dir string) error {
	all, err := suite.Cells()
	if err != nil {
		return err
	}
	if err := validate(suite, all, dir); err != nil {
		return err
	}
	var first error
	for _, cell := range all {
		err := runners.Check(ctx, cell.Runner, runners.Options{Dir: dir})
		if !errors.Is(err, runners.ErrNoEngine) {
			return inCell(cell, err)
		}
		first = cmp.Or(first, err)
	}
	if suite.IsGrid() {
		return fmt.Errorf("no cell can run on this machine (--dry-run lists why): %w", first)
	}
	return first
}

func validate(suite suitefile.Suite, cells []suitefile.Cell, dir string) error {
	for _, cell := range cells {
		if err := suite.Validate(cell, dir); err != nil {
			return inCell(cell, err)
		}
	}
	return nil
}

func inCell(cell suitefile.Cell, err error) error {
	if err == nil || len(cell.Settings) == 0 {
		return err
	}
	return fmt.Errorf("in the cell %s: %w", cell, err)
}

// Planned is what would become of one cell.
type Planned struct {
	Suite  string            `json:"suite"`
	Cell   string            `json:"cell"`
	Params map[string]string `json:"params"`
	Action string            `json:"action"` // "run", "skip", or "done" before an interruption
	Reason string            `json:"reason,omitempty"`
}

// Plan says what Measure would do, as far as that can be told without a setup.
func (g Grid) Plan(ctx context.Context, dir string) (plan []Planned, err error) {
	if err := validate(g.Suite, g.Cells, dir); err != nil {
		return nil, err
	}
	for _, cell := range g.Cells {
		planned := Planned{Suite: g.Suite.Name, Cell: cell.String(), Params: cell.Params, Action: "run"}
		if _, done := g.Journal.find(cell.String()); done {
			planned.Action, planned.Reason = "done", "measured before the interruption"
		} else if err := runners.Check(ctx, cell.Runner, runners.Options{Dir: dir}); errors.Is(err, runners.ErrNoEngine) {
			planned.Action, planned.Reason = "skip", reason(g.Suite, err)
		} else if err != nil {
			return nil, inCell(cell, err)
		}
		plan = append(plan, planned)
	}
	return plan, context.Cause(ctx)
}
