package project

import (
	"cmp"
	"context"

	"gatehouse/cmd/internal/config"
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
	event, token := event.Aim(o.Getenv, o.Repository, o.PullRequest)
	return event, github.Options{Token: token, Name: o.Name, Author: o.Author, ReportURL: o.ReportURL, Log: o.Log}
}

// GitHub says where and how this project posts.
func (p *Project) GitHub() (github.Event, github.Options) {
	event, options := p.Destination(p.Event)
	if p.Commit != "" {
		event.HeadCommit = p.Place.Commit
	}
	options.Label = cmp.Or(p.File.AcceptLabel, github.DefaultLabel)
	options.Quiet = cmp.Or(p.Comment, p.File.Comment) == config.OnProblems
	return event, options
}

// WebAddress is the repository's page, or empty if it has none.
func (p *Project) WebAddress(ctx context.Context) string {
	if event, _ := p.GitHub(); event.ServerURL != "" && event.Repository != "" {
		return event.ServerURL + "/" + event.Repository
	}
	return p.Repo.WebAddress(ctx)
}
