package main

import (
	"cmp"
	"os"
	"reflect"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/jobs"
	"gatehouse/runners/grid"
	"gatehouse/runners/strictyaml"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

func optional(c *cli.Context, name string) *bool {
	if !c.IsSet(name) {
		return nil
	}
	return new(c.Bool(name))
}

// parse reads a flag with the same code that reads its key in gatehouse.yaml.
func parse(c *cli.Context, name string, into any) error { return parseAs(c, name, "", into) }

func parseAs(c *cli.Context, name string, form strictyaml.Form, into any) error {
	if value := c.String(name); value != "" {
		return flagError(c, name, form.Set(reflect.ValueOf(into).Elem(), value))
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
	return cmp.Or(parseAs(c, "threshold", strictyaml.Percent, &into.Severity.Low), parse(c, "fail-on", &into.FailOn), parse(c, "confidence", &into.Confidence))
}

func selectorOf(c *cli.Context, benchmark string) (result.Selector, error) {
	params, err := paramsOf(c, "param")
	return result.Selector{Benchmark: benchmark, Params: params, Metric: c.String("metric")}, err
}

func paramsOf(c *cli.Context, flag string) (params result.Params, err error) {
	for _, param := range c.StringSlice(flag) {
		name, value, ok := strings.Cut(param, "=")
		if !ok {
			return nil, usageError(c, "--%s %s: write NAME=VALUE", flag, param)
		}
		if params == nil {
			params = result.Params{}
		}
		params[name] = value
	}
	return params, nil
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
