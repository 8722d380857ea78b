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
	"gatehouse/internal/display"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Decide checks a decision against the warehouse, fills in who made it and
// when, and records it. One that would have no effect is an error.
func (h *Main) Decide(ctx context.Context, d result.Decision) (result.Decision, error) {
	d.Time, d.Testbed = time.Now(), h.place.Given.Testbed
	if d.Author == "" {
		d.Author = h.place.Author(ctx)
	}
	effect, err := h.prepareDecision(ctx, &d)
	if err != nil {
		return d, err
	}
	err = h.storage.Write(ctx, func(w *warehouse.Warehouse) error {
		if d.Reason == project.ReasonPlaceholder {
			d.Reason = cmp.Or(h.subjectOf(ctx, w, d), "no reason given")
			effect += fmt.Sprintf(" In place of %s, its reason is %q.", project.ReasonPlaceholder, d.Reason)
		}
		d.ID, err = w.Decide(ctx, d)
		return err
	})
	if err == nil {
		h.log.Printf("%s To withdraw this: gatehouse baseline undo %s", effect, d.ID)
	}
	return d, err
}

// subjectOf is the subject of the last commit of the change that a decision is for, or is empty.
func (h *Main) subjectOf(ctx context.Context, w *warehouse.Warehouse, d result.Decision) string {
	revision := cmp.Or(d.Commit, d.Branch)
	if d.PullRequest != 0 {
		runs, _ := w.Catalog(ctx) // storing the decision says what is wrong with the warehouse
		for _, run := range runs {
			if run.PullRequest == d.PullRequest && run.Role != result.Reference {
				revision = run.Commit
			}
		}
	}
	if commit := h.place.Repo.Commit(ctx, revision); commit != "" {
		return h.place.Repo.Subject(ctx, commit)
	}
	return ""
}

// prepareDecision completes d, and says what it will do.
func (h *Main) prepareDecision(ctx context.Context, d *result.Decision) (string, error) {
	switch d.Kind {
	case result.Exclude:
		if d.Host != "" || d.Device != "" {
			return h.prepareRunnerExclusion(ctx, d)
		}
		return h.prepareRunExclusion(ctx, d)
	case result.Accept:
		return h.prepareAcceptance(ctx, d)
	case result.Undo:
		return fmt.Sprintf("The decision %s is undone.", d.Undoes), h.checkUndo(ctx, d.Undoes)
	}
	account, err := h.selected(ctx, Scope{Only: d.Selector, recent: true, byTime: true})
	if err != nil {
		return "", err
	}
	standings := account.Standings
	switch d.Kind {
	case result.Pin:
		d.Commit, err = h.pinnable(ctx, d.Commit)
		return fmt.Sprintf("Pinned %d series to their level at %s.", len(standings), result.ShortCommit(d.Commit)), err
	case result.Mute:
		if !d.Until.After(d.Time) {
			return "", fmt.Errorf("%s is in the past: mute until a later date", d.Until.Format(time.RFC3339))
		}
		return fmt.Sprintf("Muted %d series until %s.", len(standings), d.Until.UTC().Format(time.RFC3339)), nil
	}
	return prepareRename(d, standings)
}

func prepareRename(d *result.Decision, standings []*baselines.Standing) (string, error) {
	moved := 0
	for _, s := range standings {
		if renamed, ok := d.Renames(s.Testbed, s.Series); ok && renamed.Key() != s.Key() {
			moved++
		}
	}
	if moved == 0 || strings.TrimSpace(d.NewName) == "" {
		return "", errors.New("a rename takes one benchmark's whole old name, then a different new one, or other parameters or another metric. To change a parameter, give its old value with --param")
	}
	return fmt.Sprintf("The history of %d series now continues under %q.", moved, display.NewName(*d)), nil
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
	case decisions[i].Kind == result.Delete:
		return fmt.Errorf("the decision %s deleted runs for good: to have them back, ingest their files again", id)
	case decisions[i].Kind != result.Undo && !decisions[i].InForce:
		return fmt.Errorf("the decision %s is undone already", id)
	}
	return nil
}
