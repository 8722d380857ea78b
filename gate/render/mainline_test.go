package render_test

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"

	"gatehouse/baselines"
	"gatehouse/baselines/trends/trendstest"
	"gatehouse/gate"
	"gatehouse/gate/gatetest"
	"gatehouse/gate/render"
	"gatehouse/warehouse/result"
)

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestMainIsToldByItsEvents(t *testing.T) {
	main := trendstest.Eventful()
	account := main.Account(nil)
	words := render.MainlineOf(account, gate.Policy{}, main.Repository)
	wantAll(t, words.Text(account), "Main has 2 open regressions:", "+14% train/gpt-mini time · 8x H100 · medium · 100 → 114 ms",
		"and 2 more series", trendstest.Commit(5)[:7]+".."+trendstest.Commit(4)[:7], "too few to confirm:\n- +25% ops/softmax")
	said := map[baselines.StepState]render.MoveWords{}
	for _, event := range account.Events {
		for _, move := range event.Moves {
			said[move.State] = words.Move(move)
		}
	}
	wantAll(t, said[baselines.Accepted].Decided, "maintainer", "larger vocabulary")
	wantAll(t, said[baselines.Open].Link, main.Repository+"/compare/")
	if better := said[baselines.Improvement]; better.Severity != "" || !strings.HasPrefix(better.Size, "−") {
		t.Errorf("an improvement is %+v", better)
	}
}

func TestALongListOfRegressionsIsCutAndSaysWhatRemainsOfEach(t *testing.T) {
	var series []trendstest.Series
	for i := range 12 {
		series = append(series, trendstest.Timed("suite", string(rune('a'+i)), trendstest.Between(100-6*i, 0, 1.3)))
	}
	series = append(series, trendstest.Timed("suite", "gone", func(ago int) float64 {
		return trendstest.Between(26, 20, 1.5)(ago) * trendstest.Between(19, 0, 1.2)(ago) * trendstest.Between(10, 0, 0)(ago)
	}))
	account := trendstest.Of(120, series).Account(nil)
	account.Unread = 3
	words := render.MainlineOf(account, gate.Policy{}, "")
	wantAll(t, words.Text(account), "Main has 13 open regressions:", "gone time", "silent since 2026-05-21", "- and 3 more", "leaves out 3 old runs")
	for _, event := range account.Open() {
		if said := words.Move(event.Move); said.Name == "gone time" {
			wantAll(t, said.Was, "was +")
		}
	}
	if commit, _ := words.Commits("", trendstest.Commit(1)); commit != trendstest.Commit(1)[:7] || render.Size(nil) != "from zero" {
		t.Errorf("a lone commit is %q, and no percent %q", commit, render.Size(nil))
	}
}

func TestProfilesComparedByHandHaveTheirTables(t *testing.T) {
	v := gatetest.Profiled()
	if s := render.Summarize(v); s.Explained(&v.Profiles[0]) == nil || s.Total(gate.Regressed) != v.Counts[gate.Regressed] {
		t.Error("the account explains no finding, or the totals differ")
	}
	v.Profiles[0].Suite = ""
	var text strings.Builder
	if err := render.Text(&text, v, render.TextOptions{}); err != nil {
		t.Fatal(err)
	}
	for _, operator := range v.Profiles[0].Operators {
		wantAll(t, text.String(), operator.Name)
	}
}

func TestMainSaysWhenSlowRunsWereSetAside(t *testing.T) {
	for name, c := range map[string]struct {
		last []float64 // disturbed where negative
		want string
	}{
		"slower":                 {[]float64{-130, -130}, "set aside as disturbed, so measure again on a quiet runner:\n- +30% step time · the last 2 runs"},
		"within the threshold":   {[]float64{-103}, ""},
		"faster":                 {[]float64{-70}, ""},
		"followed by a calm one": {[]float64{-130, 100}, ""},
	} {
		var runs []result.Run
		for _, value := range append(slices.Repeat([]float64{100}, 8), c.last...) {
			res := result.Result{Series: result.Series{Benchmark: "step", Metric: "time"}, Unit: "s", Better: result.Lower, Outcome: result.OK, Value: new(math.Abs(value))}
			if value < 0 {
				res.Disturbed = "It was throttled."
			}
			runs = append(runs, result.Run{Time: trendstest.Now, Results: []result.Result{res}})
		}
		account := trendstest.Mainline{Now: trendstest.Now, Baselines: []*baselines.Baseline{baselines.New("rig", result.HistoryOf(runs), nil)}}.Account(nil)
		text := render.MainlineOf(account, gate.Policy{}, "").Text(account)
		if !strings.HasSuffix(text, cmp.Or(c.want, "Main has no open regression.")) {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func TestAStepHasOneSizeInAllItsWords(t *testing.T) {
	step := baselines.Step{State: baselines.Open, Before: 0.1, After: 0.1199, Percent: new(19.9)}
	account := trendstest.Eventful().Account(nil)
	said := render.MainlineOf(account, gate.Policy{}, "").Move(baselines.Move{Step: &step, Of: account.Standings[slices.IndexFunc(account.Standings, func(s *baselines.Standing) bool { return s.Unit == "s" })]})
	if said.Size != "+19%" || said.Landed != "100 → 120 ms (+19%)" {
		t.Errorf("it is %s, and landed as %s", said.Size, said.Landed)
	}
}
