package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/verdicts"
	"gatehouse/cmd/internal/writable"
	"gatehouse/gate"
	"gatehouse/gate/render"
)

// standardOutput is what --out takes in place of a file.
const standardOutput = "-"

// outFlag is for a command's own output, and fileFlag for a file that it writes besides.
func outFlag(usage string, check func(path string) error) *cli.StringFlag {
	return checked(valueFlag("out", usage), func(path string) error {
		if path == standardOutput {
			return nil
		}
		return check(path)
	})
}

func fileFlag(name, usage string) cli.Flag { return checked(valueFlag(name, usage), checkFile) }

func folderFlag(name, usage string) cli.Flag { return checked(valueFlag(name, usage), checkFolder) }

func checkFile(path string) error {
	if path == standardOutput {
		return errors.New("it takes a file: for standard output, give --format")
	}
	return writable.File(path)
}

func checkFolder(path string) error {
	if path == standardOutput {
		return errors.New("there are several files to write: name a folder")
	}
	return writable.Folder(path)
}

// checkVerdictFile keeps `gate --json results.json`, written for a switch, from replacing the results.
func checkVerdictFile(path string) error {
	return cmp.Or(checkFile(path), verdicts.CheckReplaceable(path))
}

// formatOf lets the path in --out choose the format, unless --format was given.
func formatOf(c *cli.Context, byExtension map[string]string, otherwise string) string {
	if out := c.String("out"); out != "" && out != standardOutput && !c.IsSet("format") {
		return cmp.Or(byExtension[strings.ToLower(filepath.Ext(out))], otherwise)
	}
	return c.String("format")
}

// writeOut writes to the file that --out names, or else to standard output.
func writeOut(c *cli.Context, p *project.Project, write func(io.Writer) error) error {
	if out := c.String("out"); out != "" && out != standardOutput {
		return p.WriteFile(out, write)
	}
	return write(c.App.Writer)
}

func verdictFlags() []cli.Flag {
	return []cli.Flag{
		formatFlag("text", "json", "markdown"),
		switchFlag("all", "list every series in text, not just those that need a look"),
		fileFlag("html", "write a self-contained report to this `FILE`, with JSON and CSV beside it"),
		checked(valueFlag("json", "write the verdict to this `FILE`, for post and report"), checkVerdictFile),
		reportOnlyFlag(),
	}
}

func textOptions(c *cli.Context) render.TextOptions {
	options := render.TextOptions{All: c.Bool("all")}
	if out, ok := c.App.Writer.(*os.File); ok && term.IsTerminal(int(out.Fd())) {
		options.Color = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		options.Width, _, _ = term.GetSize(int(out.Fd()))
	}
	return options
}

// finish prints a verdict, writes its files, and returns its exit code as an error.
func finish(c *cli.Context, p *project.Project, v *gate.Verdict, usual verdicts.Files, text render.TextOptions) error {
	if _, err := present(c, p, v, usual, text); err != nil {
		return err
	}
	return exitFor(v)
}

func present(c *cli.Context, p *project.Project, v *gate.Verdict, usual verdicts.Files, text render.TextOptions) (files verdicts.Files, err error) {
	files = verdicts.Files{HTML: cmp.Or(c.String("html"), usual.HTML), JSON: cmp.Or(c.String("json"), usual.JSON)}
	if files != (verdicts.Files{}) || c.String("format") == "json" {
		verdicts.Illustrate(c.Context, p, v)
	}
	switch c.String("format") {
	case "json":
		err = verdicts.WriteJSON(c.App.Writer, v)
	case "markdown":
		_, err = io.WriteString(c.App.Writer, render.Markdown(v, render.MarkdownOptions{}))
	default:
		err = render.Text(c.App.Writer, v, text)
	}
	if err != nil {
		return files, err
	}
	return files, verdicts.WriteFiles(p, v, files)
}

func exitFor(v *gate.Verdict) error {
	switch {
	case v.Outcome == gate.Remeasure:
		return exitCode(exitRemeasure)
	case v.Outcome == gate.Fail && !v.ReportOnly:
		return exitCode(exitRegression)
	}
	return nil
}

func printJSON(c *cli.Context, value any) error {
	encoder := json.NewEncoder(c.App.Writer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	return encoder.Encode(value)
}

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
