package githubtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// complaints keeps what would fail a test.
type complaints struct {
	testing.TB
	text string
}

func (c *complaints) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

func describedServer(t *testing.T) (*Server, *complaints) {
	c := &complaints{TB: t}
	s := New(c)
	if s.spec == nil {
		t.Skip("GitHub's OpenAPI description is not installed: run `make openapi`")
	}
	return s, c
}

func TestRefusesWhatGitHubDoesNotDescribe(t *testing.T) {
	const check = `{"name": "a", "head_sha": "abcdef0", "status": "completed", "conclusion": "success", "output": {"title": "t", "summary": "s", "annotations": [%s]}}`
	for _, c := range []struct{ method, path, body, says string }{
		{"POST", "/statuses/abcdef0", `{"state": "neutral"}`, "allowed values"},
		{"POST", "/statuses/abcdef0", `{"state": "error", "colour": "red"}`, `no field "colour"`},
		{"POST", "/statuses/abcdef0", `{"state": "error", "description": "` + strings.Repeat("x", 141) + `"}`, "140 characters"},
		{"POST", "/check-runs", fmt.Sprintf(check, `{"path": "a", "start_line": 1, "annotation_level": "failure", "message": "m"}`), "end_line"},
		{"GET", "/pulls?branch=main", "", `no parameter "branch"`},
		{"GET", "/issues?state=shut", "", "allowed values"},
		{"GET", "/branches", "", "unexpected request"},
	} {
		s, complaints := describedServer(t)
		request, err := http.NewRequestWithContext(t.Context(), c.method, s.URL+"/repos/team/project"+c.path, strings.NewReader(c.body))
		if err != nil {
			t.Fatal(err)
		}
		request.Header = http.Header{"Authorization": {"Bearer token"}, "Content-Type": {jsonType}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		s.lock()() // until the handler is done
		if response.StatusCode != http.StatusUnprocessableEntity || !strings.Contains(complaints.text, c.says) {
			t.Errorf("%s %s: got %s and %q, want 422 and %q", c.method, c.path, response.Status, complaints.text, c.says)
		}
	}
}

func TestChecksItsOwnReplies(t *testing.T) {
	s, _ := describedServer(t)
	for says, body := range map[string]object{"must be a string": {"permission": 1}, `no field "level"`: {"level": "write"}} {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.Header.Set("Authorization", "Bearer token")
		for _, name := range []string{"owner", "repo", "username"} {
			r.SetPathValue(name, "name")
		}
		wrong := route{http.MethodGet, "/repos/{owner}/{repo}/collaborators/{username}/permission", "",
			func(w http.ResponseWriter, _ *http.Request) error { return reply(w, http.StatusOK, body) }}
		if err := s.answer(httptest.NewRecorder(), r, wrong); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %.300v, want %q", err, says)
		}
	}
}
