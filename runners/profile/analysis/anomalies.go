package analysis

import (
	"cmp"
	"math"
	"slices"

	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

// Anomaly is a signal that left its usual level for the worse, or was bad throughout.
type Anomaly struct {
	Source string  `json:"source"`
	Signal string  `json:"signal"`
	Usual  float64 `json:"usual"`
	Worst  float64 `json:"worst"`
	// Episodes is empty if it is the usual level that is bad.
	Episodes []result.Span `json:"episodes,omitempty"`
}

// faults are the signals that stay near zero on a sound machine, whatever the job.
var faults = []string{
	signals.CPUSteal, signals.CPUContention, signals.CPUThrottled, signals.MemoryPressure, signals.Swapping,
	signals.ThermalThrottle, signals.HardwareThrottle, signals.ECCCorrected, signals.ECCUncorrected, signals.PCIeReplays,
	signals.NVLinkErrors, signals.OtherProcesses, signals.OtherUtilization, signals.GPULost,
	signals.Drops, signals.LinkErrors, signals.LinkDowns, signals.Oversize, signals.CNPIgnored, signals.RDMARetransmits,
	signals.Retransmits, signals.Timeouts,
}

// anomalies leaves out the start and the end of a job with steps, where any level may differ.
func anomalies(node Node, steps signals.Track) []Anomaly {
	found := []Anomaly{}
	for _, s := range node.Signals {
		about, _ := signals.Describe(s.Signal)
		track, from := s.track(0), 0.0
		isFault := slices.Contains(faults, s.Signal)
		if len(steps) > 1 && !isFault {
			from = steps[0].Seconds
			track = slices.DeleteFunc(track, func(p signals.Point) bool { return p.Seconds < from || p.Seconds > steps[len(steps)-1].Seconds })
		}
		if !isTrouble(about) || len(track) == 0 {
			continue
		}
		levels, sign := values(track), worse(about)
		a := Anomaly{Source: s.Source, Signal: s.Signal, Usual: stats.Median(levels), Worst: stats.Quantile(levels, (1+sign)/2)}
		if isFault {
			a.Usual = stats.Quantile(levels, 0.1) // so that a fault which lasts most of the job still has a beginning
		}
		limit := max(about.Notable, 6*noise(levels))
		a.Episodes = episodes(track, from, func(value float64) bool { return sign*(value-a.Usual) >= limit })
		if a.Episodes != nil || isFault && stats.Median(levels) >= about.Notable {
			if a.Episodes == nil {
				a.Usual = stats.Median(levels)
			}
			found = append(found, a)
		}
	}
	slices.SortStableFunc(found, func(a, b Anomaly) int { return rank(a.Signal) - rank(b.Signal) })
	return found
}

// rank puts the signals that name a fault before those that only hint at one.
func rank(signal string) int {
	switch about, _ := signals.Describe(signal); {
	case slices.Contains(faults, signal):
		return 0
	case isTrouble(about):
		return 1
	}
	return 2
}

// noise goes by neighbours, which neither a trend nor a few jumps inflate.
func noise(levels []float64) float64 {
	var jumps []float64
	for i := 1; i < len(levels); i++ {
		jumps = append(jumps, math.Abs(levels[i]-levels[i-1]))
	}
	if len(jumps) < 4 {
		return 0
	}
	return stats.Median(jumps) / 0.954 // the median gap between two draws of a unit normal
}

func episodes(track signals.Track, from float64, bad func(float64) bool) (spans []result.Span) {
	for _, point := range track {
		switch last := len(spans) - 1; {
		case !bad(point.Value):
		case last >= 0 && spans[last].To == from:
			spans[last].To = point.Seconds
		default:
			spans = append(spans, result.Span{From: from, To: point.Seconds})
		}
		from = point.Seconds
	}
	return spans
}

// Steps sums up the step times in one node's log. Seconds count from that node's start.
type Steps struct {
	Node   string  `json:"node"`
	Median float64 `json:"median_seconds"`
	P95    float64 `json:"p95_seconds"`
	// Lost is the time that the slow periods took beyond the usual pace.
	Lost float64      `json:"lost_seconds"`
	Slow []SlowPeriod `json:"slow_periods"` // the costliest first
}

// SlowPeriod is a stretch of slow steps.
type SlowPeriod struct {
	result.Span
	Step float64 `json:"step_seconds"`
	Lost float64 `json:"lost_seconds"`
	// With lists the anomalies that began with it, which may be chance.
	With []Place `json:"began_with,omitempty"`
}

// Place names a signal in a job.
type Place struct {
	Node   string `json:"node"`
	Source string `json:"source"`
	Signal string `json:"signal"`
}

const mostSlowPeriods = 50

func describeSteps(logger Node, nodes []Node) *Steps {
	track := logger.steps().track(0)
	if len(track) == 0 {
		return nil
	}
	// The first step's time holds compilation and the like.
	timed := track[min(1, len(track)-1):]
	levels := values(timed)
	steps := &Steps{Node: logger.Name, Median: stats.Median(levels), P95: stats.Quantile(levels, 0.95), Slow: []SlowPeriod{}}
	usual := stats.Quantile(levels, 0.25)
	// A slow step exceeds the lower quartile both by this share and by so many times the steps' noise.
	const leastShare, timesNoise = 0.15, 5
	limit := max(leastShare*usual, timesNoise*noise(levels))
	for _, span := range episodes(timed, track[0].Seconds, func(value float64) bool { return value-usual > limit }) {
		period := SlowPeriod{Span: span}
		period.Step, _ = track.Mean(span)
		period.Lost = (span.To - span.From) * (1 - usual/period.Step)
		steps.Slow, steps.Lost = append(steps.Slow, period), steps.Lost+period.Lost
	}
	slices.SortStableFunc(steps.Slow, func(a, b SlowPeriod) int { return cmp.Compare(b.Lost, a.Lost) })
	steps.Slow = steps.Slow[:min(len(steps.Slow), mostSlowPeriods)]
	gap := spacing(track)
	for i, period := range steps.Slow {
		// A drift that crosses the limit has no beginning to share.
		if before, _ := track.Mean(result.Span{From: max(track[0].Seconds, period.From-5*gap), To: period.From}); period.From > track[0].Seconds && period.Step-before > 0.7*limit && before-usual < limit/2 {
			steps.Slow[i].With = beganWith(period.From, gap, logger, nodes)
		}
	}
	return steps
}

func beganWith(start, gap float64, logger Node, nodes []Node) (places []Place) {
	for _, node := range nodes {
		local, slack := start+logger.Time.Sub(node.Time).Seconds(), max(gap, resolution(node))
		for _, a := range node.Anomalies {
			if slices.ContainsFunc(a.Episodes, func(e result.Span) bool { return e.From >= local-3*slack && e.From <= local+slack }) {
				places = append(places, Place{node.Name, a.Source, a.Signal})
			}
		}
	}
	slices.SortStableFunc(places, func(a, b Place) int { return rank(a.Signal) - rank(b.Signal) })
	return places
}
