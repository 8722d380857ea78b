package main

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/urfave/cli/v2"

	"gatehouse/internal/display"
)

func group(title string, commands ...*cli.Command) []*cli.Command {
	for _, command := range commands {
		command.Category = title
	}
	return commands
}

// groupsInOrder lists the groups as they were given, where urfave/cli would sort them by title.
const groupsInOrder = `{{$group := ""}}{{range .VisibleCommands}}{{if ne .Category $group}}{{if $group}}
{{end}}{{$group = .Category}}
   {{.Category}}:{{end}}
     {{printf "%-10s" .Name}}  {{.Usage}}{{end}}`

// withoutRepeats drops the "[ --flag VALUE ]" after a list's flag in the help, which widens every line beside it.
func withoutRepeats(describe cli.FlagStringFunc) cli.FlagStringFunc {
	return func(flag cli.Flag) string {
		names, usage, _ := strings.Cut(describe(flag), "\t")
		names, _, _ = strings.Cut(names, " [ ")
		return names + "\t" + usage
	}
}

var (
	// helpProse matches a description's paragraph of several lines. Those of a list have a gap in them.
	helpProse = regexp.MustCompile(`(?m)^   \S+( \S+)*(\n   \S+( \S+)*)+$`)
	// helpMargin matches what comes before a line's words: its indentation, and a flag or command if it has one.
	helpMargin = regexp.MustCompile(`^ +(\S+( \S+)*  +)?`)
)

// printHelp fits the help to a terminal. The wrapping of urfave/cli leaves out whatever is in a group, and breaks the examples.
func printHelp(w io.Writer, template string, data any) {
	screen, ok := w.(display.Terminal)
	if !ok || screen.Columns() == 0 {
		cli.HelpPrinterCustom(w, template, data, nil)
		return
	}
	var page strings.Builder
	cli.HelpPrinterCustom(&page, template, data, nil)
	joined := helpProse.ReplaceAllStringFunc(page.String(), func(lines string) string { return strings.ReplaceAll(lines, "\n   ", " ") })
	for line := range strings.Lines(joined) {
		if isExample := strings.HasPrefix(line, "      "); !isExample {
			line = wrapAfter(helpMargin.FindString(line), line, screen.Columns())
		}
		fmt.Fprint(w, line)
	}
}

// wrapAfter breaks a line between words, and indents the rest as far as its margin.
func wrapAfter(margin, line string, columns int) string {
	wrapped, used := margin, len(margin)
	for i, word := range strings.Fields(line[len(margin):]) {
		if i > 0 && used+1+len(word) > columns {
			wrapped, used = wrapped+"\n"+strings.Repeat(" ", len(margin)), len(margin)
		} else if i > 0 {
			word = " " + word
		}
		wrapped, used = wrapped+word, used+len(word)
	}
	return wrapped + "\n"
}
