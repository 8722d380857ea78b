package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/urfave/cli/v2"

	"gatehouse/internal/display"
)

// commandHint is for a name that parent has no command of. It may be one of another parent's.
func commandHint(app *cli.App, parent *cli.Command, name string) string {
	lines := map[string]string{}
	for _, command := range app.Commands {
		lines[command.Name] = app.Name + " " + command.Name
		for _, subcommand := range command.Subcommands {
			lines[subcommand.Name] = lines[command.Name] + " " + subcommand.Name
		}
	}
	own := commandNames(parent.Subcommands)
	if meant := display.Nearest(name, slices.Concat(own, slices.Sorted(maps.Keys(lines)))); meant != "" && !slices.Contains(own, meant) {
		return fmt.Sprintf("did you mean %q?", lines[meant])
	}
	return display.Hint(name, own)
}

// flagsElsewhere gives, for what other tools call a flag, its name here.
var flagsElsewhere = map[string]string{
	"port": "listen", "p": "listen", "host": "listen", "bind": "listen", "addr": "listen", "address": "listen",
	"output": "out", "o": "out", "database": "db", "warehouse": "db",
}

// flagMeant returns the command's flag that an unknown one probably stands for, or "".
func flagMeant(app *cli.App, command *cli.Command, name string) string {
	known := []string{"help"}
	for _, flag := range command.VisibleFlags() {
		known = append(known, flag.Names()[0])
	}
	switch here := flagsElsewhere[name]; {
	case slices.Contains(known, here):
		return here
	case findFlag(app.Commands, name) != nil: // another command's flag is no slip
		return ""
	}
	return display.Nearest(name, known)
}
