package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/doctor"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:  "doctor",
		Usage: "check this runner: what it has, which suites can run, what would disturb them",
		Description: `It measures nothing and changes nothing. It exits 2 if a suite in gatehouse.yaml cannot run here.

   gatehouse doctor
   gatehouse doctor --python .venv/bin/python --format json`,
		Flags: []cli.Flag{
			formatFlag("text", "json"),
			&cli.StringFlag{Name: "python", Usage: "look for engines in this `INTERPRETER`'s environment (default: a suite's, or python3)"},
			setting("config", "the settings `FILE` (default: gatehouse.yaml, here or above)"),
		},
		Action: func(c *cli.Context) error {
			if c.NArg() > 0 {
				return usageError(c, "it takes no operands")
			}
			report, err := doctor.Examine(c.Context, doctor.Options{Dir: ".", Config: c.String("config"), Python: c.String("python")})
			if err = show(c, report, err, doctor.Write); err == nil && !report.Ready {
				return exitCode(exitError)
			}
			return err
		},
	}
}
