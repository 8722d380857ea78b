package render_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatehouse/gate"
	"gatehouse/gate/attribution"
	"gatehouse/gate/cause"
	"gatehouse/gate/gatetest"
	"gatehouse/gate/render"
)

func TestWhereTheTimeWent(t *testing.T) {
	for want, change := range map[string]func(*attribution.Account){
		`Where the time went, of +103 ms a step:
  +64 ms  forward      Attention  model.py:67     bmm, softmax (new, 36 calls) in place of flash_attention
  +33 ms  backward                the same place  BmmBackward0 (new, 24 calls) in place of FlashAttentionBackward0
   +6 ms  unexplained
          In a step: 1200 → 1236 operator calls, 20 → 26 GiB allocated, 900 → 972 kernel launches`: func(*attribution.Account) {},
		`Where the memory went, probably through the change at c.py:2:
  +3 GiB  at the peak  Attention  model.py:67  softmax`: func(a *attribution.Account) {
			a.OfMemory, a.Edits, a.New = true, []attribution.Location{{File: "c.py", Line: 2}}, a.Old
		},
		`Where the time went, of +103 ms a step:
  +103 ms  no one place  unexplained +103 ms; unchanged operators all took about 1.3 times as long`: func(a *attribution.Account) {
			a.Places, a.Phases, a.Unexplained, a.Uniform, a.New = nil, nil, 0.103, 1.26, a.Old
		},
		"Install perf.": func(a *attribution.Account) { a.Missing = "Install perf." },
	} {
		account := gatetest.Profiled().Profiles[0]
		change(&account)
		if diff := cmp.Diff(want, strings.Join(render.WhereTheTimeWent(&account), "\n")); diff != "" {
			t.Error(diff)
		}
	}
}

func TestTheCommentSaysWhereInPlaceOfTheAdviceToProfile(t *testing.T) {
	v := gatetest.Profiled()
	accounts := v.Profiles
	v.Profiles, v.Causes = nil, []cause.Cause{{Code: cause.NoneFound, Series: accounts[0].Series, Summary: "the change itself", Next: "Profile it."}}
	v.Explain(attribution.Account{Series: accounts[0].Series, Missing: "Install perf."})
	if comment := render.Markdown(v, render.MarkdownOptions{}); !strings.Contains(comment, "the change itself.\n\n**Not profiled:** Install perf.") {
		t.Errorf("without a profile:\n%s", comment)
	}
	v.Profiles, v.Causes[0].Next = nil, "Profile it."
	v.Explain(accounts...)
	shown, folded, _ := strings.Cut(render.Markdown(v, render.MarkdownOptions{}), "<details>")
	want := "**Where the time went**, of +103 ms a step:\n- **+64 ms** forward · `Attention` · `model.py:67` · `bmm`, `softmax` (new, 36 calls) in place of `flash_attention`\n"
	if !strings.Contains(shown, want) || strings.Contains(shown, "Profile it") || !strings.Contains(folded, "| kernel launches | 900 → 972 | +72 |") {
		t.Errorf("with one:\n%s%s", shown, folded)
	}
}

func TestAnyAccountsTakeFiveLinesAndStayText(t *testing.T) {
	const name = "`@team\n::error::\x1b[31m<b>"
	odd := attribution.Account{Unexplained: math.NaN(), Places: make([]attribution.Place, 9), Memory: make([]attribution.Holder, 9)}
	for _, v := range []*gate.Verdict{gatetest.QuotingProfile(name), gatetest.QuotingProfile(strings.Repeat("x", 1e5)), {Profiles: []attribution.Account{odd}}} {
		v.Profiles[0].Places = slices.Repeat(v.Profiles[0].Places, 20)
		v.Profiles = slices.Repeat(v.Profiles, 100)
		var terminal strings.Builder
		if err := render.Text(&terminal, v, render.TextOptions{}); err != nil {
			t.Fatal(err)
		}
		comment := render.Markdown(v, render.MarkdownOptions{MaxBytes: 8000})
		for _, output := range []string{terminal.String(), comment} {
			_, where, found := strings.Cut(output, "Where the time went")
			where, _, _ = strings.Cut(strings.TrimSpace(where), "\n\n")
			if !found || strings.Count(where, "\n") > 4 || strings.Contains(output, "\x1b") || strings.Contains(output, "\n::") {
				t.Errorf("got\n%s", output)
			}
		}
		if len(comment) > 8000 || strings.Count(comment, "@team") != strings.Count(comment, "`` `@team") {
			t.Errorf("got\n%s", comment)
		}
	}
}

func TestALineThatGrewSaysWhetherByCallsOrByTime(t *testing.T) {
	v := gatetest.Profiled()
	account := &v.Profiles[0]
	account.Work, account.Places = 2, account.Places[:1]
	account.Places[0].Phases = account.Places[0].Phases[:1]
	account.Places[0].Phases[0].Operators = []attribution.Operator{
		{Name: "linear", Calls: attribution.Pair{Old: 2, New: 10}, Seconds: attribution.Pair{Old: 0.01, New: 0.05}},
		{Name: "gelu", Calls: attribution.Pair{Old: 2, New: 2}, Seconds: attribution.Pair{Old: 0.01, New: 0.04}},
	}
	v.Series[0].Message = "The timing covers work that recurs within 50 steps"
	var text strings.Builder
	if err := render.Text(&text, v, render.TextOptions{}); err != nil {
		t.Fatal(err)
	}
	wantAll(t, text.String(), "linear (2 → 10 calls)", "gelu (10 → 40 ms)", "a step does 2 times as much", "within 50 steps.")
}
