package main

import (
	"encoding"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/serve"
	"gatehouse/internal/spelling"
	"gatehouse/internal/text"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

// setting is a flag that the variable GATEHOUSE_<NAME> can set too.
func setting(name, usage string) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage, EnvVars: variable(name)}
}

func toggle(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, EnvVars: variable(name), DisableDefaultText: true}
}

func variable(flag string) []string {
	return []string{"GATEHOUSE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))}
}

func projectFlags(more ...[]cli.Flag) []cli.Flag {
	return append(slices.Concat(more...),
		setting("db", "the warehouse `FILE` (default: .gatehouse/results.duckdb)"),
		setting("store", "the fleet's shared `STORE`: s3://BUCKET/PREFIX, a folder, or none"),
		setting("config", "the settings `FILE` (default: gatehouse.yaml, here or above)"),
		// The Action sets this, so that gatehouse.yaml still outranks its choice.
		&cli.StringFlag{Name: "default-db", EnvVars: variable("default-db"), Hidden: true})
}

func testbedFlag() cli.Flag {
	return setting("testbed", "a `NAME` for this kind of hardware (default: from its GPUs and CPU)")
}

func baseFlag() cli.Flag {
	return setting("base", "the `BRANCH` that changes are compared with (default: the repository's main branch)")
}

func pullRequestFlag() cli.Flag {
	return setting("pull-request", "the pull request's `NUMBER` (default: from GitHub Actions)")
}

func placeFlags() []cli.Flag {
	return []cli.Flag{
		setting("commit", "the `COMMIT` that was measured (default: from git)"),
		setting("branch", "its `BRANCH` (default: from git or GitHub Actions)"),
		baseFlag(), pullRequestFlag(), testbedFlag(),
		setting("time", "the `TIME` of the measurement, such as 2026-01-31T09:30:00Z"),
		setting("role", "the runs' `ROLE`: mainline, candidate, reference or experiment (default: by the branch)"),
	}
}

func suiteFlag() cli.Flag {
	return setting("suite", "the `NAME` of the suite that the files belong to (default: by their format)")
}

func quickFlag() cli.Flag { return toggle("quick", "use each suite's small size, which takes seconds") }

func strictnessFlags() []cli.Flag {
	return []cli.Flag{
		setting("threshold", "the `PERCENT` worse at which a regression starts (default: 5%)"),
		setting("fail-on", "the mildest `SEVERITY` that is red: low, medium, high, critical or never (default: low)"),
		setting("also-fail-on", "make these `STATUSES` red too: missing, unstable, or missing,unstable"),
		confidenceFlag(),
	}
}

func confidenceFlag() cli.Flag {
	return setting("confidence", "the `LEVEL` of the intervals (default: 95%)")
}

func metricsFlag() cli.Flag {
	return setting("metrics-listen", "serve live training figures and telemetry to Prometheus at this `ADDRESS`, such as 127.0.0.1:9400")
}

func attemptsFlag(usual string) cli.Flag {
	return setting("max-attempts", "measure a doubtful series up to `N` times in all (default: "+usual+")")
}

func pairFlags() []cli.Flag {
	return []cli.Flag{
		setting("max-pairs", "alternate with the base commit up to `N` times (default: 120)"),
		setting("pair-budget", "and for up to this `TIME` (default: 15m)"),
	}
}

func selectorFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "metric", Usage: "only series of this `METRIC`"},
		&cli.StringSliceFlag{Name: "param", Usage: "only series with this `NAME=VALUE`; may be repeated"},
	}
}

func selectorOf(c *cli.Context, benchmark string) (result.Selector, error) {
	selector := result.Selector{Benchmark: benchmark, Metric: c.String("metric")}
	for _, param := range c.StringSlice("param") {
		name, value, ok := strings.Cut(param, "=")
		if !ok {
			return selector, usageError(c, "--param %s: write NAME=VALUE", param)
		}
		if selector.Params == nil {
			selector.Params = result.Params{}
		}
		selector.Params[name] = value
	}
	return selector, nil
}

func formatFlag(formats ...string) cli.Flag {
	return &cli.StringFlag{Name: "format", Value: formats[0], Usage: "the output's `FORMAT`: " + strings.Join(formats, ", "),
		Action: func(c *cli.Context, format string) error {
			if !slices.Contains(formats, format) {
				return usageError(c, "there is no format %q: %s", format, spelling.Hint(format, formats))
			}
			return nil
		}}
}

// parse reads a flag with the same code that reads its key in gatehouse.yaml.
func parse(c *cli.Context, name string, into encoding.TextUnmarshaler) error {
	if value := c.String(name); value != "" {
		if err := into.UnmarshalText([]byte(value)); err != nil {
			return usageError(c, "--%s: %w", name, err)
		}
	}
	return nil
}

func optional(c *cli.Context, name string) *bool {
	if !c.IsSet(name) {
		return nil
	}
	return new(c.Bool(name))
}

// inProject makes a command's action from one that needs the project. It takes
// from fewest to most operands; a negative most is no limit.
func inProject(fewest, most int, action func(*cli.Context, *project.Project) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		if c.NArg() < fewest || most >= 0 && c.NArg() > most {
			return usageError(c, "it is used as: %s %s", c.Command.HelpName, c.Command.ArgsUsage)
		}
		options, err := optionsOf(c)
		if err != nil {
			return err
		}
		p, err := project.Open(c.Context, options)
		if err != nil {
			return err
		}
		return action(c, p)
	}
}

func optionsOf(c *cli.Context) (o project.Options, err error) {
	o = project.Options{Dir: ".", Getenv: os.Getenv, Stdin: c.App.Reader, Log: c.App.ErrWriter,
		DB: c.String("db"), Store: c.String("store"), Config: c.String("config"), Commit: c.String("commit"), Branch: c.String("branch"), Base: c.String("base"),
		Testbed: c.String("testbed"), Suite: c.String("suite"), Role: result.Role(c.String("role")),
		DefaultDB: c.String("default-db"),
		Posting:   project.Posting{Repository: c.String("repo"), Name: c.String("name"), Author: c.String("author"), ReportURL: c.String("report-url")},
		Quick:     c.Bool("quick"), ReportOnly: optional(c, "report-only"), Paired: optional(c, "paired")}
	var pullRequest config.Count
	for name, into := range map[string]encoding.TextUnmarshaler{
		"pull-request": &pullRequest, "max-attempts": &o.MaxAttempts, "max-pairs": &o.MaxPairs, "pair-budget": &o.PairBudget,
		"threshold": &o.Strictness.Severity.Low, "fail-on": &o.Strictness.FailOn, "confidence": &o.Strictness.Confidence,
		"when": &o.When, "comment": &o.Comment,
	} {
		if err := parse(c, name, into); err != nil {
			return o, err
		}
	}
	o.PullRequest = int(pullRequest)
	for line := range strings.Lines(c.String("results")) {
		if line = strings.TrimSpace(line); line != "" {
			o.Results = append(o.Results, line)
		}
	}
	for name := range strings.FieldsSeq(strings.ReplaceAll(c.String("also-fail-on"), ",", " ")) {
		var status config.AlsoFailOn
		if err := status.UnmarshalText([]byte(name)); err != nil {
			return o, usageError(c, "--also-fail-on: %w", err)
		}
		o.Strictness.AlsoFailOn = append(o.Strictness.AlsoFailOn, status)
	}
	if when := c.String("time"); when != "" {
		if o.Time, err = text.Time(when); err != nil {
			return o, usageError(c, "--time: %w", err)
		}
	}
	if address := c.String("metrics-listen"); address != "" {
		o.Live = runners.NewLive()
		if err := serve.Live(address, o.Live, o.Log); err != nil {
			return o, fmt.Errorf("--metrics-listen: %w", err)
		}
	}
	return o, nil
}
