package profile

import (
	"io"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"gatehouse/runners/profile/analysis"
	"gatehouse/warehouse/result/signals"
)

// WriteMetrics writes a report in Prometheus's text format, as node_exporter's textfile collector takes it.
func WriteMetrics(w io.Writer, report analysis.JobProfile) error {
	registry := prometheus.NewRegistry()
	gauges := map[string]*prometheus.GaugeVec{}
	for _, node := range report.Nodes {
		// Prometheus keeps the label "job" for itself.
		set := func(name, help string, value float64, labels ...string) {
			var names, values []string
			for i, word := range append([]string{"job_id", report.Job, "node", node.Name}, labels...) {
				if i%2 == 0 {
					names = append(names, word)
				} else {
					values = append(values, strings.ToValidUTF8(word, "?"))
				}
			}
			if gauges[name] == nil {
				gauges[name] = prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "gatehouse_" + name, Help: help}, names)
				registry.MustRegister(gauges[name])
			}
			gauges[name].WithLabelValues(values...).Set(value)
		}
		set("profile_start_timestamp_seconds", "When the command began, since 1970.", float64(node.Time.UnixMilli())/1000)
		set("profile_duration_seconds", "How long the command ran.", node.Seconds)
		set("profile_exit_code", "The command's exit code.", float64(node.ExitCode))
		set("profile_anomalies", "Signals with an anomaly.", float64(len(node.Anomalies)))
		if node.Name == report.Odd {
			set("profile_odd_node", "1 for the node that is unlike the others.", 1)
		}
		if steps := report.Steps; steps != nil && steps.Node == node.Name {
			set("profile_step_seconds", "Time of a step.", steps.Median, "stat", "median")
			set("profile_step_seconds", "Time of a step.", steps.P95, "stat", "p95")
			set("profile_lost_seconds", "Time that slow steps took beyond the usual.", steps.Lost)
		}
		for _, c := range node.Correlations {
			set("profile_correlation", "Correlation of a signal with step time, with trends taken away.", c.R, "source", c.Source, "signal", c.Signal)
		}
		for _, s := range node.Signals {
			name, help, known := signals.Metric(s.Source, s.Signal)
			for stat, value := range map[string]float64{"mean": s.Mean, "min": s.Min, "max": s.Max} {
				if known {
					set(name, help, value, "source", s.Source, "stat", stat)
				}
			}
		}
	}
	families, err := registry.Gather()
	if err != nil {
		return err
	}
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return nil
}
