package jobs

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/gate"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Reach says how much history is needed: from a time on, and from each of some
// commits on. The zero Reach is all of it.
type Reach struct {
	Since   time.Time
	Commits []string
}

// commits is how many of each suite's to read, with a baseline's worth before the first that is needed.
func (r Reach) commits(catalog []result.Run, testbed string) int {
	if r.Since.IsZero() {
		return math.MaxInt
	}
	reached, needed := false, map[string]bool{}
	for _, run := range catalog {
		if run.Role == result.Mainline && run.Testbed == testbed {
			if reached = reached || run.Time.After(r.Since) || slices.Contains(r.Commits, run.Commit); reached {
				needed[cmp.Or(run.Commit, run.ID)] = true
			}
		}
	}
	return len(needed) + baselines.Window
}

// mainlines loads each testbed's history up to this commit's base.
func (p *Project) mainlines(ctx context.Context, w *warehouse.Warehouse, reach Reach) ([]*baselines.Baseline, error) {
	catalog, err := w.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	var testbeds []string
	for _, run := range catalog {
		if run.Role == result.Mainline && !slices.Contains(testbeds, run.Testbed) {
			testbeds = append(testbeds, run.Testbed)
		}
	}
	switch {
	case len(testbeds) == 0:
		return nil, fmt.Errorf("%s holds no mainline run yet: run or ingest on the main branch first", p.shown(p.Warehouse()))
	case p.Testbed != "" && !slices.Contains(testbeds, p.Testbed):
		return nil, fmt.Errorf("there is no mainline run on the testbed %q: use one of %q", p.Testbed, testbeds)
	case p.Testbed != "":
		testbeds = []string{p.Testbed}
	}
	var all []*baselines.Baseline
	for _, testbed := range testbeds {
		query := p.query(ctx, testbed, &result.Run{Commit: p.commit, Branch: p.branch, Role: p.role, Time: p.Time})
		query.Commits = reach.commits(catalog, testbed)
		b, err := baselines.Load(ctx, w, query)
		if err != nil {
			return nil, err
		}
		all = append(all, b)
	}
	return all, nil
}

// Standing is what one series is compared with, and why.
type Standing struct {
	Testbed string `json:"testbed"`
	Suite   string `json:"suite"`
	result.Series
	Unit   string           `json:"unit"`
	Better result.Direction `json:"better"`

	Baseline  float64   `json:"baseline"` // the pinned value, else Level
	Level     float64   `json:"level"`
	Latest    []float64 `json:"latest"` // the values of the newest three runs
	LevelRuns int       `json:"level_runs"`
	// First and Last are the commits of the runs behind the level.
	First     string  `json:"first"`
	Last      string  `json:"last"`
	Noise     float64 `json:"noise"` // of one run, in percent
	NoiseRuns int     `json:"noise_runs"`
	ByTime    bool    `json:"by_time"`
	// Disturbed counts the runs left out for that. AlwaysDisturbed says that such runs are the rule, and stay in.
	Disturbed       int  `json:"disturbed,omitempty"`
	AlwaysDisturbed bool `json:"always_disturbed,omitempty"`

	Pinned     string           `json:"pinned,omitempty"`
	MutedUntil time.Time        `json:"muted_until,omitzero"`
	Drift      *float64         `json:"drift,omitempty"` // in percent, since DriftSince
	DriftSince string           `json:"drift_since,omitempty"`
	Steps      []baselines.Step `json:"steps"`
}

// OpenStep returns the newest regression on main that is neither fixed nor accepted, or nil.
func (s Standing) OpenStep() *baselines.Step {
	for i, step := range slices.Backward(s.Steps) {
		if step.State == baselines.Open {
			return &s.Steps[i]
		}
	}
	return nil
}

// Standings describes the baseline of each gated series that the selector picks.
func (p *Project) Standings(ctx context.Context, selector result.Selector) ([]Standing, error) {
	return p.standings(ctx, selector, Reach{})
}

// FleetStandings describes every gated series, and fails if the store does.
func (p *Project) FleetStandings(ctx context.Context, reach Reach) ([]Standing, error) {
	standings, err := p.standings(ctx, result.Selector{}, reach)
	if p.fleet.down != nil {
		return nil, partOfFleet(p.fleet.down)
	}
	return standings, err
}

func (p *Project) standings(ctx context.Context, selector result.Selector, reach Reach) (standings []Standing, err error) {
	err = p.read(ctx, func(w *warehouse.Warehouse) error {
		standings = nil // the store may have failed midway
		all, err := p.mainlines(ctx, w, reach)
		for _, b := range all {
			for _, s := range b.Series {
				rule := p.Policy().RuleFor(b.Testbed, s.Series)
				if rule.Better = cmp.Or(rule.Better, s.Better); selector.Matches(b.Testbed, s.Series) && s.Restates == "" && len(s.Values) > 0 {
					standings = append(standings, standingOf(b, s, rule))
				}
			}
		}
		return err
	})
	if err == nil && len(standings) == 0 {
		err = fmt.Errorf("no series with a baseline matches %q: `gatehouse baseline show` lists them, and * stands for any text",
			result.Series{Benchmark: cmp.Or(selector.Benchmark, "*"), Params: selector.Params, Metric: selector.Metric})
	}
	p.addConfirmed(standings)
	return standings, err
}

func standingOf(b *baselines.Baseline, s *baselines.Series, rule gate.Rule) Standing {
	fit := b.Fit(s, rule.Better)
	level := fit.Cost.Value(fit.Level)
	standing := Standing{Testbed: b.Testbed, Suite: s.Suite, Series: s.Series, Unit: s.Unit, Better: rule.Better,
		Baseline: level, Level: level, Latest: s.Values[max(len(s.Values)-3, 0):], LevelRuns: fit.LevelRuns, Noise: 100 * fit.Noise.Sigma, NoiseRuns: len(fit.Runs), ByTime: b.ByTime,
		First: b.Runs[fit.Runs[len(fit.Runs)-fit.LevelRuns]].Commit, Last: b.Runs[fit.Runs[len(fit.Runs)-1]].Commit, Steps: []baselines.Step{}}
	standing.Disturbed, standing.AlwaysDisturbed = s.LeftOut, s.AlwaysDisturbed
	if s.Pin != nil {
		standing.Baseline, standing.Pinned = s.Pin.Value, s.Pin.Commit
	}
	if mute := b.Muted(s.Series, time.Now()); mute != nil {
		standing.MutedUntil = mute.Until
	}
	if rule.Better == "" {
		return standing
	}
	standing.Steps = append(standing.Steps, b.Steps(s, rule.Better, rule.Tiers.Low)...)
	if drift := b.Drift(s, rule.Better, rule.Tiers.Low); drift != nil {
		standing.Drift, standing.DriftSince = &drift.Percent, drift.Since.Name
	}
	return standing
}

// HasFollowed reports whether this warehouse holds a mainline run of a commit
// that is, for all that git knows, behind the present one.
func (p *Project) HasFollowed(ctx context.Context, commit string) (stored bool, err error) {
	if known := p.repo.Commit(ctx, commit); known != "" && p.repo.MergeBase(ctx, known, p.commit) != known {
		return false, nil
	}
	err = p.read(ctx, func(w *warehouse.Warehouse) error {
		catalog, err := w.Catalog(ctx)
		stored = slices.ContainsFunc(catalog, func(run result.Run) bool { return run.Role == result.Mainline && run.Commit == commit })
		return err
	})
	return stored, err
}

// Backtest replays each testbed's history through the gate.
func (p *Project) Backtest(ctx context.Context, changes int) (reports []gate.BacktestReport, err error) {
	var all []*baselines.Baseline
	err = p.read(ctx, func(w *warehouse.Warehouse) error {
		all, err = p.mainlines(ctx, w, Reach{})
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, b := range all {
		report, failure := gate.Backtest(b, p.policy(cmp.Or(p.file.MaxAttempts, ciAttempts)), changes)
		if failure == nil {
			reports = append(reports, report)
		} else if err = failure; len(all) > 1 {
			p.warn(failure)
		}
	}
	if len(reports) > 0 {
		return reports, nil
	}
	return nil, err
}
