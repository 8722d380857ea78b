package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"gatehouse/baselines"
	"gatehouse/cmd/internal/history"
	"gatehouse/cmd/internal/ingest"
	"gatehouse/cmd/internal/jobs"
	"gatehouse/cmd/internal/post"
	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/verdicts"
	"gatehouse/cmd/internal/webhook"
	"gatehouse/gate"
	"gatehouse/gate/render"
)

func ciCommand() *cli.Command {
	return &cli.Command{
		Name: "ci", ArgsUsage: "[SUITE...]",
		Usage: "do a CI job's whole work: measure, store, judge, report and post",
		Description: `It measures the suites whose when and paths fit the job. On a mainline branch it stores them, lists main's
regressions, keeps an issue for each, and tells the webhook in GATEHOUSE_WEBHOOK. Anywhere else it judges: history
clears what it can, and the rest is measured beside the base commit on this runner. It writes report.html, verdict.json
and report.xml (JUnit) in .gatehouse. It knows the variables of GitHub Actions, Buildkite, GitLab, Jenkins and Slurm,
and in GitHub Actions posts with GITHUB_TOKEN.

   gatehouse ci
   gatehouse ci --paired --quick training
   gatehouse ci --results "out/*.csv"`,
		Flags: projectFlags(verdictFlags(), strictnessFlags(), []cli.Flag{
			setting("results", "take the `FILES` that an earlier step wrote, and measure nothing; a pattern on each line"), suiteFlag(),
			setting("when", "the `OCCASION` to choose suites for: pull_request, queue, main or nightly (default: from the event)"),
			attemptsFlag("3"), quickFlag(), metricsFlag(), webhookFormatFlag(),
			toggle("paired", "compare with the base commit alone, measured in alternation (default where no history can be kept)"),
		}, pairFlags(), placeFlags(), postingFlags()),
		Action: runCI,
	}
}

func runCI(c *cli.Context) error {
	settings, place, err := openProject(c)
	if err != nil {
		if g, unknown := githubWithoutSettings(c); unknown == nil {
			post.Status(g).Fail(c.Context, err)
		}
		return err
	}
	storage, folder, g := storageOf(c, settings, place), folderOf(c), postingOf(c).For(settings, place)
	status := post.Start(c.Context, g, place.OnMainline(), storage.Path)
	verdicts.RemoveDefaultFiles(folder, settings.Root)
	traces := verdicts.TracesBeside(folder, cmp.Or(c.String("json"), c.String("html"), verdicts.DefaultFiles(settings.Root).JSON))
	traces.RemoveStale()

	request := jobs.CIRequest{Suites: c.Args().Slice(), GitHub: g, Traces: traces, Reader: ingest.NewReader(folder, settings, place, storage)}
	for line := range strings.Lines(c.String("results")) {
		if line = strings.TrimSpace(line); line != "" {
			request.Results = append(request.Results, line)
		}
	}
	var job jobs.CIResult
	measurer, err := measurerOf(c, settings, place, storage)
	if err = cmp.Or(err, parse(c, "when", &request.When), parse(c, "webhook-format", new(webhook.Format))); err == nil {
		job, err = measurer.CI(c.Context, request)
	}
	if v := job.Verdict; v != nil {
		fmt.Fprintln(c.App.ErrWriter) // sets the verdict apart from the progress
		files, showErr := present(c, settings, place, storage, v, verdicts.DefaultFiles(settings.Root))
		verdicts.AdviseAccepting(logOf(c), place, storage, v)
		status.Verdict(c.Context, v, files)
		return cmp.Or(errors.Join(err, showErr), exitFor(v))
	}
	if err != nil {
		status.Fail(c.Context, err)
	}
	open := 0
	if job.Stored && measurer.FollowsMain() && c.Context.Err() == nil { // after an error too, for the suites that did work
		open = followMain(c, place, storage, g, settings.Policy(), measurer.KeepsIssues())
	}
	if err == nil {
		status.Done(c.Context, job, open)
	}
	return err
}

// followMain says how main stands, in the issues, the log and the webhook, and counts its open regressions.
// Trouble is a warning, since the job's results are stored.
func followMain(c *cli.Context, place *project.Place, storage *project.Storage, g project.GitHub, policy gate.Policy, keepIssues bool) (open int) {
	log := logOf(c)
	main := history.Of(log, place, storage, policy)
	load := func() (*baselines.Account, error) {
		account, err := main.Account(c.Context, history.Scope{FetchSince: time.Now().Add(-post.OldestReported)})
		return account, cmp.Or(err, storage.CheckWholeFleet())
	}
	account, err := load()
	readLabels := post.RecordAcceptances
	if keepIssues {
		readLabels = post.KeepIssues
	}
	// The labels come first, so that nobody is alerted to a slowdown that one has accepted.
	if err == nil && readLabels(c.Context, g, place.Repo, main, policy, account) {
		account, err = load()
	}
	if err != nil {
		log.Warn(fmt.Errorf("cannot tell how main stands: %w", err))
		return 0
	}
	words := render.MainlineOf(account, policy, g.WebAddress(c.Context, place.Repo))
	log.Printf("%s", words.Text(account))
	if hook, err := webhookOf(c); err != nil {
		log.Warn(err)
	} else if hook != nil {
		hook.Regressions(c.Context, storage, account, words)
	}
	return len(account.Open())
}
