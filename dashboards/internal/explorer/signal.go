package explorer

import (
	"math"
	"strings"

	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

// signal is one source's telemetry of one kind.
type signal struct {
	Source  string  `json:"source"`
	Name    string  `json:"name"`
	Label   string  `json:"label"`
	Meaning string  `json:"meaning,omitempty"`
	Unit    string  `json:"unit"`
	Summary figures `json:"summary"` // the least, the mean and the most
	Curve   *curve  `json:"curve,omitempty"`
}

// endings gives the unit that a signal's name ends in. The first to match counts.
var endings = []struct {
	ending, unit string
	factor       float64
}{
	{"_bytes_per_second", "B/s", 1}, {"_per_second", "per second", 1}, {"_bytes", "B", 1}, {"_ratio", "%", 100}, {"_hertz", "Hz", 1},
	{"_seconds", "s", 1}, {"_celsius", "°C", 1}, {"_watts", "W", 1}, {"_joules", "J", 1}, {"_cores", "cores", 1},
	{"_lanes", "lanes", 1}, {"_links", "links", 1}, {"_processes", "processes", 1},
}

func signalsOf(run *result.Run, whole bool) []signal {
	conditions := run.Conditions
	if len(conditions) == 0 {
		conditions = result.Summarize(run.Telemetry)
	}
	tracks, list := signals.Tracks(run.Telemetry), []signal{}
	for _, c := range conditions {
		if !whole && c.Signal != signals.GPUMemory {
			continue
		}
		s, factor := signal{Source: c.Source, Name: c.Signal, Label: c.Signal}, 1.0
		for _, e := range endings {
			if stem, found := strings.CutSuffix(c.Signal, e.ending); found {
				s.Label, s.Unit, factor = strings.ReplaceAll(stem, "_", " "), e.unit, e.factor
				break
			}
		}
		if about, known := signals.Describe(c.Signal); known {
			s.Label, s.Meaning = about.Label, about.Meaning
		}
		s.Summary = figures{factor * c.Min, factor * c.Mean, factor * c.Max}
		var seconds, values []float64
		for _, point := range tracks[signals.Key{Source: c.Source, Signal: c.Signal}] {
			seconds, values = append(seconds, math.Round(1000*point.Seconds)/1000), append(values, factor*point.Value)
		}
		s.Curve = curveOf("", seconds, values)
		list = append(list, s)
	}
	return list
}
