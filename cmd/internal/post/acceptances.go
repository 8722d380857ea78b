package post

import (
	"context"
	"slices"

	"gatehouse/baselines"
	"gatehouse/cmd/internal/git"
	"gatehouse/cmd/internal/history"
	"gatehouse/cmd/internal/jobs"
	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
)

// mostAskedAbout bounds the regressions for which one job asks GitHub, since each takes a request for every commit.
const mostAskedAbout = 5

// acceptor turns labels into decisions in the warehouse.
type acceptor struct {
	github   project.GitHub
	repo     *git.Repo
	history  *history.Main
	policy   gate.Policy
	accepted bool // it has recorded one
}

// RecordAcceptances is KeepIssues for a repository that wants no issues: it only records
// what labels accepted on the pull requests behind main's newest regressions.
func RecordAcceptances(ctx context.Context, g project.GitHub, repo *git.Repo, main *history.Main, policy gate.Policy, account *baselines.Account) (accepted bool) {
	a := &acceptor{github: g, repo: repo, history: main, policy: policy}
	open := slices.DeleteFunc(slices.Clone(account.Open()), func(e baselines.Event) bool { return account.Now.Sub(e.Time) > OldestReported })
	slices.SortStableFunc(open, func(a, b baselines.Event) int { return b.Time.Compare(a.Time) })
	for _, event := range open[:min(len(open), mostAskedAbout)] {
		_, err := a.unaccepted(ctx, commitsOf(event.Move), event.In(baselines.Open))
		Status(g).warn(err)
	}
	return a.accepted
}

func (a *acceptor) accept(ctx context.Context, moves []baselines.Move, by, reason string, pullRequest int) error {
	a.accepted = a.accepted || len(moves) > 0
	return a.history.AcceptSteps(ctx, moves, by, reason, pullRequest)
}

// unaccepted records what labels accepted in these commits, and returns the other moves.
func (a *acceptor) unaccepted(ctx context.Context, c commits, moves []baselines.Move) ([]baselines.Move, error) {
	for _, label := range jobs.AcceptancesBetween(ctx, a.github, a.repo, c.LastBefore, c.FirstAfter) {
		var covered, rest []baselines.Move
		for _, m := range moves {
			if label.Covers(a.policy.FindingOf(m)) {
				covered = append(covered, m)
			} else {
				rest = append(rest, m)
			}
		}
		if err := a.accept(ctx, covered, label.By, "by a label", label.PullRequest); err != nil {
			return nil, err
		}
		moves = rest
	}
	return moves, nil
}
