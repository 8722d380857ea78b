// Package jobs joins the parts into what the commands do.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/git"
	"gatehouse/gate"
	"gatehouse/gate/github"
	"gatehouse/internal/summary"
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
	root       string // where gatehouse.yaml is, or would be
	configPath string // empty if there is none
	file       config.File
	repo       *git.Repo // nil outside a repository
	event      github.Event
	place
	notes      []gate.Note             // for every verdict
	baseSuites map[string]config.Suite // nil unless the base branch's settings are in force
	accepted   []gate.Acceptance
	confirmed  *gate.Verdict // on main
	jobID      string
	fleet      fleet

	// Done says what CI did where it gave no verdict, and Stored that it added to main's history.
	Done   string
	Stored bool
}

// Open finds the settings, and works out which commit is being looked at.
func Open(ctx context.Context, o Options) (*Project, error) {
	p := &Project{Options: o}
	var err error
	if p.Dir, err = filepath.Abs(p.Dir); err == nil {
		p.Dir, err = filepath.EvalSymlinks(p.Dir)
	}
	if err != nil {
		return nil, err
	}
	if p.repo, err = git.Find(ctx, p.Dir); err != nil {
		return nil, err
	}
	if p.event, err = github.ReadEvent(o.Getenv); err != nil {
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

// logf cleans each line, since names from a benchmark must drive neither a terminal nor a runner.
func (p *Project) logf(format string, args ...any) {
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		fmt.Fprintln(p.Log, summary.Clean(line))
	}
}

func (p *Project) warn(warning error) { p.logf("warning: %v", warning) }

func (p *Project) note(code, text string) {
	p.notes = append(p.notes, gate.Note{Code: code, Text: text})
}

func (p *Project) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.Dir, path)
}

// shown is a path as short as the user would type it.
func (p *Project) shown(path string) string {
	if short, err := filepath.Rel(p.Dir, path); err == nil && filepath.IsLocal(short) {
		return short
	}
	return path
}

func openFile(path, shown string) (*os.File, error) {
	file, err := os.Open(path)
	switch failure, _ := errors.AsType[*fs.PathError](err); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: there is no such file: check the path", shown)
	case failure != nil:
		return nil, fmt.Errorf("%s: cannot open it (%w): check its permissions", shown, failure.Err)
	}
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, errors.Join(fmt.Errorf("%s is a folder: name the files in it, such as %s", shown, filepath.Join(shown, "*")), file.Close())
	}
	return file, err
}
