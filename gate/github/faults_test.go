package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"gatehouse/gate"
	"gatehouse/gate/gatetest"
	"gatehouse/internal/testkit/githubtest"
)

type header = map[string]string

func TestWaitsAsAskedAndCommentsOnce(t *testing.T) {
	exhausted := header{"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "42", "Date": time.Unix(0, 0).UTC().Format(http.TimeFormat)}
	for name, c := range map[string]struct {
		fault githubtest.Fault
		waits []time.Duration
	}{
		"429 with Retry-After": {githubtest.Fault{Status: 429, Header: header{"Retry-After": "17"}}, []time.Duration{17, 17}},
		"403 with Retry-After": {githubtest.Fault{Status: 403, Header: header{"Retry-After": "3"}}, []time.Duration{3}},
		"403 until the reset":  {githubtest.Fault{Status: 403, Header: exhausted}, []time.Duration{42}},
		"429 until the reset":  {githubtest.Fault{Status: 429, Header: exhausted}, []time.Duration{42}},
		"secondary limit":      {githubtest.Fault{Status: 403, Message: "You have exceeded a secondary rate limit."}, []time.Duration{60, 120}},
		"5xx":                  {githubtest.Fault{Status: 503}, []time.Duration{1, 2, 4}},
		"5xx after creating":   {githubtest.Fault{Status: 502, TakesEffect: true}, []time.Duration{1}},
		"reply lost":           {githubtest.Fault{TakesEffect: true}, []time.Duration{1}},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t)
			c.fault.Method, c.fault.PathSuffix = http.MethodPost, "/comments"
			for i := range c.waits {
				c.waits[i] *= time.Second
				j.Inject(c.fault)
			}
			j.mustPost(verdictOf(gate.Regressed))
			only(t, j.Comments(pull))
			if !slices.Equal(j.waits, c.waits) {
				t.Errorf("waited %v, want %v", j.waits, c.waits)
			}
		})
	}
}

func TestOnePartFailingLeavesTheOthers(t *testing.T) {
	for says, faults := range map[string][]githubtest.Fault{
		"gave up after 4 tries":   slices.Repeat([]githubtest.Fault{{Status: 500}}, 4),
		"rather than wait 1h0m0s": {{Status: 429, Header: header{"Retry-After": "3600"}}},
		"does not accept the":     {{Status: 401}},
		"not following":           {{Status: 301, Header: header{"Location": "/rest/user"}}},
	} {
		t.Run(says, func(t *testing.T) {
			j := newJob(t)
			for _, fault := range faults {
				fault.Method, fault.PathSuffix = http.MethodPost, firstPush
				j.Inject(fault)
			}
			j.event.StepSummary = t.TempDir()
			contains(t, j.post(verdictOf(gate.Regressed)), "write the step summary", "set the commit status", says)
			only(t, j.Comments(pull))
			only(t, j.CheckRuns(firstPush))
		})
	}
}

func TestTokenDoesNotFollowARedirectElsewhere(t *testing.T) {
	j, elsewhere := newJob(t), githubtest.New(t)
	location := elsewhere.URL + "/repos/acme/trainer/statuses/" + firstPush
	j.Inject(githubtest.Fault{Method: http.MethodPost, PathSuffix: firstPush, Status: 307, Header: header{"Location": location}})
	contains(t, j.post(verdictOf(gate.Regressed)), "not following")
	if len(elsewhere.Statuses(firstPush)) > 0 {
		t.Error("followed the redirect")
	}
}

func TestDeletedCommentIsCreatedAnew(t *testing.T) {
	j := newJob(t)
	j.mustPost(verdictOf(gate.Regressed))
	j.Inject(githubtest.Fault{Method: http.MethodPatch, Status: 404})
	j.mustPost(verdictOf(gate.Unchanged))
	contains(t, only(t, j.Comments(pull)[1:]).Body, "No regressions")
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	j := newJob(t)
	j.Deny("checks: write")
	j.mustPost(verdictOf(gate.Regressed))
	contains(t, &j.log, "add `checks: write` under `permissions:`")

	j.Deny("statuses: write", "pull-requests: write")
	contains(t, j.post(verdictOf(gate.Failed)), "add `statuses: write` under `permissions:`", "add `pull-requests: write` under")
	j.event.FromFork, j.event.Name = true, "pull_request"
	j.mustPost(gatetest.Regression()) // a fork does not try
	contains(t, j.summary(), "64 MiB to 1 GiB")
	if len(j.waits) > 0 {
		t.Errorf("tried again after a refusal: %v", j.waits)
	}
}

func TestSummaryIsWrittenWhenNothingCanBePosted(t *testing.T) {
	for says, change := range map[string]func(*job){
		"GITHUB_TOKEN: ${{ github.token }}": func(j *job) { j.options.Token = "" },
		"OWNER/NAME":                        func(j *job) { j.event.Repository = "acme/.." },
		"not an http or https address":      func(j *job) { j.event.APIURL = "api" },
		"give a pull request or a commit":   func(j *job) { j.event.PullRequest, j.event.HeadCommit, j.event.Commit = 0, "", "" },
		"check the repository and the pull": func(j *job) { j.event.PullRequest, j.event.HeadCommit = 8, "" },
	} {
		j := newJob(t)
		change(j)
		contains(t, j.post(verdictOf(gate.Regressed)), says)
		contains(t, j.summary(), "1 regression")
	}
}

func TestTokenAppearsNowhere(t *testing.T) {
	j := newJob(t)
	echo := "rejected " + token + "\n::error::boom"
	j.Inject(
		githubtest.Fault{Method: http.MethodPost, PathSuffix: "/check-runs", Status: 500, Message: echo},
		githubtest.Fault{Method: http.MethodPost, PathSuffix: "/check-runs", Status: 400, Message: echo},
	)
	err := j.post(gatetest.Quoting(token))
	contains(t, err, "rejected ***")
	everything := fmt.Sprintf("%+v %s %s %v %v", err, &j.log, j.summary(), j.Comments(pull), j.Statuses(firstPush))
	if strings.Contains(everything, token) || strings.Contains(everything, "\n::") {
		t.Errorf("the token or a command got through:\n%s", everything)
	}
}

func TestCancellingStopsPost(t *testing.T) {
	j := newJob(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := PostVerdict(ctx, j.event, verdictOf(gate.Unchanged), j.options); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want it cancelled", err)
	}
}

func TestLostRepliesPostNothingTwice(t *testing.T) {
	j := newJob(t)
	for _, path := range []string{firstPush, "/check-runs", "/issues"} {
		j.Inject(githubtest.Fault{Method: http.MethodPost, PathSuffix: path, Status: 502, Header: header{"Retry-After": "0"}, TakesEffect: true})
	}
	j.mustPost(verdictOf(gate.Regressed))
	tracker, err := NewTracker(t.Context(), j.event, "weekly", j.options)
	if err == nil {
		_, err = tracker.Save(t.Context(), Issue{Title: "Report", Body: "Text"})
	}
	if err != nil {
		t.Fatal(err)
	}
	only(t, j.Statuses(firstPush))
	only(t, j.CheckRuns(firstPush))
	only(t, j.Issues())
}
