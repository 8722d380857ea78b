package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gatehouse/warehouse/result"
)

// Worktree is a second checkout, which leaves the user's own as it is.
type Worktree struct {
	Root string
	repo *Repo
}

// Fetch gets one commit from the remote, if the clone lacks it.
func (r *Repo) Fetch(ctx context.Context, commit string) error {
	if r.Commit(ctx, commit) != "" {
		return nil
	}
	args := []string{"fetch", "--quiet", "--no-tags"}
	if r.shallow(ctx) {
		args = append(args, "--depth=1") // which would cut a whole clone's history short
	}
	if _, err := r.Run(ctx, append(args, "--end-of-options", "origin", commit)...); err != nil {
		return fmt.Errorf("this clone lacks the commit %s: fetch the whole history (%w)", result.ShortCommit(commit), err)
	}
	return nil
}

func (r *Repo) shallow(ctx context.Context) bool {
	return r.ask(ctx, "rev-parse", "--is-shallow-repository") == "true"
}

// AddWorktree checks a commit out in a new folder under parent, or under the
// system's temporary folder. It fetches a commit that a shallow clone lacks.
func (r *Repo) AddWorktree(ctx context.Context, parent, commit string) (*Worktree, error) {
	if err := r.Fetch(ctx, commit); err != nil {
		return nil, err
	}
	root, err := os.MkdirTemp(parent, "gatehouse-checkout-")
	if err != nil {
		return nil, err
	}
	tree := &Worktree{root, r}
	_, err = r.Run(ctx, "-c", "core.hooksPath="+os.DevNull, "worktree", "add", "--quiet", "--detach", root, commit)
	if err == nil {
		err = r.copySubmodules(ctx, &Repo{Root: root})
	}
	if err != nil {
		return nil, errors.Join(err, tree.Remove(ctx))
	}
	return tree, nil
}

// Remove deletes the checkout and git's record of it, even if ctx is cancelled.
func (w *Worktree) Remove(ctx context.Context) error {
	// Git has nothing to remove if adding failed, so only the folder's fate counts.
	w.repo.ask(context.WithoutCancel(ctx), "worktree", "remove", "--force", "--force", w.Root)
	return os.RemoveAll(w.Root)
}

// copySubmodules checks out the submodules that r has checked out, and no
// others. They come from r's copies if their own remotes cannot be reached.
func (r *Repo) copySubmodules(ctx context.Context, to *Repo) error {
	for entry := range strings.SplitSeq(to.ask(ctx, "config", "--null", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`), "\x00") {
		key, path, ok := strings.Cut(entry, "\n")
		own := filepath.Join(r.Root, path)
		if _, err := os.Stat(filepath.Join(own, ".git")); !ok || err != nil {
			continue
		}
		if _, err := to.Run(ctx, "submodule", "update", "--init", "--", path); err != nil {
			local := strings.TrimSuffix(key, "path") + "url=" + own
			if _, err := to.Run(ctx, "-c", "protocol.file.allow=always", "-c", local, "submodule", "update", "--", path); err != nil {
				return err
			}
		}
		if err := (&Repo{Root: own}).copySubmodules(ctx, &Repo{Root: filepath.Join(to.Root, path)}); err != nil {
			return err
		}
	}
	return nil
}
