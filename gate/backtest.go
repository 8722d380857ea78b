package gate

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gatehouse/baselines"
	"gatehouse/internal/fitting"
	"gatehouse/warehouse/result"
)

const (
	// historyBeforeReplay is the commits of history that the first replayed change gets.
	historyBeforeReplay = 10
	// hindsight is the commits after a change that tell whether a series had moved for good.
	hindsight = 5
	// planted is how many series a made-up regression slows.
	planted = 3
)

var plantedSlowdowns = []float64{10, 25}

// BacktestReport says how the gate would have done on a history. Shares run from 0 to 1.
type BacktestReport struct {
	Testbed  string `json:"testbed"`
	Changes  int    `json:"changes"` // commits replayed as if they were pull requests
	Attempts int    `json:"attempts"`
	// FalseReds counts the changes that went red on a series that hindsight
	// shows had not become worse.
	FalseReds  int           `json:"false_reds"`
	FalseRed   float64       `json:"false_red"`
	Remeasured float64       `json:"remeasured"` // of the series, on such a change
	Caught     []CaughtShare `json:"caught"`
	Noisy      []NoisySeries `json:"noisy"` // worst first
}

// CaughtShare is the share of series that were called regressed after being
// made so many percent slower.
type CaughtShare struct {
	Slowdown float64 `json:"slowdown"`
	Share    float64 `json:"share"`
}

// NoisySeries is one that went red for nothing, or cannot see its threshold.
type NoisySeries struct {
	result.Series
	FalseReds  int     `json:"false_reds"`
	Detectable float64 `json:"detectable"` // in percent, at the last change
	Threshold  float64 `json:"threshold"`
}

// Backtest replays up to most of a baseline's commits through the gate, as
// measured and with planted slowdowns. The commits that follow each one stand
// in for measuring it again. The same input always gives the same report.
func Backtest(b *baselines.Baseline, policy Policy, most int) (BacktestReport, error) {
	policy.MaxAttempts, policy.MaxPairs = max(policy.MaxAttempts, 1), 0
	r := newReplayer(b, policy)
	report := BacktestReport{Testbed: b.Testbed, Attempts: policy.MaxAttempts, Noisy: []NoisySeries{}}
	commits, needed := len(r.starts)-1, historyBeforeReplay+policy.MaxAttempts+hindsight
	if commits < needed {
		return report, fmt.Errorf("a backtest needs mainline runs at %d commits, and the testbed %q has %d: ingest more history", needed, b.Testbed, commits)
	}
	span := commits - needed + 1
	noisy := map[string]*NoisySeries{}
	caught, slowed := make([]int, len(plantedSlowdowns)), 0
	random := rand.New(rand.NewPCG(1, 2))
	for i := range min(span, most) {
		at := historyBeforeReplay + i*span/min(span, most)
		past, innocent := r.before(at), r.innocent(at)
		if len(innocent) == 0 {
			continue
		}
		v, again, err := r.review(past, at, innocent, nil, 0)
		if err != nil {
			return report, err
		}
		report.Changes, report.Remeasured = report.Changes+1, report.Remeasured+float64(again)/float64(len(innocent))
		if tally(noisy, v) {
			report.FalseReds++
		}
		random.Shuffle(len(innocent), func(a, b int) { innocent[a], innocent[b] = innocent[b], innocent[a] })
		guilty := innocent[:min(planted, (len(innocent)+2)/3)]
		slowed += len(guilty)
		for k, slowdown := range plantedSlowdowns {
			if v, _, err = r.review(past, at, innocent, guilty, slowdown); err != nil {
				return report, err
			}
			for _, f := range v.Series {
				if f.Status == Regressed && slices.ContainsFunc(guilty, func(s *baselines.Series) bool { return s.Key() == f.Key() }) {
					caught[k]++
				}
			}
		}
	}
	if report.Changes == 0 {
		return report, fmt.Errorf("no gated series of the testbed %q was measured often enough in a row to replay", b.Testbed)
	}
	report.FalseRed, report.Remeasured = float64(report.FalseReds)/float64(report.Changes), report.Remeasured/float64(report.Changes)
	for k, slowdown := range plantedSlowdowns {
		report.Caught = append(report.Caught, CaughtShare{slowdown, float64(caught[k]) / float64(slowed)})
	}
	for _, s := range noisy {
		if s.FalseReds > 0 || s.Detectable > s.Threshold {
			report.Noisy = append(report.Noisy, *s)
		}
	}
	slices.SortFunc(report.Noisy, func(a, b NoisySeries) int {
		return cmp.Or(cmp.Compare(b.FalseReds, a.FalseReds), cmp.Compare(b.Detectable, a.Detectable), cmp.Compare(a.Key(), b.Key()))
	})
	return report, nil
}

// tally notes each series' part in a verdict on an innocent change, and reports whether it was red.
func tally(series map[string]*NoisySeries, v *Verdict) (red bool) {
	for _, f := range v.Series {
		if f.Status == Missing {
			continue // left out of the replay, since hindsight could not clear it
		}
		s := cmp.Or(series[f.Key()], &NoisySeries{Series: f.Series})
		series[f.Key()], s.Detectable, s.Threshold = s, f.Detectable, f.Threshold
		if f.Blocking {
			s.FalseReds, red = s.FalseReds+1, true
		}
	}
	return red
}

// replayer cuts a baseline at its commits.
type replayer struct {
	*baselines.Baseline
	policy Policy
	// runs have no conditions: what was disturbed has been left out already.
	runs   []result.Run
	starts []int // the index of each commit's first run, then the number of runs
}

func newReplayer(b *baselines.Baseline, policy Policy) replayer {
	r := replayer{Baseline: b, policy: policy, runs: slices.Clone(b.Runs)}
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
func (r replayer) firstAt(s *baselines.Series, commit int) int {
	i, _ := slices.BinarySearch(s.Runs, r.starts[commit])
	return i
}

func (r replayer) before(commit int) *baselines.Baseline {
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

// innocent lists the series that were measured at a commit and that, with
// hindsight, were no worse afterwards than before.
func (r replayer) innocent(commit int) (series []*baselines.Series) {
	for _, s := range r.Series {
		rule, i := r.policy.RuleFor(r.Testbed, s.Series), r.firstAt(s, commit)
		better, later := cmp.Or(rule.Better, s.Better), i+r.policy.MaxAttempts
		if r.policy.onlyShows(r.Testbed, s.Series, s.Restates) || better == "" || i < hindsight || later+hindsight > len(s.Values) || s.Runs[i] >= r.starts[commit+1] {
			continue
		}
		past := *s
		past.Runs, past.Values = s.Runs[:i], s.Values[:i]
		fit := fitting.Of(&past.Track, past.Typical, better, s.Values[later:later+hindsight]...)
		after := slices.Sorted(slices.Values(fit.Cost.OfAll(s.Values[later : later+hindsight])))[hindsight/2]
		if after-fit.Level <= math.Max(fit.Cost.Gap(fit.Level, rule.Tiers.Low)/2, fit.Noise.Sigma) {
			series = append(series, s)
		}
	}
	return series
}

// review plays one CI job, and counts the series that it measured again.
func (r replayer) review(past *baselines.Baseline, commit int, series, guilty []*baselines.Series, slowdown float64) (v *Verdict, again int, err error) {
	in := Input{Baselines: []*baselines.Baseline{past}, Policy: r.policy}
	for attempt := 0; ; attempt++ {
		suites := map[string]int{}
		for _, s := range series {
			value := s.Values[r.firstAt(s, commit)+attempt]
			if slices.Contains(guilty, s) {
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
		if again += len(series); len(series) == 0 {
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
