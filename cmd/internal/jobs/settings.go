package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"strings"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/git"
	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

func (p *Project) readConfig() (err error) {
	if p.root = p.Dir; p.repo != nil {
		p.root = p.repo.Root
	}
	if p.Config != "" {
		p.configPath = p.abs(p.Config)
	} else {
		p.root, p.configPath = config.Find(p.Dir, p.root)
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
func (p *Project) useBaseSettings(ctx context.Context) {
	p.fleet.ownConfig = true
	if p.role != result.Candidate || p.repo == nil {
		return
	}
	tip := p.baseTip
	if p.underReview() && p.repo.Commit(ctx, tip) == "" && tip != "" {
		if err := p.repo.Fetch(ctx, tip); err != nil {
			p.note("own_settings", "The base commit is not in this clone, so this change was judged by its own gatehouse.yaml. Fetch the whole history (fetch-depth: 0).")
		}
	}
	if p.repo.Commit(ctx, tip) == "" {
		return
	}
	base, err := p.configAt(ctx, tip)
	if errors.Is(err, git.ErrNoFile) {
		// A file that no commit has is the runner's own, and one that is being added has no rival.
		if _, own := p.configAt(ctx, "HEAD"); own != nil || !p.underReview() {
			p.baseSuites, p.fleet.ownConfig = p.file.Suites, false
			return
		}
	} else if err != nil {
		p.note("own_settings", fmt.Sprintf("The base branch's settings cannot be read (%v), so this change was judged by its own.", err))
		return
	}
	if !reflect.DeepEqual(base.Settings, p.file.Settings) {
		p.note("base_settings", "This change's gatehouse.yaml has other settings than the base branch's. It was judged by the base branch's; its own apply once it is merged.")
	}
	for _, suite := range base.SuitesInOrder() {
		if _, kept := p.file.Suites[suite.Name]; !kept {
			p.note("suite_removed", fmt.Sprintf("The base branch has the suite %q and this change does not, so it was not measured.", suite.Name))
		}
	}
	p.file.Settings, p.baseSuites, p.fleet.ownConfig = base.Settings, map[string]config.Suite{}, false
	maps.Copy(p.baseSuites, base.Suites)
}

// Policy is how strict the gate is about one measurement.
func (p *Project) Policy() gate.Policy { return p.policy(1) }

// policy applies the flags after the file's general settings, and before its
// settings for particular benchmarks.
func (p *Project) policy(defaultAttempts config.Count) gate.Policy {
	rules := p.file.Rules()
	rules = append([]gate.Rule{rules[0], p.Strictness.Rule()}, rules[1:]...)
	return gate.Policy{Rules: rules, MaxAttempts: int(cmp.Or(p.MaxAttempts, defaultAttempts)),
		ReportOnly: *cmp.Or(p.ReportOnly, &p.file.ReportOnly)}
}
