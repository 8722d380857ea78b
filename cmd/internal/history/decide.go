package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatehouse/baselines"
	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Decide checks a decision against the warehouse, fills in who made it and
// when, and records it. One that would have no effect is an error.
func Decide(ctx context.Context, p *project.Project, d result.Decision) (result.Decision, error) {
	d.Time, d.Testbed = time.Now(), p.Testbed
	if d.Author == "" {
		d.Author = cmp.Or(p.Getenv("GITHUB_ACTOR"), p.Repo.User(ctx), p.Getenv("USER"), p.Getenv("LOGNAME"), "unknown")
	}
	effect, err := prepareDecision(ctx, p, &d)
	if err != nil {
		return d, err
	}
	err = p.Write(ctx, func(w *warehouse.Warehouse) error {
		d.ID, err = w.Decide(ctx, d)
		return err
	})
	if err == nil {
		p.Logf("%s To withdraw this: gatehouse baseline undo %s", effect, d.ID)
	}
	return d, err
}

// prepareDecision completes d, and says what it will do.
func prepareDecision(ctx context.Context, p *project.Project, d *result.Decision) (string, error) {
	switch d.Kind {
	case result.Exclude:
		if d.Host != "" || d.Device != "" {
			return prepareRunnerExclusion(ctx, p, d)
		}
		return prepareRunExclusion(ctx, p, d)
	case result.Undo:
		return fmt.Sprintf("The decision %s is undone.", d.Undoes), checkUndo(ctx, p, d.Undoes)
	}
	standings, err := Standings(ctx, p, d.Selector)
	if err != nil {
		return "", err
	}
	switch d.Kind {
	case result.Pin:
		d.Commit, err = pinnable(ctx, p, d.Commit)
		return fmt.Sprintf("Pinned %d series to their level at %s.", len(standings), result.ShortCommit(d.Commit)), err
	case result.Accept:
		// What is on main already needs no allowance for the series that it left alone.
		if open := slices.DeleteFunc(slices.Clone(standings), func(s Standing) bool { return s.OpenStep() == nil }); len(open) > 0 && p.PullRequest == 0 && p.OnMainline() {
			standings = open
		}
		d.PullRequest, d.Levels = p.PullRequest, acceptedLevels(standings, p.PullRequest)
		return fmt.Sprintf("Accepted one slowdown of up to %g%% in %d series (%s).", d.Percent, len(standings), metricsOf(standings)), nil
	case result.Mute:
		if !d.Until.After(d.Time) {
			return "", fmt.Errorf("%s is in the past: mute until a later date", d.Until.Format(time.RFC3339))
		}
		return fmt.Sprintf("Muted %d series until %s.", len(standings), d.Until.UTC().Format(time.RFC3339)), nil
	}
	if strings.Contains(d.Benchmark, "*") || strings.TrimSpace(d.NewName) == "" || d.NewName == d.Benchmark {
		return "", errors.New("a rename takes one benchmark's whole old name, then a different new one")
	}
	return fmt.Sprintf("The history of %d series now continues under %q.", len(standings), d.NewName), nil
}

func metricsOf(standings []Standing) string {
	var metrics []string
	for _, s := range standings {
		metrics = append(metrics, s.Metric)
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(metrics))), ", ")
}

// acceptedLevels gives the level from which each series may slow down: the one
// before its open regression on main if it has one, else its baseline.
func acceptedLevels(standings []Standing, pullRequest int) map[string]map[string]float64 {
	levels := map[string]map[string]float64{}
	for _, s := range standings {
		if levels[s.Testbed] == nil {
			levels[s.Testbed] = map[string]float64{}
		}
		levels[s.Testbed][s.Key()] = s.Baseline
		if step := s.OpenStep(); step != nil && pullRequest == 0 && s.Pinned == "" {
			levels[s.Testbed][s.Key()] = step.Before
		}
	}
	return levels
}

// pinnable returns the newest commit at or before a revision that has a mainline run.
func pinnable(ctx context.Context, p *project.Project, revision string) (commit string, err error) {
	catalog, err := p.Catalog(ctx)
	if err != nil {
		return "", err
	}
	var commits []string
	for _, run := range catalog {
		if run.Role == result.Mainline && (p.Testbed == "" || run.Testbed == p.Testbed) {
			commits = append(commits, run.Commit)
		}
	}
	if i := slices.IndexFunc(commits, func(stored string) bool { return result.SameCommit(stored, revision) }); i >= 0 {
		return commits[i], nil
	}
	ancestry, err := p.Repo.Ancestry(ctx, p.Repo.Commit(ctx, revision), commits)
	for stored, depth := range ancestry.Depth {
		if commit == "" || depth < ancestry.Depth[commit] {
			commit = stored
		}
	}
	if err == nil && commit == "" {
		err = fmt.Errorf("there is no mainline run at or before %q: pin a commit that was measured", revision)
	}
	return commit, err
}

func checkUndo(ctx context.Context, p *project.Project, id string) error {
	decisions, err := Decisions(ctx, p)
	i := slices.IndexFunc(decisions, func(d Recorded) bool { return d.ID == id })
	switch {
	case err != nil:
		return err
	case i < 0:
		return fmt.Errorf("there is no decision %q: `gatehouse baseline log` lists them", id)
	case decisions[i].Kind != result.Undo && !decisions[i].InForce:
		return fmt.Errorf("the decision %s is undone already", id)
	}
	return nil
}

// Recorded is a decision, and whether it still holds.
type Recorded struct {
	result.Decision
	InForce bool `json:"in_force"`
}

// Decisions lists every decision in the order made.
func Decisions(ctx context.Context, p *project.Project) ([]Recorded, error) {
	recorded := []Recorded{}
	err := p.Read(ctx, func(w *warehouse.Warehouse) error {
		decisions, err := w.Decisions(ctx)
		inForce := baselines.InForce(decisions)
		for _, d := range decisions {
			d.Levels = nil
			recorded = append(recorded, Recorded{d, slices.ContainsFunc(inForce, func(other result.Decision) bool { return other.ID == d.ID })})
		}
		return err
	})
	return recorded, err
}
