// Package doctor reports what a runner has, which suites it can run, and what
// would disturb them.
package doctor

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/git"
	"gatehouse/cmd/internal/project"
	"gatehouse/runners"
	"gatehouse/runners/host"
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
	Ready    bool          `json:"ready"`
	Findings host.Findings `json:"findings"`
}

var topics = []string{host.Hardware, host.Links, host.Engines, host.Suites, host.Store, host.Disturbances}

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
		finding := examineSuite(ctx, suite, where)
		report.Findings = append(report.Findings, finding)
		report.Ready = report.Ready && finding.State == host.OK
		if finding.State == host.OK && suite.Builtin != "" && suite.Setup == "" { // so its interpreter exists
			o.Python = cmp.Or(o.Python, suite.Python)
		}
	}
	for _, name := range runners.Builtins() {
		// One that cannot do without settings, such as serving, has nothing to be asked about.
		plain := runners.Suite{Name: name, Builtin: name, Python: o.Python}
		if _, redefined := file.Suites[name]; !redefined && runners.Validate(plain, where) == nil {
			report.Findings = append(report.Findings, examineCell(ctx, plain, where))
		}
	}
	machine, err := examineMachine(ctx, o.Python, root)
	store, usable := examineStore(ctx, o, root, file)
	report.Findings, report.Ready = slices.Concat(report.Findings, machine, store), report.Ready && usable
	slices.SortStableFunc(report.Findings, func(a, b host.Finding) int {
		return slices.Index(topics, a.Topic) - slices.Index(topics, b.Topic)
	})
	return report, err
}

// findConfig also returns the folder that suites run in.
func findConfig(ctx context.Context, o Options) (root, path string, err error) {
	repo, err := git.Find(ctx, o.Dir)
	root = o.Dir
	if repo != nil {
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
	shown := cmp.Or(o.Config, filepath.Base(path))
	content, err := project.OpenFile(path, shown)
	if err != nil {
		return root, config.File{}, err
	}
	defer content.Close()
	file, err := config.Read(shown, content)
	return root, file, err
}
