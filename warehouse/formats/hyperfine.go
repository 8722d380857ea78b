package formats

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/result"
)

func isHyperfineReport(record jsontree.Value) bool {
	first := record.Get("results").First()
	return first.Has("command") && (first.Has("mean") || first.Has("times") || first.Has("measurements") || first.Has("summary"))
}

// hyperfineCommands tells apart commands that are spelt alike, and differ in their --prepare.
type hyperfineCommands map[string]int

func (seen hyperfineCommands) series(command string, params result.Params) result.Series {
	key := result.Series{Benchmark: command, Params: params}.Key()
	if seen[key]++; seen[key] > 1 {
		params = withParam(params, "instance", strconv.Itoa(seen[key]))
	}
	return result.Series{Benchmark: command, Params: params, Metric: "time"}
}

// addBeside adds a figure that is shown beside the time, and not judged.
func addBeside(b *runBuilder, time result.Series, metric, unit string, value *float64) {
	time.Metric = metric
	if value != nil {
		b.add(result.Result{Series: time, Unit: unit, Value: value, Restates: "time"})
	}
}

// fillFromHyperfine reads the lists of version 1, and the "measurements" and "summary" of version 2.
func fillFromHyperfine(_ *input, report jsontree.Value, b *runBuilder) {
	b.note("hyperfine", report.Get("metadata", "hyperfine_version").Text())
	commands := hyperfineCommands{}
	for _, command := range report.Get("results").Items() {
		summary, params := command.Get("summary"), paramsIn(command.Get("parameters"))
		for name, value := range command.Get("parameters").Fields() {
			if value.Has("value") {
				params = withParam(params, name, value.Get("value").Text())
			}
		}
		res := result.Result{Series: commands.series(cmp.Or(command.Get("name").Text(), command.Get("command").Text()), params), Unit: "s",
			Samples: command.Get("times").Numbers(), Value: numberIn(command.Get("median"), summary.Get("time_wall_clock", "median"))}
		exitCodes := command.Get("exit_codes").Items()
		for _, measurement := range command.Get("measurements").Items() {
			if seconds, ok := measurement.Get("time_wall_clock", "value").Number(); ok {
				res.Samples = append(res.Samples, seconds)
			}
			if measurement.Has("exit_code") {
				exitCodes = append(exitCodes, measurement.Get("exit_code"))
			}
		}
		if res.Value == nil && len(res.Samples) == 0 {
			res.Value = numberIn(command.Get("mean"), summary.Get("time_wall_clock", "mean"))
		}
		if i := slices.IndexFunc(exitCodes, func(code jsontree.Value) bool { return code.Text() != "0" }); i >= 0 {
			b.add(result.Result{Series: res.Series, Unit: "s", Outcome: result.Failed, Message: "the command ended with " + cmp.Or(exitCodes[i].Text(), "a signal")})
			continue
		}
		b.add(res)
		addBeside(b, res.Series, "user_time", "s", numberIn(command.Get("user"), summary.Get("time_user", "mean")))
		addBeside(b, res.Series, "system_time", "s", numberIn(command.Get("system"), summary.Get("time_system", "mean")))
		addBeside(b, res.Series, "peak_memory", "B", numberIn(command.Get("memory_usage_byte").First(), summary.Get("memory_peak_resident", "median")))
	}
}

func isHyperfineHeader(columns []string) bool {
	return !slices.ContainsFunc([]string{"command", "mean", "median", "user", "system"}, func(wanted string) bool { return !slices.Contains(columns, wanted) })
}

func isHyperfineCSV(in *input) bool { return in.table(isHyperfineHeader) != nil }

func parseHyperfineCSV(in *input) ([]result.Run, error) {
	t := in.table(isHyperfineHeader)
	err := t.ReadRows(in.warn)
	t.Decimal = cmp.Or(string(in.layout.Decimal), t.UsualDecimal())
	numbers := map[string]table.Numbers{}
	for _, column := range []string{"median", "user", "system"} {
		if err == nil {
			numbers[column], err = t.Numbers(t.Index(column))
		}
	}
	if err != nil {
		return nil, err
	}
	var b runBuilder
	commands := hyperfineCommands{}
	for _, row := range t.Rows {
		var params result.Params
		for at, column := range t.Columns {
			if name, ok := strings.CutPrefix(column, "parameter_"); ok {
				params = withParam(params, name, row.Cell(at))
			}
		}
		figure := func(column string) *float64 {
			if number, ok := numbers[column].Of(row); ok && !row.Short {
				return &number
			}
			return nil
		}
		series := commands.series(row.Cell(t.Index("command")), params)
		b.add(result.Result{Series: series, Unit: "s", Value: figure("median")})
		addBeside(&b, series, "user_time", "s", figure("user"))
		addBeside(&b, series, "system_time", "s", figure("system"))
	}
	return b.appendTo(nil)
}
