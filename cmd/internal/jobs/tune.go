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
	"time"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/export"
	"gatehouse/cmd/internal/grid"
	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/tune"
	"gatehouse/internal/cells"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

// Tuning says what to tune.
type Tuning struct {
	Selection
	Tune    config.Tune // outranks the suite's own
	Out     string      // the folder for the trials and the best settings
	Verbose bool        // show what the trials print
}

// Tune searches a suite's matrix. It stores each trial as it ends, and writes
// the trials even if the search is interrupted or finds nothing.
func Tune(ctx context.Context, p *project.Project, t Tuning) (*tune.Report, error) {
	suite, err := suiteToTune(ctx, p, t)
	if err != nil {
		return nil, err
	}
	all, err := suite.Cells()
	if err != nil {
		return nil, err
	}
	name := filepath.Join(t.Out, export.FileName(suite.Name))
	if err := p.PrepareFolder(p.Abs(name)); err != nil { // before the hours of measuring
		return nil, fmt.Errorf("cannot make the folder for --out: %w", err)
	}
	trials := tuner{bench: newBench(p), suite: suite, verbose: t.Verbose,
		own: &checkout{dir: p.Root, commit: p.Place.Commit, branch: p.Place.Branch, role: result.Experiment, setUp: map[string]bool{}}}
	trials.job = export.TuningJob + time.Now().UTC().Format("20060102T150405.000000")
	study := tune.Study{Suite: suite, Cells: t.Filter.Pick(suite, all), Measure: trials.measure, Logf: p.Logf,
		Confidence: float64(cmp.Or(p.Strictness.Confidence, p.File.Confidence, 0.95))}
	report, err := study.Run(ctx)
	if len(report.Trials) > 0 {
		err = errors.Join(err, p.WriteFile(name+"_trials.csv", report.WriteTrials))
	}
	if len(report.Finalists) == 0 {
		return nil, err
	}
	summary := report.Summary()
	return report, errors.Join(err, p.WriteFile(name+"_best.yaml", report.WriteBest), trials.keep(ctx, &summary, len(report.Trials)+1, "summary"))
}

func suiteToTune(ctx context.Context, p *project.Project, t Tuning) (suite config.Suite, err error) {
	suites, _, err := selectSuites(p, t.Selection)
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
	if err := plan.Check(); err != nil {
		return suite, err
	}
	if suites, err = runnable(ctx, p, suites, false); err != nil {
		return suite, err
	}
	return suites[0], nil
}

// tuner measures and stores the trials of one search.
type tuner struct {
	*bench
	suite   config.Suite
	own     *checkout
	verbose bool
}

func (t tuner) measure(ctx context.Context, cell config.Cell, number int, stage tune.Stage) (result.Run, error) {
	log := t.Log
	if !t.verbose {
		t.Log = io.Discard
	}
	run, err := t.measureCell(ctx, t.own, t.suite, cell, nil)
	if t.Log = log; ctx.Err() != nil {
		return run, context.Cause(ctx)
	}
	if err != nil {
		run = result.Run{Suite: t.suite.Name, Results: []result.Result{grid.Failure(t.suite, cell, err)}}
	} else if err := grid.Label(&run, t.suite, cell); err != nil {
		return run, err
	}
	err = t.keep(ctx, &run, number, string(stage))
	return run, err
}

func (t tuner) keep(ctx context.Context, run *result.Run, number int, stage string) error {
	if run.Time.IsZero() {
		run.Time, run.Testbed = time.Now().UTC(), runners.Machine().Name()
	}
	if run.Environment == nil {
		run.Environment = map[string]string{}
	}
	run.Environment[cells.Partial], run.Environment["tune:stage"] = "tuning", stage
	metric, better := t.suite.Tune.Objective()
	run.Environment["tune:metric"], run.Environment["tune:better"] = metric, string(better)
	t.attempt = number
	t.place(run, t.own)
	if !t.StoresResults() {
		return nil
	}
	_, err := t.StoreRuns(ctx, *run)
	return err
}
