// Package completion writes the scripts with which shells complete commands and flags.
package completion

import (
	"embed"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/template"

	"github.com/urfave/cli/v2"
)

//go:embed *.tmpl
var files embed.FS

var shells = []string{"bash", "zsh", "fish"}

// level is what may follow one command, such as "gatehouse baseline".
type level struct {
	Path, Commands, Flags string
}

// Write writes a script that knows all of the app's words, so that completing never starts the program.
func Write(w io.Writer, shell string, app *cli.App) error {
	if !slices.Contains(shells, shell) {
		return fmt.Errorf("there is no completion for %q: use one of %s", shell, strings.Join(shells, ", "))
	}
	script, err := template.ParseFS(files, shell+".tmpl")
	if err != nil {
		return err
	}
	return script.Execute(w, levels(app.Name, app.VisibleCommands(), app.VisibleFlags()))
}

func levels(path string, commands []*cli.Command, flags []cli.Flag) []level {
	var names []string
	var below []level
	for _, command := range commands {
		names = append(names, command.Name)
		below = append(below, levels(path+" "+command.Name, command.VisibleCommands(), command.VisibleFlags())...)
	}
	options := []string{"--help"}
	for _, flag := range flags {
		options = append(options, "--"+flag.Names()[0])
	}
	slices.Sort(options)
	return append([]level{{path, strings.Join(names, " "), strings.Join(slices.Compact(options), " ")}}, below...)
}
