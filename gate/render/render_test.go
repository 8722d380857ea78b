package render_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatehouse/gate"
	"gatehouse/gate/cause"
	"gatehouse/gate/gatetest"
	"gatehouse/gate/render"
	"gatehouse/warehouse/result"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func textOf(v *gate.Verdict, o render.TextOptions) string {
	var out strings.Builder
	_ = render.Text(&out, v, o) // a Builder cannot fail
	return out.String()
}

func one(status gate.Status, percent float64) gate.Finding {
	return gatetest.Finding("train/"+string(status), status, percent)
}

func tolerated() gate.Finding {
	f := one(gate.Regressed, 6.2)
	f.Blocking = false
	return f
}

func with(v *gate.Verdict, change func(*gate.Verdict)) *gate.Verdict {
	change(v)
	return v
}

func TestGolden(t *testing.T) {
	regression := gatetest.Regression()
	mixed := gatetest.New(one(gate.Unchanged, 0), tolerated(), one(gate.Failed, 0), one(gate.Missing, 0), one(gate.New, 0))
	first := with(gatetest.New(one(gate.New, 0)), func(v *gate.Verdict) { v.Baseline = gate.Baseline{} })
	hostile := gatetest.Quoting(gatetest.Hostile)
	for name, got := range map[string]string{
		"regression.txt":        textOf(regression, render.TextOptions{}),
		"regression-narrow.txt": textOf(regression, render.TextOptions{Width: 80}),
		"regression-color.txt":  textOf(regression, render.TextOptions{Color: true}),
		"regression-all.txt":    textOf(regression, render.TextOptions{All: true}),
		"regression.md":         render.Markdown(regression, render.MarkdownOptions{ReportURL: "https://ci.example/report (1).html"}),
		"mixed.txt":             textOf(mixed, render.TextOptions{}),
		"mixed.md":              render.Markdown(mixed, render.MarkdownOptions{}),
		"no-baseline.txt":       textOf(first, render.TextOptions{}),
		"no-baseline.md":        render.Markdown(first, render.MarkdownOptions{}),
		"many-improved.txt":     textOf(gatetest.Large(8, gate.Improved), render.TextOptions{}),
		"hostile.md":            render.Markdown(hostile, render.MarkdownOptions{ReportURL: "javascript:alert(1)"}),
		"malformed.txt":         textOf(gatetest.Malformed(), render.TextOptions{All: true}),
		"malformed.md":          render.Markdown(gatetest.Malformed(), render.MarkdownOptions{}),
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join("testdata", name)
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("differs from %s (-want +got); accept with -update:\n%s", path, diff)
			}
		})
	}
}

func TestHeadline(t *testing.T) {
	const where = " · 8x H100 80GB HBM3"
	const against = where + " · against main at 9400f1b (20 runs)"
	required := one(gate.Missing, 0)
	required.Blocking = true
	lucky := one(gate.Regressed, 12)
	lucky.Values[0] = *lucky.Baseline * 0.99
	once := one(gate.Regressed, 60)
	once.Values = once.Values[:1]
	disturbed := func(percent float64) gate.Finding {
		f := one(gate.Unstable, percent)
		f.Disturbed = "CPU steal was 30%."
		return f
	}
	noBaseline := func(v *gate.Verdict) { v.Baseline = gate.Baseline{} }

	for _, c := range []struct {
		verdict *gate.Verdict
		want    string
	}{
		{gatetest.Regression(), "2 regressions in 7 series, worst: high" + against + " · confirmed 3 of 3 times · base measured on the same runner"},
		{gatetest.New(lucky), "1 regression, worst: medium" + against + " · confirmed 2 of 3 times"},
		{gatetest.New(once, one(gate.Failed, 0)), "1 failure and 1 regression, worst: critical" + against},
		{gatetest.New(required, one(gate.Unstable, 1)), "1 series missing" + against},
		{gatetest.New(one(gate.Unchanged, 0), one(gate.Improved, -9), one(gate.New, 0)), "No regressions in 2 series" + against},
		{
			gatetest.New(one(gate.Unchanged, 0), one(gate.Unstable, 1), one(gate.Missing, 0)),
			"Could not judge the step time of 1 series (too noisy); 1 series missing; no regressions in 1 other series" + against,
		},
		{gatetest.New(one(gate.Unstable, 1), one(gate.New, 0)), "Could not judge the step time of 1 series (too noisy)" + against},
		{gatetest.New(one("later", 0)), "Could not tell: 1 series of unknown status" + against},
		{gatetest.New(), "Could not tell: nothing was judged" + against},
		{gatetest.New(tolerated()), "Passed with 1 regression, worst: low (not blocking)" + against + " · confirmed 3 of 3 times"},
		{with(gatetest.New(one(gate.New, 0)), noBaseline), "No baseline yet: nothing was compared" + where},
		{with(gatetest.New(one(gate.Failed, 0)), noBaseline), "1 failure" + where},
		{
			with(gatetest.New(once), func(v *gate.Verdict) { v.ReportOnly = true }),
			"1 regression, worst: critical (report only, not blocking)" + against,
		},
		{
			with(gatetest.New(one(gate.Suspect, 9)), func(v *gate.Verdict) { v.Outcome = gate.Remeasure }),
			"Measure again: 1 series in doubt after attempt 1 of 3" + against,
		},
		{
			with(gatetest.New(one(gate.Unchanged, 0)), func(v *gate.Verdict) { v.Baseline = gate.Baseline{Runs: 1, ByTime: true} }),
			"No regressions in 1 series" + where + " · against the baseline (1 run, chosen by time)",
		},
		{
			gatetest.New(one(gate.Unchanged, 0), disturbed(60), disturbed(8)),
			"Could not judge the step time of 2 series (disturbed, and up to 60% worse); no regressions in 1 other series" + against,
		},
		{gatetest.New(disturbed(60), one(gate.Unstable, 1)), "Could not judge the step time of 2 series (1 disturbed, and up to 60% worse)" + against},
		{gatetest.New(one(gate.Unchanged, 0), disturbed(-20)), "Could not judge the step time of 1 series (disturbed); no regressions in 1 other series" + against},
		{nil, "Unknown outcome"},
	} {
		if got := render.Headline(c.verdict); got != c.want {
			t.Errorf("\n got %s\nwant %s", got, c.want)
		}
	}
}

func TestOnlyAPlainPassLooksLikeOne(t *testing.T) {
	again := with(gatetest.New(one(gate.Suspect, 9)), func(v *gate.Verdict) { v.Outcome = gate.Remeasure })
	for v, want := range map[*gate.Verdict][2]string{
		gatetest.New(one(gate.Unchanged, 0)): {"### ✅", "\x1b[1;32m"},
		gatetest.New(one(gate.Unstable, 1)):  {"### ⚠️", "\x1b[1;33m"},
		again:                                {"### 🔁", "\x1b[1;33m"},
	} {
		markdown, text := render.Markdown(v, render.MarkdownOptions{}), textOf(v, render.TextOptions{Color: true})
		if !strings.HasPrefix(markdown, want[0]) || !strings.HasPrefix(text, want[1]) {
			t.Errorf("got %.40q and %.40q, want %q", markdown, text, want)
		}
	}
}

func TestTextKeepsRestatedMetricsForWhatIsPressing(t *testing.T) {
	v := gatetest.New(gatetest.Collective(1024, "in-place", gate.Unstable, 1))
	if strings.Contains(textOf(v, render.TextOptions{}), "bus bandwidth") || !strings.Contains(textOf(v, render.TextOptions{All: true}), "bus bandwidth") {
		t.Error("want an unstable series' bandwidth only in the full list")
	}
}

func TestAVerdictOfVersion1IsShownWhole(t *testing.T) {
	v := gatetest.ReadVersion1(t)
	for _, out := range []string{textOf(v, render.TextOptions{All: true}), render.Markdown(v, render.MarkdownOptions{})} {
		gatetest.CheckShowsVersion1(t, strings.ReplaceAll(out, "`", ""))
	}
}

func TestTheAnswerLeadsWithWhatMattersMost(t *testing.T) {
	series := func(metric, unit string, status gate.Status, percent float64, runs int) gate.Finding {
		return gate.Finding{Series: result.Series{Benchmark: "train", Metric: metric}, Unit: unit, Status: status, Basis: gate.FromHistory,
			BaselineRuns: runs, Threshold: 5, Change: &gate.Change{Percent: percent, Low: percent - 20, High: percent + 20}}
	}
	memory, fine := series("peak_memory", "B", gate.Unchanged, 0, 9), series("load_time", "s", gate.Unchanged, 0, 9)
	undecided := series("step_time", "s", gate.Unstable, 74, 9)
	undecided.Undecided, undecided.Blocking = true, true
	for want, findings := range map[string][]gate.Finding{
		"Could not judge the step time (too noisy); no regressions in 1 other series":          {series("step_time", "s", gate.Unstable, 1, 9), memory},
		"Could not judge the step time (too little history); no regressions in 1 other series": {series("step_time", "s", gate.Unstable, 1, 2), memory},
		"Could not judge 1 series (too noisy)":                                                 {series("@all <b>", "s", gate.Unstable, 1, 9)},
		"No regressions in 1 series, but 1 series not judged (too noisy)":                      {series("peak_memory", "B", gate.Unstable, 1, 9), fine},
		"Undecided: the step time looks 74% worse":                                             {undecided, memory},
	} {
		v := &gate.Verdict{Outcome: gate.Pass, Series: findings, Baseline: gate.Baseline{Runs: 9}}
		if findings[0].Undecided {
			v.Outcome = gate.Undecided
		}
		if got, tone := render.Summarize(v).Answer(); got != want || tone == render.Good {
			t.Errorf("got %q (%s), want %q", got, tone, want)
		}
	}
}

func TestTheMetricsThatOneCrashTookShareARow(t *testing.T) {
	failed := func(metric, reason string) gate.Finding {
		f := one(gate.Failed, 0)
		f.Metric, f.Reason = metric, reason
		return f
	}
	v := gatetest.New(failed("step_time", "It crashed."), failed("peak_memory", "It crashed."), failed("throughput", "It crashed."), failed("loss", "Its output was wrong."))
	text := textOf(v, render.TextOptions{})
	wantAll(t, text, "2 failures in 4 series", "It crashed. Also lost: peak memory and throughput.\n", "Its output was wrong.\n")
	if n := strings.Count(text, "It crashed."); n != 1 {
		t.Errorf("the reason is given %d times:\n%s", n, text)
	}
}

func TestACauseSaysIfItsSlowdownWasCleared(t *testing.T) {
	for status, want := range map[gate.Status]string{gate.Unchanged: "Likely cause of a slowdown that was cleared: load.", gate.Regressed: "Likely cause: load."} {
		v := gatetest.New(one(status, 0))
		v.Causes = []cause.Cause{{Series: v.Series[0].Series, Summary: "load"}}
		wantAll(t, textOf(v, render.TextOptions{}), want)
	}
}

func TestACrashIsOneRowWithoutItsTraceback(t *testing.T) {
	failed := func(suite, metric, reason string) gate.Finding {
		f := one(gate.Failed, 0)
		f.Benchmark, f.Suite, f.Metric, f.Reason = suite, suite, metric, reason
		return f
	}
	const raised = " failed: KeyError at train.py:5: 'lr'"
	const traceback = "; its output ended:\n  File \"train.py\", line 5\n  KeyError: 'lr'."
	v := gatetest.New(failed("train", "suite", "The suite"+raised+traceback), failed("train", "step_time", "The worker"+raised+"."),
		failed("train", "throughput", "The worker"+raised+"."), failed("eval", "suite", "The suite"+raised+traceback),
		failed("load", "time", "It failed: the worker died."), failed("load", "suite", "It failed: the suite died; its output ended:\n  disk is gone."))
	text := textOf(v, render.TextOptions{})
	wantAll(t, text, "3 failures in 6 series", "The suite"+raised+". Also lost: throughput.\n", "The suite"+raised+".\n", "died; its output ended: disk is gone.\n")
	if strings.Contains(text, "File") || strings.Contains(text, "The worker") {
		t.Error(text)
	}
}
