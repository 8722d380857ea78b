// Package project is where every command starts: the working folder with its settings,
// its place in git, its CI job, and the way to its warehouse and store.
package project

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/git"
	"gatehouse/gate"
	"gatehouse/gate/github"
	"gatehouse/internal/display"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

// Options are the flags and variables, which outrank gatehouse.yaml. A zero
// field is not set.
type Options struct {
	Dir    string // the working folder
	Getenv func(string) string
	Stdin  io.Reader
	Log    io.Writer // progress and warnings

	DB, Store, Config                    string
	Commit, Branch, Base, Testbed, Suite string
	Role                                 result.Role
	Time                                 time.Time
	PullRequest                          int

	Strictness            config.Strictness
	MaxAttempts, MaxPairs config.Count
	PairBudget            config.Duration
	ReportOnly, Paired    *bool
	Quick                 bool

	When    config.Occasion
	Results []string // patterns of files that CI judges, instead of measuring
	// DefaultDB is the warehouse if neither DB nor gatehouse.yaml names one.
	DefaultDB string
	Live      *runners.Live // from --metrics-listen
	Posting
}

// Project is a working folder with its settings, repository and CI job.
type Project struct {
	Options
	Root       string // where gatehouse.yaml is, or would be
	ConfigPath string // empty if there is none
	File       config.File
	Repo       *git.Repo // nil outside a repository
	Event      github.Event
	Place      Place
	Notes      []gate.Note             // for every verdict
	BaseSuites map[string]config.Suite // nil unless the base branch's settings are in force
	ownConfig  bool                    // a change's own settings are in force, for want of its base's
	jobID      string
	fleet      fleet
}

// Open finds the settings, and works out which commit is being looked at.
func Open(ctx context.Context, o Options) (*Project, error) {
	p := &Project{Options: o}
	dir, err := filepath.Abs(p.Dir)
	if err != nil {
		return nil, err
	}
	if p.Dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	if p.Repo, err = git.Find(ctx, p.Dir); err != nil {
		return nil, err
	}
	if p.Event, err = github.ReadEvent(o.Getenv); err != nil {
		return nil, err
	}
	if err := p.readConfig(); err != nil {
		return nil, err
	}
	if err := p.locate(ctx); err != nil {
		return nil, err
	}
	p.useBaseSettings(ctx)
	return p, nil
}

// Logf cleans each line, since names from a benchmark must drive neither a terminal nor a runner.
func (p *Project) Logf(format string, args ...any) {
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		fmt.Fprintln(p.Log, display.Clean(line))
	}
}

// Warn logs what does not stop the command.
func (p *Project) Warn(warning error) { p.Logf("warning: %v", warning) }

// Note adds a caveat to every later verdict.
func (p *Project) Note(code, text string) {
	p.Notes = append(p.Notes, gate.Note{Code: code, Text: text})
}

func (p *Project) noteOnce(code, text string) {
	if !slices.ContainsFunc(p.Notes, func(note gate.Note) bool { return note.Code == code }) {
		p.Note(code, text)
	}
}

// JobID is CI's name for this job, or else one made for it.
func (p *Project) JobID() string {
	if p.jobID == "" {
		p.jobID = cmp.Or(p.Event.Job, NewJobID("local/"))
	}
	return p.jobID
}

// NewJobID makes a name for a job that starts now.
func NewJobID(prefix string) string {
	return prefix + time.Now().UTC().Format("20060102T150405.000000")
}
