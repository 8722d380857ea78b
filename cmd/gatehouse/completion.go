package main

import (
	"embed"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/template"

	"github.com/urfave/cli/v2"
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", ArgsUsage: "SHELL",
		Usage: "print the completion script for bash, zsh or fish",
		Description: `"make install" and the release archive bring these scripts along.

   source <(gatehouse completion bash)`,
		Action: func(c *cli.Context) error {
			return writeCompletion(c.App.Writer, c.Args().First(), c.App)
		},
	}
}

//go:embed completion/*.tmpl
var completionScripts embed.FS

var shells = []string{"bash", "zsh", "fish"}

// completionLevel is what may follow one command, such as "gatehouse baseline".
type completionLevel struct {
	Path, Commands, Flags string
}

// writeCompletion writes a script that knows all of the app's words, so that completing never starts the program.
func writeCompletion(w io.Writer, shell string, app *cli.App) error {
	if !slices.Contains(shells, shell) {
		return fmt.Errorf("there is no completion for %q: use one of %s", shell, strings.Join(shells, ", "))
	}
	script, err := template.ParseFS(completionScripts, "completion/"+shell+".tmpl")
	if err != nil {
		return err
	}
	return script.Execute(w, completionLevels(app.Name, app.VisibleCommands(), app.VisibleFlags()))
}

func completionLevels(path string, commands []*cli.Command, flags []cli.Flag) []completionLevel {
	var names []string
	var below []completionLevel
	for _, command := range commands {
		names = append(names, command.Name)
		below = append(below, completionLevels(path+" "+command.Name, command.VisibleCommands(), command.VisibleFlags())...)
	}
	options := []string{"--help"}
	for _, flag := range flags {
		options = append(options, "--"+flag.Names()[0])
	}
	slices.Sort(options)
	return append([]completionLevel{{path, strings.Join(names, " "), strings.Join(slices.Compact(options), " ")}}, below...)
}
