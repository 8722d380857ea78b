package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/history"
	"gatehouse/cmd/internal/mainline"
	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/writable"
)

func weeklyCommand() *cli.Command {
	format := formatFlag("markdown", "html")
	format.DefaultText = "markdown, but html for an --out that does not end in .md"
	return &cli.Command{
		Name:  "weekly",
		Usage: "report on main's last seven days, in Markdown or as a page",
		Description: `It gives each suite's trend, the regressions and what became of them, improvements, slow drift, the
noisiest benchmarks, what went silent, and how often the gate went red.

   gatehouse report weekly
   gatehouse report weekly --until 2026-01-31 --out weekly.html
   gatehouse report weekly --post --html weekly.html`,
		Flags: projectFlags([]cli.Flag{
			outFlag("the `PATH` of the file to write (default: standard output)", writable.File), format,
			pageFlag("also write a self-contained page to this `FILE`"),
			valueFlag("until", "the `TIME` at which the week ends, such as 2026-01-31 (default: now)"),
			switchFlag("post", "also put it in one issue on GitHub, in place of last week's"),
			onlyTestbedFlag(), baseFlag(),
		}, accountFlags()),
		Action: inProject(weekly),
	}
}

func weekly(c *cli.Context, p *project.Project) error {
	if err := parseTime(c, "until", &p.Time); err != nil {
		return err
	}
	format, err := formatOf(c, map[string]string{".md": "markdown", ".markdown": "markdown", ".txt": "markdown"}, "html")
	if err != nil {
		return err
	}
	week, err := history.Week(c.Context, p)
	if err != nil {
		return err
	}
	markdown := week.Markdown(mainline.WeeklyBytes)
	write := func(w io.Writer) error {
		_, err := io.WriteString(w, markdown)
		return err
	}
	if format == "html" {
		write = week.WriteHTML
	}
	if err = cmp.Or(writeOut(c, p, write), p.WriteFile(c.String("html"), week.WriteHTML)); err != nil || !c.Bool("post") {
		return err
	}
	number, err := mainline.PostWeekly(c.Context, p, markdown, c.String("html"))
	if err == nil {
		fmt.Fprintf(c.App.ErrWriter, "Posted to issue %d.\n", number)
	}
	return err
}
