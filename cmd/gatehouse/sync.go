package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse"
)

func syncCommand() *cli.Command {
	return &cli.Command{
		Name:  "sync",
		Usage: "exchange runs, decisions and verdicts with the fleet's store",
		Description: `It fetches all that the warehouse lacks, and uploads all that the store does. Other commands do as much of
that as they need on their own. docs/fleet.md says how to set a store up.

   gatehouse sync --store s3://perf/gatehouse
   gatehouse sync --testbed dgx-h100
   gatehouse sync --compact`,
		Flags: projectFlags([]cli.Flag{
			onlyTestbedFlag(),
			switchFlag("upload-only", "fetch nothing"),
			switchFlag("fetch-only", "write nothing to the store"),
			switchFlag("compact", "upload, then merge the store's small files; fetch nothing"),
			switchFlag("full", "list the whole store again, and upload whatever it has lost"),
		}),
		Action: withStorage(func(c *cli.Context, storage *project.Storage) error {
			switch upload := c.Bool("upload-only") || c.Bool("compact"); {
			case upload && (c.Bool("full") || c.Bool("fetch-only")):
				return usageError(c, "--full and --fetch-only fetch, and --upload-only and --compact do not: run one after the other")
			case upload:
				return storage.Upload(c.Context, c.Bool("compact"))
			}
			return storage.Sync(c.Context, warehouse.SyncOptions{Full: c.Bool("full"), FetchOnly: c.Bool("fetch-only")})
		}),
	}
}
