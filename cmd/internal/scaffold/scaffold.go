// Package scaffold writes a repository's first gatehouse.yaml and its workflows.
package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/git"
	"gatehouse/internal/github"
	"gatehouse/warehouse"
)

// Options are init's flags. What is empty is worked out from the repository.
type Options struct {
	Action  string // the value of uses:
	Runner  string // labels, separated by commas
	Branch  string
	Command string // of the team's own suite
	Store   string
	Config  string // the settings' path, if it is not the usual one
	Force   bool
}

// plan is what the templates are filled with.
type plan struct {
	Options
	Label             string
	Own               *suite
	Torch, Submodules bool
	// storeWritten is the store in the settings that were there.
	storeWritten string
}

// Bucket reports whether the store is one that hosted runners can reach.
func (p plan) Bucket() bool { return strings.Contains(p.Store, "://") }

const workflowFolder = ".github/workflows"

var workflows = []string{"gatehouse.yml", "gatehouse-respond.yml", "gatehouse-nightly.yml", "gatehouse-weekly.yml"}

//go:embed templates
var sources embed.FS

var templates = template.Must(template.New("").Delims("[[", "]]").Funcs(template.FuncMap{
	"quote":   quote,
	"literal": func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" },
}).ParseFS(sources, "templates/*"))

var (
	plainText = regexp.MustCompile(`^(\./|[A-Za-z]|\.[a-z]+/)[\w./@-]*$`)
	keyword   = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
)

// quote writes text as a YAML string.
func quote(text string) string {
	if plainText.MatchString(text) && !keyword.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

// Init writes the files that are not there yet, and says what is left to do.
func Init(ctx context.Context, dir string, o Options, log io.Writer) error {
	repo, err := git.Find(ctx, dir)
	if err != nil {
		return err
	} else if repo == nil {
		return errors.New("this is not a git repository: run gatehouse init in the one that you want to gate")
	}
	if err := o.check(); err != nil {
		return err
	}
	found, err := survey(ctx, repo)
	if err != nil {
		return err
	}
	settings := cmp.Or(o.Config, found.first(config.Names...), config.Names[0])
	p := found.plan(ctx, o, settings)
	behind := p.notNamingStore(found, settings)
	if err := p.write(repo.Root, settings, "gatehouse.yaml", log); err != nil {
		return err
	}
	for _, name := range workflows {
		if err := p.write(repo.Root, workflowFolder+"/"+name, name, log); err != nil {
			return err
		}
	}
	fmt.Fprintln(log, "\nNext:")
	for i, step := range append(behind, p.nextSteps(settings)...) {
		fmt.Fprintf(log, "  %d. %s\n", i+1, step)
	}
	return nil
}

var actionName = regexp.MustCompile(`^(\./[\w./-]*|[\w.-]+/[\w./-]+@[\w./-]+)$`)

func (o Options) check() error {
	switch {
	case o.Action != "" && !actionName.MatchString(o.Action):
		return fmt.Errorf("%q does not name an Action: write OWNER/NAME@REF, or ./PATH for a copy in this repository", o.Action)
	case o.Config != "" && !filepath.IsLocal(o.Config):
		return fmt.Errorf("the workflows cannot reach %s: give a path from the repository's root", o.Config)
	case strings.ContainsAny(o.Branch, " \t\r\n"):
		return fmt.Errorf("%q is not a branch's name", o.Branch)
	}
	address := config.StoreAddress(o.Store, ".")
	if address == "" {
		return nil
	}
	_, err := warehouse.NewLink("", address, nil)
	if err == nil && !strings.Contains(address, "://") && !filepath.IsAbs(address) {
		return fmt.Errorf("checkout would clean %s away: give the store a full path outside the repository, or s3://BUCKET/PREFIX", address)
	}
	return err
}

func (r repository) plan(ctx context.Context, o Options, settings string) plan {
	p := plan{Options: o, Label: github.DefaultLabel, Own: r.ownSuite(ctx, o.Command), Torch: r.usesTorch(), Submodules: r.first(".gitmodules") != ""}
	p.Action = cmp.Or(o.Action, r.action(), placeholderAction)
	// Settings that cannot be read are reported by the first command that needs them.
	existing, _ := config.Read(settings, strings.NewReader(r.read(settings)))
	// Even --force keeps the store, since the history is there.
	if p.storeWritten, p.Store = existing.Store, cmp.Or(o.Store, existing.Store); config.StoreAddress(p.Store, ".") == "" {
		p.Store = ""
	}
	if !o.Force {
		p.Label, p.Branch = cmp.Or(existing.AcceptLabel, p.Label), cmp.Or(p.Branch, existing.Base)
	}
	p.Branch = cmp.Or(p.Branch, r.DefaultBranch(ctx), r.Branch(ctx), "main")
	labels := strings.FieldsFunc(o.Runner, func(r rune) bool { return strings.ContainsRune(", []", r) })
	if len(labels) == 0 {
		labels = r.runnerLabels()
	}
	for i := range labels {
		labels[i] = quote(labels[i])
	}
	if p.Runner = strings.Join(labels, ", "); len(labels) > 1 {
		p.Runner = "[" + p.Runner + "]"
	}
	return p
}

func (p plan) write(root, name, source string, log io.Writer) error {
	path := filepath.Join(root, name)
	if _, err := os.Lstat(path); err == nil && !p.Force {
		fmt.Fprintf(log, "Kept  %s (--force replaces it)\n", name)
		return nil
	}
	var content bytes.Buffer
	err := errors.Join(templates.ExecuteTemplate(&content, source, p), os.MkdirAll(filepath.Dir(path), 0o777))
	if err == nil {
		err = os.WriteFile(path, content.Bytes(), 0o666)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	fmt.Fprintf(log, "Wrote %s\n", name)
	return nil
}

// notNamingStore says what to do about the files that are kept, and were written without the store.
func (p plan) notNamingStore(r repository, settings string) (steps []string) {
	if p.Store == "" || p.Force {
		return nil
	}
	if r.read(settings) != "" && p.storeWritten != p.Store {
		steps = append(steps, "Put this line in "+settings+": store: "+quote(p.Store))
	}
	if nightly := r.read(workflowFolder + "/gatehouse-nightly.yml"); nightly != "" && !strings.Contains(nightly, "command: compact") {
		steps = append(steps, "The workflows were written without a store: delete "+workflowFolder+"/gatehouse*.yml, and run this again.")
	}
	return steps
}

func (p plan) nextSteps(settings string) []string {
	when := func(applies bool, step string) string { return map[bool]string{true: step}[applies] }
	try := "gatehouse run"
	if p.Config != "" {
		try += " --config " + p.Config
	}
	if p.Own != nil {
		try += " " + p.Own.Name
	}
	return slices.DeleteFunc([]string{
		when(p.Action == placeholderAction, "Replace "+placeholderAction+" in the workflows with your copy of gatehouse, which --action does for you."),
		when(p.Own == nil, "No benchmark of your own was found: fill in the suite in "+settings+", which --command does for you."),
		"Check the suites in " + settings + ", and try them with: " + try,
		when(p.Runner == "" && p.Store == "", "To keep history, set the repository variable GATEHOUSE_RUNNER to the label of a self-hosted runner, or name a bucket with --store."),
		when(p.Runner == "" && p.Store != "" && !p.Bucket(), "Set the repository variable GATEHOUSE_RUNNER to the label of self-hosted runners that have the store's folder."),
		when(p.Bucket(), "Make the bucket, and give a key for it alone to the repository's secrets GATEHOUSE_ACCESS_KEY_ID and GATEHOUSE_SECRET_ACCESS_KEY."),
		when(p.Store != "", "Start the store, with any history that this machine has, by running: gatehouse sync"),
		"Merge these files into " + p.Branch + ", and create the label " + p.Label + ".",
		"Require the commit status gatehouse in the branch's protection rules.",
	}, func(step string) bool { return step == "" })
}
