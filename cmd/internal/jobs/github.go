package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"gatehouse/cmd/internal/config"
	"gatehouse/gate"
	"gatehouse/gate/github"
)

// Posting says where a verdict goes on GitHub. The Actions environment fills what is empty.
type Posting struct {
	Repository, Name, Author, ReportURL string
	Comment                             config.Comment
}

// Destination is GitHub as the flags and variables alone give it, which serves
// even where gatehouse.yaml cannot be read.
func (o Options) Destination(event github.Event) (github.Event, github.Options) {
	event.Repository = cmp.Or(o.Repository, event.Repository, o.Getenv("GITHUB_REPOSITORY"))
	event.APIURL = cmp.Or(event.APIURL, o.Getenv("GITHUB_API_URL"))
	if o.PullRequest != 0 && o.PullRequest != event.PullRequest {
		event.PullRequest, event.HeadCommit = o.PullRequest, ""
	}
	return event, github.Options{Token: cmp.Or(o.Getenv("GITHUB_TOKEN"), o.Getenv("GH_TOKEN")),
		Name: o.Name, Author: o.Author, ReportURL: o.ReportURL, Log: o.Log}
}

// GitHub says where and how this project posts.
func (p *Project) GitHub() (github.Event, github.Options) {
	event, options := p.Destination(p.event)
	if p.Commit != "" {
		event.HeadCommit = p.commit
	}
	options.Label = cmp.Or(p.file.AcceptLabel, github.DefaultLabel)
	options.Quiet = cmp.Or(p.Comment, p.file.Comment) == config.OnProblems
	return event, options
}

// Post publishes a verdict on GitHub.
func (p *Project) Post(ctx context.Context, v *gate.Verdict) error {
	event, options := p.GitHub()
	if !event.InActions {
		if event.PullRequest = cmp.Or(event.PullRequest, v.PullRequest); event.PullRequest == 0 {
			event.HeadCommit = cmp.Or(event.HeadCommit, v.Commit)
		}
	}
	if event.Run != nil && event.FromFork {
		return errForksVerdict
	}
	return github.Post(ctx, event, v, options)
}

var errForksVerdict = errors.New("a fork's verdict cannot be taken on trust: post it with `gatehouse respond`, which checks it")

// Respond posts for a run that could not, or answers the accepting label.
// If gatehouse.yaml is unreadable it goes by the defaults, or the change that
// mends the file would never get a status.
func Respond(ctx context.Context, o Options) error {
	p, err := Open(ctx, o)
	if err != nil {
		o.Config = os.DevNull
		var again error
		if p, again = Open(ctx, o); again != nil {
			return err
		}
		p.warn(fmt.Errorf("going by the default settings: %w", err))
	}
	event, options := p.GitHub()
	return github.Respond(ctx, event, p.Policy(), options)
}

// KeepsIssues reports whether this job is to open and close the issues for regressions on main.
func (p *Project) KeepsIssues() bool {
	// Without the store, this runner could take a regression that another has seen fixed for an open one.
	return p.event.InActions && p.Stored && p.fleet.unsent == nil && p.branch == p.baseBranch && *cmp.Or(p.file.Issues, new(true))
}
