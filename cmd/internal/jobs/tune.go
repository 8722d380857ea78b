package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/export"
	"gatehouse/cmd/internal/grid"
	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/tune"
)

// Tuning says what to tune.
type Tuning struct {
	Selection
	Tune    config.Tune // outranks the suite's own
	Out     string      // the folder for the trials and the best settings
	Verbose bool        // show what the trials print
}

// Tune searches a suite's matrix, or goes on with a search that was interrupted.
// It stores each trial as it ends, and writes the trials even if it finds nothing.
func (m *Measurer) Tune(ctx context.Context, folder project.Folder, t Tuning) (*tune.Report, error) {
	trials, err := m.newTuner(ctx, t)
	if err != nil {
		return nil, err
	}
	suite := trials.grid.Suite
	if err := grid.Check(ctx, suite, m.settings.Root); err != nil {
		return nil, suite.Blame(err)
	}
	name := filepath.Join(t.Out, export.FileName(suite.Name))
	if err := project.PrepareFolder(folder.Abs(name)); err != nil { // before the hours of measuring
		return nil, fmt.Errorf("cannot make the folder for --out: %w", err)
	}
	report, err := trials.search(ctx)
	if len(report.Trials) > 0 {
		err = errors.Join(err, folder.WriteFile(name+"_trials.csv", func(w io.Writer) error { return export.WriteTrials(w, report) }))
	}
	defer trials.close(ctx) // after the files are written, which it must not take for edits
	if len(report.Finalists) == 0 {
		return nil, err
	}
	summary := report.Summary()
	return report, errors.Join(err, folder.WriteFile(name+"_best.yaml", report.WriteBest), trials.store(ctx, &summary, len(report.Trials)+1, "summary"))
}

// PlanTuning lists the cells that Tune would search. It runs no setup and stores nothing.
func (m *Measurer) PlanTuning(ctx context.Context, t Tuning) ([]grid.Planned, error) {
	trials, err := m.newTuner(ctx, t)
	if err != nil {
		return nil, err
	}
	plan, err := trials.grid.Plan(ctx, m.settings.Root)
	return plan, trials.grid.Suite.Blame(err)
}

func (m *Measurer) suiteToTune(t Tuning) (suite config.Suite, err error) {
	suites, _, err := m.selectSuites(t.Selection)
	if err != nil {
		return suite, err
	}
	suites = slices.DeleteFunc(suites, func(s config.Suite) bool { return !s.IsGrid() })
	if tuned := slices.DeleteFunc(slices.Clone(suites), func(s config.Suite) bool { return s.Tune.Maximize+s.Tune.Minimize == "" }); len(tuned) > 0 {
		suites = tuned
	}
	var names []string
	for _, s := range suites {
		names = append(names, s.Name)
	}
	switch {
	case len(suites) == 0:
		return suite, errors.New("there is nothing to search: give the suite a matrix, such as {batch: [8, 16, 32]}")
	case len(suites) > 1:
		return suite, fmt.Errorf("tune takes one suite: name one of %s", strings.Join(names, ", "))
	}
	plan, flags := &suites[0].Tune, t.Tune
	if flags.Maximize+flags.Minimize != "" {
		plan.Maximize, plan.Minimize = flags.Maximize, flags.Minimize
	}
	plan.Constraints = slices.Concat(plan.Constraints, flags.Constraints)
	plan.MaxCells, plan.Rounds = cmp.Or(flags.MaxCells, plan.MaxCells), cmp.Or(flags.Rounds, plan.Rounds)
	if plan.Maximize+plan.Minimize == "" {
		return suite, suites[0].Blame(errors.New(`there is no objective: pass --maximize or --minimize, or add "tune: {maximize: METRIC}"`))
	}
	suites[0].Quick = suites[0].Quick || m.options.Quick
	return suites[0], plan.Check()
}
