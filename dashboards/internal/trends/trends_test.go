package trends_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gatehouse/dashboards/internal/pasttest"
	"gatehouse/dashboards/internal/trends"
	"gatehouse/warehouse/result"
)

func lines[T any](items []T, describe func(T) string) (all []string) {
	for _, item := range items {
		all = append(all, describe(item))
	}
	return all
}

func want(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func near(t *testing.T, what string, got *float64, want, within float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s has no figure, want %g", what, want)
	} else if math.Abs(*got-want) > within {
		t.Errorf("%s is %g, want %g", what, *got, want)
	}
}

func daysAgo(when time.Time) int { return int(pasttest.Now.Sub(when).Hours() / 24) }

func change(c trends.Change) string {
	ago := daysAgo(c.Time)
	if c.LastBefore != pasttest.Commit(ago+1) || c.FirstAfter != pasttest.Commit(ago) {
		return "a wrong range for " + c.Name
	}
	return fmt.Sprintf("%s %s ×%d %+.0f%% %s, %d days ago", c.State, c.Name, len(c.Moves), *c.Percent, c.Severity, ago)
}

func silence(s trends.Silence) string {
	return fmt.Sprintf("%s %s ×%d, %d days ago", []string{"failing", "suite", "absent", "host", "testbed"}[s.Kind], s.Name, s.Count, daysAgo(s.Last))
}

func TestAnEventfulWeek(t *testing.T) {
	w := trends.Of(pasttest.Eventful())
	want(t, lines(w.Regressions, change),
		"open train/gpt-mini ×1 +14% medium, 4 days ago",
		"unconfirmed ops/softmax ×1 +25% high, 1 days ago",
		"accepted train/accepted ×1 +8% low, 5 days ago",
		"fixed train/resnet18 ×1 +30% high, 6 days ago",
		"open nccl/all_reduce, 256 MiB ×3 -23% high, 20 days ago")
	if fix := w.Regressions[3].Fix; fix == nil || fix.FirstAfter != pasttest.Commit(2) {
		t.Errorf("the fix is %+v", fix)
	}
	want(t, lines(w.Improvements, change), "improvement serve/prefill ×1 -20% , 3 days ago")
	want(t, lines(w.Drifts, func(d trends.Drift) string { return d.Name }), "serve/decode")
	near(t, "the drift in 30 days", w.Drifts[0].Month, 3.04, 0.5)
	near(t, "the drift in 90 days", w.Drifts[0].Quarter, 9.41, 0.5)
	if n := w.Noisiest[0]; n.Name != "data/loader" || math.Abs(n.Percent-4) > 0.8 || n.Margin < 5 || w.Noisiest[1].Margin > 2 {
		t.Errorf("the noisiest is %s with %g%%, hiding %g%%", n.Name, n.Percent, n.Margin)
	}
	want(t, lines(w.SilentSeries, silence), "suite operators ×2, 10 days ago", "failing train/oom ×1, 3 days ago", "absent ops/removed ×1, 6 days ago")
	want(t, lines(w.SilentRunners, silence), "host l4-01 ×0, 10 days ago")
	if diff := cmp.Diff([]trends.Gate{{Jobs: 4, RedJobs: 1, PullRequests: 2, RedPullRequests: 1, Suspects: 4, Cleared: 3, Spared: 1}, {Jobs: 1, PullRequests: 1}},
		[]trends.Gate{w.Gate, w.GateBefore}); diff != "" || w.Commits != 7 {
		t.Errorf("%d commits; -want +got:\n%s", w.Commits, diff)
	}
}

func TestAnAcceptedSlowdownIsListedWhateverTheHistory(t *testing.T) {
	for name, c := range map[string]struct {
		days, slowDays, acceptedAgo int
		want                        []string
	}{
		"not merged yet":                 {20, 0, 1, []string{"0 moves"}},
		"one run after three":            {4, 1, 1, []string{"accepted b ×1 +50% critical, 0 days ago", "1 moves"}},
		"five runs after one":            {6, 5, 5, []string{"accepted b ×1 +50% critical, 4 days ago", "1 moves"}},
		"a step":                         {20, 4, 9, []string{"accepted b ×1 +50% critical, 3 days ago", "1 moves"}},
		"an old step, accepted just now": {40, 20, 1, []string{"1 moves"}},
		"all in an earlier week":         {40, 20, 21, nil},
		"one slow run, long afterwards":  {40, 1, 30, []string{"accepted b ×1 +50% critical, 0 days ago", "1 moves"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := pasttest.Timed("s", "b", pasttest.Between(c.slowDays-1, 0, 1.502))
			s.Noise = 0.0001
			w := trends.Of(pasttest.Of(c.days, []pasttest.Series{s},
				result.Decision{Kind: result.Accept, Time: pasttest.Day(c.acceptedAgo), Percent: 60, Levels: map[string]map[string]float64{s.Testbed: {s.Key(): s.Level}}}))
			want(t, append(lines(w.Regressions, change), lines(w.Accepted, func(a trends.Acceptance) string { return fmt.Sprint(len(a.Moves), " moves") })...), c.want...)
		})
	}
}

func TestOneSlowRunIsListedOnlyIfItIsStark(t *testing.T) {
	for name, c := range map[string]struct {
		shape func(int) float64
		noise float64
		want  []string
	}{
		"stark":                 {pasttest.Between(0, 0, 1.3), 0.0001, []string{"unconfirmed b ×1 +30% high, 0 days ago"}},
		"just past a threshold": {pasttest.Between(0, 0, 1.08), 0.0001, nil},
		"in a noisy series":     {pasttest.Between(0, 0, 1.3), 0.06, nil},
		"over by the next run":  {pasttest.Between(1, 1, 1.3), 0.0001, nil},
		"like an earlier stray": {func(ago int) float64 { return pasttest.Between(0, 0, 1.3)(ago % 20) }, 0.0001, nil},
	} {
		t.Run(name, func(t *testing.T) {
			s := pasttest.Timed("s", "b", c.shape)
			s.Noise = c.noise
			w := trends.Of(pasttest.Of(40, []pasttest.Series{s}))
			want(t, append(lines(w.Regressions, change), lines(w.Drifts, func(trends.Drift) string { return "drift" })...), c.want...)
		})
	}
}

func TestASmallRiseIsNotBlamedForTheJumpAfterIt(t *testing.T) {
	s := pasttest.Timed("s", "b", func(ago int) float64 { return pasttest.Between(2, 2, 1.06)(ago) * pasttest.Between(1, 0, 2)(ago) })
	s.Noise = 0.0001
	want(t, lines(trends.Of(pasttest.Of(10, []pasttest.Series{s})).Regressions, change), "unconfirmed b ×1 +100% critical, 1 days ago")
}

func TestASuitesTrendIsTheGeometricMeanOfItsSeries(t *testing.T) {
	rate := pasttest.Timed("rates", "c", pasttest.Between(20, 0, 0.8))
	rate.Unit = "B/s"
	suites := trends.Of(pasttest.Of(60, []pasttest.Series{
		pasttest.Timed("times", "a", pasttest.Between(4, 0, 1.21)), pasttest.Timed("times", "b", nil), rate,
		pasttest.Timed("growing", "d", nil), pasttest.Timed("growing", "newcomer", func(ago int) float64 { return 50 * pasttest.Between(99, 4, 0)(ago) }),
	})).Suites
	want(t, lines(suites, func(s trends.Suite) string {
		return fmt.Sprint(s.Name, lines(s.Changes[:], func(change *trends.Trend) string {
			if change == nil || change.Steady {
				return map[bool]string{true: "unknown", false: "steady"}[change == nil]
			}
			return fmt.Sprintf("%.0f%%", change.Worse)
		}))
	}), "times[10% 10% unknown]", "growing[steady steady unknown]", "rates[steady 20% unknown]")
}

func TestDriftLeavesStepsOut(t *testing.T) {
	both := func(ago int) float64 { return pasttest.Creeping(0.001)(ago) * pasttest.Between(15, 0, 1.3)(ago) }
	w := trends.Of(pasttest.Of(100, []pasttest.Series{pasttest.Timed("s", "both", both),
		pasttest.Timed("s", "step", pasttest.Between(15, 0, 1.3)), pasttest.Timed("s", "better", pasttest.Creeping(-0.001))}))
	want(t, lines(w.Drifts, func(d trends.Drift) string { return d.Name }), "both")
	near(t, "the drift in 90 days", w.Drifts[0].Quarter, 9.41, 1)
}

func TestNoiseAloneMakesNoNews(t *testing.T) {
	series := make([]pasttest.Series, 500)
	for i := range series {
		series[i] = pasttest.Timed(fmt.Sprint("suite", i%10), fmt.Sprint("b", i), nil)
		series[i].Noise = 0.002 + 0.03*float64(i)/500
	}
	w := trends.Of(pasttest.Of(100, series))
	moved := slices.DeleteFunc(w.Suites, func(s trends.Suite) bool { return s.Changes[0].Steady && s.Changes[2].Steady })
	if news := []int{len(w.Regressions), len(w.Improvements), len(w.Drifts), len(w.SilentSeries), len(w.SilentRunners), len(moved)}; slices.Max(news) > 0 {
		t.Errorf("regressions, improvements, drifts, silent series and runners, and trends: %v", news)
	}
}

func TestWhatBecameOfOlderRegressions(t *testing.T) {
	removed := func(ago int) float64 { return pasttest.Between(50, 0, 1.2)(ago) * pasttest.Between(40, 0, 0)(ago) }
	overshot := func(ago int) float64 { return pasttest.Between(20, 4, 1.2)(ago) * pasttest.Between(3, 0, 0.8)(ago) }
	w := trends.Of(pasttest.Of(70, []pasttest.Series{pasttest.Timed("s", "fixed long ago", pasttest.Between(30, 20, 1.2)),
		pasttest.Timed("s", "removed", removed), pasttest.Timed("s", "overshot", overshot), pasttest.Timed("s", "muted", pasttest.Between(12, 0, 1.6))},
		result.Decision{Kind: result.Mute, Until: pasttest.Day(-3), Selector: result.Selector{Benchmark: "muted"}}))
	want(t, lines(w.Regressions, func(c trends.Change) string { return fmt.Sprint(c.State, " ", c.Name, " ", c.Severity) })[1:], "muted muted critical")
	want(t, lines(w.Regressions, func(c trends.Change) string { return c.Name }), "overshot", "muted")
	want(t, lines(w.Improvements, change), "improvement overshot ×1 -33% , 3 days ago")
	want(t, lines(w.SilentSeries, silence))
}

func TestARunOfAPartOfASuiteClosesNothing(t *testing.T) {
	skipped := func(ago int) float64 { return pasttest.Between(12, 0, 1.2)(ago) * pasttest.Between(0, 0, 0)(ago) }
	w := trends.Of(pasttest.Of(30, []pasttest.Series{pasttest.Timed("s", "skipped", skipped), pasttest.Timed("s", "other", nil)}))
	want(t, lines(w.Regressions, func(c trends.Change) string { return fmt.Sprint(c.State, " ", c.Name) }), "open skipped")
	want(t, lines(w.SilentSeries, silence))
}

func TestARetiredTestbedHasNoOpenRegression(t *testing.T) {
	until := func(last int) pasttest.Series {
		s := pasttest.Timed("s", "b", func(ago int) float64 { return pasttest.Between(50, 0, 1.2)(ago) * pasttest.Between(last-1, 0, 0)(ago) })
		s.Testbed = fmt.Sprint("silent for ", last)
		return s
	}
	w := trends.Of(pasttest.Of(70, []pasttest.Series{until(20), until(40)}))
	want(t, lines(w.Regressions, func(c trends.Change) string { return c.Testbed }), "silent for 20")
}

func TestSilenceGoesByEachOnesRhythm(t *testing.T) {
	on := func(host string, measured func(ago int) bool) pasttest.Series {
		s := pasttest.Timed(host, host, func(ago int) float64 { return map[bool]float64{true: 1}[measured(ago)] })
		s.Host = host
		return s
	}
	w := trends.Of(pasttest.Of(90, []pasttest.Series{
		on("weekly", func(ago int) bool { return ago%7 == 6 }),
		on("weekly, stopped", func(ago int) bool { return ago%7 == 6 && ago > 14 }),
		on("weekdays", func(ago int) bool { return ago%7 > 2 || ago > 0 && ago%7 == 0 }),
		on("rented", func(ago int) bool { return ago == 10 || ago == 11 }),
		on("retired", func(ago int) bool { return ago > 50 }),
	}))
	want(t, lines(w.SilentRunners, silence), "host weekly, stopped ×0, 20 days ago")
	want(t, lines(w.SilentSeries, silence), "absent weekly, stopped ×1, 20 days ago")
}

func BenchmarkWeekOf2000SeriesOver200Days(b *testing.B) {
	series := make([]pasttest.Series, 2000)
	for i := range series {
		series[i] = pasttest.Timed("suite", fmt.Sprint("b", i), nil)
	}
	m := pasttest.Of(200, series)
	for b.Loop() {
		trends.Of(m)
	}
}
