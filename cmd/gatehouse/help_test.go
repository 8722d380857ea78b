package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
)

type narrowTerminal struct{ strings.Builder }

func (*narrowTerminal) Columns() int { return 80 }

func TestTheHelpGroupsTheCommands(t *testing.T) {
	_, help, _ := runHere("--help")
	wantParts(t, help, "COMMANDS:\n   Gate pull requests:\n     init        write", "\n\n   Judge results:\n     gate        judge")
}

func TestTheHelpFitsATerminalAndKeepsItsExamples(t *testing.T) {
	for name, command := range everyCommand() {
		var screen narrowTerminal
		var piped strings.Builder
		printHelp(&screen, cli.CommandHelpTemplate, command)
		printHelp(&piped, cli.CommandHelpTemplate, command)
		if !slices.Equal(strings.Fields(screen.String()), strings.Fields(piped.String())) {
			t.Errorf("%s has other words on a terminal:\n%s", name, &screen)
		}
		examples := helpExample.FindAllString(command.Description, -1)
		wantParts(t, screen.String(), examples...)
		for line := range strings.SplitSeq(screen.String(), "\n") {
			if len(line) > 80 && !slices.Contains(examples, line[3:]) {
				t.Errorf("%s has the line %q", name, line)
			}
		}
	}
}
