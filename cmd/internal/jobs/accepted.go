package jobs

import (
	"context"
	"slices"

	"gatehouse/cmd/internal/git"
	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/gate/github"
	"gatehouse/warehouse/result"
)

// ownAcceptances returns what the label has accepted on this pull request.
func (c *ciJob) ownAcceptances(ctx context.Context) []gate.Acceptance {
	if !c.GitHub.CanAsk() {
		return nil
	}
	accepted, err := github.Acceptances(ctx, c.GitHub.Event, c.GitHub.Options)
	if err != nil {
		c.log.Warn(err)
	}
	return accepted
}

// mostCommits bounds the requests spent on finding accepted pull requests.
const mostCommits = 30

// AcceptancesBetween returns what was accepted on the pull requests after one
// commit and up to another.
func AcceptancesBetween(ctx context.Context, g project.GitHub, repo *git.Repo, after, upTo string) []gate.Acceptance {
	if !g.CanAsk() || repo == nil || upTo == "" || result.SameCommit(after, upTo) {
		return nil
	}
	commits := []string{upTo} // all that a shallow clone can tell
	if from := repo.Commit(ctx, after); from != "" {
		if between, err := repo.Between(ctx, from, upTo); err == nil {
			commits = between[max(len(between)-mostCommits, 0):]
		}
	}
	accepted, err := github.AcceptancesIn(ctx, g.Event, commits, g.Options)
	if err != nil {
		project.Log{Writer: g.Options.Log}.Warn(err)
	}
	return accepted
}

// acceptLate looks once more before going red. The label may have come while
// the job measured. And where the base commit could not be measured, history
// blames this change for an accepted one that main's runs do not hold yet.
func (c *ciJob) acceptLate(ctx context.Context, v *gate.Verdict) {
	blamed := func(f gate.Finding) bool { return f.Blocking && f.Acceptable() }
	blamedByHistory := func(f gate.Finding) bool { return blamed(f) && f.Basis != gate.FromPairs }
	if slices.ContainsFunc(v.Series, blamed) {
		v.Accept(c.ownAcceptances(ctx)...)
	}
	if slices.ContainsFunc(v.Series, blamedByHistory) {
		v.Accept(AcceptancesBetween(ctx, c.GitHub, c.place.Repo, v.Baseline.Commit, c.place.OwnMergeBase(ctx))...)
	}
}
