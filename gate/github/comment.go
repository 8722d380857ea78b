package github

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"gatehouse/gate/github/internal/api"
	"gatehouse/internal/summary"
)

const actionsAuthor = "github-actions[bot]"

// comment keeps this gate's one comment up to date.
func (p *poster) comment(ctx context.Context, m message) error {
	author, err := p.author(ctx)
	if err != nil {
		return err
	}
	marker, footer := p.marker(), p.footer()
	comment := &gh.IssueComment{Body: new(marker + p.redact(m.markdown(maxBodyBytes-len(marker)-len(footer))) + footer)}

	// Every try starts by looking, so a creation whose reply was lost is found
	// and not repeated.
	return p.call(ctx, "pull-requests: write", func(client *gh.Client) error {
		id, err := p.findComment(ctx, client, author)
		if err != nil || id == 0 && m.updateOnly {
			return err
		}
		if current, err := p.stillHead(ctx, client); err != nil || !current {
			return err
		}
		if id != 0 {
			if _, _, err := client.Issues.EditComment(ctx, p.owner, p.repo, id, comment); !api.NotFound(err) {
				return err
			}
		}
		if m.updateOnly {
			return nil
		}
		created, _, err := client.Issues.CreateComment(ctx, p.owner, p.repo, p.event.PullRequest, comment)
		if login := created.GetUser().GetLogin(); err == nil && !strings.EqualFold(login, author) {
			p.warn("the token writes as %s, not %s: give that login as the author, or each push will add a comment", login, author)
		}
		return err
	})
}

func (p *poster) author(ctx context.Context) (string, error) {
	if p.options.Author != "" {
		return p.options.Author, nil
	}
	var login string
	err := p.call(ctx, "pull-requests: write", func(client *gh.Client) error {
		user, _, err := client.Users.Get(ctx, "")
		if api.Forbidden(err) || api.NotFound(err) {
			return nil // a workflow's token is not a user
		}
		login = user.GetLogin()
		return err
	})
	return cmp.Or(login, actionsAuthor), err
}

// findComment returns 0 if there is none. Anyone can paste a marker, so the
// author has to match too.
func (p *poster) findComment(ctx context.Context, client *gh.Client, author string) (int64, error) {
	marker := strings.TrimSpace(p.marker())
	page := &gh.IssueListCommentsOptions{ListOptions: gh.ListOptions{PerPage: 100}}
	for {
		comments, response, err := client.Issues.ListComments(ctx, p.owner, p.repo, p.event.PullRequest, page)
		if err != nil {
			return 0, err
		}
		for _, comment := range comments {
			if strings.HasPrefix(comment.GetBody(), marker) && strings.EqualFold(comment.GetUser().GetLogin(), author) {
				return comment.GetID(), nil
			}
		}
		if response.NextPage <= page.Page {
			return 0, nil
		}
		page.Page = response.NextPage
	}
}

func (p *poster) stillHead(ctx context.Context, client *gh.Client) (bool, error) {
	pull, _, err := client.PullRequests.Get(ctx, p.owner, p.repo, p.event.PullRequest)
	if err != nil {
		return false, err
	}
	head := pull.GetHead().GetSHA()
	current := strings.HasPrefix(head, strings.ToLower(p.head))
	if !current {
		p.warn("the pull request has moved on from %s to %s, so the comment is left to that commit's job", p.head, head)
	}
	return current, nil
}

func (p *poster) marker() string {
	return "<!-- gatehouse:" + url.QueryEscape(label(p.options.Name, maxName)) + " -->\n"
}

// footer says which gate and which push the comment speaks of.
func (p *poster) footer() string {
	quote := func(text string) string { return summary.Prose(label(text, maxName)) }
	facts := []string{quote(p.options.Name), "commit " + summary.Commit(p.head, quote)}
	if address := summary.WebAddress(p.event.RunURL); address != "" {
		facts = append(facts, "[job]("+address+")")
	}
	return "\n<sub>" + strings.Join(facts, summary.Separator) + "</sub>\n"
}
