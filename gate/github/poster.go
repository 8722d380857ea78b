package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"

	"gatehouse/gate/github/internal/api"
	"gatehouse/internal/summary"
)

const defaultName = "gatehouse"

// poster publishes one message.
type poster struct {
	event   Event
	options Options
	sleep   func(context.Context, time.Duration) error // nil: really wait

	client      *api.Client
	owner, repo string
	head        string
}

func newPoster(e Event, o Options) *poster {
	o.Token, o.Name = strings.TrimSpace(o.Token), cmp.Or(strings.TrimSpace(o.Name), defaultName)
	return &poster{event: e, options: o}
}

func (p *poster) post(ctx context.Context, m message) error {
	failures := []error{p.failed("write the step summary", p.writeSummary(m))}
	if err := p.connect(ctx, m); err != nil {
		return errors.Join(append(failures, p.failed("post to GitHub", err))...)
	}
	// The status goes first: it decides the merge, and a cancelled job has seconds.
	failures = append(failures, p.failed("set the commit status", p.setStatus(ctx, m)))
	if p.event.PullRequest > 0 {
		failures = append(failures, p.failed("comment on the pull request", p.comment(ctx, m)))
	}
	return errors.Join(append(failures, p.failed("create the check run", p.createCheck(ctx, m)))...)
}

func (p *poster) writeSummary(m message) error {
	if p.event.StepSummary == "" {
		return nil
	}
	file, err := os.OpenFile(p.event.StepSummary, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	gap := ""
	if info.Size() > 0 {
		gap = "\n\n"
	}
	// GitHub drops a summary that is over the limit, with what others wrote to it.
	room := maxSummaryBytes - int(info.Size()) - len(gap)
	if room <= 0 {
		return errors.New("this step has used up its 1 MiB")
	}
	_, err = file.WriteString(gap + p.redact(m.markdown(room)))
	return errors.Join(err, file.Close())
}

var repositoryName = regexp.MustCompile(`^(\w[\w.-]*)/([\w.-]*\w[\w.-]*)$`)

// connect finds out where to post.
func (p *poster) connect(ctx context.Context, m message) (err error) {
	if p.options.Token == "" {
		return errors.New("there is no token: set GITHUB_TOKEN, in a workflow with `GITHUB_TOKEN: ${{ github.token }}` under the step's `env:`")
	}
	name := repositoryName.FindStringSubmatch(p.event.Repository)
	if name == nil {
		return fmt.Errorf("the repository is %q: give it as OWNER/NAME", p.event.Repository)
	}
	p.owner, p.repo = name[1], name[2]
	if p.client, err = api.New(p.event.APIURL, p.options.Token, p.warn); err != nil {
		return err
	}
	if p.sleep != nil {
		p.client.Sleep = p.sleep
	}

	switch {
	case p.event.HeadCommit != "":
		p.head = p.event.HeadCommit
	case p.event.PullRequest > 0:
		return p.lookUpHead(ctx, m.commit)
	case p.event.Commit != "":
		p.head = p.event.Commit
	default:
		return errors.New("there is nothing to post on: give a pull request or a commit")
	}
	return nil
}

func (p *poster) lookUpHead(ctx context.Context, measured string) error {
	return p.call(ctx, "pull-requests: read", func(client *gh.Client) error {
		pull, _, err := client.PullRequests.Get(ctx, p.owner, p.repo, p.event.PullRequest)
		if err != nil {
			return err
		}
		if p.head = pull.GetHead().GetSHA(); p.head == "" {
			return errors.New("the reply names no head commit: check the API URL")
		}
		if !strings.HasPrefix(p.head, measured) && !strings.HasPrefix(pull.GetMergeCommitSHA(), measured) {
			p.warn("the verdict is of commit %s, but goes on %s, the head of pull request %d", measured, p.head, p.event.PullRequest)
		}
		return nil
	})
}

func (p *poster) setStatus(ctx context.Context, m message) error {
	status := &gh.RepoStatus{
		State:       &m.state,
		Context:     new(label(p.options.Name, maxName)),
		Description: new(label(p.redact(m.headline), maxDescription)),
		TargetURL:   p.link(),
	}
	return p.call(ctx, "statuses: write", func(client *gh.Client) error {
		_, _, err := client.Repositories.CreateStatus(ctx, p.owner, p.repo, p.head, status)
		return err
	})
}

func (p *poster) createCheck(ctx context.Context, m message) error {
	check := gh.CreateCheckRunOptions{
		Name:       label(p.options.Name, maxName),
		HeadSHA:    p.head,
		Status:     new("completed"),
		Conclusion: &m.conclusion,
		DetailsURL: p.link(),
		Output: &gh.CheckRunOutput{
			Title:   new(label(p.redact(m.headline), maxDescription)),
			Summary: new(p.redact(m.markdown(maxBodyBytes))),
		},
	}
	err := p.call(ctx, "checks: write", func(client *gh.Client) error {
		_, _, err := client.Checks.CreateCheckRun(ctx, p.owner, p.repo, check)
		return err
	})
	if api.Forbidden(err) || api.NotFound(err) {
		p.warn("no check run, which only a workflow's or an App's token can create: %v", err)
		return nil
	}
	return err
}

// link is where a status or a check leads, or nil.
func (p *poster) link() *string {
	for _, address := range []string{p.options.ReportURL, p.event.RunURL} {
		if address = summary.WebAddress(address); address != "" {
			return &address
		}
	}
	return nil
}

func (p *poster) call(ctx context.Context, permission string, call func(*gh.Client) error) error {
	return api.Explain(p.client.Do(ctx, call), permission, p.event.FromFork)
}
