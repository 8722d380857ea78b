package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// These tests run the workflows that init writes, and the Action's own steps.

func TestLifeOfAPullRequest(t *testing.T) {
	s, p := newSiteWithHistory(t), &pull{Number: 7}

	job := s.exited(s.Push(p, "step.cost=130"), 1, 0)
	s.statusIs(p.Head, "failure", "1 regression, worst: high")
	s.is(len(s.Statuses(p.Head)), 2) // pending, then the verdict
	s.commentsAre(p, "❌ 1 regression")
	s.has(s.Comments(7)[0].Body, "base measured on the same runner · took ", "[full report](https://github.com/team/project/actions/runs/1#artifacts)")
	s.has(s.CheckRuns(p.Head)[0].Output.Annotations, "{kernels.py 1 failure high: step")
	s.has(job.Summary, "1 regression")
	s.has(job.Outputs, "outcome:fail", "severity:high", "regressed:1", "unchanged:1", "warehouse:"+s.warehouse())
	if report, err := os.ReadFile(job.Outputs["report"]); err != nil || !strings.Contains(string(report), "1 regression") {
		t.Errorf("the report is missing or wrong: %v", err)
	}

	s.exited(s.Push(p, "notes.txt=still slow"), 1, 0)
	s.statusIs(p.Head, "failure")
	s.commentsAre(p, "commit "+p.Head[:7])

	s.exited(s.Push(p, "step.cost=100"), 0)
	s.statusIs(p.Head, "success", "No regressions in 2 series")
	s.commentsAre(p, "✅ No regressions")

	job = s.exited(s.Merge(p), 0)
	merged := s.Git("rev-parse", "main")
	s.is(job.Outputs["outcome"], "stored")
	s.has(job.Summary, "Measured and stored 1 suite")
	s.statusIs(merged, "success")
	s.is(s.sql("SELECT commit FROM runs WHERE role = 'mainline' AND job IS NOT NULL"), merged)
}

func TestLifeOfAForksPullRequest(t *testing.T) {
	s, p := newSiteWithHistory(t), &pull{Number: 7, Fork: "visitor/project"}

	job := s.exited(s.Push(p, "step.cost=130"), 1, 0)
	s.has(job.Summary, "1 regression", "against main")
	s.is(strings.Contains(job.Log, "warning"), false)
	s.statusIs(p.Head, "failure", "1 regression")
	s.commentsAre(p, "come from the fork's own job")

	// It controls its own workflow, but not the settings that the second one goes by.
	s.giveInputs("report-only: true")
	s.exited(s.Push(p), 0, 0)
	s.statusIs(p.Head, "failure")
	s.commentsAre(p, "commit "+p.Head[:7])

	s.exited(s.Push(p, "step.cost=100"), 0, 0)
	s.statusIs(p.Head, "success")
	s.commentsAre(p, "✅ No regressions")
	s.is(s.sql("SELECT (SELECT count(*) FROM runs) || ' ' || (SELECT count(*) FROM verdicts)"), "5 0")

	s.exited(s.Merge(p), 0)
	s.is(s.sql("SELECT role, count(*) FROM runs GROUP BY ALL"), "mainline,6")
}

func TestAcceptedSlowdownGoesThroughTheQueue(t *testing.T) {
	s, slow, innocent := newSiteWithHistory(t), &pull{Number: 7}, &pull{Number: 8}
	s.exited(s.Push(slow, "step.cost=130"), 1, 0)
	s.exited(s.Push(innocent, "notes.txt=harmless"), 0)

	before := s.measurements()
	s.is(len(s.AddLabel(slow, "needs-review", writer)), 0)
	s.exited(s.AddLabel(slow, label, writer), 0, 0)
	s.statusIs(slow.Head, "success", "accepted by "+writer)
	s.commentsAre(slow, "✅ Slowdown in 1 series, accepted", writer+" accepted the slowdown")
	s.is(s.measurements(), before)

	s.exited(s.Push(slow, "step.cost=150"), 1, 0)
	s.statusIs(slow.Head, "failure")
	s.exited(s.Push(slow, "step.cost=131"), 0)
	s.statusIs(slow.Head, "success", "(accepted)")

	entry, jobs := s.Enqueue(slow)
	s.exited(jobs, 0)
	s.statusIs(entry, "success", "(accepted)")
	entry, jobs = s.Enqueue(innocent)
	s.exited(jobs, 0)
	s.statusIs(entry, "success", "No regressions")

	// Once main shows the step, it is accepted there too and gets no issue.
	s.has(s.exited(s.Merge(slow), 0).Log, "Main has no open regression.")
	s.exited(s.Merge(innocent), 0)
	s.exited(s.Schedule("gatehouse nightly"), 0)
	s.is(len(s.Issues()), 0)
	s.has(s.gatehouse("baseline", "--db", s.warehouse()), "0 open regressions", "accepted")
	s.is(s.sql("SELECT author, pull_request FROM decisions WHERE kind != 'confirm'"), writer+",7")
}

// With files from an earlier step, the base commit cannot be measured to clear anyone.
func TestQueueWithResultsOfAnEarlierStep(t *testing.T) {
	s, slow, innocent, slower := newSiteWithHistory(t), &pull{Number: 7, Fork: "visitor/project"}, &pull{Number: 8}, &pull{Number: 9}
	s.giveInputs(`results: "out/**/*.csv"`)
	s.edit(".github/workflows/gatehouse.yml", "      - uses: team/", "      - run: mkdir out && sh \"$BENCH\" >'out/my results.csv'\n      - uses: team/")
	s.is(s.exited(s.PushMain(), 0).Outputs["outcome"], "stored")

	s.exited(s.Push(slow, "step.cost=130"), 1, 0)
	s.exited(s.AddLabel(slow, label, writer), 0, 0)
	s.exited(s.Push(innocent, "notes.txt=harmless"), 0)
	_, jobs := s.Enqueue(slow)
	s.exited(jobs, 0)
	_, jobs = s.Enqueue(innocent)
	s.has(s.exited(jobs, 0).Summary, "It comes from pull request 7")

	slower.Head = slow.Head
	s.exited(s.Push(slower, "step.cost=145"), 1, 0)
	_, jobs = s.Enqueue(slower)
	s.exited(jobs, 1, 0)
}

func TestRegressionOnMainHasOneIssue(t *testing.T) {
	s := newSiteWithHistory(t)
	nights := func(n int) {
		for range n {
			s.exited(s.Schedule("gatehouse nightly"), 0)
		}
	}
	good := s.Git("rev-parse", "main")
	s.exited(s.PushMain("step.cost=130", "load.cost=112"), 0)
	bad := s.Git("rev-parse", "main")
	s.issuesAre(false)
	for range 3 { // from the job that confirmed it until history shows it
		s.is(s.sql("SELECT count(*) FROM steps('*') WHERE state = 'open'"), "2")
		nights(1)
	}
	s.issuesAre(false)
	s.has(s.Issues()[0], "Performance regression on main: `step time`", "and 1 more series", "/compare/"+good+"..."+bad, "10 → 13 ms (+30%)")
	s.statusIs(bad, "success", "1 open regression")

	for range 2 {
		s.has(s.exited(s.Schedule("gatehouse weekly"), 0).Summary, "1 open regression on main", "1 regression landed this week: 1 open", "`step time` and 1 more series")
	}
	s.is(len(s.Issues()), 2)
	s.has(s.Issues()[1], "Weekly performance report", "| **open** | `step", bad[:7])

	// One series recovers, which is not enough. Then the other is accepted.
	s.exited(s.PushMain("step.cost=100"), 0)
	nights(2)
	s.has(s.Issues()[0].Body, "| fixed |", "| open |")
	s.Label(s.Issues()[0].Number, label, "triager")
	nights(1)
	s.is(s.Issues()[0].Closed, false)
	s.Label(s.Issues()[0].Number, label, writer)
	nights(2)
	s.is(s.Issues()[0].Closed, true)
	s.is(len(s.Issues()), 2)
	s.is(s.sql("SELECT author, benchmark FROM decisions WHERE kind != 'confirm'"), writer+",load")
	s.is(s.sql("SELECT commit FROM decisions WHERE kind = 'confirm'"), bad)
}

func TestIssueClosesWhenMainRecovers(t *testing.T) {
	s := newSiteWithHistory(t)
	for i, cost := range []string{"130", "100", "101", "100"} {
		s.exited(s.PushMain("step.cost="+cost), 0)
		s.issuesAre(i == 3)
	}
	s.has(s.Issues(), "the series recovered")
	s.is(s.sql("SELECT count(*) FROM runs"), "9")

	// The next one is accepted before history shows it, and stays accepted once it does.
	s.exited(s.PushMain("load.cost=120"), 0)
	s.issuesAre(true, false)
	s.Label(s.Issues()[1].Number, label, writer)
	for range 3 {
		s.exited(s.Schedule("gatehouse nightly"), 0)
		s.issuesAre(true, true)
	}
	s.has(s.gatehouse("baseline", "--db", s.warehouse()), "0 open regressions")
}

func TestSlowerRunnerIsBlamedOnNoCommit(t *testing.T) {
	s := newSiteWithHistory(t)
	s.exited(s.PushMain("notes.txt=text"), 0)
	s.Env = append(s.Env, "SLOWNESS=130")
	for range 3 {
		s.issuesAre()
		s.exited(s.Schedule("gatehouse nightly"), 0)
	}
	s.issuesAre(false)
	s.has(s.Issues(), "the cause is in the machine or its software")

	s.Close(s.Issues()[0].Number)
	s.exited(s.Schedule("gatehouse nightly"), 0)
	s.issuesAre(true)
}

func TestHostedRunnerWithAShallowCheckout(t *testing.T) {
	s, p, docs := newSite(t, ""), &pull{Number: 7, Fork: "visitor/project"}, &pull{Number: 8}
	s.edit(".github/workflows/gatehouse.yml", "fetch-depth: 0", "fetch-depth: 1")
	s.has(s.exited(s.PushMain(), 0).Summary, "a hosted runner keeps no history")
	s.is(len(s.Schedule("gatehouse nightly")), 0)

	job := s.exited(s.Push(docs, "README.md=words", "docs/picture.svg=<svg/>"), 0)
	s.is(job.Outputs["outcome"], "skipped")
	s.statusIs(docs.Head, "success", "Nothing to measure")
	s.commentsAre(docs)
	s.is(s.measurements(), 0)

	s.exited(s.Push(p, "step.cost=130"), 1, 0)
	s.statusIs(p.Head, "failure", "1 regression", "base measured on the same runner")
	s.exited(s.AddLabel(p, label, writer), 0, 0)
	s.exited(s.Rerun(), 0, 0)
	s.statusIs(p.Head, "success", "(accepted)")
}

func TestMatrixOnEnterpriseServer(t *testing.T) {
	s, p := newSite(t, "gpu"), &pull{Number: 7}
	s.ServerURL = "https://github.example"
	s.edit(".github/workflows/gatehouse.yml", "    timeout-minutes", "    strategy: {matrix: {gpu: [a100, h100]}}\n    timeout-minutes")
	s.giveInputs("testbed: ${{ matrix.gpu }}")
	s.Commit()
	s.exited(s.Push(p, "notes.txt=text"), 0, 0)
	s.exited(s.Rerun(), 0, 0)
	s.commentsAre(p, "gatehouse (a100)", "gatehouse (h100)")
	s.has(s.Statuses(p.Head), "{success gatehouse (a100) No regressions in 2 series", "{success gatehouse (h100) No regressions in 2 series", "https://github.example/team/project/actions/runs/1/attempts/2")
	s.is(s.sql("SELECT count(DISTINCT job) FROM runs"), "4")

	s.exited(s.PushMain("version=1"), 0, 0)
	s.has(s.Statuses(s.Git("rev-parse", "main")), "{success gatehouse (a100) history ", "{success gatehouse (h100) history ")
}

func TestJobWithoutAVerdictLeavesAnError(t *testing.T) {
	s, p := newSite(t, "gpu"), &pull{Number: 7}
	suite := func(command string) string { return "gatehouse.yaml=suites: {own: {command: '" + command + "'}}" }

	s.is(s.exited(s.Push(p, suite("kill -INT $PPID; sleep 60")), 2, 0).Outputs["outcome"], "error")
	s.statusIs(p.Head, "error", "Cancelled")
	s.is(s.exited(s.Push(p, suite("kill -KILL $PPID")), -1, 0).Outputs["outcome"], "error")
	s.statusIs(p.Head, "error", "ended before gatehouse had a verdict")
	s.LoseRunner = true
	s.exited(s.Rerun(), -1, 0)
	s.statusIs(p.Head, "error", "ended without a verdict")

	s.exited(s.Push(p, "gatehouse.yaml=suits: {}"), 2, 0)
	s.statusIs(p.Head, "error", "suits")
	s.edit(".github/workflows/gatehouse.yml", "      - uses: team/", "      - run: test ! -e broken\n      - uses: team/")
	s.Commit()
	s.exited(s.Push(p, "broken=yes"), 1, 0)
	s.statusIs(p.Head, "error", "ended without a verdict")
	fork := &pull{Number: 8, Fork: "visitor/project"}
	s.exited(s.Push(fork, "gatehouse.yaml=suites: {own: {setup: exit 1, command: exit 0}}"), 2, 0)
	s.statusIs(fork.Head, "error", "left no verdict.json")
}

func TestInputsAndNamesStayText(t *testing.T) {
	s, p := newSite(t, "gpu"), &pull{Number: 7}
	const code = `$(touch $WORK/ran); touch $WORK/ran "`
	s.giveInputs("name: '"+code+"'", "testbed: '"+code+"'", "paired: true")
	s.Commit("##[error]@octocat<b>.cost=100")
	s.exited(s.Push(p, "##[error]@octocat<b>.cost=200", "gatehouse.yaml=suites: {own: {command: 'echo ::error::no $GITHUB_TOKEN >&2; sh \"$BENCH\"'}}"), 1, 0)
	s.has(s.Statuses(p.Head), "{failure "+code)
	s.commentsAre(p, "`## [error]@octocat<b>`")

	s.edit(".github/workflows/gatehouse.yml", "paired: true", "suites: '--help "+code+"'")
	s.has(s.exited(s.PushMain(), 2, 0).Log, `there is no suite "--help"`)
	if _, err := os.Stat(filepath.Join(s.work, "ran")); err == nil {
		t.Error("an input ran as code")
	}
}

func TestVerdictSurvivesGitHubRefusing(t *testing.T) {
	s, p := newSiteWithHistory(t), &pull{Number: 7}
	s.edit(".github/workflows/gatehouse.yml", "  statuses: write # the signal to require\n  pull-requests: write # the comment\n  checks: write # annotations\n", "")
	s.Commit()
	job := s.exited(s.Push(p, "step.cost=130"), 1, 0)
	s.has(job.Log, "add `statuses: write`")
	s.has(job.Summary, "1 regression")
	s.is(job.Outputs["outcome"], "fail")
}

func TestActionRefusesWrongInputs(t *testing.T) {
	for input, says := range map[string]string{"upload: no": "takes true or false", "command: gate": "takes ci, respond",
		"working-directory: absent": "does not name a folder", "binary: absent": "does not name a program", "quick: yes please": "-quick"} {
		t.Run(input, func(t *testing.T) {
			s, p := newSite(t, "gpu"), &pull{Number: 7}
			s.giveInputs(input)
			s.Commit()
			s.has(s.exited(s.Push(p, "notes.txt=text"), 2, 0).Log, says)
			s.statusIs(p.Head, "error")
		})
	}
}

func TestALabelIsRecordedOnMainWithIssuesOff(t *testing.T) {
	s, slow := newSiteWithHistory(t), &pull{Number: 7}
	s.edit("gatehouse.yaml", "# issues: false", "issues: false")
	s.exited(s.PushMain(), 0)
	s.exited(s.Push(slow, "step.cost=130"), 1, 0)
	s.exited(s.AddLabel(slow, label, writer), 0, 0)
	s.exited(s.Merge(slow), 0)
	s.exited(s.PushMain("load.cost=130"), 0)
	for range 2 {
		s.exited(s.Schedule("gatehouse nightly"), 0)
	}
	s.is(len(s.Issues()), 0)
	s.is(s.sql("SELECT author, pull_request FROM decisions"), writer+",7")
	s.is(s.sql("SELECT string_agg(benchmark || ' ' || state, ' ' ORDER BY benchmark) FROM steps('*')"), "load open step accepted")
}
