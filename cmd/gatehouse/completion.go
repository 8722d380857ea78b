package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/completion"
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", ArgsUsage: "SHELL",
		Usage: "print the completion script for bash, zsh or fish",
		Description: `"make install" and the release archive bring these scripts along.

   source <(gatehouse completion bash)`,
		Action: func(c *cli.Context) error {
			return completion.Write(c.App.Writer, c.Args().First(), c.App)
		},
	}
}
