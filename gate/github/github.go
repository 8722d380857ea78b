// Package github publishes a verdict on GitHub, as `gatehouse post` does.
package github

import (
	"cmp"
	"context"
	"os"

	"gatehouse/gate"
	"gatehouse/internal/github"
)

// Options say where a verdict goes. In GitHub Actions the job's event fills in all that is left empty.
type Options struct {
	Token       string // empty: $GITHUB_TOKEN
	APIURL      string // empty: github.com's
	Repository  string // OWNER/NAME
	PullRequest int    // outside Actions, 0 is the verdict's own
	Name        string // of the status, which tells several gates apart; empty: "gatehouse"
	Author      string // the login of a GitHub App's token, such as perf[bot], by which its comment is known again
	ReportURL   string // where the full report is, if anywhere
}

// Post publishes a verdict as a commit status, a check run, the step's summary, and one
// comment on the pull request that later calls update. The status is the signal to require.
// A part that fails does not stop the others, and the error lists each that did.
func Post(ctx context.Context, v *gate.Verdict, o Options) error {
	event, err := github.ReadEvent(os.Getenv)
	if err != nil {
		return err
	}
	event.APIURL = cmp.Or(o.APIURL, event.APIURL)
	event, token := event.Aim(os.Getenv, o.Repository, o.PullRequest)
	return github.PostGiven(ctx, event, v, github.Options{Token: cmp.Or(o.Token, token), Name: o.Name, Author: o.Author, ReportURL: o.ReportURL})
}
