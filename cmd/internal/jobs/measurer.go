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
	"time"

	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/gate/github"
	"gatehouse/internal/secrets"
	"gatehouse/runners"
	"gatehouse/runners/grid"
	"gatehouse/runners/suitefile"
	"gatehouse/warehouse/result"
)

// Options are the flags of a command that measures.
type Options struct {
	Quick   bool
	Live    *runners.Live // from --metrics-listen
	TempDir string        // for other commits' checkouts; empty for the system's
}

// Measurer measures checkouts for one job.
type Measurer struct {
	options  Options
	log      project.Log
	settings *project.Settings
	place    *project.Place
	storage  *project.Storage

	job     string
	attempt int
	last    map[string]setupKey // whose setup each suite ran last
	owners  map[string]string   // the suite that reports each series
	budgets map[string]*suiteBudget
	plain   map[string]time.Duration // what each suite's first measurement took
	warned  map[string]bool          // as in runners.Options
	notes   []gate.Note              // for the verdict

	partner *partner         // nil outside a pair
	whole   map[cellKey]bool // the cells whose pairs are whole processes, one after the other

	memory   grid.Memory
	filter   grid.Filter
	resumes  bool // grids go on where an earlier job was interrupted
	fresh    bool // but not this time
	journals []*grid.Journal
}

type setupKey struct {
	checkout *checkout
	cell     string
}

// NewMeasurer starts a job.
func NewMeasurer(log project.Log, settings *project.Settings, place *project.Place, storage *project.Storage, o Options) *Measurer {
	return &Measurer{options: o, log: log, settings: settings, place: place, storage: storage, job: place.JobID(),
		last: map[string]setupKey{}, owners: map[string]string{}, budgets: map[string]*suiteBudget{}, memory: grid.Memory{},
		whole: map[cellKey]bool{}, plain: map[string]time.Duration{}, warned: map[string]bool{}}
}

func (m *Measurer) note(code, text string) {
	m.notes = append(m.notes, gate.Note{Code: code, Text: text})
}

// silence discards the log until restore is called.
func (m *Measurer) silence() (restore func()) {
	log := m.log
	m.log.Writer = io.Discard
	return func() { m.log = log }
}

// measure runs a checkout's suites once, or just the named ones. A suite's error
// does not stop the others, and the runs that finished are returned beside it.
func (m *Measurer) measure(ctx context.Context, c *checkout, only seriesBySuite, names ...string) (runs []result.Run, err error) {
	if m.place.Event.InActions {
		defer github.Guard(m.log)()
	}
	for _, suite := range c.suites {
		if only.skips(suite.Name) || names != nil && !slices.Contains(names, suite.Name) || ctx.Err() != nil {
			continue
		}
		start := time.Now()
		run, failure := m.withinBudget(ctx, suite.Name, func(ctx context.Context) (result.Run, error) {
			return m.measureSuite(ctx, c, suite, only[suite.Name])
		})
		m.plain[suite.Name] = cmp.Or(m.plain[suite.Name], time.Since(start))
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

func (m *Measurer) measureSuite(ctx context.Context, c *checkout, suite suitefile.Suite, only []result.Series) (result.Run, error) {
	g, err := m.gridOf(ctx, c, suite)
	if err != nil {
		return result.Run{}, err
	}
	run, err := g.Measure(ctx, only)
	m.label(&run, c)
	// A baseline would take what such a run lacks for benchmarks that were removed.
	if why := run.Environment[result.PartialKey]; why != "" && len(run.Results) > 0 && (why == grid.Interrupted || m.place.Given.Role == "") {
		run.Role = result.Experiment
		m.log.Printf("%s: %s, so what was measured is an experiment and enters no baseline.", suite.Name, why)
	}
	if err == nil && c.role != result.Reference {
		err = m.claim(run)
	}
	return run, err
}

func (m *Measurer) gridOf(ctx context.Context, c *checkout, suite suitefile.Suite) (grid.Grid, error) {
	all, err := suite.Cells()
	g := grid.Grid{Suite: suite, Cells: m.filter.Pick(suite, all), Memory: m.memory, Logf: m.log.Printf,
		MeasureCell: func(ctx context.Context, cell suitefile.Cell, only []result.Series) (result.Run, error) {
			return m.measureCell(ctx, c, suite, cell, only)
		}}
	g.Filtered = len(g.Cells) < len(all)
	if m.resumes && suite.IsGrid() {
		g.Journal = m.openJournal(ctx, c, g)
	}
	return g, err
}

// cellOf is a cell as one checkout defines it.
type cellOf struct {
	checkout *checkout
	suite    suitefile.Suite
	cell     suitefile.Cell
}

func (m *Measurer) measureAlone(ctx context.Context, c cellOf, only []result.Series) (result.Run, error) {
	side := m.sideOf(ctx, c, only)
	run, err := runners.Measure(ctx, side.Suite, side.Options)
	delete(m.last, c.suite.Name)
	if err == nil {
		m.noteSetUp(c)
	}
	if !runners.FitsTwice(run) {
		m.whole[cellKey{c.suite.Name, c.cell.String()}] = true
	}
	c.finish(&run)
	return run, err
}

func (m *Measurer) sideOf(ctx context.Context, c cellOf, only []result.Series) runners.Side {
	// A setup may install into an environment that checkouts share, or build
	// with a cell's values, so it runs again whenever another has had a turn.
	ready := m.last[c.suite.Name] == setupKey{c.checkout, c.cell.String()} || c.suite.SetupOnce && c.checkout.setUp[c.suite.Name]
	definition := c.cell.Runner
	definition.Env = maps.Clone(definition.Env)
	definition.Env["GATEHOUSE_WORKSPACE"] = m.settings.Root
	options := runners.Options{Dir: c.checkout.dir, Workspace: m.settings.Root, Only: only, SkipSetup: ready, Log: m.log.Writer, Warned: m.warned,
		Withhold: m.settings.Withheld(m.storage.Address), Live: m.options.Live, Telemetry: m.settings.File.Watch()}
	options.IsNew = func(run result.Run) bool {
		run.Results = slices.Clone(run.Results)
		return grid.Label(&run, c.suite, c.cell) != nil || m.storage.NewToMain(ctx)(run)
	}
	if c.checkout.tree != nil {
		options.Version = result.ShortCommit(c.checkout.commit)
	}
	return runners.Side{Suite: definition, Options: options}
}

func (m *Measurer) noteSetUp(c cellOf) {
	m.last[c.suite.Name], c.checkout.setUp[c.suite.Name] = setupKey{c.checkout, c.cell.String()}, true
}

// finish adds the suite's settings to the cell's run, with their secrets masked.
func (c cellOf) finish(run *result.Run) {
	for key, value := range c.suite.Shaping() {
		if run.Environment != nil {
			run.Environment[result.SettingPrefix+key] = secrets.MaskValue(key, value)
		}
	}
}

func (m *Measurer) label(run *result.Run, c *checkout) {
	run.Commit, run.Branch, run.Role, run.PullRequest = c.commit, c.branch, c.role, m.place.PullRequest
	run.Job, run.Attempt, run.Testbed = m.job, m.attempt, cmp.Or(m.place.Given.Testbed, m.settings.File.Testbed, run.Testbed)
	if !m.place.Given.Time.IsZero() {
		run.Time = m.place.Given.Time
	}
}

// claim refuses a series that another suite reports too: the two would pass
// for attempts at one thing, and hide each other's changes.
func (m *Measurer) claim(run result.Run) error {
	for _, res := range run.Results {
		if owner, taken := m.owners[res.Key()]; taken && owner != run.Suite {
			return fmt.Errorf("the suites %q and %q both report %s: tell them apart, for instance with \"params: {variant: %[2]s}\" in this one", owner, run.Suite, res.Series)
		}
		m.owners[res.Key()] = run.Suite
	}
	return nil
}

// openJournal returns nil where it cannot be told later whether the code is still the same.
func (m *Measurer) openJournal(ctx context.Context, c *checkout, g grid.Grid, facts ...string) *grid.Journal {
	dir := filepath.Join(filepath.Dir(m.storage.Path), "unfinished")
	inputs := grid.Inputs{Dir: dir, Root: c.dir, Warehouse: m.storage.Path,
		Suite: g.Suite, Cells: g.Cells, Fresh: m.fresh, Logf: m.log.Printf,
		Facts:   append(facts, c.commit, string(c.role), m.place.Given.Testbed, m.settings.File.Testbed, runners.Machine().Name()),
		Prepare: func() error { return project.PrepareFolder(dir) }}
	if repo := m.place.Repo; repo.Commit(ctx, "HEAD") != "" {
		inputs.Changes, inputs.Untracked = repo.Changes(ctx), func() ([]string, error) { return repo.Untracked(ctx) }
	}
	journal, err := grid.OpenJournal(inputs)
	if err != nil {
		m.log.Printf("If this is interrupted it will start again: %v", err)
		return nil
	}
	m.journals = append(m.journals, journal)
	return journal
}
