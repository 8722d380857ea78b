package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gatehouse/warehouse/result"
)

var usualMainline = regexp.MustCompile(`^(main|master|releases?/.+|release-v?\d.*)$`)

// Place is where in the repository's history the work stands.
type Place struct {
	Commit, Branch string
	PullRequest    int
	Role           result.Role
	mainline       []string // patterns of branches
	BaseBranch     string
	baseTip        string // empty if unknown; a shallow clone may lack it
}

func (p *Project) locate(ctx context.Context) error {
	head, current := p.Repo.Commit(ctx, "HEAD"), p.Repo.Branch(ctx)
	known := head
	if p.Commit != "" {
		known = p.Repo.Commit(ctx, p.Commit)
	}
	p.Place.Commit = cmp.Or(known, p.Commit, p.Event.Commit)
	p.Place.PullRequest = cmp.Or(p.PullRequest, p.Event.PullRequest)
	if p.Commit != "" && known == "" && head != "" {
		p.Warn(fmt.Errorf("git does not know the commit %q, so its place in the history is unknown: check it, or fetch it", p.Commit))
	}
	if err := p.findBase(ctx, current); err != nil {
		return err
	}
	if p.Base == "" && p.Event.BaseCommit != "" {
		p.Place.baseTip = p.Event.BaseCommit
		// GitHub's test merge has the base branch's present tip as its first parent.
		if parents := p.Repo.Parents(ctx, p.Place.Commit); len(parents) == 2 && parents[1] == p.Event.HeadCommit {
			p.Place.baseTip = parents[0]
		}
	}

	p.Place.Branch = cmp.Or(p.Branch, p.Event.Branch)
	if p.Place.Branch == "" {
		p.Place.Branch = p.branchOf(ctx, known, head, current)
	}
	role := p.roleOf(p.Place.Branch)
	if p.Place.Branch == "" && known != "" {
		role = result.Candidate // a detached commit that is on no mainline branch
	}
	p.Place.Role = cmp.Or(p.Role, role)
	if p.OnMainline() && p.Event.FromFork {
		return errors.New("a fork's results cannot have the role mainline: leave out --role")
	}
	return p.Place.Role.Check()
}

// branchOf places a commit on the base branch, on the current one, or on none.
func (p *Project) branchOf(ctx context.Context, commit, head, current string) string {
	switch {
	case commit == "" || commit == head && current != "":
		return current
	case p.Place.baseTip != "" && p.Repo.MergeBase(ctx, commit, p.Place.baseTip) == commit:
		return p.Place.BaseBranch
	case current != "" && p.Repo.MergeBase(ctx, commit, head) == commit:
		return current
	}
	return ""
}

func (p *Project) findBase(ctx context.Context, current string) error {
	defaultBranch, settings := p.Event.DefaultBranch, p.File.Settings
	if defaultBranch == "" {
		defaultBranch = p.Repo.DefaultBranch(ctx)
	}
	// A branch must not be able to declare itself mainline.
	if defaultBranch != "" && defaultBranch != current && (settings.Base != "" || settings.Mainline != nil) {
		if tip := p.Repo.Tip(ctx, defaultBranch); tip != "" {
			if file, err := p.ConfigAt(ctx, tip); err == nil {
				settings = file.Settings
			}
		}
	}
	named := cmp.Or(p.Base, p.Event.BaseBranch, settings.Base)
	p.Place.BaseBranch, p.Place.mainline = cmp.Or(named, defaultBranch, "main"), settings.Mainline
	p.Place.baseTip = p.Repo.Tip(ctx, p.Place.BaseBranch)
	if p.Place.baseTip != "" || named == "" || named == p.Event.BaseBranch || p.Repo.Commit(ctx, "HEAD") == "" {
		return nil
	}
	unknown := fmt.Errorf("the base %q is not a branch or commit of this repository: check its name, or fetch it", named)
	if p.Base != "" {
		return unknown
	}
	p.Warn(unknown) // a shallow clone can do without it
	return nil
}

// OnMainline reports whether the job stores its runs without judging them.
func (p *Project) OnMainline() bool { return p.Place.Role == result.Mainline }

// UnderReview reports whether this is a pull request or a merge queue's entry.
func (p *Project) UnderReview() bool {
	return p.Place.PullRequest != 0 || p.Event.FromFork || p.Event.Name == "merge_group"
}

func (p *Project) roleOf(branch string) result.Role {
	matches := func(pattern string) bool {
		return result.Selector{Benchmark: pattern}.Matches("", result.Series{Benchmark: branch})
	}
	listed := slices.ContainsFunc(p.Place.mainline, matches) || p.Place.mainline == nil && usualMainline.MatchString(branch)
	if !p.UnderReview() && (branch == "" || branch == strings.TrimPrefix(p.Place.BaseBranch, "origin/") || listed) {
		return result.Mainline
	}
	return result.Candidate
}

// MergeBase returns the newest commit that a run's baseline may hold, or "" without git history.
func (p *Project) MergeBase(ctx context.Context, run *result.Run) string {
	commit := p.Repo.Commit(ctx, run.Commit)
	if commit == "" {
		commit = p.Repo.Commit(ctx, "HEAD")
	}
	switch {
	case commit == "":
		return ""
	case p.roleOf(run.Branch) == result.Mainline && run.Branch != "" && p.Base == "":
		return commit
	case p.Place.baseTip == "":
		return ""
	}
	// A shallow clone hides the merge base, but the base's tip is close to it.
	return cmp.Or(p.Repo.MergeBase(ctx, commit, p.Place.baseTip), p.Place.baseTip)
}

// OwnMergeBase is MergeBase for the commit that is being looked at.
func (p *Project) OwnMergeBase(ctx context.Context) string {
	return p.MergeBase(ctx, &result.Run{Commit: p.Place.Commit, Branch: p.Place.Branch})
}
