// Package demo shows the whole job on a scratch repository. Every number in it is measured.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"gatehouse/cmd/internal/git"
	"gatehouse/cmd/internal/jobs"
	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/verdicts"
	"gatehouse/gate"
	"gatehouse/gate/render"
	"gatehouse/native"
	"gatehouse/runners"
)

const mainCommits = 5

// narrowed keeps the seven collectives from crowding out the other suites.
var narrowed = map[string]string{"collectives": ", collectives: [all_reduce]"}

// Options say where the demo works and writes.
type Options struct {
	Dir      string // must be new or empty; "" for a temporary folder
	Out, Log io.Writer
	Text     render.TextOptions
}

type demo struct {
	Options
	example  example
	builtins []string // the built-in suites that can run here
	repo     *git.Repo
	storage  *project.Storage // of the last job
}

// Run measures a short history of main, an innocent change and a slow one. It
// is an error if the gate gets either change wrong.
func Run(ctx context.Context, o Options) error {
	d := demo{Options: o}
	if err := d.create(ctx); err != nil {
		return err
	}
	d.say("1. Measuring %d commits of main, with %s, in %s", mainCommits, d.example.what, d.Dir)
	for i := 1; i <= mainCommits; i++ {
		if err := d.commit(ctx, fmt.Sprintf("Write the notes for version %d", i), map[string]string{"NOTES": fmt.Sprintf("Version %d\n", i)}); err != nil {
			return err
		}
		suites := []string{d.example.suite}
		if i == mainCommits {
			suites = append(suites, d.builtins...)
		}
		fmt.Fprintf(d.Log, "   commit %d of %d: %s\n", i, mainCommits, strings.Join(suites, ", "))
		if _, err := d.ci(ctx, 0, suites...); err != nil {
			return err
		}
	}
	d.say("2. A pull request that only adds a comment")
	if _, err := d.propose(ctx, 1, d.example.innocent, gate.Pass); err != nil {
		return err
	}
	d.say("3. A pull request that %s", d.example.slowdown)
	v, err := d.propose(ctx, 2, d.example.slow, gate.Fail)
	if err != nil {
		return err
	}
	verdicts.Illustrate(ctx, project.Log{Writer: d.Log}, d.storage, v, "")
	return d.finish(v)
}

// finish writes the slow change's report and comment, and says where they are.
func (d *demo) finish(v *gate.Verdict) error {
	folder := project.NewFolder(d.Dir, nil, project.Log{Writer: io.Discard})
	files := verdicts.DefaultFiles(folder.Dir)
	comment := project.File{Path: filepath.Join(filepath.Dir(files.HTML), "comment.md"), Write: func(w io.Writer) error {
		_, err := io.WriteString(w, render.Markdown(v, render.MarkdownOptions{}))
		return err
	}}
	if err := errors.Join(verdicts.WriteFiles(folder, v, files), folder.WriteFiles(comment)); err != nil {
		return err
	}
	d.say("4. The gate passed the first pull request and stopped the second. To see more:")
	fmt.Fprintf(d.Out, `Its report:            %s
Its comment on GitHub: %s
Ask the warehouse:     %s sql --db %s "FROM results LIMIT 5"
Explore it:            %[3]s serve --db %[4]s
Gate your own project: %[3]s init
`, files.HTML, comment.Path, os.Args[0], d.storage.Path)
	return nil
}

func (d *demo) say(format string, args ...any) { fmt.Fprintf(d.Out, "\n"+format+"\n\n", args...) }

func (d *demo) create(ctx context.Context) (err error) {
	if d.Dir == "" {
		d.Dir, err = os.MkdirTemp("", "gatehouse-demo-")
	} else if entries, _ := os.ReadDir(d.Dir); len(entries) > 0 {
		err = fmt.Errorf("%s is not empty: give the demo a new folder", d.Dir)
	} else {
		err = os.MkdirAll(d.Dir, 0o777)
	}
	if err != nil {
		return err
	}
	d.repo = &git.Repo{Root: d.Dir}
	for _, args := range [][]string{{"init", "--quiet"}, {"symbolic-ref", "HEAD", "refs/heads/main"},
		{"config", "user.name", "gatehouse demo"}, {"config", "user.email", "demo@gatehouse.invalid"},
		{"config", "commit.gpgsign", "false"}, {"config", "core.hooksPath", os.DevNull}} {
		if _, err := d.repo.Run(ctx, args...); err != nil {
			return fmt.Errorf("the demo needs git: %w", err)
		}
	}
	if d.example, err = d.chooseExample(ctx); err != nil {
		return err
	}
	suites := d.example.settings()
	for _, name := range native.Suites() {
		switch err := runners.Check(ctx, runners.Suite{Name: name, Builtin: name, Quick: true}, runners.Options{Dir: d.Dir}); {
		case errors.Is(err, runners.ErrNoEngine):
			fmt.Fprintf(d.Log, "Left out: %v\n", err)
		case err != nil:
			return err
		default:
			d.builtins = append(d.builtins, name)
			suites += fmt.Sprintf("  %s: {quick: true%s}\n", name, narrowed[name])
		}
	}
	files := map[string]string{"gatehouse.yaml": suites, ".gitignore": "/bench\n__pycache__/\n"}
	maps.Copy(files, d.example.files)
	return d.commit(ctx, "Add "+d.example.what, files)
}

func (d *demo) chooseExample(ctx context.Context) (example, error) {
	err := runners.Check(ctx, runners.Suite{Name: "train", Script: "-m train"}, runners.Options{Dir: d.Dir})
	if errors.Is(err, runners.ErrNoEngine) {
		fmt.Fprintf(d.Log, "Left out: %v\n", err)
		return kernels, nil
	}
	return training, err
}

func (d *demo) commit(ctx context.Context, subject string, files map[string]string) error {
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(d.Dir, name), []byte(content), 0o666); err != nil {
			return err
		}
		if _, err := d.repo.Run(ctx, "add", "--force", name); err != nil {
			return err
		}
	}
	_, err := d.repo.Run(ctx, "commit", "--quiet", "--message", subject)
	return err
}

// ci runs `gatehouse ci` as a job for this pull request would, or for main if it is 0.
func (d *demo) ci(ctx context.Context, pullRequest int, suites ...string) (*gate.Verdict, error) {
	log := project.Log{Writer: d.Log}
	if pullRequest == 0 {
		log.Writer = io.Discard
	}
	// No variable may point the demo at a real warehouse or a real pull request.
	noVariables := func(string) string { return "" }
	folder := project.NewFolder(d.Dir, nil, log)
	settings, place, err := project.Open(ctx, folder, noVariables, project.Overrides{}, project.Labels{PullRequest: pullRequest})
	if err != nil {
		return nil, err
	}
	d.storage = project.NewStorage(project.StorageFlags{}, settings, place)
	request := jobs.CIRequest{Suites: suites, Traces: verdicts.TracesBeside(folder, verdicts.DefaultFiles(d.Dir).JSON)}
	done, err := jobs.NewMeasurer(log, settings, place, d.storage, jobs.Options{}).CI(ctx, request)
	return done.Verdict, err
}

func (d *demo) propose(ctx context.Context, pullRequest int, change edit, expected gate.Outcome) (*gate.Verdict, error) {
	if _, err := d.repo.Run(ctx, "checkout", "--quiet", "-b", change.branch, "main"); err != nil {
		return nil, err
	}
	if err := d.commit(ctx, change.subject, d.example.after(change)); err != nil {
		return nil, err
	}
	v, err := d.ci(ctx, pullRequest, d.example.suite)
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(d.Out)
	if err = render.Text(d.Out, v, d.Text); err == nil && v.Outcome != expected {
		err = fmt.Errorf("the outcome was %s where it should have been %s; the measurements are in %s", v.Outcome, expected, d.storage.Path)
	}
	return v, err
}
