package githubtest

import (
	"errors"
	"net/http"
	"slices"
	"time"
)

const maxBody = 65536

// Comment is a comment on a pull request.
type Comment struct {
	ID          int64
	PullRequest int
	Author      string
	Body        string
	Edits       int

	updated time.Time
}

// AddComment comments as someone else would.
func (s *Server) AddComment(pullRequest int, author, body string) {
	defer s.lock()()
	s.addComment(pullRequest, author, body)
}

func (s *Server) addComment(pullRequest int, author, body string) Comment {
	s.comments = append(s.comments, Comment{ID: int64(len(s.comments) + 1), PullRequest: pullRequest, Author: author, Body: body, updated: s.tick()})
	return s.comments[len(s.comments)-1]
}

// Comments returns a pull request's comments, oldest first.
func (s *Server) Comments(pullRequest int) []Comment {
	defer s.lock()()
	return s.commentsOn(pullRequest)
}

func (s *Server) commentsOn(pullRequest int) []Comment {
	return those(s.comments, func(c Comment) bool { return c.PullRequest == pullRequest })
}

func (c Comment) encoded() object {
	return object{"id": c.ID, "body": c.Body, "user": object{"login": c.Author}, "updated_at": c.updated}
}

func (s *Server) listComments(w http.ResponseWriter, r *http.Request) error {
	return reply(w, http.StatusOK, page(w, r, s.commentsOn(s.threadOf(r).Number), Comment.encoded))
}

func commentBody(r *http.Request) (string, error) {
	var comment struct{ Body string }
	err := decode(r, &comment)
	return comment.Body, errors.Join(err, require(comment.Body != "" && len(comment.Body) <= maxBody, "a body has 1 to 65,536 bytes"))
}

func (s *Server) createComment(w http.ResponseWriter, r *http.Request) error {
	body, err := commentBody(r)
	if err != nil {
		return err
	}
	return reply(w, http.StatusCreated, s.addComment(s.threadOf(r).Number, s.login, body).encoded())
}

func (s *Server) editComment(w http.ResponseWriter, r *http.Request) error {
	body, err := commentBody(r)
	i := slices.IndexFunc(s.comments, func(c Comment) bool { return c.ID == int64(number(r.PathValue("comment_id"))) })
	switch {
	case err != nil:
		return err
	case i < 0:
		refuse(w, http.StatusNotFound, "")
		return nil
	case s.comments[i].Author != s.login:
		return errors.New("that is someone else's comment")
	}
	s.comments[i].Body, s.comments[i].updated = body, s.tick()
	s.comments[i].Edits++
	return reply(w, http.StatusOK, s.comments[i].encoded())
}
