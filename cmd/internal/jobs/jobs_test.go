package jobs

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/project/projecttest"
	"gatehouse/gate"
	"gatehouse/runners/suitefile"
	"gatehouse/warehouse/result"
)

func measurerIn(repo projecttest.Repo, given project.Labels) *Measurer {
	settings, place, storage := repo.Open(given)
	return NewMeasurer(repo.Log, settings, place, storage, Options{})
}

func TestWhichSuitesAJobChooses(t *testing.T) {
	const base = "suites:\n  kernels: {command: a, paths: ['*.cu']}\n  long: {command: a, when: [nightly]}\n"
	repo := projecttest.New(t, base)
	for i, c := range []struct {
		file, content string
		occasion      suitefile.Occasion
		want          string
	}{
		{"README", "", suitefile.OnPullRequest, ""},
		{"gemm.cu", "", suitefile.OnPullRequest, "kernels"},
		{"README", "", suitefile.Nightly, "kernels long"},
		{"gatehouse.yaml", strings.Replace(base, "paths: ['*.cu']", "when: [nightly]", 1), suitefile.OnPullRequest, "kernels"},
		{"gatehouse.yaml", "suites: {renamed: {command: a, when: [nightly]}}", suitefile.OnPullRequest, "renamed"},
	} {
		repo.Git("checkout", "--quiet", "-b", fmt.Sprint("change", i), "main")
		repo.Commit(c.file, c.content)
		m := measurerIn(repo, project.Labels{PullRequest: 1})
		chosen, skipped := m.choose(t.Context(), c.occasion, m.settings.File.SuitesInOrder())
		var names []string
		for _, suite := range chosen {
			names = append(names, suite.Name)
		}
		if strings.Join(names, " ") != c.want || len(chosen)+len(skipped) != len(m.settings.File.Suites) {
			t.Errorf("%+v: chose %v, and skipped %v", c, names, skipped)
		}
	}
}

func TestABudgetKeepsTimeForAPair(t *testing.T) {
	m := &Measurer{budgets: map[string]*suiteBudget{
		"roomy": {budget: 10, spent: 2, last: 2}, "tight": {budget: 7, spent: 2, last: 2}, "over": {budget: 10, exhausted: true}}}
	again := m.affordable(seriesBySuite{"roomy": nil, "tight": nil, "over": nil, "unlimited": nil})
	if got := slices.Sorted(maps.Keys(again)); !slices.Equal(got, []string{"roomy", "unlimited"}) || !m.affords("tight", 2) {
		t.Errorf("%v may be measured again, and the tight one affords a pair: %t", got, m.affords("tight", 2))
	}
}

func TestRunningOutOfTimeIsAnErrorOnlyOnTheFirstAttempt(t *testing.T) {
	for _, attempt := range []int{1, 2} {
		m := &Measurer{attempt: attempt, budgets: map[string]*suiteBudget{"train": {budget: time.Nanosecond}}}
		_, err := m.withinBudget(t.Context(), "train", func(ctx context.Context) (result.Run, error) {
			<-ctx.Done()
			return result.Run{}, ctx.Err()
		})
		if (err != nil) != (attempt == 1) || len(m.notes) != attempt-1 {
			t.Errorf("attempt %d: got %v, with the notes %v", attempt, err, m.notes)
		}
	}
}

func TestTheSidesOfAPairTakeTurnsAtGoingFirst(t *testing.T) {
	repo := projecttest.New(t, `suites: {own: {command: 'printf "benchmark,unit,value\nstep,ms,1\n"'}}`)
	m := measurerIn(repo, project.Labels{})
	side := func(role result.Role) *checkout {
		return &checkout{dir: repo.Dir, role: role, suites: m.settings.File.SuitesInOrder(), setUp: map[string]bool{}}
	}
	var order []result.Role
	pairs := pairing{Measurer: m, change: side(result.Candidate), base: side(result.Reference), keep: func(runs ...result.Run) {
		for _, run := range runs {
			order = append(order, run.Role)
		}
	}}
	pairs.in = &gate.Input{}
	_, err := pairs.until(t.Context(), nil, func(int) (*gate.Verdict, error) {
		step := gate.Finding{Suite: "own", Series: result.Series{Benchmark: "step", Metric: "time"}, Status: gate.Suspect, Pairs: pairs.pairs}
		if step.Pairs == 3 {
			step.Status = gate.Unchanged
		}
		return &gate.Verdict{Series: []gate.Finding{step}}, nil
	})
	if got := fmt.Sprint(order); err != nil || got != "[candidate reference reference candidate candidate reference]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestSeriesThatAreRedByHistoryGetPairsFirst(t *testing.T) {
	open := func(name string) gate.Finding {
		return gate.Finding{Suite: name, Series: result.Series{Benchmark: name}, Status: gate.Suspect, Pairs: 3}
	}
	v := &gate.Verdict{Series: []gate.Finding{open("noisy"), open("red")}}
	pairs := pairing{in: &gate.Input{}, looksWorse: map[string]bool{v.Series[1].Key(): true}}
	for _, want := range []string{"red", "noisy"} {
		if next, fewest := pairs.next(v); len(next) != 1 || fewest != 3 || next.skips(want) {
			t.Errorf("next is %v, want %s", next, want)
		}
		v.Series[1].Status = gate.Regressed
	}
}

// Each letter is a commit: fast, slow, broken, or undecided with an estimate below (u) or above (U) the threshold.
func TestBisectionFindsTheFirstSlowCommit(t *testing.T) {
	findings := map[string]gate.Finding{
		"f": {Status: gate.Unchanged, Change: &gate.Change{}},
		"s": {Status: gate.Regressed, Change: &gate.Change{Percent: 20}},
		"u": {Status: gate.Unstable, Threshold: 10, Change: &gate.Change{Percent: 4}},
		"U": {Status: gate.Unstable, Threshold: 10, Better: result.Higher, Change: &gate.Change{Percent: -12}},
	}
	for commits, want := range map[string][2]int{"fs": {0, 1}, "fffffsss": {4, 5}, "fsssssss": {0, 1}, "ffbbsss": {1, 4}, "ffbfsss": {3, 4}, "fuuUss": {2, 3}} {
		low, high, err := narrow(t.Context(), project.Log{Writer: io.Discard}, strings.Split(commits, ""), func(commit string) (gate.Finding, error) { return findings[commit], nil })
		if err != nil || [2]int{low, high} != want {
			t.Errorf("%s: got %d to %d, %v", commits, low, high, err)
		}
	}
}
