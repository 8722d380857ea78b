package grid

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gatehouse/runners"
	"gatehouse/runners/suitefile"
	"gatehouse/warehouse/result"
)

// join makes one run of the cells' own, on one clock.
func join(suite suitefile.Suite, parts []part) (result.Run, error) {
	var started []part
	for _, p := range parts {
		if !p.run.Time.IsZero() {
			started = append(started, p)
		}
	}
	run := result.Run{Suite: suite.Name, Time: time.Now().UTC()}
	if len(started) > 0 {
		run = slices.MinFunc(started, func(a, b part) int { return a.run.Time.Compare(b.run.Time) }).run
	} else {
		run.Testbed = runners.Machine().Name()
	}
	run.Results, run.Telemetry, run.Devices = nil, nil, nil
	run.Environment, run.Conditions = sharedEnvironment(suite, started), joinConditions(started)
	owners := map[string]string{}
	for _, p := range parts {
		offset := p.run.Time.Sub(run.Time).Seconds()
		for _, res := range p.run.Results {
			if owner, taken := owners[res.Key()]; taken {
				return run, fmt.Errorf("the cells %q and %q both report %s: give every cell a value of each axis", owner, p.cell, res.Series)
			}
			owners[res.Key()] = p.cell.String()
			if res.Span != (result.Span{}) {
				res.Span = result.Span{From: res.Span.From + offset, To: res.Span.To + offset}
			}
			run.Results = append(run.Results, res)
		}
		for _, reading := range p.run.Telemetry {
			reading.Seconds += offset
			run.Telemetry = append(run.Telemetry, reading)
		}
		if len(p.run.Devices) > len(run.Devices) {
			run.Devices = p.run.Devices
		}
	}
	return run, nil
}

// sharedEnvironment leaves out what an axis sets: that is chosen, not found,
// and would pass for the cause of a change. Other differences are listed.
func sharedEnvironment(suite suitefile.Suite, parts []part) map[string]string {
	values, chosen := map[string][]string{}, setByAxes(suite)
	for _, p := range parts {
		for name, value := range p.run.Environment {
			if !chosen[strings.TrimPrefix(name, result.VariablePrefix)] {
				values[name] = append(values[name], value)
			}
		}
	}
	environment := map[string]string{}
	for name, found := range values {
		environment[name] = result.JoinValues(found)
	}
	return environment
}

// setByAxes names the variables that any of the suite's cells sets, so
// that a run of some cells has the same environment as a run of all.
func setByAxes(suite suitefile.Suite) map[string]bool {
	names := map[string]bool{}
	all, _ := suite.Cells() // which have been measured, and so are valid
	for _, cell := range all {
		for _, setting := range cell.Settings {
			names[result.AxisVariable(setting.Axis)] = true
			if setting.Env {
				names[setting.Axis] = true
			}
			if setting.Axis == "p2p" {
				for name := range result.P2PVariables(false) {
					names[name] = true
				}
			}
		}
	}
	return names
}

// joinConditions weighs each cell's means by how long it ran.
func joinConditions(parts []part) []result.Condition {
	if len(parts) == 1 {
		return parts[0].run.Conditions
	}
	joined, seconds := map[[2]string]result.Condition{}, map[[2]string]float64{}
	for _, p := range parts {
		weight := max(p.took, time.Millisecond).Seconds()
		for _, c := range p.run.Conditions {
			key := [2]string{c.Source, c.Signal}
			if old, seen := joined[key]; seen {
				c.Mean = (old.Mean*seconds[key] + c.Mean*weight) / (seconds[key] + weight)
				c.Min, c.Max = min(c.Min, old.Min), max(c.Max, old.Max)
			}
			joined[key], seconds[key] = c, seconds[key]+weight
		}
	}
	return slices.SortedFunc(maps.Values(joined), func(a, b result.Condition) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Signal, b.Signal))
	})
}
