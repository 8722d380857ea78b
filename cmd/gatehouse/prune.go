package main

import (
	"maps"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/project"
	"gatehouse/internal/display"
	"gatehouse/warehouse"
)

func pruneCommand() *cli.Command {
	return &cli.Command{
		Name: "prune", ArgsUsage: "[samples|telemetry|pull-requests...]",
		Usage: "delete old raw samples, telemetry and pull requests' runs",
		Description: `It deletes the kinds that you name, or else all three. A pull request's runs go by the age of its last.
Results, conditions, curves, decisions and verdicts stay, so baselines do not change. The store is left as
it is, and runs that have not reached it are spared.

   gatehouse prune --older-than 180d --dry-run
   gatehouse prune --older-than 30d telemetry pull-requests`,
		Flags: projectFlags([]cli.Flag{
			valueFlag("older-than", "delete what is older than this `AGE`, such as 90d, 12w or 1y, or than this date"),
			switchFlag("dry-run", "say what would be deleted, and delete nothing"),
		}),
		Action: withStorage(func(c *cli.Context, storage *project.Storage) error {
			retention, err := retentionOf(c)
			if err != nil {
				return err
			}
			return storage.Prune(c.Context, retention)
		}),
	}
}

func retentionOf(c *cli.Context) (warehouse.Retention, error) {
	keep := warehouse.Retention{DryRun: c.Bool("dry-run")}
	if c.String("older-than") == "" {
		return keep, usageError(c, "say what to delete, such as --older-than 180d")
	}
	var cutoff config.Cutoff
	if err := parse(c, "older-than", &cutoff); err != nil {
		return keep, err
	}
	cutoffs := map[string]*time.Time{"samples": &keep.Samples, "telemetry": &keep.Telemetry, "pull-requests": &keep.PullRequests}
	known, kinds := slices.Sorted(maps.Keys(cutoffs)), c.Args().Slice()
	if len(kinds) == 0 {
		kinds = known
	}
	for _, kind := range kinds {
		if cutoffs[kind] == nil {
			return keep, usageError(c, "%q is nothing that can be pruned: %s", kind, display.Hint(kind, known))
		}
		*cutoffs[kind] = time.Time(cutoff)
	}
	return keep, nil
}
