package github

import (
	"cmp"
	"context"
	"errors"
	"os"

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

// PostGiven is PostVerdict for a verdict that was reached elsewhere. Outside Actions it goes to the verdict's own pull request or commit.
func PostGiven(ctx context.Context, e Event, v *gate.Verdict, o Options) error {
	if e.Run != nil && e.FromFork {
		return errors.New("a fork's verdict cannot be taken on trust: post it with `gatehouse respond`, which checks it")
	}
	if !e.InActions {
		if e.PullRequest = cmp.Or(e.PullRequest, v.PullRequest); e.PullRequest == 0 {
			e.HeadCommit = cmp.Or(e.HeadCommit, v.Commit)
		}
	}
	return PostVerdict(ctx, e, v, o)
}

// Post publishes a verdict as a commit status, a check run, the step's summary, and one
// comment on the pull request that later calls update. The token defaults to $GITHUB_TOKEN.
// A part that fails does not stop the others, and the error lists each that did.
func Post(ctx context.Context, v *gate.Verdict, o Options) error {
	event, err := ReadEvent(os.Getenv)
	if err != nil {
		return err
	}
	event.APIURL = cmp.Or(o.APIURL, event.APIURL)
	event, token := event.Aim(os.Getenv, o.Repository, o.PullRequest)
	o.Token = cmp.Or(o.Token, token)
	return PostGiven(ctx, event, v, o)
}
