package jobs

import (
	"context"
	"slices"

	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/gate/github"
	"gatehouse/warehouse/result"
)

// ownAcceptances returns what the label has accepted on this pull request.
func ownAcceptances(ctx context.Context, p *project.Project) []gate.Acceptance {
	event, options := p.GitHub()
	if !event.InActions || options.Token == "" {
		return nil
	}
	accepted, err := github.Acceptances(ctx, event, options)
	if err != nil {
		p.Warn(err)
	}
	return accepted
}

// mostCommits bounds the requests spent on finding accepted pull requests.
const mostCommits = 30

// AcceptancesBetween returns what was accepted on the pull requests after one
// commit and up to another.
func AcceptancesBetween(ctx context.Context, p *project.Project, after, upTo string) []gate.Acceptance {
	event, options := p.GitHub()
	if !event.InActions || options.Token == "" || p.Repo == nil || upTo == "" || result.SameCommit(after, upTo) {
		return nil
	}
	commits := []string{upTo} // all that a shallow clone can tell
	if from := p.Repo.Commit(ctx, after); from != "" {
		if between, err := p.Repo.Between(ctx, from, upTo); err == nil {
			commits = between[max(len(between)-mostCommits, 0):]
		}
	}
	accepted, err := github.AcceptancesIn(ctx, event, commits, options)
	if err != nil {
		p.Warn(err)
	}
	return accepted
}

// acceptLate looks once more before going red. The label may have come while
// the job measured. And where the base commit could not be measured, history
// blames this change for an accepted one that main's runs do not hold yet.
func acceptLate(ctx context.Context, p *project.Project, v *gate.Verdict) {
	blamed := func(f gate.Finding) bool { return f.Status == gate.Regressed && f.Blocking }
	blamedByHistory := func(f gate.Finding) bool { return blamed(f) && f.Basis != gate.FromPairs }
	if slices.ContainsFunc(v.Series, blamed) {
		v.Accept(ownAcceptances(ctx, p)...)
	}
	if slices.ContainsFunc(v.Series, blamedByHistory) {
		v.Accept(AcceptancesBetween(ctx, p, v.Baseline.Commit, p.OwnMergeBase(ctx))...)
	}
}
