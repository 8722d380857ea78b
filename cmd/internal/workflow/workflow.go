// Package workflow runs a CI job as a step of GitHub Actions: it sets the status
// before and after, and the step's outputs. Trouble with GitHub is a warning,
// so that the job's own result stays the verdict's.
package workflow

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"gatehouse/cmd/internal/jobs"
	"gatehouse/cmd/internal/mainline"
	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/verdicts"
	"gatehouse/gate"
	"gatehouse/gate/github"
	"gatehouse/gate/render"
	"gatehouse/internal/display"
)

// Report shows a verdict, and returns the files that it wrote.
type Report func(*project.Project, *gate.Verdict) (verdicts.Files, error)

// step is where a job speaks to GitHub.
type step struct {
	event   github.Event
	options github.Options
}

// CI does a job's whole work. The verdict is nil on main.
func CI(ctx context.Context, o project.Options, suites []string, report Report) (*gate.Verdict, error) {
	p, err := project.Open(ctx, o)
	if err != nil {
		return nil, Abandon(ctx, o, err)
	}
	var s step
	if s.event, s.options = p.GitHub(); s.event.InActions {
		s.warn(github.SetOutputs(s.event, map[string]string{"artifact": github.ArtifactName(s.event, s.options), "warehouse": p.Warehouse()}))
		if p.OnMainline() {
			s.options.Name = github.HistoryName(s.event, s.options)
		} else if s.options.Token != "" {
			s.warn(github.Start(ctx, s.event, s.options))
		}
	}
	end, err := jobs.CI(ctx, p, suites)
	v := end.Verdict
	var files verdicts.Files
	if v != nil {
		var reportErr error
		files, reportErr = report(p, v)
		err = errors.Join(err, reportErr)
	}
	if !s.event.InActions {
		return v, err
	}
	switch {
	case v != nil:
		s.end(ctx, github.PostVerdict(ctx, s.event, v, s.options), outputsOf(v, files))
	case err != nil:
		s.fail(ctx, err)
		s.keepIssues(ctx, p, end) // for the suites that did work
	default:
		outcome := map[bool]string{true: "stored", false: "skipped"}[end.Stored]
		text := strings.TrimSpace(end.Done + " " + s.keepIssues(ctx, p, end))
		s.options.ReportURL = "" // there is no report
		s.end(ctx, github.PostStored(ctx, s.event, text, s.options), map[string]string{"outcome": outcome, "headline": text})
	}
	return v, err
}

// Abandon says on GitHub that a job ended without a verdict, and returns the cause.
func Abandon(ctx context.Context, o project.Options, cause error) error {
	if event, err := github.ReadEvent(o.Getenv); err == nil && event.InActions {
		var s step
		s.event, s.options = o.Destination(event)
		s.fail(ctx, cause)
	}
	return cause
}

// PostError posts that a job ended without a verdict. It reads no settings, which may be what went wrong.
func PostError(ctx context.Context, o project.Options, cause string) error {
	event, err := github.ReadEvent(o.Getenv)
	if err != nil {
		return err
	}
	event, options := o.Destination(event)
	if o.Commit != "" {
		event.HeadCommit = o.Commit
	}
	return github.PostError(ctx, event, errors.New(cause), options)
}

func (s step) fail(ctx context.Context, cause error) {
	if ctx.Err() != nil {
		cause = context.Canceled
	}
	s.options.ReportURL = ""
	s.warn(github.PostError(ctx, s.event, cause, s.options))
	s.warn(github.SetOutputs(s.event, map[string]string{"outcome": "error"}))
}

// end sets the outputs last, so that an empty outcome tells of a job that was killed.
func (s step) end(ctx context.Context, posting error, outputs map[string]string) {
	if posting != nil && ctx.Err() != nil {
		s.fail(ctx, posting) // or the status would stay pending
		return
	}
	s.warn(posting)
	s.warn(github.SetOutputs(s.event, outputs))
}

func (s step) keepIssues(ctx context.Context, p *project.Project, end jobs.Ending) string {
	if !end.Stored || !jobs.KeepsIssues(p) || ctx.Err() != nil {
		return ""
	}
	open, err := mainline.KeepIssues(ctx, p, end)
	s.warn(err)
	if open == 0 {
		return ""
	}
	return "Main has " + display.Count(open, "open regression", "open regressions") + "."
}

func (s step) warn(err error) {
	if err == nil {
		return
	}
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(s.options.Log, "warning:", display.Clean(line))
	}
}

func outputsOf(v *gate.Verdict, files verdicts.Files) map[string]string {
	outputs := map[string]string{"outcome": string(v.Outcome), "severity": string(v.Severity), "headline": render.Headline(v),
		"report": files.HTML, "verdict": files.JSON}
	if len(v.Runs) == 0 {
		outputs["outcome"] = "skipped"
	}
	for _, status := range render.Statuses() {
		outputs[string(status)] = strconv.Itoa(v.Counts[status])
	}
	return outputs
}
