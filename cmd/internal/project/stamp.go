package project

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"gatehouse/baselines"
	"gatehouse/internal/commitid"
	"gatehouse/runners"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Stamp fills in what a run's source did not say. Flags outrank the source,
// which outranks git, CI and gatehouse.yaml.
func (p *Project) Stamp(ctx context.Context, runs []result.Run) error {
	onBase, err := p.placeStatedCommits(ctx, runs)
	if err != nil {
		return err
	}
	var unplaced []*result.Run
	for i := range runs {
		run := &runs[i]
		role, branch := p.Place.Role, p.Place.Branch
		_, isAncestor := onBase.Depth[run.Commit]
		switch {
		case p.Branch != "" || p.Role != "" && run.Branch == "":
		case run.Branch != "":
			role, branch = p.roleOf(run.Branch), run.Branch
		case isAncestor:
			role, branch = p.roleOf(p.Place.BaseBranch), p.Place.BaseBranch
		case onBase.Unrelated[run.Commit] && !commitid.Same(run.Commit, p.Place.Commit):
			role, branch = result.Candidate, ""
		}
		if p.UnderReview() && run.Role == result.Mainline {
			run.Role = "" // nothing that a pull request says puts it into the baseline
		}
		run.Role, run.Branch = cmp.Or(p.Role, run.Role, role), branch
		if p.Commit != "" || run.Commit == "" {
			run.Commit = p.Place.Commit
		}
		if !p.Time.IsZero() {
			run.Time = p.Time
		}
		run.Suite, run.PullRequest, run.Job = cmp.Or(p.Suite, run.Suite), cmp.Or(p.Place.PullRequest, run.PullRequest), cmp.Or(run.Job, p.Event.Job)
		if run.Testbed = cmp.Or(p.Testbed, run.Testbed, p.File.Testbed); run.Testbed == "" && len(run.Devices) > 0 {
			run.Testbed = result.Testbed{Devices: run.Devices}.Name()
		} else if run.Testbed == "" {
			unplaced = append(unplaced, run)
		}
	}
	if len(unplaced) > 0 {
		p.placeOnTestbeds(ctx, unplaced, runs)
	}
	return nil
}

// LeaveCheckout makes Stamp take runs for old ones of the base branch, whatever is checked out.
func (p *Project) LeaveCheckout() {
	if p.Place.Commit = ""; p.Branch == "" && p.Repo != nil {
		p.Place.Branch = p.Place.BaseBranch
	}
	p.Place.Role = cmp.Or(p.Role, p.roleOf(p.Place.Branch))
}

// placeOnTestbeds gives this machine's testbed to runs that name no hardware. A benchmark that
// died before it listed its GPUs takes that of its suite's other runs: it would pass on one with no history.
func (p *Project) placeOnTestbeds(ctx context.Context, unplaced []*result.Run, beside []result.Run) {
	machine := runners.Machine().Name()
	usual := sync.OnceValue(func() map[string]string {
		var stored []result.Run
		// A warehouse that cannot be read is reported by whatever needs it next.
		_ = p.Read(ctx, func(w *warehouse.Warehouse) (err error) {
			stored, err = w.Catalog(ctx)
			return err
		})
		bySuite := map[string]string{}
		for _, run := range slices.Concat(stored, beside) {
			if run.Testbed != "" && bySuite[run.Suite] != machine {
				bySuite[run.Suite] = run.Testbed
			}
		}
		return bySuite
	})
	var failed []*result.Run
	for _, run := range unplaced {
		if slices.ContainsFunc(run.Results, func(res result.Result) bool { return res.Outcome == result.OK }) {
			run.Testbed = machine
		} else {
			failed = append(failed, run)
		}
	}
	for _, run := range failed {
		run.Testbed = cmp.Or(usual()[run.Suite], machine)
	}
}

// placeStatedCommits asks git about the commits that runs state without a branch.
func (p *Project) placeStatedCommits(ctx context.Context, runs []result.Run) (baselines.Ancestry, error) {
	var commits []string
	for _, run := range runs {
		if run.Commit != "" && run.Branch == "" && p.Commit == "" {
			commits = append(commits, run.Commit)
		}
	}
	if len(commits) == 0 {
		return baselines.Ancestry{}, nil
	}
	return p.Repo.Ancestry(ctx, p.Place.baseTip, commits)
}
