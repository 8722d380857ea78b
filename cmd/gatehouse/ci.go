package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/jobs"
)

func ciCommand() *cli.Command {
	return &cli.Command{
		Name: "ci", ArgsUsage: "[SUITE...]",
		Usage: "do a CI job's whole work: measure, store, judge, report and post",
		Description: `On a mainline branch it measures and stores. Anywhere else it also judges, measures doubtful series again,
and checks a regression against the base commit on this runner before going red. It writes
.gatehouse/report.html and .gatehouse/verdict.json, and in GitHub Actions posts with GITHUB_TOKEN.

   gatehouse ci
   gatehouse ci --paired --quick training`,
		Flags: projectFlags(verdictFlags(), strictnessFlags(),
			[]cli.Flag{attemptsFlag("3"), toggle("paired", "compare with the base commit alone, measured in alternation; needs no history"), quickFlag()},
			pairFlags(), placeFlags(), postingFlags()),
		Action: inProject(0, -1, func(c *cli.Context, p *jobs.Project) error {
			v, err := p.CI(c.Context, c.Args().Slice())
			p.Publish(c.Context, v, err, postingOf(c))
			if v == nil {
				return err
			}
			if outcome := finish(c, p, v, p.DefaultFiles(), textOptions(c)); err == nil {
				return outcome
			}
			return err
		}),
	}
}
