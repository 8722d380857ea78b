package github

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

// Event is what the environment of GitHub Actions says about a job. It is zero
// elsewhere, and may be filled by hand: posting needs Repository, and
// PullRequest or HeadCommit.
type Event struct {
	InActions bool
	Name      string // pull_request, push, merge_group, ...

	Repository string // OWNER/NAME
	APIURL     string // used as it is; empty means github.com
	ServerURL  string
	RunURL     string

	Commit     string // GITHUB_SHA: on a pull request, the test merge
	HeadCommit string // where statuses go: never the test merge
	BaseCommit string // of a pull request or a merge queue

	// Branch is empty for a tag. A fork chooses its own, so "main" proves nothing.
	Branch        string
	BaseBranch    string
	DefaultBranch string

	PullRequest int
	FromFork    bool

	// Job is the run's id, its attempt and JobName. The legs of a matrix share
	// it, because the environment does not tell them apart.
	Job         string
	JobName     string // GITHUB_JOB
	StepSummary string // the file
}

// ReadEvent reads the variables and the event file of GitHub Actions.
func ReadEvent(getenv func(string) string) (Event, error) {
	if getenv("GITHUB_ACTIONS") != "true" {
		return Event{}, nil
	}
	e := Event{
		InActions:   true,
		Name:        getenv("GITHUB_EVENT_NAME"),
		Repository:  getenv("GITHUB_REPOSITORY"),
		APIURL:      getenv("GITHUB_API_URL"),
		ServerURL:   strings.TrimSuffix(getenv("GITHUB_SERVER_URL"), "/"),
		Commit:      getenv("GITHUB_SHA"),
		HeadCommit:  getenv("GITHUB_SHA"),
		Branch:      cmp.Or(getenv("GITHUB_HEAD_REF"), branchOf(getenv)),
		BaseBranch:  getenv("GITHUB_BASE_REF"),
		JobName:     getenv("GITHUB_JOB"),
		StepSummary: getenv("GITHUB_STEP_SUMMARY"),
	}
	if run := getenv("GITHUB_RUN_ID"); run != "" {
		attempt := cmp.Or(getenv("GITHUB_RUN_ATTEMPT"), "1")
		e.Job = run + "/" + attempt + "/" + e.JobName
		if e.ServerURL != "" {
			e.RunURL = e.ServerURL + "/" + e.Repository + "/actions/runs/" + run + "/attempts/" + attempt
		}
	}

	path := getenv("GITHUB_EVENT_PATH")
	p, err := readPayload(path)
	if err != nil {
		return Event{}, err
	}
	p.fill(&e)
	// Carrying on would take the test merge for the head.
	if strings.HasPrefix(e.Name, "pull_request") && (e.PullRequest == 0 || e.HeadCommit == "") {
		return Event{}, fmt.Errorf("the %s event in GITHUB_EVENT_PATH (%q) lacks its pull request's number or head commit", e.Name, path)
	}
	return e, nil
}

const branchPrefix = "refs/heads/"

func branchOf(getenv func(string) string) string {
	ref := getenv("GITHUB_REF")
	if branch, ok := strings.CutPrefix(ref, branchPrefix); ok {
		return branch
	}
	if ref == "" && getenv("GITHUB_REF_TYPE") != "tag" {
		return getenv("GITHUB_REF_NAME")
	}
	return ""
}

// payload is the part of any event file that matters here.
type payload struct {
	Number      int
	Repository  repository
	PullRequest *struct {
		Number     int
		Head, Base struct {
			SHA, Ref string
			Repo     repository
		}
	} `json:"pull_request"`
	MergeGroup *struct {
		HeadSHA string `json:"head_sha"`
		BaseSHA string `json:"base_sha"`
		BaseRef string `json:"base_ref"`
	} `json:"merge_group"`
	WorkflowRun *struct {
		HeadSHA        string     `json:"head_sha"`
		HeadRepository repository `json:"head_repository"`
	} `json:"workflow_run"`
	Issue *struct {
		Number      int
		PullRequest *struct{} `json:"pull_request"`
	}
}

type repository struct {
	FullName      string `json:"full_name"`
	DefaultBranch string `json:"default_branch"`
}

func readPayload(path string) (payload, error) {
	var p payload
	if path == "" {
		return p, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return p, fmt.Errorf("read GITHUB_EVENT_PATH: %w", err)
	}
	if err := json.Unmarshal(content, &p); err != nil {
		return p, fmt.Errorf("read GITHUB_EVENT_PATH: %s: %w", path, err)
	}
	return p, nil
}

func (p payload) fill(e *Event) {
	e.DefaultBranch = p.Repository.DefaultBranch
	// A deleted fork has no name, and counts as a fork.
	isFork := func(head repository) bool { return !strings.EqualFold(head.FullName, e.Repository) }
	switch {
	case p.PullRequest != nil:
		head, base := p.PullRequest.Head, p.PullRequest.Base
		e.PullRequest, e.FromFork = cmp.Or(p.PullRequest.Number, p.Number), isFork(head.Repo)
		e.HeadCommit, e.BaseCommit = head.SHA, base.SHA
		e.Branch, e.BaseBranch = cmp.Or(head.Ref, e.Branch), cmp.Or(base.Ref, e.BaseBranch)
	case p.MergeGroup != nil:
		e.HeadCommit, e.BaseCommit = cmp.Or(p.MergeGroup.HeadSHA, e.Commit), p.MergeGroup.BaseSHA
		e.BaseBranch = strings.TrimPrefix(p.MergeGroup.BaseRef, branchPrefix)
	case p.WorkflowRun != nil:
		e.HeadCommit, e.FromFork = p.WorkflowRun.HeadSHA, isFork(p.WorkflowRun.HeadRepository)
	case p.Issue != nil && p.Issue.PullRequest != nil:
		e.PullRequest, e.HeadCommit = p.Issue.Number, "" // the event does not give the head
	}
}
