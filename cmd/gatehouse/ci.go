package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/verdicts"
	"gatehouse/cmd/internal/workflow"
	"gatehouse/gate"
)

func ciCommand() *cli.Command {
	return &cli.Command{
		Name: "ci", ArgsUsage: "[SUITE...]",
		Usage: "do a CI job's whole work: measure, store, judge, report and post",
		Description: `It measures the suites whose when and paths fit the job. On a mainline branch it stores them, and keeps an
issue for each regression. Anywhere else it also judges, measures doubtful series again, and checks a
regression against the base commit on this runner before going red. It writes .gatehouse/report.html and
.gatehouse/verdict.json, and in GitHub Actions posts with GITHUB_TOKEN.

   gatehouse ci
   gatehouse ci --paired --quick training
   gatehouse ci --results "out/*.csv"`,
		Flags: projectFlags(verdictFlags(), strictnessFlags(), []cli.Flag{
			setting("results", "take the `FILES` that an earlier step wrote, and measure nothing; a pattern on each line"), suiteFlag(),
			setting("when", "the `OCCASION` to choose suites for: pull_request, queue, main or nightly (default: from the event)"),
			attemptsFlag("3"), quickFlag(), metricsFlag(),
			toggle("paired", "compare with the base commit alone, measured in alternation (default where no history can be kept)"),
		}, pairFlags(), placeFlags(), postingFlags()),
		Action: func(c *cli.Context) error {
			options, err := optionsOf(c)
			if err != nil {
				return workflow.Abandon(c.Context, options, err)
			}
			v, err := workflow.CI(c.Context, options, c.Args().Slice(), func(p *project.Project, v *gate.Verdict) (verdicts.Files, error) {
				return present(c, p, v, verdicts.DefaultFiles(p), textOptions(c))
			})
			if v == nil || err != nil {
				return err
			}
			return exitFor(v)
		},
	}
}
