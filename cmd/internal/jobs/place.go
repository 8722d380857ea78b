package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gatehouse/baselines"
	"gatehouse/runners"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

var usualMainline = regexp.MustCompile(`^(main|master|releases?/.+|release-v?\d.*)$`)

// place is where in the repository's history the work stands.
type place struct {
	commit, branch string
	pullRequest    int
	role           result.Role
	mainline       []string // patterns of branches
	baseBranch     string
	baseTip        string // empty if unknown; a shallow clone may lack it
}

func (p *Project) locate(ctx context.Context) error {
	head, current := p.repo.Commit(ctx, "HEAD"), p.repo.Branch(ctx)
	known := head
	if p.Commit != "" {
		known = p.repo.Commit(ctx, p.Commit)
	}
	p.commit = cmp.Or(known, p.Commit, p.event.Commit)
	p.pullRequest = cmp.Or(p.PullRequest, p.event.PullRequest)
	if p.Commit != "" && known == "" && head != "" {
		p.warn(fmt.Errorf("git does not know the commit %q, so its place in the history is unknown: check it, or fetch it", p.Commit))
	}
	if err := p.findBase(ctx, current); err != nil {
		return err
	}
	if p.Base == "" && p.event.BaseCommit != "" {
		p.baseTip = p.event.BaseCommit
		// GitHub's test merge has the base branch's present tip as its first parent.
		if parents := p.repo.Parents(ctx, p.commit); len(parents) == 2 && parents[1] == p.event.HeadCommit {
			p.baseTip = parents[0]
		}
	}

	switch p.branch = cmp.Or(p.Branch, p.event.Branch); {
	case p.branch != "":
	case known == "" || known == head && current != "":
		p.branch = current
	case p.baseTip != "" && p.repo.MergeBase(ctx, known, p.baseTip) == known:
		p.branch = p.baseBranch
	case current != "" && p.repo.MergeBase(ctx, known, head) == known:
		p.branch = current
	}
	if p.role = p.roleOf(p.branch); p.branch == "" && known != "" {
		p.role = result.Candidate // a detached commit that is on no mainline branch
	}
	if p.role = cmp.Or(p.Role, p.role); p.role == result.Mainline && p.event.FromFork {
		return errors.New("a fork's results cannot have the role mainline: leave out --role")
	}
	return p.role.Check()
}

func (p *Project) findBase(ctx context.Context, current string) error {
	trunk, settings := p.event.DefaultBranch, p.file.Settings
	if trunk == "" {
		trunk = p.repo.DefaultBranch(ctx)
	}
	// A branch must not be able to declare itself mainline.
	if trunk != "" && trunk != current && (settings.Base != "" || settings.Mainline != nil) {
		if tip := p.repo.Tip(ctx, trunk); tip != "" {
			if file, err := p.configAt(ctx, tip); err == nil {
				settings = file.Settings
			}
		}
	}
	named := cmp.Or(p.Base, p.event.BaseBranch, settings.Base)
	p.baseBranch, p.mainline = cmp.Or(named, trunk, "main"), settings.Mainline
	p.baseTip = p.repo.Tip(ctx, p.baseBranch)
	if p.baseTip != "" || named == "" || named == p.event.BaseBranch || p.repo.Commit(ctx, "HEAD") == "" {
		return nil
	}
	unknown := fmt.Errorf("the base %q is not a branch or commit of this repository: check its name, or fetch it", named)
	if p.Base != "" {
		return unknown
	}
	p.warn(unknown) // a shallow clone can do without it
	return nil
}

// OnMainline reports whether the job stores its runs without judging them.
func (p *Project) OnMainline() bool { return p.role == result.Mainline }

// underReview reports whether this is a pull request or a merge queue's entry.
func (p *Project) underReview() bool {
	return p.pullRequest != 0 || p.event.FromFork || p.event.Name == "merge_group"
}

func (p *Project) roleOf(branch string) result.Role {
	matches := func(pattern string) bool {
		return result.Selector{Benchmark: pattern}.Matches("", result.Series{Benchmark: branch})
	}
	listed := slices.ContainsFunc(p.mainline, matches) || p.mainline == nil && usualMainline.MatchString(branch)
	if !p.underReview() && (branch == "" || branch == strings.TrimPrefix(p.baseBranch, "origin/") || listed) {
		return result.Mainline
	}
	return result.Candidate
}

// mergeBase returns the newest commit that a run's baseline may hold, or "" without git history.
func (p *Project) mergeBase(ctx context.Context, run *result.Run) string {
	commit := p.repo.Commit(ctx, run.Commit)
	if commit == "" {
		commit = p.repo.Commit(ctx, "HEAD")
	}
	switch {
	case commit == "":
		return ""
	case p.roleOf(run.Branch) == result.Mainline && run.Branch != "" && p.Base == "":
		return commit
	case p.baseTip == "":
		return ""
	}
	// A shallow clone hides the merge base, but the base's tip is close to it.
	return cmp.Or(p.repo.MergeBase(ctx, commit, p.baseTip), p.baseTip)
}

// stamp fills in what a run's source did not say. Flags outrank the source,
// which outranks git, CI and gatehouse.yaml.
func (p *Project) stamp(ctx context.Context, runs []result.Run) error {
	onBase, err := p.placeStatedCommits(ctx, runs)
	if err != nil {
		return err
	}
	var unplaced []*result.Run
	for i := range runs {
		run := &runs[i]
		role, branch := p.role, p.branch
		_, isAncestor := onBase.Depth[run.Commit]
		switch {
		case p.Branch != "" || p.Role != "" && run.Branch == "":
		case run.Branch != "":
			role, branch = p.roleOf(run.Branch), run.Branch
		case isAncestor:
			role, branch = p.roleOf(p.baseBranch), p.baseBranch
		case onBase.Unrelated[run.Commit] && !baselines.SameCommit(run.Commit, p.commit):
			role, branch = result.Candidate, ""
		}
		if p.underReview() && run.Role == result.Mainline {
			run.Role = "" // nothing that a pull request says puts it into the baseline
		}
		run.Role, run.Branch = cmp.Or(p.Role, run.Role, role), branch
		if p.Commit != "" || run.Commit == "" {
			run.Commit = p.commit
		}
		if !p.Time.IsZero() {
			run.Time = p.Time
		}
		run.Suite, run.PullRequest, run.Job = cmp.Or(p.Suite, run.Suite), cmp.Or(p.pullRequest, run.PullRequest), cmp.Or(run.Job, p.event.Job)
		if run.Testbed = cmp.Or(p.Testbed, run.Testbed, p.file.Testbed); run.Testbed == "" && len(run.Devices) > 0 {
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

// placeOnTestbeds gives this machine's testbed to runs that name no hardware. A benchmark that
// died before it listed its GPUs takes that of its suite's other runs: it would pass on one with no history.
func (p *Project) placeOnTestbeds(ctx context.Context, unplaced []*result.Run, beside []result.Run) {
	machine := runners.Machine().Name()
	usual := sync.OnceValue(func() map[string]string {
		var stored []result.Run
		// A warehouse that cannot be read is reported by whatever needs it next.
		_ = p.read(ctx, func(w *warehouse.Warehouse) (err error) {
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
	return p.repo.Ancestry(ctx, p.baseTip, commits)
}
