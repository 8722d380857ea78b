package trends

import (
	"cmp"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/warehouse/result"
)

// Silence is something that used to report and no longer does.
type Silence struct {
	Testbed string
	Kind    SilenceKind
	Name    string
	Metric  string // of the first of a benchmark's series
	Count   int    // of series
	Last    time.Time
}

// SilenceKind says what went silent.
type SilenceKind int

// A benchmark is Failing if it is tried and does not work, and Absent if it is not even tried.
const (
	Failing SilenceKind = iota
	WholeSuite
	Absent
	Host
	WholeTestbed // whose runs name no host
)

const (
	longWeekend = 4 * day
	// forgotten is how long a silence is reported. Past that, the thing is taken to be retired.
	forgotten = 30 * day
)

// usualGap is the second longest of the last pauses: a weekend is usual, and one outage is not.
func usualGap(times []time.Time) time.Duration {
	var gaps []time.Duration
	for i := len(times) - 1; i > 0 && times[len(times)-1].Sub(times[i]) < 28*day; i-- {
		gaps = append(gaps, times[i].Sub(times[i-1]))
	}
	slices.Sort(gaps)
	return gaps[max(len(gaps)-2, 0)]
}

// overdue needs two times at least, in order.
func overdue(times []time.Time, now time.Time, least time.Duration) bool {
	late := now.Sub(times[len(times)-1]) - max(2*usualGap(times), least)
	return late > 0 && late <= forgotten
}

func silentSeries(b *baselines.Baseline, histories []*History, now time.Time) (silences []Silence) {
	passedOver := secondLastCommits(b.Runs)
	silent := func(c *History) bool {
		least := longWeekend
		if passedOver[c.Suite].After(c.Last()) {
			least = 0 // its suite goes on without it
		}
		return c.Broken && c.Current && c.measuredLately(now) || len(c.Times) >= levelRuns && overdue(c.Times, now, least)
	}
	histories = slices.DeleteFunc(slices.Clone(histories), func(c *History) bool { return c.OnlyShown })
	for _, suite := range groups(histories, func(c *History) string { return c.Suite }) {
		gone := slices.DeleteFunc(slices.Clone(suite), func(c *History) bool { return !silent(c) })
		if len(gone) > 1 && !slices.ContainsFunc(suite, func(c *History) bool { return c.Current && (c.Broken || !silent(c)) }) {
			silences = append(silences, silenceOf(WholeSuite, gone[0].Suite, gone))
			continue
		}
		type outcome struct {
			benchmark string
			broken    bool
		}
		for _, alike := range groups(gone, func(c *History) outcome { return outcome{c.Benchmark, c.Broken} }) {
			kind := Absent
			if alike[0].Broken {
				kind = Failing
			}
			silences = append(silences, silenceOf(kind, alike[0].Name, alike))
		}
	}
	slices.SortStableFunc(silences, func(a, b Silence) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), b.Last.Compare(a.Last)) })
	return silences
}

func silenceOf(kind SilenceKind, name string, histories []*History) Silence {
	latest := slices.MaxFunc(histories, func(a, b *History) int { return a.Last().Compare(b.Last()) })
	return Silence{Testbed: latest.Testbed, Kind: kind, Name: name, Metric: histories[0].Metric, Count: len(histories), Last: latest.Last()}
}

// secondLastCommits gives the time of each suite's run at the commit before its
// last, whose job may still be storing its results.
func secondLastCommits(runs []result.Run) map[string]time.Time {
	last, times := map[string]string{}, map[string]time.Time{}
	for _, run := range slices.Backward(runs) {
		commit := cmp.Or(run.Commit, run.ID)
		if last[run.Suite] = cmp.Or(last[run.Suite], commit); commit != last[run.Suite] && times[run.Suite].IsZero() {
			times[run.Suite] = run.Time
		}
	}
	return times
}

// silentRunners leaves out laptops, which only experiment, and machines that were rented for a day or two.
func silentRunners(runs []result.Run, now time.Time) (silences []Silence) {
	const fewestDays = 3
	runs = slices.DeleteFunc(slices.Clone(runs), func(run result.Run) bool { return run.Role == result.Experiment })
	lastOn := map[string]time.Time{}
	for _, run := range runs {
		lastOn[run.Testbed] = run.Time
	}
	for _, own := range groups(runs, func(run result.Run) [2]string {
		if run.Host == "" {
			return [2]string{1: run.Testbed}
		}
		return [2]string{0: run.Host}
	}) {
		times, days := make([]time.Time, len(own)), map[int64]bool{}
		for i, run := range own {
			times[i], days[run.Time.Truncate(day).Unix()] = run.Time, true
		}
		switch last := own[len(own)-1]; {
		case len(days) < fewestDays || !overdue(times, now, longWeekend):
		case last.Host != "":
			silences = append(silences, Silence{Testbed: last.Testbed, Kind: Host, Name: last.Host, Last: last.Time})
		case !lastOn[last.Testbed].After(last.Time):
			silences = append(silences, Silence{Testbed: last.Testbed, Kind: WholeTestbed, Name: last.Testbed, Last: last.Time})
		}
	}
	slices.SortStableFunc(silences, func(a, b Silence) int { return b.Last.Compare(a.Last) })
	return silences
}

// lastRuns has one for each testbed, newest first.
func lastRuns(runs []result.Run) (last []result.Run) {
	seen := map[string]bool{}
	for _, run := range slices.Backward(runs) {
		if run.Role != result.Experiment && !seen[run.Testbed] {
			seen[run.Testbed], last = true, append(last, run)
		}
	}
	return last
}
