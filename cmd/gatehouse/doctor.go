package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/doctor"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:  "doctor",
		Usage: "check this runner: what it has, which suites can run, what would disturb them",
		Description: `It measures nothing and changes nothing. It exits 2 if a suite in gatehouse.yaml cannot run here, or
the store cannot be read.

   gatehouse doctor
   gatehouse doctor --python .venv/bin/python --format json`,
		Flags: []cli.Flag{
			formatFlag("text", "json"),
			&cli.StringFlag{Name: "python", Usage: "look for engines in this `INTERPRETER`'s environment (default: a suite's, or python3)"},
			setting("store", "the fleet's shared `STORE`: s3://BUCKET/PREFIX, a folder, or none"),
			setting("config", "the settings `FILE` (default: gatehouse.yaml, here or above)"),
		},
		Action: func(c *cli.Context) error {
			if c.NArg() > 0 {
				return usageError(c, "it takes no operands")
			}
			report, err := doctor.Examine(c.Context, doctor.Options{Dir: ".", Config: c.String("config"), Python: c.String("python"), Store: c.String("store")})
			if err = show(c, report, err, doctor.Write); err == nil && !report.Ready {
				return exitCode(exitError)
			}
			return err
		},
	}
}
