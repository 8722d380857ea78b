package githubtest

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Issue is an issue, or what a pull request has in common with one.
type Issue struct {
	Number              int
	Author, Title, Body string
	Closed              bool
	Labels              []string

	pull    *Pull
	events  []object
	updated time.Time
}

// Pull is a pull request's own part.
type Pull struct {
	Head, Branch string
	Fork         string // OWNER/NAME, if it comes from one
	MergedAs     string
}

func (s *Server) thread(number int) *Issue {
	if i := slices.IndexFunc(s.threads, func(t *Issue) bool { return t.Number == number }); i >= 0 {
		return s.threads[i]
	}
	return nil
}

func (s *Server) threadOf(r *http.Request) *Issue {
	return s.thread(number(r.PathValue("issue_number") + r.PathValue("pull_number")))
}

// SetPull opens a pull request, pushes to it or merges it.
func (s *Server) SetPull(number int, pull Pull) {
	defer s.lock()()
	if s.thread(number) == nil {
		s.threads = append(s.threads, &Issue{Number: number, Author: "author", updated: s.tick()})
	}
	s.thread(number).pull, s.thread(number).Closed = &pull, pull.MergedAs != ""
}

// SetHead is SetPull for a branch of the repository itself.
func (s *Server) SetHead(pullRequest int, sha string) { s.SetPull(pullRequest, Pull{Head: sha}) }

// Label adds a label to a pull request or an issue, as someone would.
func (s *Server) Label(number int, label, login string) {
	defer s.lock()()
	s.relabel(s.thread(number), "labeled", label, login)
}

// Unlabel removes one.
func (s *Server) Unlabel(number int, label, login string) {
	defer s.lock()()
	s.relabel(s.thread(number), "unlabeled", label, login)
}

func (s *Server) relabel(t *Issue, event, label, login string) {
	if t.Labels = those(t.Labels, func(other string) bool { return other != label }); event == "labeled" {
		t.Labels = append(t.Labels, label)
	}
	t.events = append(t.events, object{"event": event, "actor": object{"login": login}, "label": object{"name": label}, "created_at": s.tick()})
}

// Labels returns those of a pull request or an issue.
func (s *Server) Labels(number int) []string {
	defer s.lock()()
	return slices.Clone(s.thread(number).Labels)
}

// Close closes an issue, as someone would.
func (s *Server) Close(number int) {
	defer s.lock()()
	s.thread(number).Closed, s.thread(number).updated = true, s.tick()
}

// Issues returns the issues, oldest first, without the pull requests.
func (s *Server) Issues() (issues []Issue) {
	defer s.lock()()
	for _, t := range those(s.threads, func(t *Issue) bool { return t.pull == nil }) {
		issues = append(issues, *t)
	}
	return issues
}

func (t *Issue) state() string { return map[bool]string{false: "open", true: "closed"}[t.Closed] }

func (t *Issue) common() object {
	labels := []object{}
	for _, name := range t.Labels {
		labels = append(labels, object{"name": name})
	}
	return object{"number": t.Number, "state": t.state(), "title": t.Title, "body": t.Body, "user": object{"login": t.Author}, "labels": labels, "updated_at": t.updated}
}

func (t *Issue) asIssue() object {
	encoded := t.common()
	if t.pull != nil {
		encoded["pull_request"] = object{}
	}
	return encoded
}

func (s *Server) asPull(t *Issue) object {
	encoded := t.common()
	encoded["head"] = object{"sha": t.pull.Head, "ref": t.pull.Branch, "repo": object{"full_name": cmp.Or(t.pull.Fork, s.repository)}}
	if t.pull.MergedAs != "" {
		encoded["merge_commit_sha"], encoded["merged_at"] = t.pull.MergedAs, t.updated
	}
	return encoded
}

func (s *Server) getPull(w http.ResponseWriter, r *http.Request) error {
	if s.threadOf(r).pull == nil {
		return errors.New("that is an issue")
	}
	return reply(w, http.StatusOK, s.asPull(s.threadOf(r)))
}

func inState(t *Issue, r *http.Request) bool {
	return r.FormValue("state") == "all" || t.state() == cmp.Or(r.FormValue("state"), "open")
}

func (s *Server) listPulls(w http.ResponseWriter, r *http.Request) error {
	return reply(w, http.StatusOK, page(w, r, those(s.threads, func(t *Issue) bool {
		if t.pull == nil {
			return false
		}
		owner, _, _ := strings.Cut(cmp.Or(t.pull.Fork, s.repository), "/")
		return inState(t, r) && slices.Contains([]string{"", owner + ":" + t.pull.Branch}, r.FormValue("head"))
	}), s.asPull))
}

func (s *Server) listPullsOfCommit(w http.ResponseWriter, r *http.Request) error {
	return reply(w, http.StatusOK, page(w, r, those(s.threads, func(t *Issue) bool {
		return t.pull != nil && (t.pull.MergedAs == r.PathValue("commit_sha") || t.pull.Head == r.PathValue("commit_sha") && t.pull.Fork == "")
	}), s.asPull))
}

func (s *Server) listIssues(w http.ResponseWriter, r *http.Request) error {
	since, _ := time.Parse(time.RFC3339, r.FormValue("since"))
	return reply(w, http.StatusOK, page(w, r, those(s.threads, func(t *Issue) bool {
		return inState(t, r) && !t.updated.Before(since) && slices.Contains([]string{"", t.Author}, r.FormValue("creator"))
	}), (*Issue).asIssue))
}

// AddIssue opens an issue.
func (s *Server) AddIssue(author, body string) {
	defer s.lock()()
	t := s.openIssue(author)
	t.Title, t.Body, t.updated = "an issue", body, s.tick()
}

func (s *Server) openIssue(author string) *Issue {
	t := &Issue{Number: 100, Author: author}
	for _, other := range s.threads {
		t.Number = max(t.Number, other.Number+1)
	}
	s.threads = append(s.threads, t)
	return t
}

func (s *Server) createIssue(w http.ResponseWriter, r *http.Request) error {
	return s.writeIssue(w, r, s.openIssue(s.login), http.StatusCreated)
}

func (s *Server) editIssue(w http.ResponseWriter, r *http.Request) error {
	return s.writeIssue(w, r, s.threadOf(r), http.StatusOK)
}

func (s *Server) writeIssue(w http.ResponseWriter, r *http.Request, t *Issue, status int) error {
	fields := struct{ Title, Body, State string }{t.Title, t.Body, t.state()}
	err := decode(r, &fields)
	t.Title, t.Body, t.Closed, t.updated = fields.Title, fields.Body, fields.State == "closed", s.tick()
	return errors.Join(err,
		require(t.Author == s.login, "that is someone else's issue"),
		require(t.Title != "" && utf8.RuneCountInString(t.Title) <= 256, "a title has 1 to 256 characters"),
		require(len(t.Body) <= maxBody, "a body has at most 65,536 bytes"),
		reply(w, status, t.asIssue()))
}

func (s *Server) listEvents(w http.ResponseWriter, r *http.Request) error {
	return reply(w, http.StatusOK, page(w, r, s.threadOf(r).events, func(event object) object { return event }))
}

func (s *Server) removeLabel(w http.ResponseWriter, r *http.Request) error {
	t := s.threadOf(r)
	if !slices.Contains(t.Labels, r.PathValue("name")) {
		refuse(w, http.StatusNotFound, "Label does not exist")
		return nil
	}
	s.relabel(t, "unlabeled", r.PathValue("name"), s.login)
	return reply(w, http.StatusOK, t.common()["labels"])
}
