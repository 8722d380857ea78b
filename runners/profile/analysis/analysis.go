// Package analysis looks through the telemetry of a job's nodes for what went
// wrong, what moved with its slow steps, and which node is unlike the others.
// It is pure.
package analysis

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

// Version is that of a JobProfile's JSON.
const Version = 1

// JobProfile is the view of one job.
type JobProfile struct {
	Version int    `json:"gatehouse_profile"`
	Job     string `json:"job,omitempty"`
	// Odd is the node that stands out, if one does; its Differences say why.
	Odd   string `json:"odd_node,omitempty"`
	Steps *Steps `json:"steps,omitempty"` // nil if no log had any
	Nodes []Node `json:"nodes"`
}

// Node is what was recorded on one host, and what was found in it. Seconds count from Time.
type Node struct {
	Name     string    `json:"name"`
	Time     time.Time `json:"time"`
	Seconds  float64   `json:"seconds"`
	ExitCode int       `json:"exit_code"`

	Anomalies    []Anomaly     `json:"anomalies"`
	Correlations []Correlation `json:"correlations"`
	Differences  []Difference  `json:"differences,omitempty"`

	Environment map[string]string `json:"environment,omitempty"`
	Signals     []Signal          `json:"signals"`
}

// Signal is the course of one. Each value is the mean since the time before it.
type Signal struct {
	result.Condition
	Seconds []float64 `json:"seconds"`
	Values  []float64 `json:"values"`
}

// StepSource is the source of the step times in a node's log.
const StepSource = "job"

// SignalsOf gathers a run's telemetry.
func SignalsOf(run result.Run) []Signal {
	tracks := signals.Tracks(run.Telemetry)
	list := make([]Signal, len(run.Conditions))
	for i, condition := range run.Conditions {
		list[i].Condition = condition
		for _, point := range tracks[signals.Key{Source: condition.Source, Signal: condition.Signal}] {
			list[i].Seconds, list[i].Values = append(list[i].Seconds, point.Seconds), append(list[i].Values, point.Value)
		}
	}
	return list
}

// track moves the signal by an offset, to another node's time.
func (s Signal) track(offset float64) signals.Track {
	track := make(signals.Track, len(s.Seconds))
	for i := range track {
		track[i] = signals.Point{Seconds: s.Seconds[i] + offset, Value: s.Values[i]}
	}
	return track
}

func (n Node) steps() Signal {
	if i := slices.IndexFunc(n.Signals, func(s Signal) bool { return s.Source == StepSource && s.Signal == signals.StepTime }); i >= 0 {
		return n.Signals[i]
	}
	return Signal{}
}

// Analyse replaces the nodes' findings. Ranks move in step and often only one
// keeps a log, so the longest log is held against every node, by their clocks.
func Analyse(job string, nodes []Node) JobProfile {
	nodes = slices.SortedFunc(slices.Values(nodes), func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	report := JobProfile{Version: Version, Job: job, Nodes: nodes}
	if len(nodes) == 0 {
		return report
	}
	logger := slices.MaxFunc(nodes, func(a, b Node) int { return cmp.Compare(len(a.steps().Values), len(b.steps().Values)) })
	candidates := 0
	for _, node := range nodes {
		candidates += len(moving(node))
	}
	for i := range nodes {
		steps := logger.steps().track(logger.Time.Sub(nodes[i].Time).Seconds())
		nodes[i].Anomalies = anomalies(nodes[i], steps)
		nodes[i].Correlations = correlations(nodes[i], steps, candidates)
	}
	report.Steps = describeSteps(logger, nodes)
	report.Odd = compareNodes(nodes)
	return report
}

func values(track signals.Track) []float64 {
	list := make([]float64, len(track))
	for i, point := range track {
		list[i] = point.Value
	}
	return list
}

// spacing is the usual time between a track's points.
func spacing(track signals.Track) float64 {
	var gaps []float64
	for i := 1; i < len(track); i++ {
		gaps = append(gaps, track[i].Seconds-track[i-1].Seconds)
	}
	return stats.Median(gaps)
}

// worse is 1 where higher is worse, and -1 where lower is.
func worse(about signals.About) float64 {
	if about.Trouble == signals.WhenLow {
		return -1
	}
	return 1
}

func isTrouble(about signals.About) bool {
	return about.Trouble == signals.WhenHigh || about.Trouble == signals.WhenLow
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
