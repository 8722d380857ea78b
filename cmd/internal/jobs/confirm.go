package jobs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/cmd/internal/history"
	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/verdicts"
	"gatehouse/gate"
	"gatehouse/internal/commitid"
	"gatehouse/warehouse/result"
)

// confirm puts a commit of main that looks slower through a pull request's
// review, against the last commit that was measured. History alone needs three
// runs to show a step, which for a nightly suite is three days. The further runs
// are not stored: one job's must not outweigh those of other days in a baseline.
func (r *review) confirm(ctx context.Context, stored []result.Run) (*gate.Verdict, error) {
	r.measured = slices.Clone(stored)
	if err := r.loadHistory(ctx, r.CIPolicy()); err != nil {
		return nil, err
	}
	v, err := verdicts.Judge(r.Project, r.in)
	if err != nil {
		return nil, err
	}
	// A series that is pinned, or was last measured at this commit, has no range to blame.
	doubts := func(status gate.Status) func(gate.Finding) bool {
		return func(f gate.Finding) bool {
			last := lastCommitOf(v, f)
			return f.Status == status && (f.Blocking || f.Remeasure) && f.Pinned == "" && last != "" && !commitid.Same(last, r.Place.Commit)
		}
	}
	if slices.ContainsFunc(v.Series, doubts(gate.Suspect)) {
		if v, err = r.measureAgain(ctx, v); err != nil {
			return nil, err
		}
	}
	var bases []string
	for _, f := range v.Series {
		if doubts(gate.Regressed)(f) && !slices.Contains(bases, lastCommitOf(v, f)) {
			bases = append(bases, lastCommitOf(v, f))
		}
	}
	for _, base := range bases {
		only := wantedOf(v, func(f gate.Finding) bool { return doubts(gate.Regressed)(f) && lastCommitOf(v, f) == base })
		r.Logf("Measuring %.7s on this runner, for %d series that look worse since.", base, only.count())
		if err := r.pairWith(ctx, base, only, checkPairs); err != nil {
			return nil, err
		}
	}
	r.in.Policy.MaxAttempts, r.in.Policy.MaxPairs = 1, 0
	return verdicts.Judge(r.Project, r.in)
}

func lastCommitOf(v *gate.Verdict, f gate.Finding) string {
	if len(f.History.Runs) == 0 {
		return ""
	}
	return v.Timeline[f.History.Runs[len(f.History.Runs)-1]].Commit
}

// AddConfirmed gives the standings the steps that this job has confirmed and history does not show yet.
func (e Ending) AddConfirmed(standings []history.Standing) {
	if e.confirmed == nil {
		return
	}
	steps := map[[2]string]baselines.Step{}
	for _, f := range e.confirmed.Series {
		if f.Status == gate.Regressed && f.Blocking && f.Pairs > 0 {
			step := baselines.Step{State: baselines.Open, Before: *f.Baseline, After: *f.Value,
				LastBefore: lastCommitOf(e.confirmed, f), FirstAfter: e.commit, Time: time.Now()}
			if f.Change != nil {
				step.Percent = &f.Change.Percent
			}
			steps[[2]string{f.Testbed, f.Key()}] = step
		}
	}
	for i, s := range standings {
		if step, ok := steps[[2]string{s.Testbed, s.Key()}]; ok {
			standings[i].Steps = append(standings[i].Steps, step)
		}
	}
}

// KeepsIssues reports whether a job that has stored runs is to open and close the issues for regressions on main.
func KeepsIssues(p *project.Project) bool {
	// Without the store, this runner could take a regression that another has seen fixed for an open one.
	return p.Event.InActions && p.Unsent() == nil && p.Place.Branch == p.Place.BaseBranch && *cmp.Or(p.File.Issues, new(true))
}
