package baselines

import (
	"slices"
	"time"

	"gatehouse/baselines/fitting"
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

	Pinned     string    `json:"pinned,omitempty"`
	MutedUntil time.Time `json:"muted_until,omitzero"`
	Drift      *float64  `json:"drift,omitempty"` // in percent, since DriftSince
	DriftSince string    `json:"drift_since,omitempty"`
	Steps      []Step    `json:"steps"`
	// ChangedWith holds what else changed at each step, by its Index.
	ChangedWith map[int][]EnvironmentChange `json:"-"`
}

// OpenStep returns the newest regression on main that is neither fixed nor accepted, or nil.
func (s Standing) OpenStep() *Step {
	for i, step := range slices.Backward(s.Steps) {
		if step.State == Open {
			return &s.Steps[i]
		}
	}
	return nil
}

// StandingOf lists steps and drift from the threshold on, in percent, unless better is empty.
func StandingOf(b *Baseline, s *Series, better result.Direction, threshold float64, now time.Time) Standing {
	fit := fitting.Of(&s.Track, s.Typical, better)
	level := fit.Cost.Value(fit.Level)
	standing := Standing{Testbed: b.Testbed, Suite: s.Suite, Series: s.Series, Unit: s.Unit, Better: better,
		Baseline: level, Level: level, Latest: s.Values[max(len(s.Values)-3, 0):], LevelRuns: fit.LevelRuns, Noise: 100 * fit.Noise.Sigma, NoiseRuns: len(fit.Runs), ByTime: b.ByTime,
		FirstCommit: b.Runs[fit.Runs[len(fit.Runs)-fit.LevelRuns]].Commit, LastCommit: b.Runs[fit.Runs[len(fit.Runs)-1]].Commit, Steps: []Step{}}
	standing.DisturbedRuns, standing.AlwaysDisturbed = s.LeftOut, s.AlwaysDisturbed
	if s.Pin != nil {
		standing.Baseline, standing.Pinned = s.Pin.Value, s.Pin.Commit
	}
	if mute := b.Muted(s.Series, now); mute != nil {
		standing.MutedUntil = mute.Until
	}
	if better == "" {
		return standing
	}
	standing.Steps = append(standing.Steps, b.Steps(s, better, threshold)...)
	standing.ChangedWith = map[int][]EnvironmentChange{}
	for _, step := range standing.Steps {
		standing.ChangedWith[step.Index] = ChangesAtStep(b, s, step)
	}
	if drift := b.Drift(s, better, threshold); drift != nil {
		standing.Drift, standing.DriftSince = &drift.Percent, drift.Since.Name
	}
	return standing
}

// AcceptedLevels gives the level from which each series may slow down: its baseline or, unless
// the acceptance is for one change, the level before its open regression on main.
func AcceptedLevels(standings []Standing, forChange bool) map[string]map[string]float64 {
	levels := map[string]map[string]float64{}
	for _, s := range standings {
		if levels[s.Testbed] == nil {
			levels[s.Testbed] = map[string]float64{}
		}
		levels[s.Testbed][s.Key()] = s.Baseline
		if step := s.OpenStep(); step != nil && !forChange && s.Pinned == "" {
			levels[s.Testbed][s.Key()] = step.Before
		}
	}
	return levels
}
