package profile

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/runners/profile/analysis"
	"gatehouse/warehouse/result/signals"
)

// mostLines is the length of each list; the report has the rest.
const mostLines = 6

// WriteSummary says what was found, the answer first.
func WriteSummary(w io.Writer, report analysis.JobProfile) error {
	var page strings.Builder
	section := func(title string, lines ...string) {
		fmt.Fprintln(&page, display.Clean(title))
		for _, line := range lines[:min(len(lines), mostLines)] {
			fmt.Fprintln(&page, "  "+display.Clean(line))
		}
		if more := len(lines) - mostLines; more > 0 {
			fmt.Fprintf(&page, "  and %d more\n", more)
		}
	}
	several := len(report.Nodes) > 1
	on := func(node string) string {
		if several {
			return node + ": "
		}
		return ""
	}
	section(heading(report))
	var odd, differences, suspects, symptoms, anomalies []string
	for _, node := range report.Nodes {
		for _, difference := range node.Differences {
			if node.Name == report.Odd {
				odd = append(odd, difference.Text)
			} else {
				differences = append(differences, on(node.Name)+difference.Text)
			}
		}
		for _, c := range node.Correlations {
			if c.Suspect {
				suspects = append(suspects, on(node.Name)+describeCorrelation(c))
			} else {
				symptoms = append(symptoms, on(node.Name)+describeCorrelation(c))
			}
		}
		for _, a := range node.Anomalies {
			anomalies = append(anomalies, on(node.Name)+describeAnomaly(a))
		}
	}
	if report.Odd != "" {
		section("The odd node is "+report.Odd+":", odd...)
	} else if several {
		section("No one node stands out.")
	}
	if steps := report.Steps; steps == nil {
		section("The log had no steps of Megatron-LM, torchtitan, Hugging Face's Trainer or MLPerf, so nothing is correlated.")
	} else {
		title, periods := describeSteps(steps, on)
		section(title, periods...)
		if suspects == nil && periods != nil {
			section("No signal of trouble rose and fell with them often enough to rule out chance.")
		}
	}
	symptoms = symptoms[:min(len(symptoms), 3)] // bytes, packets and segments all say the same
	for _, list := range []struct {
		title string
		lines []string
	}{{"Slow steps come with:", suspects}, {"Among what moves with them and may be only a symptom:", symptoms}, {"Anomalies:", anomalies}, {"Differences between nodes:", differences}} {
		if list.lines != nil {
			section(list.title, list.lines...)
		}
	}
	if anomalies == nil {
		section("No anomalies in the telemetry.")
	}
	if _, err := io.WriteString(w, page.String()+"\n"); err != nil {
		return err
	}
	return writeOverview(w, report)
}

func heading(report analysis.JobProfile) string {
	job := "Profile"
	if report.Job != "" {
		job += " of job " + report.Job
	}
	if len(report.Nodes) != 1 {
		return fmt.Sprintf("%s on %d nodes", job, len(report.Nodes))
	}
	node := report.Nodes[0]
	return fmt.Sprintf("%s on %s: %s, exit code %d", job, node.Name, seconds(node.Seconds), node.ExitCode)
}

func seconds(value float64) string { return display.Value(value, "s") }

func describeSteps(steps *analysis.Steps, on func(node string) string) (title string, periods []string) {
	title = fmt.Sprintf("Steps take %s (95th percentile %s)", seconds(steps.Median), seconds(steps.P95))
	if len(steps.Slow) == 0 {
		return title + "; none was slow.", nil
	}
	for _, period := range steps.Slow {
		line := fmt.Sprintf("from %s to %s: %s a step", seconds(period.From), seconds(period.To), seconds(period.Step))
		var names []string
		for _, place := range period.With[:min(len(period.With), 2)] {
			names = append(names, on(place.Node)+analysis.Name(place.Source, place.Signal))
		}
		if names != nil {
			line += "; began with " + strings.Join(names, ", ")
		}
		periods = append(periods, line)
	}
	return fmt.Sprintf("%s; slow ones cost %s:", title, seconds(steps.Lost)), periods
}

func describeCorrelation(c analysis.Correlation) string {
	way, when := "up", "at the same time"
	if c.Change < 0 {
		way = "down"
	}
	if c.Lag > 0 {
		when = seconds(c.Lag) + " later"
	}
	return fmt.Sprintf("%s %s by %s, steps %.0f%% slower %s (r = %.2f)",
		analysis.Name(c.Source, c.Signal), way, analysis.Figure(c.Signal, math.Abs(c.Change)), 100*c.Slowdown, when, c.R)
}

func describeAnomaly(a analysis.Anomaly) string {
	name, usual := analysis.Name(a.Source, a.Signal), analysis.Figure(a.Signal, a.Usual)
	if len(a.Episodes) == 0 {
		return fmt.Sprintf("%s: %s throughout", name, usual)
	}
	when := fmt.Sprintf("from %s to %s", seconds(a.Episodes[0].From), seconds(a.Episodes[0].To))
	if len(a.Episodes) > 1 {
		when = fmt.Sprintf("%d times, first %s", len(a.Episodes), when)
	}
	return fmt.Sprintf("%s reached %s (usually %s), %s", name, analysis.Figure(a.Signal, a.Worst), usual, when)
}

// overview are the columns of the table. Those of a GPU are means over the cards, and the rest are sums.
var overview = []struct{ title, signal string }{
	{"CPU", signals.OwnCPU}, {"other CPU", signals.OtherCPU}, {"GPU busy", signals.Utilization}, {"SM clock", signals.SMClock},
	{"temperature", signals.Temperature}, {"energy", signals.Energy},
	{"sent", signals.TransmitBytes}, {"received", signals.ReceiveBytes}, {"TCP retransmits", signals.Retransmits},
}

func writeOverview(w io.Writer, report analysis.JobProfile) error {
	columns, rows := []string{"node"}, make([][]any, len(report.Nodes))
	for i, node := range report.Nodes {
		rows[i] = []any{node.Name}
	}
	for _, column := range overview {
		cells := make([]string, len(rows))
		for i, node := range report.Nodes {
			var sum, count float64
			for _, s := range node.Signals {
				if s.Signal == column.signal {
					sum, count = sum+s.Mean, count+1
				}
			}
			if about, _ := signals.Describe(column.signal); about.Part == "gpu" && column.signal != signals.Energy {
				sum /= count
			}
			if count > 0 {
				cells[i] = analysis.Figure(column.signal, sum)
			}
		}
		if slices.Max(cells) != "" {
			columns = append(columns, column.title)
			for i, cell := range cells {
				rows[i] = append(rows[i], cell)
			}
		}
	}
	return display.WriteTable(w, "table", columns, rows)
}
