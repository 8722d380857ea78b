package main

import (
	"cmp"
	"io"
	"os"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/verdicts"
	"gatehouse/gate"
	"gatehouse/gate/render"
	"gatehouse/internal/display"
	"gatehouse/internal/secrets"
)

func verdictFlags() []cli.Flag {
	return []cli.Flag{
		formatFlag("text", "json", "markdown", "junit"),
		switchFlag("all", "list every series in text, not just those that need a look"),
		pageFlag("write a self-contained report to this `FILE`, with JSON, CSV and JUnit XML beside it"),
		checked(valueFlag("json", "write the verdict to this `FILE`, for post and report"), checkVerdictFile),
		reportOnlyFlag(),
	}
}

// terminal is a display.Terminal, to which tables fit themselves.
type terminal struct{ *os.File }

func (t terminal) Columns() int {
	width, _, _ := term.GetSize(int(t.Fd()))
	return max(width, 0)
}

func outputTo(file *os.File) io.Writer {
	if term.IsTerminal(int(file.Fd())) {
		return terminal{file}
	}
	return file
}

func textOptions(c *cli.Context) render.TextOptions {
	options := render.TextOptions{All: c.Bool("all") || c.Command.Name == "compare" && !c.IsSet("all")}
	if out, ok := c.App.Writer.(terminal); ok {
		options.Color = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		options.Width = out.Columns()
	}
	return options
}

// present prints a verdict, and writes it to the files that the flags name, or else to the usual ones.
func present(c *cli.Context, settings *project.Settings, place *project.Place, storage *project.Storage, v *gate.Verdict, usual verdicts.Files) (files verdicts.Files, err error) {
	files = verdicts.Files{HTML: cmp.Or(c.String("html"), usual.HTML), JSON: cmp.Or(c.String("json"), usual.JSON)}
	if files != (verdicts.Files{}) || c.String("format") == "json" {
		verdicts.Illustrate(c.Context, logOf(c), storage, v, webAddressOf(c, settings, place))
	}
	secrets.MaskAll(v) // which may quote what an earlier version stored
	switch c.String("format") {
	case "json":
		err = verdicts.WriteJSON(c.App.Writer, v)
	case "junit":
		err = render.JUnit(c.App.Writer, v)
	case "markdown":
		_, err = io.WriteString(c.App.Writer, render.Markdown(v, render.MarkdownOptions{}))
	default:
		err = render.Text(c.App.Writer, v, textOptions(c))
	}
	if err != nil {
		return files, err
	}
	return files, verdicts.WriteFiles(folderOf(c), v, files)
}

func exitFor(v *gate.Verdict) error {
	switch {
	case v.Outcome == gate.Remeasure, v.Outcome == gate.Undecided && !v.ReportOnly:
		return exitCode(exitUndecided)
	case v.Outcome == gate.Fail && !v.ReportOnly:
		return exitCode(exitRegression)
	}
	return nil
}

func printJSON(c *cli.Context, value any) error { return display.WriteJSON(c.App.Writer, value, " ") }

// show prints what a job returned, as JSON or through its text listing.
func show[T any](c *cli.Context, value T, err error, text func(io.Writer, T) error) error {
	switch {
	case err != nil:
		return err
	case c.String("format") == "json":
		return printJSON(c, value)
	}
	return text(c.App.Writer, value)
}
