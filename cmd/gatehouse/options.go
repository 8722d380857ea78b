package main

import (
	"cmp"
	"encoding"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/git"
	"gatehouse/cmd/internal/grid"
	"gatehouse/cmd/internal/jobs"
	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/serve"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// inProject makes a command's action from one that needs the project.
func inProject(action func(*cli.Context, *project.Project) error) cli.ActionFunc {
	return func(c *cli.Context) error {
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

func optionsOf(c *cli.Context) (project.Options, error) {
	o := project.Options{Dir: ".", Getenv: os.Getenv, Stdin: c.App.Reader, Log: c.App.ErrWriter,
		DB: c.String("db"), DefaultDB: c.String("default-db"), Store: c.String("store"), Config: c.String("config"),
		Commit: c.String("commit"), Branch: c.String("branch"), Base: c.String("base"),
		Testbed: c.String("testbed"), Suite: c.String("suite"), Role: result.Role(c.String("role")),
		Quick: c.Bool("quick"), ReportOnly: optional(c, "report-only"), Paired: optional(c, "paired"),
		Posting: project.Posting{Repository: c.String("repo"), Name: c.String("name"), Author: c.String("author"), ReportURL: c.String("report-url")}}
	for line := range strings.Lines(c.String("results")) {
		if line = strings.TrimSpace(line); line != "" {
			o.Results = append(o.Results, line)
		}
	}
	var pullRequest config.Count
	err := cmp.Or(parse(c, "pull-request", &pullRequest), parseTime(c, "time", &o.Time), parseStrictness(c, &o.Strictness),
		parse(c, "max-attempts", &o.MaxAttempts), parse(c, "max-pairs", &o.MaxPairs), parse(c, "pair-budget", &o.PairBudget),
		parse(c, "when", &o.When), parse(c, "comment", &o.Comment), flagError(c, "role", cmp.Or(o.Role, result.Mainline).Check()))
	o.PullRequest = int(pullRequest)
	if err != nil {
		return o, err
	}
	if err := git.CheckInstalled(o.Dir); err != nil {
		fmt.Fprintln(o.Log, "warning:", err)
	}
	if address := c.String("metrics-listen"); address != "" {
		o.Live = runners.NewLive()
		return o, flagError(c, "metrics-listen", serve.Live(address, o.Live, o.Log))
	}
	return o, nil
}

func optional(c *cli.Context, name string) *bool {
	if !c.IsSet(name) {
		return nil
	}
	return new(c.Bool(name))
}

// parse reads a flag with the same code that reads its key in gatehouse.yaml.
func parse(c *cli.Context, name string, into encoding.TextUnmarshaler) error {
	if value := c.String(name); value != "" {
		return flagError(c, name, into.UnmarshalText([]byte(value)))
	}
	return nil
}

func parseTime(c *cli.Context, name string, into *time.Time) (err error) {
	if value := c.String(name); value != "" {
		*into, err = text.Time(value)
	}
	return flagError(c, name, err)
}

func parseStrictness(c *cli.Context, into *config.Strictness) error {
	for name := range strings.FieldsSeq(strings.ReplaceAll(c.String("also-fail-on"), ",", " ")) {
		var status config.AlsoFailOn
		if err := status.UnmarshalText([]byte(name)); err != nil {
			return flagError(c, "also-fail-on", err)
		}
		into.AlsoFailOn = append(into.AlsoFailOn, status)
	}
	return cmp.Or(parse(c, "threshold", &into.Severity.Low), parse(c, "fail-on", &into.FailOn), parse(c, "confidence", &into.Confidence))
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

func selectionOf(c *cli.Context) (jobs.Selection, error) {
	filter, err := grid.ParseFilter(c.StringSlice("filter"))
	return jobs.Selection{Suites: c.Args().Slice(), Filter: filter, Fresh: c.Bool("fresh")}, flagError(c, "filter", err)
}

// sourceOf names what gave a flag its value: the flag, as --name, or its variable.
func sourceOf(c *cli.Context, name string) string {
	if flag := ownFlag(c.Command, name); flag != nil {
		if value := os.Getenv(variableOf(flag)); value != "" && value == c.String(name) {
			return variableOf(flag)
		}
	}
	return "--" + name
}

// flagError blames a flag for err, if there is one.
func flagError(c *cli.Context, name string, err error) error {
	if err == nil {
		return nil
	}
	return usageError(c, "%s: %w", sourceOf(c, name), err)
}
