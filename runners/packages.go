package runners

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"gatehouse/warehouse/result"
)

// pythonVersions are those of the suite's Python and its packages, if it uses one that answers.
func (t task) pythonVersions(ctx context.Context) map[string]string {
	executable := t.interpreter()
	if executable == "" {
		return nil
	}
	found, answered := t.installationOf(ctx, executable)
	if !answered {
		return nil
	}
	var folders []string
	for _, folder := range filepath.SplitList(t.variable("PYTHONPATH")) {
		folders = append(folders, t.inDir(folder))
	}
	versions, packages := map[string]string{"python": found.version}, packagesIn(append(folders, found.folders...))
	delete(packages, projectName(t.Dir))
	if len(packages) > 0 {
		versions[result.PackagesKey] = result.JoinPackages(packages)
	}
	return versions
}

// interpreter is the path of the Python that the suite runs in, or "".
func (t task) interpreter() string {
	if t.inPython() || t.Python != "" {
		return t.lookPath(cmp.Or(t.orInWorkspace(t.Python), "python3"))
	}
	words := t.shellWords(cmp.Or(t.Command, t.Serving.Server.Command))
	// What a script of the command's starts counts too.
	for _, word := range slices.Clone(words) {
		if strings.HasSuffix(word, ".sh") {
			words = append(words, t.shellWords(smallFile(t.inDir(word)))...)
		}
	}
	for _, word := range words {
		name := filepath.Base(word)
		switch {
		case pythonName.MatchString(name):
			return t.lookPath(word)
		case strings.HasSuffix(word, "bin/activate"):
			return t.lookPath(filepath.Dir(word) + "/python3")
		case name == "uv":
			return t.lookPath(cmp.Or(t.variable("UV_PROJECT_ENVIRONMENT"), ".venv") + "/bin/python3")
		case slices.Contains(pythonTools, name) && t.lookPath(word) != "":
			return cmp.Or(t.lookPath(filepath.Dir(t.lookPath(word))+"/python3"), t.lookPath("python3"))
		case strings.HasSuffix(name, ".py"):
			return t.lookPath("python3")
		}
	}
	return ""
}

var (
	pythonName = regexp.MustCompile(`^python[\d.]*$`)
	// pythonTools are installed beside the interpreter that runs them.
	pythonTools = []string{"torchrun", "pytest", "accelerate", "deepspeed", "vllm", "asv", "pyperf"}
	comment     = regexp.MustCompile(`(?m)(^|\s)#.*`)
	shellWord   = regexp.MustCompile(`[^\s;|&()<>=]+`)
)

// shellWords is rough, since it serves only to find the names of programs.
func (t task) shellWords(script string) []string {
	script = strings.NewReplacer(`"`, "", "'", "").Replace(comment.ReplaceAllString(script, ""))
	return shellWord.FindAllString(os.Expand(script, t.variable), -1)
}

// lookPath finds a program as the suite's shell would, or returns "".
func (t task) lookPath(name string) string {
	folders := []string{""}
	if !strings.ContainsRune(name, filepath.Separator) {
		folders = filepath.SplitList(t.variable("PATH"))
	}
	for _, folder := range folders {
		if path, err := exec.LookPath(t.inDir(filepath.Join(folder, name))); err == nil {
			return path
		}
	}
	return ""
}

// installation is a Python's version, and the folders that it imports from.
type installation struct {
	version string
	folders []string
}

// installations holds each executable's answer. Its folders are listed afresh, since a setup may install into them.
var installations sync.Map

const describeInstallation = `import sys; print("", sys.version.split()[0], *filter(None, sys.path), sep="\0", end="")`

func (t task) installationOf(ctx context.Context, executable string) (_ installation, answered bool) {
	if known, asked := installations.Load(executable); asked {
		return known.(installation), true
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, executable, "-c", describeInstallation)
	command.Dir, command.Env, command.WaitDelay = t.Dir, append(slices.Clone(t.environment), "PYTHONPATH="), time.Second
	printed, err := command.Output()
	fields := strings.Split(string(printed), "\x00") // the first is whatever a start-up file printed
	if err != nil || len(fields) < 2 {
		return installation{}, false
	}
	found := installation{fields[1], fields[2:]}
	installations.Store(executable, found)
	return found, true
}

var (
	metadataFolder = regexp.MustCompile(`^([\w.]+)-(\d[\w.+!]*?)(?:-py[\d.]+)?\.(?:dist|egg)-info$`)
	nameSeparators = regexp.MustCompile(`[-_.]+`)
	declaredName   = regexp.MustCompile(`(?m)^\[(?:project|tool\.poetry)\]\s*\n(?:[^\[\n].*\n|\n)*?name\s*=\s*["']([\w.-]+)`)
)

func packageName(written string) string {
	return nameSeparators.ReplaceAllString(strings.ToLower(written), "-")
}

// packagesIn returns versions by name. As for an import, the first folder that has a package counts.
func packagesIn(folders []string) map[string]string {
	versions, seen := map[string]string{}, map[string]bool{}
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			parts := metadataFolder.FindStringSubmatch(entry.Name())
			if parts == nil {
				continue
			}
			name := packageName(parts[1])
			if !seen[name] && !installedFromHere(filepath.Join(folder, entry.Name())) {
				versions[name] = parts[2]
			}
			seen[name] = true
		}
	}
	return versions
}

// installedFromHere reports whether a package came from this machine's files. Such a
// one is the code being measured, and its version must not excuse a slowdown.
func installedFromHere(metadata string) bool {
	var origin struct{ URL string }
	text, err := os.ReadFile(filepath.Join(metadata, "direct_url.json"))
	if err != nil || json.Unmarshal(text, &origin) != nil || !strings.HasPrefix(origin.URL, "file:") {
		return false
	}
	// Conda's packages name the folder in which they were built.
	installer, _ := os.ReadFile(filepath.Join(metadata, "INSTALLER"))
	return string(bytes.TrimSpace(installer)) != "conda"
}

// projectName is that of the package which a folder builds, however it was installed, or "".
func projectName(dir string) string {
	if found := declaredName.FindStringSubmatch(smallFile(filepath.Join(dir, "pyproject.toml"))); found != nil {
		return packageName(found[1])
	}
	return ""
}

// smallFile returns the text of a regular file of up to a megabyte, or "".
func smallFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return ""
	}
	text, _ := os.ReadFile(path)
	return string(text)
}
