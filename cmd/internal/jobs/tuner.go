package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/export"
	"gatehouse/cmd/internal/grid"
	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/tune"
	"gatehouse/internal/display"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

// tuner measures and stores the trials of one search.
type tuner struct {
	*Measurer
	grid    grid.Grid
	own     *checkout
	verbose bool
	journal *grid.Journal
	earlier map[string]result.Run // the trials before an interruption
}

func (m *Measurer) newTuner(ctx context.Context, t Tuning) (*tuner, error) {
	suite, err := m.suiteToTune(t)
	if err != nil {
		return nil, err
	}
	trials := &tuner{Measurer: m, verbose: t.Verbose,
		own: &checkout{dir: m.settings.Root, commit: m.place.Commit, branch: m.place.Branch, role: result.Experiment, setUp: map[string]bool{}}}
	trials.filter, trials.fresh = t.Filter, t.Fresh
	trials.grid, err = trials.gridOf(ctx, trials.own, suite)
	return trials, err
}

func (t *tuner) search(ctx context.Context) (*tune.Report, error) {
	study := tune.Study{Suite: t.grid.Suite, Cells: t.grid.Cells, Measure: t.measure, Logf: t.log.Printf,
		Confidence: float64(cmp.Or(t.settings.Flags.Strictness.Confidence, t.settings.File.Confidence, 0.95))}
	if t.storage.Writable {
		t.journal = t.openJournal(ctx, t.own, t.grid, "tune", fmt.Sprint(study.Suite.Tune))
	}
	for {
		t.resume()
		report, err := study.Run(ctx)
		if !errors.Is(err, grid.ErrOutdated) {
			return report, err
		}
		t.log.Printf("%s: %v.", study.Suite.Name, err)
	}
}

// resume continues the job of the journal's trials, or else begins one.
func (t *tuner) resume() {
	t.earlier = t.journal.Earlier()
	t.job = project.NewJobID(export.TuningJob)
	for _, run := range t.earlier {
		t.job = run.Job
	}
	if len(t.earlier) > 0 {
		t.log.Printf("%s: going on after %s (--fresh starts again).", t.grid.Suite.Name, display.Count(len(t.earlier), "earlier trial", "earlier trials"))
	}
}

// close keeps the journal of a search that was interrupted, and removes any other.
func (t *tuner) close(ctx context.Context) {
	if ctx.Err() == nil {
		t.journal.Finish()
		t.journal.Close()
	} else if kept := t.journal.Pause(); kept > 0 {
		t.log.Printf("%s: the same command goes on after %s.", t.grid.Suite.Name, display.Count(kept, "trial", "trials"))
	}
}

func (t *tuner) measure(ctx context.Context, cell config.Cell, number int, stage tune.Stage) (result.Run, error) {
	name := fmt.Sprintf("%d %s %s", number, stage, cell)
	if run, done := t.earlier[name]; done {
		return run, nil
	}
	suite, restoreLog := t.grid.Suite, func() {}
	if !t.verbose {
		restoreLog = t.silence()
	}
	run, err := t.grid.MeasureCell(ctx, cell, nil)
	restoreLog()
	if ctx.Err() != nil {
		return run, context.Cause(ctx)
	}
	if err != nil {
		run = result.Run{Suite: suite.Name, Results: []result.Result{grid.Failure(suite, cell, err)}}
	} else if err := grid.Label(&run, suite, cell); err != nil {
		return run, err
	}
	if err := t.store(ctx, &run, number, string(stage)); err != nil {
		return run, err
	}
	return run, t.journal.Keep(name, cell, run)
}

func (t *tuner) store(ctx context.Context, run *result.Run, number int, stage string) error {
	if run.Time.IsZero() {
		run.Time, run.Testbed = time.Now().UTC(), runners.Machine().Name()
	}
	if run.Environment == nil {
		run.Environment = map[string]string{}
	}
	run.Environment[result.PartialKey], run.Environment["tune:stage"] = "tuning", stage
	metric, better := t.grid.Suite.Tune.Objective()
	run.Environment["tune:metric"], run.Environment["tune:better"] = metric, string(better)
	t.attempt = number
	t.label(run, t.own)
	if !t.storage.Writable {
		return nil
	}
	_, err := t.storage.StoreRuns(ctx, *run)
	return err
}
