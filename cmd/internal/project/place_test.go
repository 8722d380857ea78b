package project_test

import (
	"os"
	"strings"
	"testing"

	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/project/projecttest"
)

// forked returns a remote whose branch "change" left the default branch "stable" at fork, some commits ago on both.
func forked(t *testing.T) (remote projecttest.Repo, fork string) {
	remote = projecttest.New(t, "")
	remote.Git("branch", "--move", "stable")
	fork = remote.Commit("file", "fork")
	remote.Git("switch", "--quiet", "--create", "change")
	remote.Commit("file", "one")
	remote.Commit("file", "two")
	remote.Git("switch", "--quiet", "stable")
	remote.Commit("file", "later")
	return remote, fork
}

func cloneOf(t *testing.T, remote projecttest.Repo, options ...string) projecttest.Repo {
	clone := remote
	clone.Folder = project.NewFolder(t.TempDir(), nil, remote.Log)
	clone.Git(append([]string{"clone", "--quiet", "--branch=change", "file://" + remote.Dir, "."}, options...)...)
	return clone
}

func TestTheBaseIsFetchedWhereTheCloneLacksIt(t *testing.T) {
	remote, fork := forked(t)
	for _, options := range []string{"--depth=1", "--single-branch", "--depth=1 --no-single-branch"} {
		clone := cloneOf(t, remote, strings.Fields(options)...)
		clone.Git("switch", "--quiet", "--detach")
		clone.Commit("file", "not pushed")
		_, place, _ := clone.Open(project.Labels{})
		if err := place.FetchBase(t.Context()); err != nil || place.OwnMergeBase(t.Context()) != fork || place.BaseBranch != "stable" {
			t.Errorf("%s: the merge base with %s is %q: %v", options, place.BaseBranch, place.OwnMergeBase(t.Context()), err)
		}
		// Once it is known, the remote is not needed.
		clone.Git("remote", "set-url", "origin", "file://"+t.TempDir())
		if err := place.FetchBase(t.Context()); err != nil || place.OwnMergeBase(t.Context()) != fork {
			t.Errorf("%s, again: %v", options, err)
		}
	}
}

func TestAFailedFetchGivesTheCommandThatMendsIt(t *testing.T) {
	remote, fork := forked(t)
	remote.Git("branch", "--move", "main")
	clone := cloneOf(t, remote, "--depth=1")
	clone.Git("remote", "set-url", "origin", "file://"+t.TempDir())
	_, place, _ := clone.Open(project.Labels{})
	err := place.FetchBase(t.Context())
	if err == nil {
		t.Fatal("it fetched from nowhere")
	}
	clone.Git("remote", "set-url", "origin", "file://"+remote.Dir)
	clone.Git(strings.Fields(strings.Split(err.Error(), "`")[1])[1:]...)
	if _, place, _ = clone.Open(project.Labels{}); place.OwnMergeBase(t.Context()) != fork {
		t.Errorf("the merge base is unknown after following: %v", err)
	}
}

func TestACheckoutFetchesItsCommitAndCopiesSubmodules(t *testing.T) {
	library := projecttest.New(t, "library")
	remote, _ := forked(t)
	remote.Git("switch", "--quiet", "change")
	remote.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", "file://"+library.Dir, "library")
	base := remote.Commit("file", "base")
	remote.Commit("file", "change")
	clone := cloneOf(t, remote, "--depth=1")
	clone.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "update", "--init", "--depth=1")
	if err := os.RemoveAll(library.Dir); err != nil {
		t.Fatal(err)
	}
	_, place, _ := clone.Open(project.Labels{})
	tree, err := place.Repo.AddWorktree(t.Context(), t.TempDir(), base)
	if err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]string{"file": "base", "library/gatehouse.yaml": "library"} {
		if got, err := os.ReadFile(tree.Root + "/" + file); string(got) != want {
			t.Errorf("%s has %q: %v", file, got, err)
		}
	}
	if err := tree.Remove(t.Context()); err != nil || strings.Contains(clone.Git("worktree", "list"), tree.Root) {
		t.Errorf("the checkout is still there: %v", err)
	}
}
