package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"gatehouse/baselines"
	"gatehouse/gate"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Decide checks a decision against the warehouse, fills in who made it and
// when, and records it. One that would have no effect is an error.
func (h *Main) Decide(ctx context.Context, d result.Decision) (result.Decision, error) {
	d.Time, d.Testbed = time.Now(), h.place.Given.Testbed
	if d.Author == "" {
		d.Author = cmp.Or(os.Getenv("GITHUB_ACTOR"), h.place.Repo.User(ctx), os.Getenv("USER"), os.Getenv("LOGNAME"), "unknown")
	}
	effect, err := h.prepareDecision(ctx, &d)
	if err != nil {
		return d, err
	}
	err = h.storage.Write(ctx, func(w *warehouse.Warehouse) error {
		d.ID, err = w.Decide(ctx, d)
		return err
	})
	if err == nil {
		h.log.Printf("%s To withdraw this: gatehouse baseline undo %s", effect, d.ID)
	}
	return d, err
}

// prepareDecision completes d, and says what it will do.
func (h *Main) prepareDecision(ctx context.Context, d *result.Decision) (string, error) {
	switch d.Kind {
	case result.Exclude:
		if d.Host != "" || d.Device != "" {
			return h.prepareRunnerExclusion(ctx, d)
		}
		return h.prepareRunExclusion(ctx, d)
	case result.Undo:
		return fmt.Sprintf("The decision %s is undone.", d.Undoes), h.checkUndo(ctx, d.Undoes)
	}
	standings, err := h.Standings(ctx, d.Selector)
	if err != nil {
		return "", err
	}
	switch d.Kind {
	case result.Pin:
		d.Commit, err = h.pinnable(ctx, d.Commit)
		return fmt.Sprintf("Pinned %d series to their level at %s.", len(standings), result.ShortCommit(d.Commit)), err
	case result.Accept:
		// What is on main already needs no allowance for the series that it left alone.
		if open := slices.DeleteFunc(slices.Clone(standings), func(s baselines.Standing) bool { return s.OpenStep() == nil }); len(open) > 0 && h.place.Given.PullRequest == 0 && h.place.OnMainline() {
			standings = open
		}
		d.PullRequest, d.Levels = h.place.Given.PullRequest, baselines.AcceptedLevels(standings, h.place.Given.PullRequest)
		return fmt.Sprintf("Accepted one slowdown of up to %g%% in %d series (%s).", d.Percent, len(standings), metricsOf(standings)), nil
	case result.Mute:
		if !d.Until.After(d.Time) {
			return "", fmt.Errorf("%s is in the past: mute until a later date", d.Until.Format(time.RFC3339))
		}
		return fmt.Sprintf("Muted %d series until %s.", len(standings), d.Until.UTC().Format(time.RFC3339)), nil
	}
	return prepareRename(d, standings)
}

func prepareRename(d *result.Decision, standings []baselines.Standing) (string, error) {
	moved := 0
	for _, s := range standings {
		if renamed, ok := d.Renames(s.Testbed, s.Series); ok && renamed.Key() != s.Key() {
			moved++
		}
	}
	if moved == 0 || strings.TrimSpace(d.NewName) == "" {
		return "", errors.New("a rename takes one benchmark's whole old name, then a different new one, or other parameters or another metric. To change a parameter, give its old value with --param")
	}
	return fmt.Sprintf("The history of %d series now continues under %q.", moved, newNameOf(*d)), nil
}

func newNameOf(d result.Decision) string {
	return result.Series{Benchmark: d.NewName, Params: d.NewParams, Metric: cmp.Or(d.NewMetric, d.Metric)}.String()
}

func metricsOf(standings []baselines.Standing) string {
	var metrics []string
	for _, s := range standings {
		metrics = append(metrics, s.Metric)
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(metrics))), ", ")
}

// pinnable returns the newest commit at or before a revision that has a mainline run.
func (h *Main) pinnable(ctx context.Context, revision string) (commit string, err error) {
	catalog, err := h.storage.Catalog(ctx)
	if err != nil {
		return "", err
	}
	var commits []string
	for _, run := range catalog {
		if run.Role == result.Mainline && (h.place.Given.Testbed == "" || run.Testbed == h.place.Given.Testbed) {
			commits = append(commits, run.Commit)
		}
	}
	if i := slices.IndexFunc(commits, func(stored string) bool { return result.SameCommit(stored, revision) }); i >= 0 {
		return commits[i], nil
	}
	ancestry, err := h.place.Repo.Ancestry(ctx, h.place.Repo.Commit(ctx, revision), commits)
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

func (h *Main) checkUndo(ctx context.Context, id string) error {
	decisions, err := h.Decisions(ctx)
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

// AcceptSteps records that these regressions on main were intended.
func (h *Main) AcceptSteps(ctx context.Context, steps []gate.Finding, by, reason string, pullRequest int) error {
	var decisions []result.Decision // one for each size
	for _, f := range steps {
		percent := f.Threshold
		if f.Change != nil {
			// Later runs will still move the estimate of the new level.
			percent = math.Ceil(math.Abs(f.Change.Percent) + f.Threshold/2)
		}
		i := slices.IndexFunc(decisions, func(d result.Decision) bool { return d.Percent == percent && d.Testbed == f.Testbed })
		if i < 0 {
			i = len(decisions)
			decisions = append(decisions, result.Decision{Kind: result.Accept, Time: time.Now(), Author: cmp.Or(by, "unknown"),
				Reason: reason, Selector: result.Selector{Testbed: f.Testbed, Benchmark: f.Benchmark}, Percent: percent, PullRequest: pullRequest,
				Levels: map[string]map[string]float64{f.Testbed: {}}})
		}
		decisions[i].Levels[f.Testbed][f.Key()] = *f.Baseline
		if decisions[i].Benchmark != f.Benchmark {
			decisions[i].Benchmark = ""
		}
	}
	if len(decisions) == 0 {
		return nil
	}
	return h.storage.Write(ctx, func(w *warehouse.Warehouse) error {
		for _, decision := range decisions {
			if _, err := w.Decide(ctx, decision); err != nil {
				return err
			}
		}
		return nil
	})
}
