package main

import (
	"cmp"
	"time"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse"
)

func pruneCommand() *cli.Command {
	return &cli.Command{
		Name:  "prune",
		Usage: "delete old raw samples, telemetry and pull requests' runs",
		Description: `Results, conditions, curves, decisions and verdicts stay, so baselines do not change. An AGE is like 90d, 12w
or 1y, or is a date. The store is left as it is, and runs that have not reached it are spared.

   gatehouse prune --older-than 180d --dry-run
   gatehouse prune --telemetry 30d --samples 1y`,
		Flags: projectFlags([]cli.Flag{
			&cli.StringFlag{Name: "older-than", Usage: "delete all three kinds from this `AGE`"},
			&cli.StringFlag{Name: "samples", Usage: "delete raw samples from this `AGE`"},
			&cli.StringFlag{Name: "telemetry", Usage: "delete telemetry's readings from this `AGE`"},
			&cli.StringFlag{Name: "pull-requests", Usage: "delete the runs of pull requests whose last run has this `AGE`"},
			&cli.BoolFlag{Name: "dry-run", Usage: "say what would be deleted, and delete nothing", DisableDefaultText: true},
		}),
		Action: inProject(0, 0, func(c *cli.Context, p *project.Project) error {
			var all, samples, telemetry, pullRequests config.Cutoff
			err := cmp.Or(parse(c, "older-than", &all), parse(c, "samples", &samples), parse(c, "telemetry", &telemetry), parse(c, "pull-requests", &pullRequests))
			if err != nil {
				return err
			}
			if cmp.Or(all, samples, telemetry, pullRequests) == (config.Cutoff{}) {
				return usageError(c, "say what to delete, such as --older-than 180d")
			}
			return p.Prune(c.Context, warehouse.Retention{Samples: time.Time(cmp.Or(samples, all)), Telemetry: time.Time(cmp.Or(telemetry, all)),
				PullRequests: time.Time(cmp.Or(pullRequests, all)), DryRun: c.Bool("dry-run")})
		}),
	}
}
