package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/git"
	"gatehouse/cmd/internal/grid"
	"gatehouse/gate"
	"gatehouse/gate/github"
	"gatehouse/internal/cells"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

// checkout is one version of the code, ready to be measured.
type checkout struct {
	dir, commit, branch string
	role                result.Role
	suites              []config.Suite
	setUp               map[string]bool // by suite
	lacks               map[string]bool // the suites that were added after this commit
	tree                *git.Worktree   // nil for the user's own folder
}

// wanted lists the series to measure, by suite. If it is nil, all are.
type wanted map[string][]result.Series

func wantedOf(v *gate.Verdict, pick func(gate.Finding) bool) wanted {
	w := wanted{}
	for _, f := range v.Series {
		if pick(f) {
			w[f.Suite] = append(w[f.Suite], f.Series)
			for _, name := range f.FormerNames {
				w[f.Suite] = append(w[f.Suite], result.Series{Benchmark: name, Params: f.Params, Metric: f.Metric})
			}
		}
	}
	return w
}

func (w wanted) count() (n int) {
	for _, series := range w {
		n += len(series)
	}
	return n
}

// bench measures checkouts for one job.
type bench struct {
	*Project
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

func (p *Project) newBench() *bench {
	return &bench{Project: p, last: map[string]turn{}, memory: grid.Memory{}, owners: map[string]string{}, allowances: map[string]*allowance{}, job: p.job()}
}

// ownCheckout is the user's folder as it stands.
func (p *Project) ownCheckout(ctx context.Context, suites []config.Suite) *checkout {
	c := &checkout{dir: p.root, commit: p.commit, branch: p.branch, role: p.role, suites: suites, setUp: map[string]bool{}}
	// A CI job's earlier steps may touch tracked files; there the commit is still what is measured.
	if p.Role == "" && p.Commit == "" && !p.event.InActions && p.repo.Dirty(ctx) {
		c.role = result.Experiment
		p.logf("Tracked files have uncommitted changes, so this is an experiment and enters no baseline (--role overrides that).")
	}
	return c
}

// checkOut sets another commit up in a folder of its own, with that commit's
// own definition of each suite where it has one.
func (p *Project) checkOut(ctx context.Context, commit string, role result.Role, suites []config.Suite) (*checkout, error) {
	tree, err := p.repo.AddWorktree(ctx, p.Getenv("RUNNER_TEMP"), commit)
	if err != nil {
		return nil, err
	}
	inRepo, _ := filepath.Rel(p.repo.Root, p.root)
	c := &checkout{dir: filepath.Join(tree.Root, inRepo), commit: commit, branch: p.baseBranch, role: role, setUp: map[string]bool{}, lacks: map[string]bool{}, tree: tree}
	// Without a readable file, today's definitions serve.
	then, _ := p.configAt(ctx, commit)
	now, _ := p.configAt(ctx, "HEAD")
	for _, suite := range suites {
		if old, ok := then.Suites[suite.Name]; ok {
			old.Quick, old.Params = old.Quick || p.Quick, suite.Params
			suite = old
		} else {
			_, c.lacks[suite.Name] = now.Suites[suite.Name]
		}
		c.suites = append(c.suites, suite)
	}
	return c, nil
}

func (p *Project) remove(ctx context.Context, c *checkout) {
	if err := c.tree.Remove(ctx); err != nil {
		p.warn(fmt.Errorf("cannot remove a temporary checkout: %w", err))
	}
}

// measure runs a checkout's suites once, or just the named ones. A suite's error
// does not stop the others, and the runs that finished are returned beside it.
func (b *bench) measure(ctx context.Context, c *checkout, only wanted, names ...string) (runs []result.Run, err error) {
	if b.event.InActions {
		defer github.Guard(b.Log)()
	}
	for _, suite := range c.suites {
		if only != nil && len(only[suite.Name]) == 0 || names != nil && !slices.Contains(names, suite.Name) || ctx.Err() != nil {
			continue
		}
		run, failure := b.withinBudget(ctx, suite.Name, func(ctx context.Context) (result.Run, error) {
			return b.measureSuite(ctx, c, suite, only[suite.Name])
		})
		if err = errors.Join(err, suite.Blame(failure)); len(run.Results) > 0 && (failure == nil || run.Environment[cells.Partial] == grid.Interrupted) {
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
	if why := run.Environment[cells.Partial]; why != "" && len(run.Results) > 0 && (why == grid.Interrupted || b.Role == "") {
		run.Role = result.Experiment
		b.logf("%s: %s, so what was measured is an experiment and enters no baseline.", suite.Name, why)
	}
	if err == nil && c.role != result.Reference {
		err = b.claim(run)
	}
	return run, err
}

func (b *bench) gridOf(ctx context.Context, c *checkout, suite config.Suite) (grid.Grid, error) {
	all, err := suite.Cells()
	g := grid.Grid{Suite: suite, Cells: b.filter.Pick(suite, all), Memory: b.memory, Logf: b.logf,
		MeasureCell: func(ctx context.Context, cell config.Cell, only []result.Series) (result.Run, error) {
			return b.measureCell(ctx, c, suite, cell, only)
		}}
	if g.Filtered = len(g.Cells) < len(all); b.resumes && suite.IsGrid() {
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
	definition.Env["GATEHOUSE_WORKSPACE"] = b.root
	run, err := runners.Measure(ctx, definition, runners.Options{Dir: c.dir, Only: only, SkipSetup: ready, Log: b.Log,
		Withhold: b.withheld(), Live: b.Live, Telemetry: b.file.Watch()})
	if delete(b.last, suite.Name); err == nil {
		b.last[suite.Name], c.setUp[suite.Name] = now, true
	}
	for key, value := range suite.Shaping() {
		if run.Environment != nil {
			run.Environment["setting:"+key] = value
		}
	}
	return run, maskSecrets(&run, err)
}

func (b *bench) place(run *result.Run, c *checkout) {
	run.Commit, run.Branch, run.Role, run.PullRequest = c.commit, c.branch, c.role, b.pullRequest
	run.Job, run.Attempt, run.Testbed = b.job, b.attempt, cmp.Or(b.Testbed, b.file.Testbed, run.Testbed)
	if !b.Time.IsZero() {
		run.Time = b.Time
	}
}
