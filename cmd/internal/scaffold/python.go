package scaffold

import (
	"regexp"
	"slices"
)

var (
	pythonNeeds  = regexp.MustCompile(`^([^/]+/)?(requirements[^/]*\.txt|pyproject\.toml|setup\.py|setup\.cfg|environment[^/]*\.ya?ml)$`)
	requirements = regexp.MustCompile(`^([\w.-]+/)?requirements[\w.-]*\.txt$`)
	needsTorch   = regexp.MustCompile(`\b(py)?torch\b`)
	installable  = regexp.MustCompile(`(?m)^\[(project|build-system)]`)
	runsPython   = regexp.MustCompile(`\b(python3?|pytest|torchrun)\s`)
)

func (r repository) namesTorch(file string) bool { return needsTorch.MatchString(r.read(file)) }

func (r repository) usesTorch() bool {
	return slices.ContainsFunc(r.matching(pythonNeeds), r.namesTorch)
}

// pipArguments install what the repository says that it needs, preferably from where it names PyTorch. They are empty if it does not say.
func (r repository) pipArguments() string {
	sources := []string{r.first("requirements.txt"), r.first("setup.py")}
	if installable.MatchString(r.read("pyproject.toml")) {
		sources = append(sources, "pyproject.toml")
	}
	others := slices.DeleteFunc(r.matching(requirements), func(name string) bool { return !r.namesTorch(name) })
	sources = slices.DeleteFunc(append(sources, others...), func(name string) bool { return name == "" })
	if len(sources) == 0 {
		return ""
	}
	if source := sources[max(slices.IndexFunc(sources, r.namesTorch), 0)]; requirements.MatchString(source) {
		return "-r " + source
	}
	return "-e ."
}

// InPython reports whether the suite runs Python, as far as its own lines show.
func (s *suite) InPython() bool {
	return s != nil && (s.Script != "" || slices.ContainsFunc(s.Lines, runsPython.MatchString))
}
