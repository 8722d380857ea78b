package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/completion"
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", ArgsUsage: "bash|zsh|fish",
		Usage: "print a shell's completion script",
		Description: `"make install" and the release archive bring these scripts along.

   source <(gatehouse completion bash)`,
		Action: func(c *cli.Context) error {
			return completion.Write(c.App.Writer, c.Args().First(), c.App)
		},
	}
}
