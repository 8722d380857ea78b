package main

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/post"
	"gatehouse/cmd/internal/project"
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
			outFlag("the `PATH` of the file to write (default: standard output)", project.CheckFile), format,
			pageFlag("also write a self-contained page to this `FILE`"),
			valueFlag("until", "the `TIME` at which the week ends, such as 2026-01-31 (default: now)"),
			switchFlag("post", "also put it in one issue on GitHub, in place of last week's"),
			onlyTestbedFlag(), baseFlag(),
		}, accountFlags()),
		Action: inProject(weekly),
	}
}

func weekly(c *cli.Context, settings *project.Settings, place *project.Place) error {
	var until time.Time
	if err := parseTime(c, "until", &until); err != nil {
		return err
	}
	format, err := formatOf(c, map[string]string{".md": "markdown", ".markdown": "markdown", ".txt": "markdown"}, "html")
	if err != nil {
		return err
	}
	week, err := historyOf(c, settings, place).Week(c.Context, until, webAddressOf(c, settings, place))
	if err != nil {
		return err
	}
	markdown := week.Markdown(post.WeeklyBytes)
	write := func(w io.Writer) error {
		_, err := io.WriteString(w, markdown)
		return err
	}
	if format == "html" {
		write = week.WriteHTML
	}
	if err = cmp.Or(writeOut(c, write), folderOf(c).WriteFile(c.String("html"), week.WriteHTML)); err != nil || !c.Bool("post") {
		return err
	}
	number, err := post.Weekly(c.Context, postingOf(c).For(settings, place), markdown, c.String("html"))
	if err == nil {
		fmt.Fprintf(c.App.ErrWriter, "Posted to issue %d.\n", number)
	}
	return err
}
