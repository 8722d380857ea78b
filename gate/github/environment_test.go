package github_test

import (
	"strings"
	"testing"

	"gatehouse/gate"
	"gatehouse/gate/github"
	"gatehouse/internal/testkit/githubtest"
)

func TestPostOutsideActionsGoesToTheVerdictsPullRequest(t *testing.T) {
	t.Setenv("GITHUB_ACTIONS", "")
	server, head := githubtest.New(t), strings.Repeat("1", 40)
	server.SetHead(7, head)
	v := &gate.Verdict{Outcome: gate.Pass, Commit: head, PullRequest: 7}

	err := github.Post(t.Context(), v, github.Options{Token: "token-for-tests-only", APIURL: server.URL, Repository: "acme/trainer", Name: "kernels"})

	statuses := server.Statuses(head)
	if err != nil || len(statuses) != 1 || statuses[0].State != "success" || statuses[0].Context != "kernels" || len(server.Comments(7)) != 1 {
		t.Errorf("got %v, the statuses %+v and the comments %+v", err, statuses, server.Comments(7))
	}
}

func TestAnAppKeepsOneComment(t *testing.T) {
	t.Setenv("GITHUB_ACTIONS", "")
	server := githubtest.New(t)
	server.SetHead(7, strings.Repeat("1", 40))
	server.SetLogin("perf[bot]")
	options := github.Options{Token: "token-for-tests-only", APIURL: server.URL, Repository: "acme/trainer", PullRequest: 7, Author: "perf[bot]"}
	for range 2 {
		if err := github.Post(t.Context(), &gate.Verdict{Outcome: gate.Pass}, options); err != nil || len(server.Comments(7)) != 1 {
			t.Errorf("got %v and the comments %+v", err, server.Comments(7))
		}
	}
}
