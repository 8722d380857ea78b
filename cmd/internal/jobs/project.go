// Package jobs joins the parts into what the commands do.
package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/git"
	"gatehouse/gate"
	"gatehouse/gate/github"
	"gatehouse/warehouse/result"
)

// Options are the flags and variables, which outrank gatehouse.yaml. A zero
// field is not set.
type Options struct {
	Dir    string // the working folder
	Getenv func(string) string
	Stdin  io.Reader
	Log    io.Writer // progress and warnings

	DB, Config                           string
	Commit, Branch, Base, Testbed, Suite string
	Role                                 result.Role
	Time                                 time.Time
	PullRequest                          int

	Strictness            config.Strictness
	MaxAttempts, MaxPairs config.Count
	PairBudget            config.Duration
	ReportOnly, Paired    *bool
	Quick                 bool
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
	notes []gate.Note // for every verdict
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
	return p, p.useBaseSettings(ctx)
}

func (p *Project) logf(format string, args ...any) { fmt.Fprintf(p.Log, format+"\n", args...) }

func (p *Project) warn(warning error) { p.logf("warning: %v", warning) }

// readConfig looks from the working folder up to the repository's root.
func (p *Project) readConfig() (err error) {
	if p.root = p.Dir; p.repo != nil {
		p.root = p.repo.Root
	}
	if p.Config != "" {
		p.configPath = p.abs(p.Config)
	}
	for dir := p.Dir; p.configPath == "" && strings.HasPrefix(dir, p.root); dir = filepath.Dir(dir) {
		for _, name := range config.Names {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil && p.configPath == "" {
				p.root, p.configPath = dir, filepath.Join(dir, name)
			}
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	if p.configPath == "" {
		return nil
	}
	file, err := openFile(p.configPath, p.shown(p.configPath))
	if err != nil {
		return err
	}
	defer file.Close()
	p.file, err = config.Read(p.shown(p.configPath), file)
	return err
}

// configAt reads the config as a commit has it. The error is git.ErrNoFile if it has none.
func (p *Project) configAt(ctx context.Context, commit string) (config.File, error) {
	paths := []string{p.configPath}
	if p.Config == "" {
		for _, name := range config.Names {
			paths = append(paths, filepath.Join(p.root, name))
		}
	}
	for _, path := range paths {
		inRepo, err := filepath.Rel(p.repo.Root, path)
		if err != nil || !filepath.IsLocal(inRepo) {
			continue
		}
		if content, err := p.repo.File(ctx, commit, inRepo); err == nil {
			return config.Read(fmt.Sprintf("%.7s:%s", commit, inRepo), strings.NewReader(content))
		}
	}
	return config.File{}, git.ErrNoFile
}

// useBaseSettings keeps a change from loosening the gate that judges it. Its
// suites stay its own, since they are part of the code.
func (p *Project) useBaseSettings(ctx context.Context) error {
	if p.role != result.Candidate || p.repo == nil {
		return nil
	}
	tip := p.baseTip
	if p.underReview() && p.repo.Commit(ctx, tip) == "" && tip != "" {
		if err := p.repo.Fetch(ctx, tip); err != nil {
			p.note("own_settings", "The base commit is not in this clone, so this change was judged by its own gatehouse.yaml. Fetch the whole history (fetch-depth: 0).")
		}
	}
	if p.repo.Commit(ctx, tip) == "" {
		return nil
	}
	base, err := p.configAt(ctx, tip)
	if errors.Is(err, git.ErrNoFile) {
		// A file that no commit has is the runner's own, and one that is being added has no rival.
		if _, own := p.configAt(ctx, "HEAD"); own != nil || !p.underReview() {
			return nil //nolint:nilerr // no file is no error
		}
	} else if err != nil {
		p.note("own_settings", fmt.Sprintf("The base branch's settings cannot be read (%v), so this change was judged by its own.", err))
		return nil
	}
	if !reflect.DeepEqual(base.Settings, p.file.Settings) {
		p.note("base_settings", "This change's gatehouse.yaml has other settings than the base branch's. It was judged by the base branch's; its own apply once it is merged.")
	}
	for _, suite := range base.SuitesInOrder() {
		if _, kept := p.file.Suites[suite.Name]; !kept {
			p.note("suite_removed", fmt.Sprintf("The base branch has the suite %q and this change does not, so it was not measured.", suite.Name))
		}
	}
	p.file.Settings = base.Settings
	return nil
}

func (p *Project) note(code, text string) {
	p.notes = append(p.notes, gate.Note{Code: code, Text: text})
}

// policy applies the flags after the file's general settings, and before its
// settings for particular benchmarks.
func (p *Project) policy(defaultAttempts config.Count) gate.Policy {
	rules := p.file.Rules()
	rules = append([]gate.Rule{rules[0], p.Strictness.Rule()}, rules[1:]...)
	return gate.Policy{Rules: rules, MaxAttempts: int(cmp.Or(p.MaxAttempts, defaultAttempts)),
		ReportOnly: *cmp.Or(p.ReportOnly, &p.file.ReportOnly)}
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
