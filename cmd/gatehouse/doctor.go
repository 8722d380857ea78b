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
			valueFlag("python", "look for engines in this `INTERPRETER`'s environment (default: a suite's, or python3)"),
			storeFlag(), configFlag(),
		},
		Action: func(c *cli.Context) error {
			report, err := doctor.Examine(c.Context, doctor.Options{Dir: ".", Config: c.String("config"), Python: c.String("python"), Store: c.String("store")})
			if err = show(c, report, err, doctor.Write); err == nil && !report.Ready {
				return exitCode(exitError)
			}
			return err
		},
	}
}
