package main

import (
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/profile"
	"gatehouse/cmd/internal/project"
	"gatehouse/internal/display"
)

func profileCommand() *cli.Command {
	return &cli.Command{
		Name: "profile", ArgsUsage: "[-- COMMAND...]",
		Usage: "record GPU, network and host telemetry around any command, and explain its slow steps",
		Description: `The command keeps its streams, its signals and its exit code; the summary goes to standard error.
Step times are read from the logs of Megatron-LM, torchtitan, Hugging Face's Trainer and MLPerf.
With --merge it runs nothing, and shows the nodes of one job together: from their reports, or from the warehouse.

   gatehouse profile --report-path report.json --metrics-path metrics.prom -- torchrun --nproc-per-node 8 train.py
   gatehouse profile --merge node*.json
   gatehouse profile --merge --job 81234`,
		Flags: projectFlags([]cli.Flag{
			checked(setting("report-path", "write the findings and the readings to this JSON `FILE`"), fileOf("json")),
			checked(setting("metrics-path", "write Prometheus metrics to this `FILE`"), fileOf("prometheus")),
			setting("sample-interval", "the `DURATION` between readings (default: 1s)"),
			setting("job", "the `ID` that the nodes of one job share (default: from Slurm, PBS, LSF, torchrun or GitHub Actions)"),
			setting("node", "this node's `NAME` (default: the host's)"),
			switchFlag("merge", "show the reports that are named, or the stored profiles of --job, as one"),
			formatFlag("text", "json"),
		}, placeFlags()),
		Action: inProject(func(c *cli.Context, p *project.Project) error {
			files := profile.Files{Report: c.String("report-path"), Metrics: c.String("metrics-path")}
			switch merge := c.Bool("merge"); {
			case merge && c.NArg() == 0 && c.String("job") == "":
				return usageError(c, "--merge needs the nodes' reports, or --job")
			case merge:
				report, err := profile.MergeJob(c.Context, p, c.String("job"), c.Args().Slice())
				if err == nil {
					err = profile.WriteFiles(p, report, files)
				}
				return show(c, report, err, profile.WriteSummary)
			case c.NArg() == 0:
				return usageError(c, "there is no command to profile: put it after --, or give --merge")
			case c.String("format") != "text":
				return usageError(c, "standard output is the command's: for JSON, give --report-path")
			}
			return recordProfile(c, p, files)
		}),
	}
}

func recordProfile(c *cli.Context, p *project.Project, files profile.Files) error {
	var interval config.Duration
	if err := parse(c, "sample-interval", &interval); err != nil {
		return err
	}
	options := profile.Options{Command: c.Args().Slice(), Node: c.String("node"), Interval: time.Duration(interval)}
	code, err := profile.Run(c.Context, p, options, c.String("job"), files)
	if code == 0 {
		return err
	}
	if err != nil {
		fmt.Fprintln(c.App.ErrWriter, "gatehouse: "+display.Clean(err.Error()))
	}
	return exitCode(code)
}
