// Package githubtest is a strict stand-in for GitHub's REST API on loopback.
// It fails the test on a request that it does not expect or that breaks one of
// GitHub's limits, and on a fault that was set up and never met.
package githubtest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Bot is the login that a workflow's token writes as.
const Bot = "github-actions[bot]"

// basePath is not GitHub's, so that a client that rewrites its API URL is caught.
const basePath = "/rest"

// Comment is a comment on a pull request.
type Comment struct {
	ID          int64
	PullRequest int
	Author      string
	Body        string
	Edits       int
}

// Status is a commit status.
type Status struct {
	State       string `json:"state"`
	Context     string `json:"context"`
	Description string `json:"description"`
	TargetURL   string `json:"target_url"`
}

// CheckRun is a check run.
type CheckRun struct {
	Name, Conclusion, Title, Summary, DetailsURL string
}

// Fault spoils the reply to one request.
type Fault struct {
	Method, PathSuffix string // which request
	Status             int    // 0 drops the connection
	Header             map[string]string
	Message            string
	TakesEffect        bool // the request is carried out all the same
}

// Server holds one repository, which takes the name that is first used for it.
// It accepts any token, and treats it as a workflow's with every permission.
type Server struct {
	URL string // the API URL

	t          testing.TB
	mu         sync.Mutex
	repository string
	login      string
	denied     []string
	faults     []Fault
	heads      map[int]string
	lastID     int64
	comments   []Comment
	statuses   map[string][]Status
	checkRuns  map[string][]CheckRun
}

// New starts a server that stops when the test ends.
func New(t testing.TB) *Server {
	s := &Server{t: t, login: Bot, heads: map[int]string{}, statuses: map[string][]Status{}, checkRuns: map[string][]CheckRun{}}
	server := httptest.NewServer(s.withFaults(s.routes()))
	s.URL = server.URL + basePath
	t.Cleanup(func() {
		server.Close()
		for _, fault := range s.faults {
			t.Errorf("githubtest: no request met the fault on %s %s", fault.Method, fault.PathSuffix)
		}
	})
	return s
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// SetHead opens a pull request, or pushes to it.
func (s *Server) SetHead(pullRequest int, sha string) {
	defer s.lock()()
	s.heads[pullRequest] = sha
}

// SetLogin makes the token an App's, if login ends in [bot], or else a person's.
func (s *Server) SetLogin(login string) {
	defer s.lock()()
	s.login = login
}

// Deny takes permissions such as "checks: write" away from the token.
func (s *Server) Deny(permissions ...string) {
	defer s.lock()()
	s.denied = append(s.denied, permissions...)
}

// Inject queues faults, each for the first request that it matches.
func (s *Server) Inject(faults ...Fault) {
	defer s.lock()()
	s.faults = append(s.faults, faults...)
}

// AddComment comments as someone else would.
func (s *Server) AddComment(pullRequest int, author, body string) {
	defer s.lock()()
	s.addComment(pullRequest, author, body)
}

func (s *Server) addComment(pullRequest int, author, body string) Comment {
	s.lastID++
	s.comments = append(s.comments, Comment{ID: s.lastID, PullRequest: pullRequest, Author: author, Body: body})
	return s.comments[len(s.comments)-1]
}

// Comments returns a pull request's comments, oldest first.
func (s *Server) Comments(pullRequest int) []Comment {
	defer s.lock()()
	return s.commentsOn(pullRequest)
}

func (s *Server) commentsOn(pullRequest int) []Comment {
	return slices.DeleteFunc(slices.Clone(s.comments), func(c Comment) bool { return c.PullRequest != pullRequest })
}

// Statuses returns a commit's statuses, oldest first.
func (s *Server) Statuses(sha string) []Status {
	defer s.lock()()
	return slices.Clone(s.statuses[sha])
}

// CheckRuns returns a commit's check runs, oldest first.
func (s *Server) CheckRuns(sha string) []CheckRun {
	defer s.lock()()
	return slices.Clone(s.checkRuns[sha])
}

func (s *Server) withFaults(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer s.lock()()
		i := slices.IndexFunc(s.faults, func(f Fault) bool { return f.Method == r.Method && strings.HasSuffix(r.URL.Path, f.PathSuffix) })
		if i < 0 {
			next.ServeHTTP(w, r)
			return
		}
		fault := s.faults[i]
		s.faults = slices.Delete(s.faults, i, i+1)
		if fault.TakesEffect {
			next.ServeHTTP(httptest.NewRecorder(), r)
		}
		if fault.Status == 0 {
			panic(http.ErrAbortHandler)
		}
		for name, value := range fault.Header {
			w.Header().Set(name, value)
		}
		refuse(w, fault.Status, fault.Message)
	})
}
