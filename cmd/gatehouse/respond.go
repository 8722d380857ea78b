package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/verdicts"
)

func respondCommand() *cli.Command {
	return &cli.Command{
		Name:  "respond",
		Usage: "in GitHub Actions, post a fork's verdict or answer the label that accepts a slowdown",
		Description: `It is for a workflow that has a write token and runs none of a pull request's code; gatehouse init writes one.
On workflow_run it checks a fork's verdict, holds it to this checkout's settings and posts it, or ends a status
that a job left pending. On pull_request_target it accepts a slowdown, or withdraws that, as the label says.

   gatehouse respond
   gatehouse respond --name "gatehouse (h100)"`,
		Flags: projectFlags(postingFlags(), strictnessFlags(), []cli.Flag{reportOnlyFlag()}),
		Action: func(c *cli.Context) error {
			options, err := optionsOf(c)
			if err != nil {
				return err
			}
			return verdicts.Respond(c.Context, options)
		},
	}
}
