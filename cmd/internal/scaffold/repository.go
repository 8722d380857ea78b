package scaffold

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"gatehouse/cmd/internal/git"
	"gatehouse/warehouse/text"
)

const placeholderAction = "OWNER/gatehouse@REF"

// repository is looked at for hints. A file that cannot be read gives none.
type repository struct {
	*git.Repo
	files []string
}

func survey(ctx context.Context, repo *git.Repo) (repository, error) {
	files, err := repo.Files(ctx)
	slices.Sort(files)
	return repository{repo, files}, err
}

func (r repository) read(name string) string {
	file, err := os.Open(filepath.Join(r.Root, name))
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := text.ReadLog(file, 1<<20)
	return content
}

// first returns the first of these files that is there.
func (r repository) first(names ...string) string {
	for _, name := range names {
		if slices.Contains(r.files, name) {
			return name
		}
	}
	return ""
}

func (r repository) matching(pattern *regexp.Regexp) []string {
	return slices.DeleteFunc(slices.Clone(r.files), func(name string) bool { return !pattern.MatchString(name) })
}

var (
	workflowFile  = regexp.MustCompile(`^\.github/workflows/[^/]+\.ya?ml$`)
	actionOrClone = regexp.MustCompile(`(^|/)(action\.yml|gatehouse/?)$`)
	usesGatehouse = regexp.MustCompile(`uses: *["']?([\w.-]+/gatehouse@[\w./-]+)`)
)

// action finds a copy of gatehouse in the repository, or a workflow that uses one.
func (r repository) action() string {
	for _, name := range r.matching(actionOrClone) {
		folder := path.Clean(strings.TrimSuffix(name, "action.yml"))
		if strings.HasPrefix(r.read(path.Join(folder, "action.yml")), "name: gatehouse\n") {
			return "./" + strings.TrimPrefix(path.Join("/", folder), "/")
		}
	}
	for _, name := range r.matching(workflowFile) {
		if match := usesGatehouse.FindStringSubmatch(r.read(name)); match != nil {
			return match[1]
		}
	}
	return ""
}

var gpuLabel = regexp.MustCompile(`(?i)gpu|cuda|nvidia|rocm|\b[abhv][12]00\b|\b(t4|l4|l40s?|a10g?)\b`)

// runnerLabels returns those of a job that runs on a GPU or else on a self-hosted runner.
func (r repository) runnerLabels() (selfHosted []string) {
	for _, name := range r.matching(workflowFile) {
		var workflow struct {
			Jobs map[string]struct {
				RunsOn any `yaml:"runs-on"`
			}
		}
		if yaml.Unmarshal([]byte(r.read(name)), &workflow) != nil {
			continue
		}
		for _, job := range slices.Sorted(maps.Keys(workflow.Jobs)) {
			switch labels := labelsIn(workflow.Jobs[job].RunsOn); {
			case slices.ContainsFunc(labels, func(label string) bool { return strings.Contains(label, "${{") }):
			case slices.ContainsFunc(labels, gpuLabel.MatchString):
				return labels
			case selfHosted == nil && slices.Contains(labels, "self-hosted"):
				selfHosted = labels
			}
		}
	}
	return selfHosted
}

func labelsIn(runsOn any) (labels []string) {
	switch runsOn := runsOn.(type) {
	case string:
		return []string{runsOn}
	case map[string]any:
		return labelsIn(runsOn["labels"])
	case []any:
		for _, label := range runsOn {
			labels = append(labels, labelsIn(label)...)
		}
	}
	return labels
}
