package jobs

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"gatehouse/cmd/internal/config"
	"gatehouse/gate"
	"gatehouse/runners"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

func (p *Project) occasion() config.Occasion {
	switch {
	case p.When != "":
		return p.When
	case p.event.Name == "merge_group":
		return config.InQueue
	case p.role != result.Mainline:
		return config.OnPullRequest
	case p.event.Name == "schedule":
		return config.Nightly
	}
	return config.OnMain
}

// choose picks the suites that this job has to measure. Whatever is in doubt is measured.
func (p *Project) choose(ctx context.Context, suites []config.Suite) (chosen []config.Suite, skipped []gate.Skipped) {
	var added []config.Suite
	for _, suite := range suites {
		old, known := p.baseSuites[suite.Name]
		_, inFile := p.file.Suites[suite.Name]
		switch {
		case known:
			suite.Schedule = old.Schedule
		case p.baseSuites != nil && inFile:
			suite.Paths = nil
			added = append(added, suite)
		case p.underReview():
			suite.When, suite.Paths = nil, nil // there is only the change's own word for them
		}
		if reason := p.whySkip(ctx, suite); reason != "" {
			skipped = append(skipped, gate.Skipped{Suite: suite.Name, Reason: reason})
		} else {
			chosen = append(chosen, suite)
		}
	}
	if len(chosen) == 0 && len(added) > 0 {
		// Renaming a suite must not be a way round the base branch's schedule.
		chosen, skipped = added, slices.DeleteFunc(skipped, func(s gate.Skipped) bool {
			return slices.ContainsFunc(added, func(suite config.Suite) bool { return suite.Name == s.Suite })
		})
	}
	for _, suite := range skipped {
		p.logf("Not measuring %s: %s.", suite.Suite, suite.Reason)
	}
	return chosen, skipped
}

func (p *Project) whySkip(ctx context.Context, suite config.Suite) string {
	occasion := p.occasion()
	if !suite.RunsOn(occasion) {
		return "it does not run " + map[config.Occasion]string{config.OnPullRequest: "on pull requests",
			config.InQueue: "in the merge queue", config.OnMain: "on pushes to main", config.Nightly: "at night"}[occasion]
	}
	if len(suite.Paths) == 0 || occasion == config.Nightly || p.repo == nil || !p.event.InActions && p.repo.Dirty(ctx) {
		return ""
	}
	since := p.mergeBase(ctx, &result.Run{Commit: p.commit, Branch: p.branch})
	if p.role == result.Mainline {
		since = p.lastMeasured(ctx, suite.Name)
	}
	if since == "" || since == p.commit || p.repo.Fetch(ctx, since) != nil {
		return ""
	}
	changed, err := p.repo.Changed(ctx, since, p.commit)
	if err != nil || slices.ContainsFunc(changed, func(file string) bool { return suite.Covers(file) || p.definesTheGate(file) }) {
		return ""
	}
	return "none of its paths changed"
}

func (p *Project) definesTheGate(file string) bool {
	return filepath.Join(p.repo.Root, file) == p.configPath || strings.HasPrefix(file, ".github/workflows/gatehouse")
}

// lastMeasured is the commit of a suite's newest run on this branch. Going by
// it, and not by the push, makes up for jobs that were cancelled.
func (p *Project) lastMeasured(ctx context.Context, suite string) (commit string) {
	testbed := cmp.Or(p.Testbed, p.file.Testbed, runners.Machine().Name())
	// With no warehouse to read, there is no such run.
	_ = p.read(ctx, func(w *warehouse.Warehouse) error {
		catalog, err := w.Catalog(ctx)
		for _, run := range catalog {
			if run.Role == result.Mainline && run.Suite == suite && run.Testbed == testbed && run.Branch == p.branch {
				commit = run.Commit
			}
		}
		return err
	})
	return commit
}
