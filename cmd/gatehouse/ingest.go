package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/jobs"
)

func ingestCommand() *cli.Command {
	return &cli.Command{
		Name: "ingest", ArgsUsage: "FILE...",
		Usage: "store results that other tools produced",
		Description: `It recognises nccl-tests logs, rccl-tests CSV, plain CSV and gatehouse's own JSON by their content.
"-" is standard input. Either all the files are stored or none, and storing one twice changes nothing.

   gatehouse ingest all_reduce.log
   gatehouse ingest --commit v1.4.0 --testbed dgx-h100 old/*.log`,
		Flags: projectFlags(placeFlags(), []cli.Flag{suiteFlag()}),
		Action: inProject(1, -1, func(c *cli.Context, p *jobs.Project) error {
			return p.Ingest(c.Context, c.Args().Slice())
		}),
	}
}
