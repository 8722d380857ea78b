package project

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"gatehouse/baselines"
	"gatehouse/runners"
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
		role, branch := p.roleAndBranch(run, onBase)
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
		run.Suite = cmp.Or(p.Suite, run.Suite)
		run.PullRequest = cmp.Or(p.Place.PullRequest, run.PullRequest)
		run.Job = cmp.Or(run.Job, p.Event.Job)
		run.Testbed = cmp.Or(p.Testbed, run.Testbed, p.File.Testbed)
		if run.Testbed == "" && len(run.Devices) > 0 {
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

// roleAndBranch goes by the branch or the commit that a run states, unless a flag outranks it.
func (p *Project) roleAndBranch(run *result.Run, onBase baselines.Ancestry) (result.Role, string) {
	_, isAncestor := onBase.Depth[run.Commit]
	switch {
	case p.Branch != "" || p.Role != "" && run.Branch == "":
	case run.Branch != "":
		return p.roleOf(run.Branch), run.Branch
	case isAncestor:
		return p.roleOf(p.Place.BaseBranch), p.Place.BaseBranch
	case onBase.Unrelated[run.Commit] && !result.SameCommit(run.Commit, p.Place.Commit):
		return result.Candidate, ""
	}
	return p.Place.Role, p.Place.Branch
}

// OwnTestbed is the testbed of what is measured here.
func (p *Project) OwnTestbed() string {
	return cmp.Or(p.Testbed, p.File.Testbed, runners.Machine().Name())
}

// LeaveCheckout makes Stamp take runs for old ones of the base branch, whatever is checked out.
func (p *Project) LeaveCheckout() {
	p.Place.Commit = ""
	if p.Branch == "" && p.Repo != nil {
		p.Place.Branch = p.Place.BaseBranch
	}
	p.Place.Role = cmp.Or(p.Role, p.roleOf(p.Place.Branch))
}

// placeOnTestbeds gives this machine's testbed to runs that name no hardware. A benchmark that
// died before it listed its GPUs takes that of its suite's other runs: it would pass on one with no history.
func (p *Project) placeOnTestbeds(ctx context.Context, unplaced []*result.Run, beside []result.Run) {
	machine := runners.Machine().Name()
	usual := sync.OnceValue(func() map[string]string {
		stored, _ := p.Catalog(ctx) // a warehouse that cannot be read is reported by whatever needs it next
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
		if Worked(*run) {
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

// Worked reports whether any of a run's benchmarks did.
func Worked(run result.Run) bool {
	return slices.ContainsFunc(run.Results, func(res result.Result) bool { return res.Outcome == result.OK })
}
