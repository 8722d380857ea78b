package gate

import (
	"cmp"
	"slices"

	"gatehouse/baselines"
	"gatehouse/baselines/fitting"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

// backtestHistory cuts a baseline at its commits.
type backtestHistory struct {
	*baselines.Baseline
	policy Policy
	// runs have no conditions: what was disturbed has been left out already.
	runs   []result.Run
	starts []int // the index of each commit's first run, then the number of runs
}

func newBacktestHistory(b *baselines.Baseline, policy Policy) backtestHistory {
	r := backtestHistory{Baseline: b, policy: policy, runs: slices.Clone(b.Runs)}
	for i := range r.runs {
		r.runs[i].Conditions = nil
	}
	// A commit that was measured again counts once for each time.
	turn := make([]int, len(b.Runs))
	for _, s := range b.Series {
		for i := 1; i < len(s.Runs); i++ {
			turn[s.Runs[i]] = max(turn[s.Runs[i]], s.Runs[i-1]+1)
		}
	}
	for i, run := range b.Runs {
		if i == 0 || run.Commit != b.Runs[i-1].Commit || turn[i] > r.starts[len(r.starts)-1] {
			r.starts = append(r.starts, i)
		}
	}
	r.starts = append(r.starts, len(b.Runs))
	return r
}

// firstAt is the index of a series' first value at or after a commit.
func (r backtestHistory) firstAt(s *baselines.Series, commit int) int {
	i, _ := slices.BinarySearch(s.Runs, r.starts[commit])
	return i
}

func (r backtestHistory) before(commit int) *baselines.Baseline {
	history := result.History{Runs: r.runs[:r.starts[commit]]}
	for _, s := range r.Series {
		if end := r.firstAt(s, commit); end > 0 {
			start, track := max(end-fitting.Window, 0), s.Track
			track.Runs, track.Values, track.CVs = s.Runs[start:end], s.Values[start:end], nil
			history.Tracks = append(history.Tracks, track)
		}
	}
	return baselines.New(r.Testbed, history, nil)
}

// unchanged lists the series that were measured at a commit and were no worse afterwards
// than before.
func (r backtestHistory) unchanged(commit int) (series []*baselines.Series) {
	for _, s := range r.Series {
		rule, i := r.policy.RuleFor(r.Testbed, s.Series), r.firstAt(s, commit)
		better, later := cmp.Or(rule.Better, s.Better), i+r.policy.MaxAttempts
		gated := better != "" && !r.policy.OnlyShows(r.Testbed, s.Series, s.Restates)
		enoughAround := i >= followingCommits && later+followingCommits <= len(s.Values)
		if !gated || !enoughAround || s.Runs[i] >= r.starts[commit+1] {
			continue
		}
		past := *s
		past.Runs, past.Values = s.Runs[:i], s.Values[:i]
		fit := fitting.Of(&past.Track, past.Typical, better, s.Values[later:later+followingCommits]...)
		after := stats.Median(fit.Cost.OfAll(s.Values[later : later+followingCommits]))
		if after-fit.Level <= max(fit.Cost.Gap(fit.Level, rule.Tiers.Low)/2, fit.Noise.Sigma) {
			series = append(series, s)
		}
	}
	return series
}

// runJob plays one CI job, and counts the series that it measured again.
func (r backtestHistory) runJob(past *baselines.Baseline, commit int, series, slowed []*baselines.Series, slowdown float64) (v *Verdict, again int, err error) {
	in := Input{Baselines: []*baselines.Baseline{past}, Policy: r.policy}
	for attempt := 0; ; attempt++ {
		suites := map[string]int{}
		for _, s := range series {
			value := s.Values[r.firstAt(s, commit)+attempt]
			if slices.Contains(slowed, s) {
				value = slowedDown(value, cmp.Or(r.policy.RuleFor(r.Testbed, s.Series).Better, s.Better), slowdown)
			}
			if _, ok := suites[s.Suite]; !ok {
				suites[s.Suite], in.Runs = len(in.Runs), append(in.Runs, result.Run{Testbed: r.Testbed, Suite: s.Suite})
			}
			run := &in.Runs[suites[s.Suite]]
			run.Results = append(run.Results, result.Result{Series: s.Series, Unit: s.Unit, Better: s.Better, Outcome: result.OK, Value: &value})
		}
		if v, err = Judge(in); err != nil || v.Outcome != Remeasure {
			return v, again, err
		}
		wanted := map[string]bool{}
		for _, f := range v.Series {
			wanted[f.Key()] = f.Remeasure
		}
		series = slices.DeleteFunc(slices.Clone(series), func(s *baselines.Series) bool { return !wanted[s.Key()] })
		again += len(series)
		if len(series) == 0 {
			in.Policy.MaxAttempts = 1
		}
	}
}

func slowedDown(value float64, better result.Direction, percent float64) float64 {
	if (better == result.Higher) == (value > 0) {
		return value / (1 + percent/100)
	}
	return value * (1 + percent/100)
}
