package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

// Difference is one way in which a node is unlike the others.
type Difference struct {
	Source string `json:"source,omitempty"`
	Signal string `json:"signal"` // or a key of the environment, or "exit_code"
	Text   string `json:"text"`

	weight int
}

// A fault or a tie to slow steps outweighs a hint or a setting that differs.
const hint, fault = 1, 3

// alsoCompared are not trouble in themselves, but should be no lower than on the other nodes.
var alsoCompared = []string{signals.LinkRate, signals.MTU, signals.RateLimit, signals.Utilization}

// compareNodes fills in each node's differences, and returns the name of the one that has clearly the most.
func compareNodes(nodes []Node) string {
	for i := range nodes {
		nodes[i].Differences = nil
	}
	if len(nodes) < 2 {
		return ""
	}
	compareSignals(nodes)
	compareCorrelations(nodes)
	compareSettings(nodes)
	weights := make([]int, len(nodes))
	for i, node := range nodes {
		slices.SortStableFunc(node.Differences, func(a, b Difference) int { return b.weight - a.weight })
		for _, difference := range node.Differences {
			weights[i] += difference.weight
		}
	}
	order := slices.Sorted(slices.Values(weights))
	if most, next := order[len(order)-1], order[len(order)-2]; most > next && 2*most >= 3*next {
		return nodes[slices.Index(weights, most)].Name
	}
	return ""
}

// compareSignals takes each node's worst source, since nodes need not name their links alike.
func compareSignals(nodes []Node) {
	worst := map[string]map[int]Signal{}
	for i, node := range nodes {
		for _, s := range node.Signals {
			about, compared := comparison(s.Signal)
			if !compared {
				continue
			}
			group := s.Signal
			if about.Trouble == signals.Fact || s.Signal == signals.PCIeWidth { // a slow management port would mask the rest
				group += " " + s.Source
			}
			if worst[group] == nil {
				worst[group] = map[int]Signal{}
			}
			if known, found := worst[group][i]; !found || direction(s.Signal)*(s.Mean-known.Mean) > 0 {
				worst[group][i] = s
			}
		}
	}
	for _, group := range sortedKeys(worst) {
		var means []float64
		for _, s := range worst[group] {
			means = append(means, s.Mean)
		}
		slices.Sort(means)
		for i, s := range worst[group] {
			own := slices.Index(means, s.Mean)
			if difference, found := standsOut(s, slices.Concat(means[:own], means[own+1:])); found {
				nodes[i].Differences = append(nodes[i].Differences, difference)
			}
		}
	}
}

func comparison(signal string) (signals.About, bool) {
	if signal == signals.StepTime {
		return signals.About{Label: "step time", Trouble: signals.WhenHigh}, true
	}
	about, _ := signals.Describe(signal)
	return about, isTrouble(about) || slices.Contains(alsoCompared, signal)
}

func direction(signal string) float64 {
	if slices.Contains(alsoCompared, signal) {
		return -1
	}
	about, _ := comparison(signal)
	return worse(about)
}

func standsOut(s Signal, others []float64) (Difference, bool) {
	if len(others) == 0 {
		return Difference{}, false
	}
	about, _ := comparison(s.Signal)
	usual := stats.Median(others)
	limit := max(about.Notable, 0.05*math.Abs(usual), 4*(stats.Quantile(others, 0.75)-stats.Quantile(others, 0.25)))
	if direction(s.Signal) > 0 && s.Signal != signals.Temperature && s.Signal != signals.StepTime {
		limit = max(limit, 2*usual) // counts of events scatter widely
	}
	if gap := direction(s.Signal) * (s.Mean - usual); gap < limit || gap <= 0 {
		return Difference{}, false
	}
	difference := Difference{s.Source, s.Signal, fmt.Sprintf("%s: %s, against %s on the others",
		Name(s.Source, s.Signal), Figure(s.Signal, s.Mean), Figure(s.Signal, usual)), hint}
	if rank(s.Signal) == 0 || s.Signal == signals.StepTime {
		difference.weight = fault
	}
	return difference, true
}

// compareCorrelations passes over a suspect that most nodes share, such as I/O at a checkpoint.
func compareCorrelations(nodes []Node) {
	holders := map[string]map[int]Correlation{}
	for i, node := range nodes {
		for _, c := range slices.Backward(node.Correlations) {
			if holders[c.Signal] == nil {
				holders[c.Signal] = map[int]Correlation{}
			}
			holders[c.Signal][i] = c
		}
	}
	for _, signal := range sortedKeys(holders) {
		for i, c := range holders[signal] {
			if c.Suspect && 2*len(holders[signal]) <= len(nodes) {
				nodes[i].Differences = append(nodes[i].Differences, Difference{c.Source, signal, Name(c.Source, signal) + " moves with the job's slow steps", fault})
			}
		}
	}
}

// compareSettings needs a majority, and so three nodes.
func compareSettings(nodes []Node) {
	const exitCode = "exit_code"
	keys := map[string]bool{exitCode: true}
	for _, node := range nodes {
		for key := range node.Environment {
			keys[key] = true
		}
	}
	for _, key := range sortedKeys(keys) {
		settings, counts := make([]string, len(nodes)), map[string]int{}
		for i, node := range nodes {
			settings[i] = node.Environment[key]
			if key == exitCode {
				settings[i] = fmt.Sprint(node.ExitCode)
			} else if settings[i] == "" {
				settings[i] = "unset"
			}
			counts[settings[i]]++
		}
		usual := slices.MaxFunc(settings, func(a, b string) int { return counts[a] - counts[b] })
		for i, setting := range settings {
			if setting != usual && 2*counts[usual] > len(nodes) {
				name := strings.TrimPrefix(key, result.VariablePrefix)
				nodes[i].Differences = append(nodes[i].Differences, Difference{"", key, fmt.Sprintf("%s: %s, against %s on the others", name, setting, usual), hint})
			}
		}
	}
}
