// Package symptoms finds what was out of the ordinary on a machine while it
// measured, and tells a disturbance from outside from what the measured code brought
// on itself. docs/method.md lists the causes.
package symptoms

import (
	"slices"
	"strings"

	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

// Telemetry is one run's telemetry, ready to be asked about.
type Telemetry struct {
	conditions map[signals.Key]result.Condition
	sources    map[string][]string // of each signal
	readings   []result.Reading
	tracks     map[signals.Key]signals.Track // made when a span is first asked about
}

// TelemetryOf indexes a run. One that was pruned has its conditions alone, which then stand for every span.
func TelemetryOf(run *result.Run) *Telemetry {
	conditions := run.Conditions
	if len(conditions) == 0 {
		conditions = result.Summarize(run.Telemetry)
	}
	s := &Telemetry{conditions: make(map[signals.Key]result.Condition, len(conditions)), sources: map[string][]string{}, readings: run.Telemetry}
	for _, c := range conditions {
		s.conditions[signals.Key{Source: c.Source, Signal: c.Signal}] = c
		s.sources[c.Signal] = append(s.sources[c.Signal], c.Source)
	}
	for _, sources := range s.sources {
		slices.Sort(sources)
	}
	return s
}

// HasTelemetry reports whether a run has any telemetry, or a summary of it.
func HasTelemetry(run *result.Run) bool { return len(run.Conditions)+len(run.Telemetry) > 0 }

// Timed reports whether a busy machine could change a value in this unit. It cannot change a size, a count or a loss.
func Timed(unit string) bool {
	top, per, _ := strings.Cut(unit, "/")
	return per == "s" || strings.HasPrefix(per, "s/") || !slices.Contains([]string{"B", "FLOP", "allocs", "count", "instructions", "steps", "restarts", "nats"}, top)
}

// View is the telemetry as one result met it. It is comparable, and results with equal views have the same symptoms.
type View struct {
	telemetry *Telemetry
	span      result.Span
	onCPU     bool // the state of the GPUs is of no account
	offline   bool // nor is that of the network
	peaks     bool // each signal's highest reading in the run, not its mean
}

// Whole is the view of the entire run.
func (s *Telemetry) Whole() View { return View{telemetry: s} }

// During is the view while a result was measured.
func (s *Telemetry) During(res *result.Result) View {
	v := View{telemetry: s, onCPU: res.Params["device"] == "cpu", offline: isOperator(res.Benchmark)}
	if len(s.readings) > 0 {
		v.span = res.Span
	}
	return v
}

// isOperator knows the built-in benchmarks that stay within one process.
func isOperator(benchmark string) bool {
	return strings.HasPrefix(benchmark, "operators/") || strings.HasPrefix(benchmark, "torch/")
}

func (v View) peak() View { return View{telemetry: v.telemetry, onCPU: v.onCPU, peaks: true} }

func (v View) at(source, signal string) (float64, bool) {
	s, key := v.telemetry, signals.Key{Source: source, Signal: signal}
	condition, known := s.conditions[key]
	switch {
	case v.peaks:
		return condition.Max, known
	case !known || v.span == result.Span{} || condition.Min == condition.Max:
		return condition.Mean, known
	case s.tracks == nil:
		s.tracks = signals.Tracks(s.readings)
	}
	return s.tracks[key].Mean(v.span)
}

// traffic is the bytes a second that a link carried, both ways.
func (v View) traffic(source string) (float64, bool) {
	sent, sentKnown := v.at(source, signals.TransmitBytes)
	received, receivedKnown := v.at(source, signals.ReceiveBytes)
	return sent + received, sentKnown || receivedKnown
}

// totalTraffic is that of all the links, and of those that use RDMA.
func (v View) totalTraffic() (all, rdma float64) {
	for _, link := range v.telemetry.sources[signals.TransmitBytes] {
		carried, _ := v.traffic(link)
		if all += carried; v.isRDMA(link) {
			rdma += carried
		}
	}
	return all, rdma
}

// inUse is false for a card or a link that the run is known to have left alone.
func (v View) inUse(source string) bool {
	const (
		idleCard    = 0.05
		leastMemory = 64 << 20 // under any CUDA context
	)
	peak := v.peak()
	if _, isGPU := signals.GPUIndex(source); !isGPU {
		if v.offline && source != signals.Host {
			return false
		}
		traffic, known := peak.traffic(source)
		return !known || traffic >= idleLink
	}
	own, listed := peak.at(source, signals.OwnProcesses)
	if others, _ := peak.at(source, signals.OtherProcesses); listed && own+others > 0 {
		return !v.onCPU && own > 0
	}
	// In a container the driver may list no process at all.
	busy, busyKnown := peak.at(source, signals.Utilization)
	memory, memoryKnown := peak.at(source, signals.GPUMemory)
	othersBusy, _ := peak.at(source, signals.OtherUtilization)
	othersMemory, _ := peak.at(source, signals.OtherGPUMemory)
	before, _ := peak.at(source, signals.GPUMemoryBefore)
	used := busy-othersBusy >= idleCard || memory-max(before, othersMemory) >= leastMemory
	return !v.onCPU && (used || !busyKnown || !memoryKnown)
}

// link names the interface that carried most of a TCP source's traffic, and is otherwise the source itself.
func (v View) link(source string) string {
	name, namespace := signals.Namespace(source)
	if name != signals.TCP {
		return source
	}
	busiest, most := source, 0.0
	for _, candidate := range v.telemetry.sources[signals.TransmitBytes] {
		traffic, _ := v.traffic(candidate)
		if _, its := signals.Namespace(candidate); its == namespace && traffic > most && !v.isRDMA(candidate) {
			busiest, most = candidate, traffic
		}
	}
	// A segment is at least this many bytes, so a link with less did not carry them: loopback did.
	const leastSegment = 40
	if segments, _ := v.at(source, signals.Segments); most < leastSegment*segments/2 {
		return source
	}
	return busiest
}

// resending is the most by which TCP's retransmits may have multiplied a link's traffic.
func (v View) resending(link string) float64 {
	// Half of the segments may be bare acknowledgements, and what is sent again is whole.
	const weight = 2
	_, namespace := signals.Namespace(link)
	for _, source := range v.telemetry.sources[signals.Retransmits] {
		again, _ := v.at(source, signals.Retransmits)
		sent, _ := v.at(source, signals.Segments)
		if _, its := signals.Namespace(source); its == namespace && sent > 0 && !v.isRDMA(link) {
			return 1 + weight*again/sent
		}
	}
	return 1
}

func (v View) isRDMA(source string) bool {
	// EFA's older drivers count only what any interface does. These are its names with and without rdma-core's rules.
	isEFA := strings.HasPrefix(source, "rdmap") || strings.HasPrefix(source, "efa_")
	return isEFA || slices.ContainsFunc([]string{signals.TransmitWait, signals.RDMARetransmits, signals.OutOfSequence, signals.CNPHandled, signals.ECNMarked}, func(signal string) bool {
		return slices.Contains(v.telemetry.sources[signal], source)
	})
}
