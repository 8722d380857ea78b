package githubtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

type object = map[string]any

// handler returns an error for a request that a correct client never sends.
type handler func(http.ResponseWriter, *http.Request) error

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	const repo = basePath + "/repos/{owner}/{repo}"
	mux.Handle("GET "+basePath+"/user", s.serve("", s.getUser))
	mux.Handle("GET "+repo+"/pulls/{pull}", s.serve("pull-requests: read", s.getPull))
	mux.Handle("GET "+repo+"/issues/{pull}/comments", s.serve("pull-requests: read", s.listComments))
	mux.Handle("POST "+repo+"/issues/{pull}/comments", s.serve("pull-requests: write", s.createComment))
	mux.Handle("PATCH "+repo+"/issues/comments/{id}", s.serve("pull-requests: write", s.editComment))
	mux.Handle("POST "+repo+"/statuses/{sha}", s.serve("statuses: write", s.createStatus))
	mux.Handle("POST "+repo+"/check-runs", s.serve("checks: write", s.createCheckRun))
	mux.Handle("/", s.serve("", func(http.ResponseWriter, *http.Request) error { return errors.New("unexpected request") }))
	return mux
}

func (s *Server) serve(permission string, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := s.checkCaller(r)
		switch {
		case err != nil:
		case slices.Contains(s.denied, permission):
			w.Header().Set("X-Accepted-GitHub-Permissions", strings.NewReplacer(": ", "=", "-", "_").Replace(permission))
			forbid(w)
		case r.PathValue("pull") != "" && s.heads[pullOf(r)] == "":
			refuse(w, http.StatusNotFound, "Not Found")
		default:
			err = handle(w, r)
		}
		if err != nil {
			s.t.Errorf("githubtest: %s %s: %v", r.Method, r.URL, err)
			refuse(w, http.StatusUnprocessableEntity, "Validation Failed")
		}
	}
}

func (s *Server) checkCaller(r *http.Request) error {
	if !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer ") {
		return errors.New("no token")
	}
	if r.PathValue("repo") != "" {
		name := r.PathValue("owner") + "/" + r.PathValue("repo")
		if s.repository = cmp.Or(s.repository, name); name != s.repository {
			return fmt.Errorf("the repository is %s", s.repository)
		}
	}
	return nil
}

func (s *Server) isApp() bool { return strings.HasSuffix(s.login, "[bot]") }

func (s *Server) getUser(w http.ResponseWriter, _ *http.Request) error {
	if s.isApp() {
		forbid(w)
	} else {
		reply(w, http.StatusOK, object{"login": s.login})
	}
	return nil
}

func (s *Server) getPull(w http.ResponseWriter, r *http.Request) error {
	reply(w, http.StatusOK, object{"number": pullOf(r), "state": "open", "head": object{"sha": s.heads[pullOf(r)]}})
	return nil
}

func (s *Server) listComments(w http.ResponseWriter, r *http.Request) error {
	perPage, page := cmp.Or(number(r.FormValue("per_page")), 30), cmp.Or(number(r.FormValue("page")), 1)
	if perPage < 1 || perPage > 100 || page < 1 {
		return errors.New("per_page or page is out of range")
	}
	all, listed := s.commentsOn(pullOf(r)), []object{}
	for _, comment := range all[min((page-1)*perPage, len(all)):min(page*perPage, len(all))] {
		listed = append(listed, comment.encoded())
	}
	if page*perPage < len(all) {
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?per_page=%d&page=%d>; rel="next"`, r.Host, r.URL.Path, perPage, page+1))
	}
	reply(w, http.StatusOK, listed)
	return nil
}

func (c Comment) encoded() object {
	return object{"id": c.ID, "body": c.Body, "user": object{"login": c.Author}}
}

func commentBody(r *http.Request) (string, error) {
	var comment struct{ Body string }
	err := decode(r, &comment)
	return comment.Body, errors.Join(err, require(comment.Body != "" && len(comment.Body) <= 65536, "a body has 1 to 65,536 bytes"))
}

func (s *Server) createComment(w http.ResponseWriter, r *http.Request) error {
	body, err := commentBody(r)
	if err == nil {
		reply(w, http.StatusCreated, s.addComment(pullOf(r), s.login, body).encoded())
	}
	return err
}

func (s *Server) editComment(w http.ResponseWriter, r *http.Request) error {
	body, err := commentBody(r)
	i := slices.IndexFunc(s.comments, func(c Comment) bool { return c.ID == int64(number(r.PathValue("id"))) })
	switch {
	case err != nil:
		return err
	case i < 0:
		refuse(w, http.StatusNotFound, "Not Found")
	case s.comments[i].Author != s.login:
		return errors.New("that is someone else's comment")
	default:
		s.comments[i].Body = body
		s.comments[i].Edits++
		reply(w, http.StatusOK, s.comments[i].encoded())
	}
	return nil
}

var (
	commitHash = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
	webAddress = regexp.MustCompile(`^(https?://\S+)?$`)
)

func (s *Server) createStatus(w http.ResponseWriter, r *http.Request) error {
	var status Status
	sha := r.PathValue("sha")
	if err := decode(r, &status); err != nil {
		return err
	}
	err := errors.Join(
		require(commitHash.MatchString(sha), "no such commit"),
		require(slices.Contains([]string{"error", "failure", "pending", "success"}, status.State), "unknown state"),
		require(utf8.RuneCountInString(status.Description) <= 140, "a description has at most 140 characters"),
		require(!strings.ContainsFunc(status.Description+status.Context, func(r rune) bool { return r > 0xFFFF }), "a character is beyond U+FFFF"),
		require(webAddress.MatchString(status.TargetURL), "target_url is not http or https"),
		require(len(s.statuses[sha]) < 1000, "a commit has at most 1,000 statuses"),
	)
	if err == nil {
		s.statuses[sha] = append(s.statuses[sha], status)
		reply(w, http.StatusCreated, status)
	}
	return err
}

func (s *Server) createCheckRun(w http.ResponseWriter, r *http.Request) error {
	if !s.isApp() {
		refuse(w, http.StatusForbidden, "You must authenticate via a GitHub App.")
		return nil
	}
	var run struct {
		Name, Status, Conclusion string
		HeadSHA                  string `json:"head_sha"`
		DetailsURL               string `json:"details_url"`
		Output                   struct{ Title, Summary string }
	}
	if err := decode(r, &run); err != nil {
		return err
	}
	conclusions := []string{"success", "failure", "neutral", "skipped", "cancelled", "timed_out", "action_required"}
	err := errors.Join(
		require(commitHash.MatchString(run.HeadSHA), "no such commit"),
		require(run.Name != "" && run.Output.Title != "" && run.Output.Summary != "", "name, title and summary are required"),
		require(slices.Contains(conclusions, run.Conclusion), "unknown conclusion"),
		require(len(run.Output.Summary) <= 65535, "a summary has at most 65,535 bytes"),
		require(webAddress.MatchString(run.DetailsURL), "details_url is not http or https"),
	)
	if err == nil {
		s.checkRuns[run.HeadSHA] = append(s.checkRuns[run.HeadSHA], CheckRun{run.Name, run.Conclusion, run.Output.Title, run.Output.Summary, run.DetailsURL})
		reply(w, http.StatusCreated, object{"name": run.Name, "head_sha": run.HeadSHA})
	}
	return err
}

func pullOf(r *http.Request) int { return number(r.PathValue("pull")) }

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func require(ok bool, rule string) error {
	if ok {
		return nil
	}
	return errors.New(rule)
}

func decode(r *http.Request, into any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, object{"message": cmp.Or(message, http.StatusText(status))})
}

func forbid(w http.ResponseWriter) {
	refuse(w, http.StatusForbidden, "Resource not accessible by integration")
}
