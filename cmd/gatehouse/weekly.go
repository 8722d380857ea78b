package main

import (
	"fmt"
	"io"
	"time"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/jobs"
	"gatehouse/cmd/internal/mainline"
)

func weeklyCommand() *cli.Command {
	return &cli.Command{
		Name:  "weekly",
		Usage: "report in Markdown on main's last seven days",
		Description: `It lists the open regressions, the week's steps and any drift, and says how often the gate went red.

   gatehouse report weekly
   gatehouse report weekly --post`,
		Flags: projectFlags([]cli.Flag{
			&cli.StringFlag{Name: "out", Usage: "the `FILE` to write (default: standard output)"},
			&cli.BoolFlag{Name: "post", Usage: "also put it in one issue on GitHub, in place of last week's", DisableDefaultText: true},
			testbedFlag(), baseFlag(),
		}, accountFlags()),
		Action: inProject(0, 0, func(c *cli.Context, p *jobs.Project) error {
			report, err := mainline.Weekly(c.Context, p, time.Now())
			if err != nil {
				return err
			}
			write := func(w io.Writer) error {
				_, err := io.WriteString(w, report)
				return err
			}
			if c.String("out") == "" {
				err = write(c.App.Writer)
			} else {
				err = p.WriteFile(c.String("out"), write)
			}
			if err != nil || !c.Bool("post") {
				return err
			}
			number, err := mainline.PostWeekly(c.Context, p, report)
			if err == nil {
				fmt.Fprintf(c.App.ErrWriter, "Posted to issue %d.\n", number)
			}
			return err
		}),
	}
}
