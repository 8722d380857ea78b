package project

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"strings"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/git"
	"gatehouse/warehouse/result"
)

func (p *Project) readConfig() (err error) {
	p.Root = p.Dir
	if p.Repo != nil {
		p.Root = p.Repo.Root
	}
	if p.Config != "" {
		p.ConfigPath = p.Abs(p.Config)
	} else {
		p.Root, p.ConfigPath = config.Find(p.Dir, p.Root)
	}
	if p.ConfigPath == "" {
		return nil
	}
	file, err := OpenFile(p.ConfigPath, p.Shown(p.ConfigPath))
	if err != nil {
		return err
	}
	defer file.Close()
	p.File, err = config.Read(p.Shown(p.ConfigPath), file)
	return err
}

// ConfigAt reads the config as a commit has it. The error is git.ErrNoFile if it has none.
func (p *Project) ConfigAt(ctx context.Context, commit string) (config.File, error) {
	paths := []string{p.ConfigPath}
	if p.Config == "" {
		for _, name := range config.Names {
			paths = append(paths, filepath.Join(p.Root, name))
		}
	}
	for _, path := range paths {
		inRepo, err := filepath.Rel(p.Repo.Root, path)
		if err != nil || !filepath.IsLocal(inRepo) {
			continue
		}
		if content, err := p.Repo.File(ctx, commit, inRepo); err == nil {
			return config.Read(fmt.Sprintf("%s:%s", result.ShortCommit(commit), inRepo), strings.NewReader(content))
		}
	}
	return config.File{}, git.ErrNoFile
}

// useBaseSettings keeps a change from loosening the gate that judges it. Its
// suites stay its own, since they are part of the code.
func (p *Project) useBaseSettings(ctx context.Context) {
	p.ownConfig = true
	if p.Place.Role != result.Candidate || p.Repo == nil {
		return
	}
	tip := p.Place.baseTip
	if p.UnderReview() && p.Repo.Commit(ctx, tip) == "" && tip != "" {
		if err := p.Repo.Fetch(ctx, tip); err != nil {
			p.Note("own_settings", "The base commit is not in this clone, so this change was judged by its own gatehouse.yaml. Fetch the whole history (fetch-depth: 0).")
		}
	}
	if p.Repo.Commit(ctx, tip) == "" {
		return
	}
	base, err := p.ConfigAt(ctx, tip)
	if errors.Is(err, git.ErrNoFile) {
		// A file that no commit has is the runner's own, and one that is being added has no rival.
		if _, own := p.ConfigAt(ctx, "HEAD"); own != nil || !p.UnderReview() {
			p.BaseSuites, p.ownConfig = p.File.Suites, false
			return
		}
	} else if err != nil {
		p.Note("own_settings", fmt.Sprintf("The base branch's settings cannot be read (%v), so this change was judged by its own.", err))
		return
	}
	if !reflect.DeepEqual(base.Settings, p.File.Settings) && p.changesSettings(ctx, tip) {
		p.Note("base_settings", "This change's gatehouse.yaml has other settings than the base branch's. It was judged by the base branch's; its own apply once it is merged.")
	}
	for _, suite := range base.SuitesInOrder() {
		if _, kept := p.File.Suites[suite.Name]; !kept {
			p.Note("suite_removed", fmt.Sprintf("The base branch has the suite %q and this change does not, so it was not measured.", suite.Name))
		}
	}
	p.File.Settings, p.BaseSuites, p.ownConfig = base.Settings, map[string]config.Suite{}, false
	maps.Copy(p.BaseSuites, base.Suites)
}

// trustsSettings is false where the settings in force are a fork's own.
func (p *Project) trustsSettings() bool { return !p.Event.FromFork || !p.ownConfig }

// changesSettings is false for a branch that is merely behind its base.
func (p *Project) changesSettings(ctx context.Context, tip string) bool {
	start := p.Repo.MergeBase(ctx, p.Place.Commit, tip)
	if start == "" {
		return true
	}
	then, _ := p.ConfigAt(ctx, start) // with no file there, the defaults
	return !reflect.DeepEqual(then.Settings, p.File.Settings)
}
