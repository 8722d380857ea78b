package jobs

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

func occasionOf(p *project.Project) config.Occasion {
	switch {
	case p.When != "":
		return p.When
	case p.Event.Name == "merge_group":
		return config.InQueue
	case !p.OnMainline():
		return config.OnPullRequest
	case p.Event.Name == "schedule":
		return config.Nightly
	}
	return config.OnMain
}

// choose picks the suites that this job has to measure. Whatever is in doubt is measured.
func choose(ctx context.Context, p *project.Project, suites []config.Suite) (chosen []config.Suite, skipped []gate.Skipped) {
	var added []config.Suite
	for _, suite := range suites {
		old, known := p.BaseSuites[suite.Name]
		_, inFile := p.File.Suites[suite.Name]
		switch {
		case known:
			suite.Schedule = old.Schedule
		case p.BaseSuites != nil && inFile:
			suite.Paths = nil
			added = append(added, suite)
		case p.UnderReview():
			suite.When, suite.Paths = nil, nil // there is only the change's own word for them
		}
		if reason := whySkip(ctx, p, suite); reason != "" {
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
		p.Logf("Not measuring %s: %s.", suite.Suite, suite.Reason)
	}
	return chosen, skipped
}

func whySkip(ctx context.Context, p *project.Project, suite config.Suite) string {
	occasion := occasionOf(p)
	if !suite.RunsOn(occasion) {
		return "it does not run " + map[config.Occasion]string{config.OnPullRequest: "on pull requests",
			config.InQueue: "in the merge queue", config.OnMain: "on pushes to main", config.Nightly: "at night"}[occasion]
	}
	if len(suite.Paths) == 0 || occasion == config.Nightly || p.Repo == nil || !p.Event.InActions && p.Repo.Dirty(ctx) {
		return ""
	}
	since := p.OwnMergeBase(ctx)
	if p.OnMainline() {
		since = lastMeasured(ctx, p, suite.Name)
	}
	if since == "" || since == p.Place.Commit || p.Repo.Fetch(ctx, since) != nil {
		return ""
	}
	changed, err := p.Repo.Changed(ctx, since, p.Place.Commit)
	if err != nil || slices.ContainsFunc(changed, func(file string) bool { return suite.Covers(file) || definesTheGate(p, file) }) {
		return ""
	}
	return "none of its paths changed"
}

func definesTheGate(p *project.Project, file string) bool {
	return filepath.Join(p.Repo.Root, file) == p.ConfigPath || strings.HasPrefix(file, ".github/workflows/gatehouse")
}

// lastMeasured is the commit of a suite's newest run on this branch. Going by
// it, and not by the push, makes up for jobs that were cancelled.
func lastMeasured(ctx context.Context, p *project.Project, suite string) (commit string) {
	testbed := p.OwnTestbed()
	catalog, _ := p.Catalog(ctx) // with no warehouse to read, there is no such run
	for _, run := range catalog {
		if run.Role == result.Mainline && run.Suite == suite && run.Testbed == testbed && run.Branch == p.Place.Branch {
			commit = run.Commit
		}
	}
	return commit
}
