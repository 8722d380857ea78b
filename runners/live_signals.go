package runners

import (
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"gatehouse/runners/telemetry"
	"gatehouse/warehouse/result/signals"
)

// liveSignals shows the telemetry of the suite that is being measured, and nothing between suites.
type liveSignals struct {
	mutex   sync.Mutex
	suite   string
	watcher *telemetry.Watcher
}

func (l *Live) follow(suite string, watcher *telemetry.Watcher) (stop func()) {
	if l == nil {
		return func() {}
	}
	l.machine.show(suite, watcher)
	return func() { l.machine.show("", nil) }
}

func (s *liveSignals) show(suite string, watcher *telemetry.Watcher) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.suite, s.watcher = strings.ToValidUTF8(suite, "?"), watcher
}

// Describe leaves the metrics unchecked, since which there are depends on the machine.
func (*liveSignals) Describe(chan<- *prometheus.Desc) {}

func (s *liveSignals) Collect(out chan<- prometheus.Metric) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.watcher == nil {
		return
	}
	for _, r := range s.watcher.Latest() {
		if name, help, known := signals.Metric(r.Source, r.Signal); known {
			about := prometheus.NewDesc("gatehouse_"+name, help, []string{"suite", "source"}, nil)
			out <- prometheus.MustNewConstMetric(about, prometheus.GaugeValue, r.Value, s.suite, strings.ToValidUTF8(r.Source, "?"))
		}
	}
}
