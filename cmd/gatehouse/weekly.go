package main

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/history"
	"gatehouse/cmd/internal/mainline"
	"gatehouse/cmd/internal/project"
)

func weeklyCommand() *cli.Command {
	format := formatFlag("markdown", "html").(*cli.StringFlag)
	format.DefaultText = "markdown, but html for an --out that does not end in .md"
	return &cli.Command{
		Name:  "weekly",
		Usage: "report on main's last seven days, in Markdown or as a page",
		Description: `It gives each suite's trend, the regressions and what became of them, improvements, slow drift, the
noisiest benchmarks, what went silent, and how often the gate went red.

   gatehouse report weekly
   gatehouse report weekly --out weekly.html
   gatehouse report weekly --post --html weekly.html`,
		Flags: projectFlags([]cli.Flag{
			&cli.StringFlag{Name: "out", Usage: "the `FILE` to write (default: standard output)"}, format,
			&cli.StringFlag{Name: "html", Usage: "also write a self-contained page to this `FILE`"},
			&cli.StringFlag{Name: "time", Usage: "the `TIME` at which the week ends, such as 2026-01-31 (default: now)"},
			&cli.BoolFlag{Name: "post", Usage: "also put it in one issue on GitHub, in place of last week's", DisableDefaultText: true},
			setting("report-url", "the `URL` of the page, for the issue to link to"),
			testbedFlag(), baseFlag(),
		}, accountFlags()),
		Action: inProject(0, 0, weekly),
	}
}

func weekly(c *cli.Context, p *project.Project) error {
	week, err := history.Week(c.Context, p)
	if err != nil {
		return err
	}
	out, markdown := c.String("out"), week.Markdown(mainline.WeeklyBytes)
	write := func(w io.Writer) error {
		_, err := io.WriteString(w, markdown)
		return err
	}
	namesText := out == "" || slices.Contains([]string{".md", ".markdown", ".txt"}, strings.ToLower(filepath.Ext(out)))
	if c.String("format") == "html" || !c.IsSet("format") && !namesText {
		write = week.WriteHTML
	}
	if out == "" {
		err = write(c.App.Writer)
	}
	if err = cmp.Or(err, p.WriteFile(out, write), p.WriteFile(c.String("html"), week.WriteHTML)); err != nil || !c.Bool("post") {
		return err
	}
	number, err := mainline.PostWeekly(c.Context, p, markdown, c.String("html"))
	if err == nil {
		fmt.Fprintf(c.App.ErrWriter, "Posted to issue %d.\n", number)
	}
	return err
}
