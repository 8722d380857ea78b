// Package projecttest makes scratch repositories, and opens them as a command would.
package projecttest

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"gatehouse/cmd/internal/git"
	"gatehouse/cmd/internal/project"
)

// Repo is a repository on its branch main.
type Repo struct {
	project.Folder
	t *testing.T
}

// New commits these settings as gatehouse.yaml.
func New(t *testing.T, settings string) Repo {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GATEHOUSE_TELEMETRY", "off")
	r := Repo{project.NewFolder(t.TempDir(), nil, project.Log{Writer: io.Discard}), t}
	r.Git("init", "--quiet", "--initial-branch=main")
	r.Commit("gatehouse.yaml", settings)
	return r
}

// Git returns what git prints.
func (r Repo) Git(args ...string) string {
	r.t.Helper()
	output, err := (&git.Repo{Root: r.Dir}).Run(r.t.Context(), append([]string{"-c", "user.name=tester", "-c", "user.email=tester@example.invalid"}, args...)...)
	if err != nil {
		r.t.Fatal(err)
	}
	return strings.TrimSpace(output)
}

// Commit writes a file, and returns the new commit.
func (r Repo) Commit(name, content string) string {
	r.t.Helper()
	if err := errors.Join(project.PrepareFolder(r.Abs(name)), os.WriteFile(r.Abs(name), []byte(content), 0o666)); err != nil {
		r.t.Fatal(err)
	}
	r.Git("add", name)
	r.Git("commit", "--quiet", "--allow-empty", "--message", name)
	return r.Git("rev-parse", "HEAD")
}

// Open sees no variable, and so no CI job.
func (r Repo) Open(given project.Labels) (*project.Settings, *project.Place, *project.Storage) {
	r.t.Helper()
	settings, place, err := project.Open(r.t.Context(), r.Folder, func(string) string { return "" }, project.Overrides{}, given)
	if err != nil {
		r.t.Fatal(err)
	}
	return settings, place, project.NewStorage(project.StorageFlags{}, settings, place)
}
