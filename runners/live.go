package runners

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"gatehouse/runners/internal/python"
)

// Live holds the present figures of a training run and of its machine, and serves
// them to Prometheus. A case's last figures stay until the next case takes a step.
type Live struct {
	handler http.Handler

	stepTime, loss  *prometheus.GaugeVec
	rates           map[string]*prometheus.GaugeVec // by what a step counts
	steps, restarts *prometheus.CounterVec
	machine         liveSignals

	mutex sync.Mutex
	shown map[string]string // the case of each suite
}

// NewLive returns a Live to pass in Options and to serve, usually at /metrics.
func NewLive() *Live {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string) *prometheus.GaugeVec {
		vector := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "gatehouse_training_" + name, Help: help}, []string{"suite", "case"})
		registry.MustRegister(vector)
		return vector
	}
	counter := func(name, help string) *prometheus.CounterVec {
		vector := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "gatehouse_training_" + name, Help: help}, []string{"suite"})
		registry.MustRegister(vector)
		return vector
	}
	l := &Live{
		handler:  promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		stepTime: gauge("step_seconds", "Time of the latest step on the slowest rank."),
		loss:     gauge("loss", "Loss of the latest step, averaged over the ranks."),
		steps:    counter("steps_total", "Steps taken, those of warm-up and those repeated after a restart included."),
		restarts: counter("restarts_total", "Times that training was started again after a rank died."),
		rates:    map[string]*prometheus.GaugeVec{},
		shown:    map[string]string{},
	}
	for _, counted := range []string{"tokens", "images", "samples"} {
		l.rates[counted] = gauge(counted+"_per_second", "The "+counted+" of all ranks in the latest step, over its time.")
	}
	registry.MustRegister(&l.machine)
	return l
}

// ServeHTTP answers a scrape.
func (l *Live) ServeHTTP(w http.ResponseWriter, r *http.Request) { l.handler.ServeHTTP(w, r) }

func (l *Live) step(suite, name string, step python.TrainingStep) {
	if l == nil {
		return
	}
	// A label that is not UTF-8 would be a panic.
	suite, name = strings.ToValidUTF8(suite, "?"), strings.ToValidUTF8(name, "?")
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if earlier := l.shown[suite]; earlier != name {
		for _, gauges := range slices.AppendSeq([]*prometheus.GaugeVec{l.stepTime, l.loss}, maps.Values(l.rates)) {
			gauges.DeleteLabelValues(suite, earlier)
		}
		l.shown[suite] = name
	}
	l.restarts.WithLabelValues(suite) // from zero, so that the first restart shows as an increase
	l.steps.WithLabelValues(suite).Inc()
	l.stepTime.WithLabelValues(suite, name).Set(step.Seconds)
	if step.Loss != nil {
		l.loss.WithLabelValues(suite, name).Set(*step.Loss)
	}
	if rate, known := l.rates[step.Counted]; known && step.Items > 0 {
		rate.WithLabelValues(suite, name).Set(step.Items / step.Seconds)
	}
}

func (l *Live) restart(suite string) {
	if l != nil {
		l.restarts.WithLabelValues(strings.ToValidUTF8(suite, "?")).Inc()
	}
}
