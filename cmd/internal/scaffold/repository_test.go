package scaffold

import (
	"strings"
	"testing"

	"gatehouse/cmd/internal/git"
	"gatehouse/cmd/internal/project/projecttest"
)

func TestWhatARepositoryHintsAt(t *testing.T) {
	const workflow = ".github/workflows/test.yml"
	runner := func(r repository) string { return strings.Join(r.runnerLabels(), ",") }
	for _, c := range []struct {
		file, content string
		hint          func(repository) string
		want          string
	}{
		{"requirements.txt", "numpy", repository.pipArguments, "-r requirements.txt"},
		{"ci/requirements-gpu.txt", "torch==2.9", repository.pipArguments, "-r ci/requirements-gpu.txt"},
		{"docs/requirements.txt", "sphinx", repository.pipArguments, ""},
		{"pyproject.toml", "[project]", repository.pipArguments, "-e ."},
		{"pyproject.toml", "[tool.ruff]", repository.pipArguments, ""},
		{workflow, "jobs: {a: {runs-on: self-hosted}, b: {runs-on: {labels: [linux, a100]}}}", runner, "linux,a100"},
		{workflow, "jobs: {a: {runs-on: ubuntu-latest}, b: {runs-on: '${{ matrix.gpu }}'}}", runner, ""},
		{workflow, "uses: acme/gatehouse@v1", repository.action, "acme/gatehouse@v1"},
		{"tools/gh/action.yml", "name: gatehouse\n", repository.action, "./tools/gh"},
	} {
		repo := projecttest.New(t, "")
		repo.Commit(c.file, c.content)
		r, err := survey(t.Context(), &git.Repo{Root: repo.Dir})
		if got := c.hint(r); err != nil || got != c.want {
			t.Errorf("%s with %q: got %q, %v", c.file, c.content, got, err)
		}
	}
}
