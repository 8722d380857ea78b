package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/baselines/fitting"
	"gatehouse/gate"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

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
	// FirstCommit and LastCommit are those of the runs behind the level.
	FirstCommit string  `json:"first_commit"`
	LastCommit  string  `json:"last_commit"`
	Noise       float64 `json:"noise"` // of one run, in percent
	NoiseRuns   int     `json:"noise_runs"`
	ByTime      bool    `json:"by_time"`
	// DisturbedRuns counts the runs left out for that. AlwaysDisturbed says that such runs are the rule, and stay in.
	DisturbedRuns   int  `json:"disturbed_runs,omitempty"`
	AlwaysDisturbed bool `json:"always_disturbed,omitempty"`

	Pinned     string           `json:"pinned,omitempty"`
	MutedUntil time.Time        `json:"muted_until,omitzero"`
	Drift      *float64         `json:"drift,omitempty"` // in percent, since DriftSince
	DriftSince string           `json:"drift_since,omitempty"`
	Steps      []baselines.Step `json:"steps"`
	// ChangedWith holds what else changed at each step, by its Index.
	ChangedWith map[int][]baselines.EnvironmentChange `json:"-"`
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
func (h *Main) Standings(ctx context.Context, selector result.Selector) ([]Standing, error) {
	return h.standings(ctx, selector, Reach{})
}

// FleetStandings describes every gated series, and fails if the store does.
func (h *Main) FleetStandings(ctx context.Context, reach Reach) ([]Standing, error) {
	standings, err := h.standings(ctx, result.Selector{}, reach)
	if err := h.storage.CheckWholeFleet(); err != nil {
		return nil, err
	}
	return standings, err
}

func (h *Main) standings(ctx context.Context, selector result.Selector, reach Reach) (standings []Standing, err error) {
	err = h.storage.Read(ctx, func(w *warehouse.Warehouse) error {
		standings = nil // the store may have failed midway
		policy := h.policy
		all, err := h.mainlines(ctx, w, reach)
		for _, b := range all {
			for _, s := range b.Series {
				rule := policy.RuleFor(b.Testbed, s.Series)
				rule.Better = cmp.Or(rule.Better, s.Better)
				if selector.Matches(b.Testbed, s.Series) && !policy.OnlyShows(b.Testbed, s.Series, s.Restates) && len(s.Values) > 0 {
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
	return standings, err
}

func standingOf(b *baselines.Baseline, s *baselines.Series, rule gate.Rule) Standing {
	fit := fitting.Of(&s.Track, s.Typical, rule.Better)
	level := fit.Cost.Value(fit.Level)
	standing := Standing{Testbed: b.Testbed, Suite: s.Suite, Series: s.Series, Unit: s.Unit, Better: rule.Better,
		Baseline: level, Level: level, Latest: s.Values[max(len(s.Values)-3, 0):], LevelRuns: fit.LevelRuns, Noise: 100 * fit.Noise.Sigma, NoiseRuns: len(fit.Runs), ByTime: b.ByTime,
		FirstCommit: b.Runs[fit.Runs[len(fit.Runs)-fit.LevelRuns]].Commit, LastCommit: b.Runs[fit.Runs[len(fit.Runs)-1]].Commit, Steps: []baselines.Step{}}
	standing.DisturbedRuns, standing.AlwaysDisturbed = s.LeftOut, s.AlwaysDisturbed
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
	standing.ChangedWith = map[int][]baselines.EnvironmentChange{}
	for _, step := range standing.Steps {
		standing.ChangedWith[step.Index] = baselines.ChangesAtStep(b, s, step)
	}
	if drift := b.Drift(s, rule.Better, rule.Tiers.Low); drift != nil {
		standing.Drift, standing.DriftSince = &drift.Percent, drift.Since.Name
	}
	return standing
}
