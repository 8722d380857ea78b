// Package doctor reports what a runner has, which suites it can run, and what
// would disturb them.
package doctor

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/git"
	"gatehouse/internal/summary"
	"gatehouse/runners"
)

// Options say where to look.
type Options struct {
	Dir    string
	Config string // empty: gatehouse.yaml, in Dir or above it in the same repository
	Store  string // empty: that of gatehouse.yaml
	Python string // empty: the first that a suite names, else python3
}

// Report is the result of an examination.
type Report struct {
	// Ready is false if a suite in gatehouse.yaml cannot run, or the store cannot be read.
	Ready    bool              `json:"ready"`
	Findings []runners.Finding `json:"findings"`
}

var topics = []string{"hardware", "links", "engines", "suites", "store", "disturbances"}

// Examine measures nothing and changes nothing.
func Examine(ctx context.Context, o Options) (Report, error) {
	var err error
	if o.Dir, err = filepath.Abs(o.Dir); err == nil {
		o.Dir, err = filepath.EvalSymlinks(o.Dir) // as git spells the repository's root
	}
	if err != nil {
		return Report{}, err
	}
	root, file, err := readConfig(ctx, o)
	if err != nil {
		return Report{}, err
	}
	if strings.ContainsRune(o.Python, filepath.Separator) && !filepath.IsAbs(o.Python) {
		o.Python = filepath.Join(o.Dir, o.Python)
	}
	where, report := runners.Options{Dir: root}, Report{Ready: true}
	for _, suite := range file.SuitesInOrder() {
		finding := advise(ctx, suite, where)
		report.Findings = append(report.Findings, finding)
		report.Ready = report.Ready && finding.State == "ok"
		if finding.State == "ok" && suite.Builtin != "" && suite.Setup == "" { // so its interpreter exists
			o.Python = cmp.Or(o.Python, suite.Python)
		}
	}
	for _, name := range runners.Builtins() {
		// One that cannot do without settings, such as serving, has nothing to be asked about.
		plain := runners.Suite{Name: name, Builtin: name, Python: o.Python}
		if _, redefined := file.Suites[name]; !redefined && runners.Validate(plain, where) == nil {
			report.Findings = append(report.Findings, runners.Advise(ctx, plain, where))
		}
	}
	machine, err := runners.Examine(ctx, o.Python, where)
	store, usable := examineStore(ctx, o, root, file)
	report.Findings, report.Ready = slices.Concat(report.Findings, machine, store), report.Ready && usable
	slices.SortStableFunc(report.Findings, func(a, b runners.Finding) int {
		return slices.Index(topics, a.Topic) - slices.Index(topics, b.Topic)
	})
	return report, err
}

// advise agrees with `run`: no cell may have a wrong setting, and one has to fit this machine.
func advise(ctx context.Context, suite config.Suite, where runners.Options) (finding runners.Finding) {
	cells, _ := suite.Cells() // reading the file has checked them
	for _, cell := range cells {
		if runners.Validate(cell.Runner, where) != nil {
			return runners.Advise(ctx, cell.Runner, where)
		}
	}
	for _, cell := range slices.Backward(cells) {
		if finding = runners.Advise(ctx, cell.Runner, where); finding.State == "ok" {
			break
		}
	}
	return finding
}

// findConfig also returns the folder that suites run in.
func findConfig(ctx context.Context, o Options) (root, path string, err error) {
	repo, err := git.Find(ctx, o.Dir)
	if root = o.Dir; repo != nil {
		root = repo.Root
	}
	if o.Config != "" {
		return root, o.Config, err
	}
	root, path = config.Find(o.Dir, root)
	return root, path, err
}

func readConfig(ctx context.Context, o Options) (string, config.File, error) {
	root, path, err := findConfig(ctx, o)
	if err != nil || path == "" {
		return root, config.File{}, err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return root, config.File{}, fmt.Errorf("read the settings: %w", err)
	}
	file, err := config.Read(filepath.Base(path), bytes.NewReader(content))
	return root, file, err
}

// Write prints a report by topic, with each fix under its problem.
func Write(w io.Writer, report Report) error {
	var width int
	for _, finding := range report.Findings {
		width = max(width, len(finding.Subject))
	}
	var text strings.Builder
	line := func(state, subject, detail string) {
		fmt.Fprintf(&text, "  %-7s  %-*s  %s\n", state, width, summary.Clean(subject), summary.Clean(detail))
	}
	for _, topic := range topics {
		fmt.Fprintln(&text, topic)
		heading := text.Len()
		for _, finding := range report.Findings {
			if finding.Topic != topic {
				continue
			}
			if line(finding.State, finding.Subject, finding.Detail); finding.Fix != "" {
				line("", "", "fix: "+finding.Fix)
			}
		}
		if text.Len() == heading {
			fmt.Fprintln(&text, "  none found")
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}
