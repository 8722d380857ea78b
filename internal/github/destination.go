package github

import (
	"cmp"
	"context"
	"errors"

	"gatehouse/gate"
)

// Aim points an event at the repository and pull request that a user names, if any, and finds the token.
func (e Event) Aim(getenv func(string) string, repository string, pullRequest int) (aimed Event, token string) {
	e.Repository = cmp.Or(repository, e.Repository, getenv("GITHUB_REPOSITORY"))
	e.APIURL = cmp.Or(e.APIURL, getenv("GITHUB_API_URL"))
	if pullRequest != 0 && pullRequest != e.PullRequest {
		e.PullRequest, e.HeadCommit = pullRequest, ""
	}
	return e, cmp.Or(getenv("GITHUB_TOKEN"), getenv("GH_TOKEN"))
}

// PostGiven is Post for a verdict that was reached elsewhere. Outside Actions it goes to the verdict's own pull request or commit.
func PostGiven(ctx context.Context, e Event, v *gate.Verdict, o Options) error {
	if e.Run != nil && e.FromFork {
		return errors.New("a fork's verdict cannot be taken on trust: post it with `gatehouse respond`, which checks it")
	}
	if !e.InActions {
		if e.PullRequest = cmp.Or(e.PullRequest, v.PullRequest); e.PullRequest == 0 {
			e.HeadCommit = cmp.Or(e.HeadCommit, v.Commit)
		}
	}
	return Post(ctx, e, v, o)
}
