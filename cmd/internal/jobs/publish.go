package jobs

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"gatehouse/dashboards"
	"gatehouse/gate"
	"gatehouse/gate/github"
	"gatehouse/internal/text"
)

const maxVerdictBytes = 256 << 20

// WriteJSON writes a verdict in the form that ReadVerdict reads.
func WriteJSON(w io.Writer, v *gate.Verdict) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// ReadVerdict reads a verdict's JSON from a file, or from standard input for "-".
func (p *Project) ReadVerdict(path string) (*gate.Verdict, error) {
	source := p.Stdin
	if path != "-" {
		file, err := openFile(p.abs(path), path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	content, err := text.Read(source, maxVerdictBytes)
	var v gate.Verdict
	if err == nil {
		err = json.Unmarshal([]byte(content), &v)
	}
	switch {
	case v.Version > gate.VerdictVersion:
		err = fmt.Errorf("this verdict has version %d, from a newer gatehouse: upgrade to read it", v.Version)
	case err != nil:
		err = fmt.Errorf("not a verdict (%w): write one with `gatehouse gate --format json`", err)
	case v.Version == 0 || v.Outcome != gate.Pass && v.Outcome != gate.Fail && v.Outcome != gate.Remeasure:
		err = errors.New("not a verdict: write one with `gatehouse gate --format json`")
	default:
		return &v, nil
	}
	return nil, text.InFile(path, err)
}

// Files names where to write a verdict. An empty path is skipped.
type Files struct{ HTML, JSON string }

// DefaultFiles are where a CI job leaves its verdict unless told otherwise.
func (p *Project) DefaultFiles() Files {
	dir := filepath.Join(p.root, ownFolder)
	return Files{filepath.Join(dir, "report.html"), filepath.Join(dir, "verdict.json")}
}

// WriteFiles writes each file whole or not at all.
func (p *Project) WriteFiles(v *gate.Verdict, files Files) error {
	return errors.Join(p.writeFile(files.HTML, v, dashboards.WriteReport), p.writeFile(files.JSON, v, WriteJSON))
}

func (p *Project) writeFile(path string, v *gate.Verdict, write func(io.Writer, *gate.Verdict) error) error {
	if path == "" {
		return nil
	}
	var content bytes.Buffer
	path = p.abs(path)
	err := errors.Join(write(&content, v), p.prepareFolder(path))
	if info, statErr := os.Lstat(path); err == nil && statErr == nil && !info.Mode().IsRegular() {
		err = os.WriteFile(path, content.Bytes(), 0o666) // a link or a device, which a rename would replace
	} else if temporary := fmt.Sprintf("%s.%d.new", path, os.Getpid()); err == nil {
		if err = os.WriteFile(temporary, content.Bytes(), 0o666); err == nil {
			err = os.Rename(temporary, path)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", p.shown(path), err)
	}
	p.logf("Wrote %s", p.shown(path))
	return nil
}

// Posting says where a verdict goes on GitHub. The Actions environment fills what is empty.
type Posting struct {
	Repository string
	github.Options
}

func (p *Project) destination(to Posting) (github.Event, github.Options) {
	event := p.event
	event.Repository = cmp.Or(to.Repository, event.Repository, p.Getenv("GITHUB_REPOSITORY"))
	event.APIURL = cmp.Or(event.APIURL, p.Getenv("GITHUB_API_URL"))
	if p.PullRequest != 0 && p.PullRequest != event.PullRequest {
		event.PullRequest, event.HeadCommit = p.PullRequest, ""
	}
	if p.Commit != "" {
		event.HeadCommit = p.commit
	}
	to.Token, to.Log = cmp.Or(p.Getenv("GITHUB_TOKEN"), p.Getenv("GH_TOKEN")), p.Log
	return event, to.Options
}

// Post publishes a verdict on GitHub.
func (p *Project) Post(ctx context.Context, v *gate.Verdict, to Posting) error {
	event, options := p.destination(to)
	if !event.InActions {
		if event.PullRequest = cmp.Or(event.PullRequest, v.PullRequest); event.PullRequest == 0 {
			event.HeadCommit = cmp.Or(event.HeadCommit, v.Commit)
		}
	}
	return github.Post(ctx, event, v, options)
}

// Publish ends a CI job: in GitHub Actions it posts the verdict or, failing
// one, the error. Trouble with posting is a warning, so that the job's own
// result stays the verdict's.
func (p *Project) Publish(ctx context.Context, v *gate.Verdict, failure error, to Posting) {
	if !p.event.InActions {
		return
	}
	var err error
	if event, options := p.destination(to); v != nil {
		err = github.Post(ctx, event, v, options)
	} else if failure != nil {
		err = github.PostError(ctx, event, failure, options)
	}
	if err != nil {
		p.warn(fmt.Errorf("could not post to GitHub: %w", err))
	}
}
