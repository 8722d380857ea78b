package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/git"
	"gatehouse/gate"
	"gatehouse/gate/github"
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
	last    map[string]*checkout // whose setup each suite ran last
	owners  map[string]string    // the suite that reports each series

	allowances map[string]*allowance // of the suites that have a budget
}

func (p *Project) newBench() *bench {
	return &bench{Project: p, last: map[string]*checkout{}, owners: map[string]string{}, allowances: map[string]*allowance{}, job: p.job()}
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
		if err = errors.Join(err, suite.Blame(failure)); failure == nil && len(run.Results) > 0 {
			runs = append(runs, run)
		} else if ctx.Err() != nil {
			b.logf("%s: not stored, since a baseline would take its unfinished benchmarks for broken ones.", suite.Name)
		}
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return runs, err
}

func (b *bench) measureSuite(ctx context.Context, c *checkout, suite config.Suite, only []result.Series) (result.Run, error) {
	// A setup may install into an environment that both checkouts share, so it
	// runs again whenever the other has had a turn.
	ready := b.last[suite.Name] == c || suite.SetupOnce && c.setUp[suite.Name]
	b.last[suite.Name], c.setUp[suite.Name] = c, true
	definition := suite.Runner()
	if definition.Env == nil {
		definition.Env = map[string]string{}
	}
	definition.Env["GATEHOUSE_WORKSPACE"] = b.root
	run, err := runners.Measure(ctx, definition, runners.Options{Dir: c.dir, Only: withoutParams(only, suite.Params), SkipSetup: ready, Log: b.Log, Telemetry: b.file.Watch()})
	run.Commit, run.Branch, run.Role, run.PullRequest = c.commit, c.branch, c.role, b.pullRequest
	run.Job, run.Attempt, run.Testbed = b.job, b.attempt, cmp.Or(b.Testbed, b.file.Testbed, run.Testbed)
	if !b.Time.IsZero() {
		run.Time = b.Time
	}
	err = cmp.Or(err, addParams(&run, suite.Params))
	if err == nil && c.role != result.Reference {
		err = b.claim(run)
	}
	return run, maskSecrets(&run, err)
}
