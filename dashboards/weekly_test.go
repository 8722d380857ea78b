package dashboards_test

import (
	"bytes"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"pgregory.net/rapid"

	"gatehouse/baselines"
	"gatehouse/baselines/trends/trendstest"
	"gatehouse/dashboards"
	"gatehouse/dashboards/internal/browsertest"
	"gatehouse/gate/gatetest"
	"gatehouse/gate/github"
)

const eventfulAnswer = "4 regressions landed this week: 1 open, 1 unconfirmed, 1 accepted, 1 fixed. Fixes reached 1 regression, in 1 series."

func TestWeeklyMarkdown(t *testing.T) {
	text := weekOf(trendstest.Eventful()).Markdown(github.MaxIssueBytes)
	for _, part := range []string{"## Performance from 2026-05-25 to 2026-06-01", "**2 open regressions on main.** " + eventfulAnswer,
		"The gate went red in 1 of 4 jobs, on 1 of 2 pull requests. Measuring again cleared 3 of 4 suspects.",
		"| **open** | `train/gpt-mini time` | 8x H100 | +14%<br><sub>medium</sub> | 100 → 114 ms | [`",
		"/compare/" + trendstest.Commit(5) + "..." + trendstest.Commit(4) + ") | 2026-05-28 |",
		"| fixed<br><sub>on 2026-05-30</sub> | `train/resnet18 time`", "<sub>and 2 more series</sub>", "| −20% | 100 → 80.1 ms |",
		"| accepted<br><sub>`by maintainer (larger vocabulary)`</sub> | `train/accepted time` |",
		"| `train/accepted time` | 10% | +7.7%<br><sub>since 2026-05-27</sub> | larger vocabulary | maintainer | [2026-05-26](https://git.example/team/project/pull/3)",
		"| runner | `l4-01` | 1x L4 | 2026-05-22<br><sub>10 days ago</sub> |", "| 1x L4 | not measured | steady |",
	} {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestTheFirstScreenNamesThings(t *testing.T) {
	m := trendstest.Eventful()
	m.Repository = ""
	first, _, _ := strings.Cut(weekOf(m).Markdown(github.MaxIssueBytes), "| Open regressions")
	commits := func(ago int) string {
		return "`" + trendstest.Commit(ago + 1)[:7] + ".." + trendstest.Commit(ago)[:7] + "`"
	}
	for _, part := range []string{"**Got slower this week**, the worst 3 of 4\n\n- **+14%** `train/gpt-mini time` · open · " + commits(4) + " · 2026-05-28 · 8x H100\n",
		"**Still open from earlier weeks**\n\n- **−23%** `nccl/all_reduce, 256 MiB bus bandwidth` and 2 more series · open for 20 days · " + commits(20),
		"**Fixed this week**\n\n- was +30% `train/resnet18 time` · fixed on 2026-05-30 · " + commits(2),
		"**Accepted this week**\n\n- +7.7% `train/accepted time` · by maintainer",
	} {
		if !strings.Contains(first, part) {
			t.Errorf("%q is not in:\n%s", part, first)
		}
	}
}

func TestMonthsOfSilenceAreNoGoodNews(t *testing.T) {
	m := trendstest.Eventful()
	m.Now = m.Now.AddDate(0, 6, 0)
	text := weekOf(m).Markdown(github.MaxIssueBytes)
	for part, want := range map[string]bool{"**2 open regressions on main.** Main was not measured this week, nor since 2026-06-01.": true, "silent since 2026-06-01": true,
		"| runner | `gpu-01` |": true, "as usual": false, "Nothing did": false,
		"**Got slower this week:** Nothing is known": true, "### Regressions of this week": false, "Fixed this week": false, "### Fixed": false} {
		if strings.Contains(text, part) != want {
			t.Errorf("%q should be there: %t\n%s", part, want, text)
		}
	}
}

func TestAQuietWeekOfAnArchiveIsShort(t *testing.T) {
	m := trendstest.Of(20, []trendstest.Series{trendstest.Timed("s", "b", trendstest.Between(3, 0, 1))})
	if text := weekOf(m).Markdown(github.MaxIssueBytes); !strings.Contains(text, "Main was measured at 7 commits.") {
		t.Error(text)
	}
	for i := range m.Baselines[0].Runs {
		m.Baselines[0].Runs[i].Commit = ""
	}
	text := weekOf(m).Markdown(github.MaxIssueBytes)
	if !strings.Contains(text, "Main was measured 7 times.") || strings.Count(text, "\n### ") != strings.Count(text, "\n<sub>") || !strings.Contains(text, "### Trend by suite") {
		t.Errorf("want runs counted as such, and only the sections that have a table:\n%s", text)
	}
}

func TestARegressionNamesWhatChangedWithIt(t *testing.T) {
	m := trendstest.Of(20, []trendstest.Series{trendstest.Timed("s", "b", trendstest.Between(3, 0, 1.2))})
	for i := range m.Baselines[0].Runs {
		run := &m.Baselines[0].Runs[i]
		if run.Environment = map[string]string{"nccl": "2.27.5"}; run.Time.After(trendstest.Day(4)) {
			run.Environment["nccl"] = "<b>@team"
		}
	}
	week := weekOf(m)
	if text := week.Markdown(github.MaxIssueBytes); !strings.Contains(text, ")<br><sub>`nccl 2.27.5 → <b>@team`</sub> |") {
		t.Error(text)
	}
	var page strings.Builder
	if err := week.WriteHTML(&page); err != nil || !strings.Contains(page.String(), ">nccl 2.27.5 → &lt;b&gt;@team</small>") {
		t.Errorf("the page does not name the change: %v", err)
	}
}

func TestWeeklyMarkdownFitsAndStaysText(t *testing.T) {
	m := trendstest.Crowded(2000, strings.ReplaceAll(gatetest.Hostile, "`", ""))
	m.Repository = "javascript:alert(1)"
	for _, s := range m.Baselines[0].Series[1000:] {
		s.Unit = "@team"
	}
	week := eachApart(m)
	for _, limit := range []int{10_000, github.MaxIssueBytes} {
		text := week.Markdown(limit)
		if len(text) > limit || len(text) < limit/2 || !strings.Contains(text, "2,000 regressions") || !strings.Contains(text, "… and 1,") || !strings.Contains(text, "### Trend by suite") {
			t.Errorf("%d bytes of %d:\n%.2000s", len(text), limit, text)
		}
		outside := regexp.MustCompile("`[^`\n]*`|</?(br|sub|details|summary)>|(?m)^#+ ").ReplaceAllString(text, "")
		if at := strings.IndexAny(outside, "@<#[\x1b"); at >= 0 {
			t.Errorf("users' text got out of its code span: %.200s", outside[at:])
		}
	}
}

func TestAnyHistoryMakesAWeek(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		levels := rapid.SliceOfN(rapid.SampledFrom([]float64{0, math.NaN(), 1, 1, 2, -3, 1e-300, 1e300}), 8, 8).Draw(t, "levels")
		stretch := rapid.IntRange(1, 9).Draw(t, "stretch")
		s := trendstest.Timed("", "b", func(ago int) float64 { return levels[ago/stretch%8] })
		s.Unit = rapid.SampledFrom([]string{"s", "B/s", ""}).Draw(t, "unit")
		m := trendstest.Of(rapid.IntRange(0, 100).Draw(t, "days"), []trendstest.Series{s})
		if rapid.Bool().Draw(t, "one commit at one time") && len(m.Baselines) > 0 {
			for i := range m.Baselines[0].Runs {
				m.Baselines[0].Runs[i].Commit, m.Baselines[0].Runs[i].Time = "", trendstest.Day(1)
			}
		}
		week := weekOf(m)
		if text := week.Markdown(github.MaxIssueBytes); strings.Contains(text, "NaN") || strings.Contains(text, "Inf") || week.WriteHTML(io.Discard) != nil {
			t.Fatal(text)
		}
	})
}

func TestWeeklyInBrowser(t *testing.T) {
	browser := browsertest.Start(t)

	t.Run("an eventful week", func(t *testing.T) {
		p := openPage(browser, t, weekOf(trendstest.Eventful()).WriteHTML)
		p.Expect(`text("h1") === "2 open regressions on main" && text(".detail") === "` + eventfulAnswer + `" && all(".tiles b").map(e => e.textContent).join() === "2,1,1,1,1,5,25%"`)
		p.Expect(`all(".highlights")[0].getBoundingClientRect().bottom < 720 && ` + painted("series-0"))
		p.Expect(`all(".highlights .card").map(card => card.querySelector(".name").textContent).join("|") ===
			"train/gpt-mini time|nccl/all_reduce, 256 MiB bus bandwidth|train/resnet18 time|train/accepted time"`)
		p.Press(`[href="#drift"]`, kb.Enter)
		p.Expect(`scrollY > 0 && all("#drift canvas").length === 1`)
		p.Press("#drift .canvas", kb.End)
		p.Expect(`text("#drift output").endsWith("2026-06-01 03:00 UTC · runs on main · ` + trendstest.Commit(0)[:7] + `")`)
		p.Do(chromedp.EmulateViewport(360, 800))
		p.Expect(`innerWidth === 360 && [document.documentElement, ...all(".scrolls")].every(e => e.scrollWidth <= e.clientWidth)`)
	})

	t.Run("printed", func(t *testing.T) {
		p := openPage(browser, t, weekOf(trendstest.Eventful()).WriteHTML)
		p.Expect(`all(".canvas").length === 9 && all("canvas").length > 0 && all("canvas").length < 9`)
		printed, err := chromedp.Call(p.Ctx, page.PrintToPDF, page.PrintToPDFParams{})
		if err != nil {
			t.Fatal(err)
		}
		// A canvas becomes an image with a mask.
		if charts := bytes.Count(printed.Data, []byte("/SMask <<")); charts != 9 {
			t.Errorf("the PDF has %d of the 9 charts", charts)
		}
		p.Expect(`all(".printing").length === 0 && all("canvas").length < 9`)
	})

	t.Run("2000 series with hostile names", func(t *testing.T) {
		week := eachApart(trendstest.Crowded(2000, "</script><script>window.pwned=1</script><img src=x>"))
		p := openPage(browser, t, week.WriteHTML)
		p.Expect(`all("#regressions tbody tr").length === 10 && text("td.name").includes(` + strconv.Quote("<img src=x>") + `) && all("canvas").length > 0`)
		p.Press("summary", kb.Enter)
		p.Expect(`all("#regressions tbody tr").length === 2000 && document.documentElement.outerHTML.length < 5e6`)
		p.Expect(`!window.pwned && !document.querySelector("img") && document.scripts.length === 2`)
	})

	t.Run("no history", func(t *testing.T) {
		p := openPage(browser, t, dashboards.NewWeek(dashboards.Mainline{Now: trendstest.Now}).WriteHTML)
		p.Expect(`text("h1") === "Main was not measured this week" && all("section .notice").length === 11 && text("#suites .notice").includes("gatehouse ci")`)
	})
}

func weekOf(m trendstest.Mainline) dashboards.Week {
	return dashboards.NewWeek(dashboards.Mainline{Account: m.Account(nil), Repository: m.Repository, Jobs: gatetest.Jobs()})
}

// eachApart makes every series' step an event of its own, as if each had come with another commit.
func eachApart(m trendstest.Mainline) dashboards.Week {
	account := m.Account(nil)
	moves := account.Events[0].Moves
	account.Events = nil
	for i, move := range moves {
		account.Events = append(account.Events, baselines.Event{Move: move, Moves: moves[i : i+1]})
	}
	return dashboards.NewWeek(dashboards.Mainline{Account: account, Repository: m.Repository})
}
