package jobs

import (
	"context"
	"fmt"
	"path/filepath"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/git"
	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse/result"
)

// checkout is one version of the code, ready to be measured.
type checkout struct {
	dir, commit, branch string
	role                result.Role
	suites              []config.Suite
	setUp               map[string]bool // by suite
	lacks               map[string]bool // the suites that were added after this commit
	tree                *git.Worktree   // nil for the user's own folder
}

// ownCheckout is the user's folder as it stands.
func ownCheckout(ctx context.Context, p *project.Project, suites []config.Suite) *checkout {
	c := &checkout{dir: p.Root, commit: p.Place.Commit, branch: p.Place.Branch, role: p.Place.Role, suites: suites, setUp: map[string]bool{}}
	// A CI job's earlier steps may touch tracked files; there the commit is still what is measured.
	if p.Role == "" && p.Commit == "" && !p.Event.InActions && p.Repo.Dirty(ctx) {
		c.role = result.Experiment
		p.Logf("Tracked files have uncommitted changes, so this is an experiment and enters no baseline (--role overrides that).")
	}
	return c
}

// checkOut sets another commit up in a folder of its own, with that commit's
// own definition of each suite where it has one.
func checkOut(ctx context.Context, p *project.Project, commit string, role result.Role, suites []config.Suite) (*checkout, error) {
	tree, err := p.Repo.AddWorktree(ctx, p.Getenv("RUNNER_TEMP"), commit)
	if err != nil {
		return nil, err
	}
	inRepo, _ := filepath.Rel(p.Repo.Root, p.Root)
	c := &checkout{dir: filepath.Join(tree.Root, inRepo), commit: commit, branch: p.Place.BaseBranch, role: role, setUp: map[string]bool{}, lacks: map[string]bool{}, tree: tree}
	// Without a readable file, today's definitions serve.
	then, _ := p.ConfigAt(ctx, commit)
	now, _ := p.ConfigAt(ctx, "HEAD")
	for _, suite := range suites {
		if old, ok := then.Suites[suite.Name]; ok {
			old.Quick, old.Params = old.Quick || p.Quick, suite.Params
			suite = old
		} else {
			_, c.lacks[suite.Name] = now.Suites[suite.Name]
		}
		c.suites = append(c.suites, suite)
	}
	return c, nil
}

func removeCheckout(ctx context.Context, p *project.Project, c *checkout) {
	if err := c.tree.Remove(ctx); err != nil {
		p.Warn(fmt.Errorf("cannot remove a temporary checkout: %w", err))
	}
}
