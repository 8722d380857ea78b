package github

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"

	"gatehouse/gate"
	"gatehouse/gate/github/api"
)

// Acceptances returns what this gate's label has accepted on the event's pull
// request, which in a merge queue is the entry's own. It needs only to read.
func Acceptances(ctx context.Context, e Event, o Options) ([]gate.Acceptance, error) {
	number := max(e.PullRequest, e.Queued)
	if number == 0 {
		return nil, nil
	}
	p := newPoster(e, o)
	if err := p.dial(); err != nil {
		return nil, err
	}
	found, err := p.acceptances(ctx, number, marker(acceptanceKind, p.options.Name))
	return found, p.failed("look for an acceptance", err)
}

// AcceptancesIn returns what any gate's label accepted on the pull requests
// that made these commits, whether they are merged or ahead in the merge queue.
func AcceptancesIn(ctx context.Context, e Event, commits []string, o Options) (all []gate.Acceptance, err error) {
	p := newPoster(e, o)
	if err := p.dial(); err != nil {
		return nil, err
	}
	numbers, err := p.pullsBehind(ctx, commits)
	for i := 0; err == nil && i < len(numbers); i++ {
		var found []gate.Acceptance
		found, err = p.acceptances(ctx, numbers[i], "<!-- "+acceptanceKind+":")
		for _, acceptance := range found {
			acceptance.InBase = true
			all = append(all, acceptance)
		}
	}
	return all, p.failed("look for acceptances", err)
}

// acceptances trusts a record only while the label is on, and only if it names
// the person with write access who put it there.
func (p *poster) acceptances(ctx context.Context, number int, prefix string) (found []gate.Acceptance, err error) {
	pull, err := p.pull(ctx, number)
	if err != nil || !p.hasLabel(pull.Labels) {
		return nil, err
	}
	by, err := p.labeller(ctx, number, "pull-requests: read")
	if err != nil || !by.mayWrite {
		return nil, err
	}
	if err := p.identify(ctx); err != nil {
		return nil, err
	}
	var records []*gh.IssueComment
	err = p.call(ctx, "pull-requests: read", func(client *gh.Client) (err error) {
		records, err = p.ownComments(ctx, client, number, prefix, math.MaxInt)
		return err
	})
	for _, record := range records {
		var a gate.Acceptance
		if _, ok := revealed(record.GetBody(), &a); ok && a.By == by.login && a.PullRequest == number {
			found = append(found, a)
		}
	}
	return found, err
}

func (p *poster) hasLabel(labels []*gh.Label) bool {
	return slices.ContainsFunc(labels, func(l *gh.Label) bool { return strings.EqualFold(l.GetName(), p.options.Label) })
}

// labelling is the last time that the label was added.
type labelling struct {
	login    string
	time     time.Time
	mayWrite bool // the triage role can label, too
}

func (p *poster) labeller(ctx context.Context, number int, permission string) (last labelling, err error) {
	err = p.call(ctx, permission, func(client *gh.Client) error {
		events, err := api.All(func(page gh.ListOptions) ([]*gh.IssueEvent, *gh.Response, error) {
			return client.Issues.ListIssueEvents(ctx, p.owner, p.repo, number, &page)
		})
		for _, event := range events {
			if event.GetEvent() == "labeled" && p.hasLabel([]*gh.Label{event.Label}) && !event.GetCreatedAt().Before(last.time) {
				last = labelling{login: event.GetActor().GetLogin(), time: event.GetCreatedAt().Time}
			}
		}
		if err != nil || last.login == "" {
			return err
		}
		level, _, err := client.Repositories.GetPermissionLevel(ctx, p.owner, p.repo, last.login)
		last.mayWrite = level.GetPermission() == "admin" || level.GetPermission() == "write"
		if api.NotFound(err) {
			return nil
		}
		return err
	})
	return last, err
}

const queuePrefix = "gh-readonly-queue/"

var queueBranch = regexp.MustCompile(`^(?:refs/heads/)?` + queuePrefix + `.+/pr-(\d+)-[0-9a-f]+$`)

// queuedPull returns the pull request that a merge queue's branch is for, or 0.
func queuedPull(ref string) (number int) {
	if match := queueBranch.FindStringSubmatch(ref); match != nil {
		number, _ = strconv.Atoi(match[1])
	}
	return number
}

// pullsBehind asks GitHub, because a commit's message is its author's to choose.
func (p *poster) pullsBehind(ctx context.Context, commits []string) (numbers []int, err error) {
	queued := map[string]int{}
	if p.event.Queued > 0 {
		err = p.call(ctx, "contents: read", func(client *gh.Client) error {
			refs, _, err := client.Git.ListMatchingRefs(ctx, p.owner, p.repo, &gh.ReferenceListOptions{Ref: "heads/" + queuePrefix + p.event.BaseBranch})
			for _, ref := range refs {
				queued[ref.GetObject().GetSHA()] = queuedPull(ref.GetRef())
			}
			return err
		})
	}
	for _, commit := range commits {
		if number := queued[commit]; number > 0 {
			numbers = append(numbers, number)
		} else if err == nil {
			err = p.call(ctx, "pull-requests: read", func(client *gh.Client) error {
				pulls, _, err := client.PullRequests.ListPullRequestsWithCommit(ctx, p.owner, p.repo, commit, nil)
				for _, pull := range pulls {
					if pull.MergedAt != nil && slices.Contains(commits, pull.GetMergeCommitSHA()) {
						numbers = append(numbers, pull.GetNumber())
					}
				}
				return err
			})
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers), err
}
