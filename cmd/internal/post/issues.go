package post

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/cmd/internal/git"
	"gatehouse/cmd/internal/history"
	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/gate/github"
)

// Loading years of history must not bury a repository in issues.
const (
	OldestReported = 30 * 24 * time.Hour
	mostNewIssues  = 5
)

// issueUpdater brings the issues into line with the account of main.
type issueUpdater struct {
	acceptor
	account *baselines.Account

	tracker *github.Tracker
	series  map[string]*baselines.Standing // by the ids of their present and former names
	listed  map[*baselines.Step]*regression
}

// KeepIssues opens an issue for each new regression on main, and closes those that
// recovered or were accepted. Trouble is a warning. It reports whether it recorded an acceptance, which the account then lacks.
func KeepIssues(ctx context.Context, g project.GitHub, repo *git.Repo, main *history.Main, policy gate.Policy, account *baselines.Account) (accepted bool) {
	k := &issueUpdater{acceptor: acceptor{github: g, repo: repo, history: main, policy: policy}, account: account,
		series: seriesByID(account), listed: map[*baselines.Step]*regression{}}
	Status(g).warn(k.update(ctx))
	return k.accepted
}

func (k *issueUpdater) update(ctx context.Context) (err error) {
	event, options := k.github.Event, k.github.Options
	if k.tracker, err = github.NewTracker(ctx, event, regressionKind, options); err != nil {
		return err
	}
	issues, err := k.tracker.Open(ctx)
	if err != nil {
		return err
	}
	var known []*regression
	for _, issue := range issues {
		if r, ok := regressionIn(issue); ok {
			known = append(known, r)
			k.recall(ctx, r)
		}
	}
	unlisted := k.extend(known)
	for _, r := range known {
		err = errors.Join(err, k.acceptIfLabelled(ctx, r))
		r.issue.Closed = len(r.standing) == 0 && !r.has(baselines.Open) && !r.has(baselines.Muted)
	}
	fresh, freshErr := k.newRegressions(ctx, unlisted)
	err = errors.Join(err, freshErr)
	for _, r := range append(known, fresh...) {
		if r.write(event, options.Label) {
			_, saveErr := k.tracker.Save(ctx, r.issue)
			err = errors.Join(err, saveErr)
		}
	}
	return err
}

// recall gives an issue's entries the states that their steps have now.
func (k *issueUpdater) recall(ctx context.Context, r *regression) {
	// A warehouse that never had those runs cannot tell that the regression is gone.
	landed, followed := k.history.Followed(ctx, k.account, r.FirstAfter)
	for i := range r.Entries {
		e := &r.Entries[i]
		s := k.series[e.ID]
		if s == nil {
			continue
		}
		old := baselines.Remembered{Before: e.Before, After: e.After, Time: landed, Seen: k.account.Now}
		switch step := s.Recall(old); {
		case step != nil:
			k.listed[step] = r
			r.update(e, baselines.Move{Step: step, Of: s}, k.policy)
		case followed && s.IsBack(old):
			e.State = baselines.Fixed
		case s.Waives(old):
			e.State = waived
		case e.State == baselines.Open: // a job confirmed it, and history does not show it yet
			r.standing = append(r.standing, baselines.Move{Step: new(e.step()), Of: s})
		}
	}
}

// extend adds to each issue the series that have joined its event, and returns the open moves of the events that have no issue.
func (k *issueUpdater) extend(known []*regression) (unlisted [][]baselines.Move) {
	for _, event := range k.account.Open() {
		moves := slices.DeleteFunc(event.In(baselines.Open), func(m baselines.Move) bool { return k.listed[m.Step] != nil || !k.policy.FailsOn(m) })
		at := slices.IndexFunc(known, func(r *regression) bool {
			return slices.ContainsFunc(event.Moves, func(m baselines.Move) bool { return k.listed[m.Step] == r || commitsOf(m) == r.commits })
		})
		if at >= 0 {
			known[at].add(moves, k.policy)
		} else if len(moves) > 0 {
			unlisted = append(unlisted, moves)
		}
	}
	return unlisted
}

func (k *issueUpdater) acceptIfLabelled(ctx context.Context, r *regression) error {
	by, err := k.tracker.AcceptedBy(ctx, r.issue)
	if by == "" {
		return err
	}
	if err := k.accept(ctx, r.standing, by, fmt.Sprintf("by a label on issue %d", r.issue.Number), 0); err != nil {
		return err
	}
	r.standing = nil
	for i, e := range r.Entries {
		if e.State != baselines.Fixed {
			r.Entries[i].State = baselines.Accepted
		}
	}
	return nil
}

// newRegressions leaves out the events that are old, had an issue that stays closed, or were accepted on their pull requests.
func (k *issueUpdater) newRegressions(ctx context.Context, events [][]baselines.Move) (fresh []*regression, err error) {
	since := k.account.Now.Add(-OldestReported)
	if events = slices.DeleteFunc(events, func(moves []baselines.Move) bool { return !moves[0].Time.After(since) }); len(events) == 0 {
		return nil, nil
	}
	closed, err := k.tracker.ClosedSince(ctx, since)
	if err != nil {
		return nil, err
	}
	for _, moves := range events {
		if len(fresh) == mostNewIssues || slices.ContainsFunc(closed, func(issue github.Issue) bool { return k.staysClosed(issue, moves) }) {
			continue
		}
		r := &regression{commits: commitsOf(moves[0])}
		if moves, err = k.unaccepted(ctx, r.commits, moves); err != nil {
			return fresh, err
		}
		if r.add(moves, k.policy); len(r.Entries) > 0 {
			fresh = append(fresh, r)
		}
	}
	return fresh, nil
}

// staysClosed reports whether a closed issue was about these moves, unless a job closed it and a decision was withdrawn since.
func (k *issueUpdater) staysClosed(issue github.Issue, moves []baselines.Move) bool {
	r, _ := regressionIn(issue)
	about := slices.ContainsFunc(moves, func(m baselines.Move) bool { return commitsOf(m).key() == issue.Key })
	return about && (r.Closed.IsZero() || !k.account.LastUndo.After(r.Closed))
}
