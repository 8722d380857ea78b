package project_test

import (
	"testing"

	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/project/projecttest"
	"gatehouse/warehouse/result"
)

func TestTheBranchGivesTheRole(t *testing.T) {
	repo := projecttest.New(t, "")
	old := repo.Commit("a", "1")
	repo.Git("checkout", "--quiet", "-b", "faster")
	repo.Commit("a", "2")
	for _, c := range []struct {
		given  project.Labels
		branch string
		role   result.Role
	}{
		{project.Labels{}, "faster", result.Candidate},
		{project.Labels{Commit: old}, "main", result.Mainline},
		{project.Labels{Branch: "release/2.1"}, "release/2.1", result.Mainline},
		{project.Labels{Branch: "main", PullRequest: 7}, "main", result.Candidate},
		{project.Labels{Base: "faster"}, "faster", result.Mainline},
		{project.Labels{Role: result.Experiment}, "faster", result.Experiment},
	} {
		if _, place, _ := repo.Open(c.given); place.Branch != c.branch || place.Role != c.role {
			t.Errorf("%+v is %s on %q", c.given, place.Role, place.Branch)
		}
	}
}

func TestAChangeIsJudgedByItsBasesSettings(t *testing.T) {
	repo := projecttest.New(t, "suites: {old: {command: a}}\n")
	repo.Git("checkout", "--quiet", "-b", "loose")
	repo.Commit("gatehouse.yaml", "report_only: true\nmainline: [loose]\nsuites: {new: {command: b}}\n")
	settings, place, _ := repo.Open(project.Labels{})
	if _, own := settings.File.Suites["new"]; !own || settings.Policy().ReportOnly || place.OnMainline() {
		t.Errorf("the change is %s, with %+v", place.Role, settings.File)
	}
	if notes := settings.Notes; len(notes) != 2 || notes[0].Code != "base_settings" || notes[1].Code != "suite_removed" {
		t.Errorf("the notes are %v", notes)
	}
}

func TestAPullRequestCannotLabelItsRunsMainline(t *testing.T) {
	repo := projecttest.New(t, "testbed: rig\n")
	for pullRequest, want := range map[int]result.Role{0: result.Mainline, 7: result.Candidate} {
		_, place, storage := repo.Open(project.Labels{PullRequest: pullRequest})
		runs := []result.Run{{Role: result.Mainline, Branch: "main"}}
		if err := place.Stamp(t.Context(), runs, storage); err != nil || runs[0].Role != want || runs[0].Testbed != "rig" || runs[0].Commit != place.Commit {
			t.Errorf("pull request %d: got %+v, %v", pullRequest, runs[0], err)
		}
	}
}

func TestStoringMarksWhatWasDisturbed(t *testing.T) {
	step := func(name string, from, to float64) result.Result {
		return result.Result{Series: result.Series{Benchmark: name, Metric: "time"}, Unit: "s", Outcome: result.OK, Value: new(0.1), Span: result.Span{From: from, To: to}}
	}
	_, _, storage := projecttest.New(t, "").Open(project.Labels{})
	_, err := storage.StoreRuns(t.Context(), result.Run{Testbed: "rig", Role: result.Mainline, Results: []result.Result{step("early", 0, 5), step("late", 5, 10)},
		Telemetry: []result.Reading{{Seconds: 5, Source: "host", Signal: "cpu_steal_ratio"}, {Seconds: 10, Source: "host", Signal: "cpu_steal_ratio", Value: 0.3}}})
	if err != nil {
		t.Fatal(err)
	}
	table, err := storage.Query(t.Context(), "SELECT benchmark, disturbed FROM results WHERE disturbed <> ''")
	if rows := table.Rows; len(rows) != 1 || rows[0][0] != "late" || rows[0][1] != "CPU steal was 30%." {
		t.Errorf("the disturbed results are %v (%v)", rows, err)
	}
}
