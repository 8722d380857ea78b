package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/grid"
	"gatehouse/cmd/internal/project"
	"gatehouse/gate/github"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

// bench measures checkouts for one job.
type bench struct {
	*project.Project
	job     string
	attempt int
	last    map[string]turn   // whose setup each suite ran last
	owners  map[string]string // the suite that reports each series

	allowances map[string]*allowance // of the suites that have a budget

	memory   grid.Memory
	filter   grid.Filter
	resumes  bool // grids go on where an earlier job was interrupted
	fresh    bool // but not this time
	journals []*grid.Journal
}

type turn struct {
	checkout *checkout
	cell     string
}

func newBench(p *project.Project) *bench {
	return &bench{Project: p, last: map[string]turn{}, memory: grid.Memory{}, owners: map[string]string{}, allowances: map[string]*allowance{}, job: p.JobID()}
}

// silence discards the log until restore is called.
func (b *bench) silence() (restore func()) {
	log := b.Log
	b.Log = io.Discard
	return func() { b.Log = log }
}

// measure runs a checkout's suites once, or just the named ones. A suite's error
// does not stop the others, and the runs that finished are returned beside it.
func (b *bench) measure(ctx context.Context, c *checkout, only wanted, names ...string) (runs []result.Run, err error) {
	if b.Event.InActions {
		defer github.Guard(b.Log)()
	}
	for _, suite := range c.suites {
		if only.skips(suite.Name) || names != nil && !slices.Contains(names, suite.Name) || ctx.Err() != nil {
			continue
		}
		run, failure := b.withinBudget(ctx, suite.Name, func(ctx context.Context) (result.Run, error) {
			return b.measureSuite(ctx, c, suite, only[suite.Name])
		})
		err = errors.Join(err, suite.Blame(failure))
		interrupted := run.Environment[result.PartialKey] == grid.Interrupted
		if len(run.Results) > 0 && (failure == nil || interrupted) {
			runs = append(runs, run)
		}
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return runs, err
}

func (b *bench) measureSuite(ctx context.Context, c *checkout, suite config.Suite, only []result.Series) (result.Run, error) {
	g, err := b.gridOf(ctx, c, suite)
	if err != nil {
		return result.Run{}, err
	}
	run, err := g.Measure(ctx, only)
	b.place(&run, c)
	// A baseline would take what such a run lacks for benchmarks that were removed.
	if why := run.Environment[result.PartialKey]; why != "" && len(run.Results) > 0 && (why == grid.Interrupted || b.Role == "") {
		run.Role = result.Experiment
		b.Logf("%s: %s, so what was measured is an experiment and enters no baseline.", suite.Name, why)
	}
	if err == nil && c.role != result.Reference {
		err = b.claim(run)
	}
	return run, err
}

func (b *bench) gridOf(ctx context.Context, c *checkout, suite config.Suite) (grid.Grid, error) {
	all, err := suite.Cells()
	g := grid.Grid{Suite: suite, Cells: b.filter.Pick(suite, all), Memory: b.memory, Logf: b.Logf,
		MeasureCell: func(ctx context.Context, cell config.Cell, only []result.Series) (result.Run, error) {
			return b.measureCell(ctx, c, suite, cell, only)
		}}
	g.Filtered = len(g.Cells) < len(all)
	if b.resumes && suite.IsGrid() {
		g.Journal = b.openJournal(ctx, c, g)
	}
	return g, err
}

func (b *bench) measureCell(ctx context.Context, c *checkout, suite config.Suite, cell config.Cell, only []result.Series) (result.Run, error) {
	// A setup may install into an environment that checkouts share, or build
	// with a cell's values, so it runs again whenever another has had a turn.
	now := turn{c, cell.String()}
	ready := b.last[suite.Name] == now || suite.SetupOnce && c.setUp[suite.Name]
	definition := cell.Runner
	definition.Env = maps.Clone(definition.Env)
	definition.Env["GATEHOUSE_WORKSPACE"] = b.Root
	run, err := runners.Measure(ctx, definition, runners.Options{Dir: c.dir, Only: only, SkipSetup: ready, Log: b.Log,
		Withhold: b.Withheld(), Live: b.Live, Telemetry: b.File.Watch()})
	delete(b.last, suite.Name)
	if err == nil {
		b.last[suite.Name], c.setUp[suite.Name] = now, true
	}
	for key, value := range suite.Shaping() {
		if run.Environment != nil {
			run.Environment[result.SettingPrefix+key] = value
		}
	}
	return run, project.MaskSecrets(&run, err)
}

func (b *bench) place(run *result.Run, c *checkout) {
	run.Commit, run.Branch, run.Role, run.PullRequest = c.commit, c.branch, c.role, b.Place.PullRequest
	run.Job, run.Attempt, run.Testbed = b.job, b.attempt, cmp.Or(b.Testbed, b.File.Testbed, run.Testbed)
	if !b.Time.IsZero() {
		run.Time = b.Time
	}
}

// claim refuses a series that another suite reports too: the two would pass
// for attempts at one thing, and hide each other's changes.
func (b *bench) claim(run result.Run) error {
	for _, res := range run.Results {
		if owner, taken := b.owners[res.Key()]; taken && owner != run.Suite {
			return fmt.Errorf("the suites %q and %q both report %s: tell them apart, for instance with \"params: {variant: %[2]s}\" in this one", owner, run.Suite, res.Series)
		}
		b.owners[res.Key()] = run.Suite
	}
	return nil
}

// openJournal returns nil where it cannot be told later whether the code is still the same.
func (b *bench) openJournal(ctx context.Context, c *checkout, g grid.Grid, facts ...string) *grid.Journal {
	dir := filepath.Join(filepath.Dir(b.Warehouse()), "unfinished")
	journal, err := grid.OpenJournal(ctx, grid.Sitting{Dir: dir, Root: c.dir, Repo: b.Repo, Warehouse: b.Warehouse(),
		Suite: g.Suite, Cells: g.Cells, Fresh: b.fresh, Logf: b.Logf,
		Facts:   append(facts, c.commit, string(c.role), b.Testbed, b.File.Testbed, runners.Machine().Name()),
		Prepare: func() error { return b.PrepareFolder(dir) }})
	if err != nil {
		b.Logf("If this is interrupted it will start again: %v", err)
		return nil
	}
	b.journals = append(b.journals, journal)
	return journal
}
