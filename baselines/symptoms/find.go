package symptoms

import (
	"cmp"
	"math"
	"slices"

	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

// Reading is a figure beside its usual value.
type Reading struct {
	Source, Signal, Label string
	Value                 float64
	Usual                 *float64 // nil where the norm has none
}

// Symptom is a reading that is out of the ordinary.
type Symptom struct {
	Reading
	Problem string
	Where   string // the card, link or rank; empty for the host
	// Disturbs says that it spoils a measurement and came from outside.
	Disturbs bool
	// Because is the rise in the code's own activity that brought it on, if any.
	Because *Reading

	slows    float64
	measured bool
}

// Comparison sets a view against a norm.
type Comparison struct {
	View View
	Norm *Norm
	// Work is the view whose work is like the norm's, if View's is not: a second
	// attempt measures a few benchmarks, and the baseline's runs the whole suite.
	Work View
	// AlwaysDisturbed says that the result is always measured with some symptom. That
	// shows in the peaks of the norm's runs, where their means may dilute it.
	AlwaysDisturbed bool
}

// Symptoms lists all that is out of the ordinary, in the order of the rules and the worst source of each first.
func (c Comparison) Symptoms() []Symptom { return c.find(false) }

// Harmful lists the symptoms that can spoil a measurement, wherever they came from.
func (c Comparison) Harmful() []Symptom { return c.find(true) }

// Disturbances lists the harmful symptoms that came from outside.
func (c Comparison) Disturbances() []Symptom {
	return slices.DeleteFunc(c.Harmful(), func(s Symptom) bool { return !s.Disturbs })
}

func (c Comparison) find(harmfulOnly bool) (found []Symptom) {
	c.Norm, c.Work = cmp.Or(c.Norm, &Norm{}), cmp.Or(c.Work, c.View)
	c.Work.onCPU, c.Work.offline = c.View.onCPU, c.View.offline
	for i := range rules {
		r, start := &rules[i], len(found)
		if harmfulOnly && !r.disturbs {
			continue
		}
		for _, source := range c.View.telemetry.sources[r.gauge.signal] {
			if s, has := c.examine(r, source); has {
				found = append(found, s)
			}
		}
		slices.SortStableFunc(found[start:], func(a, b Symptom) int { return cmp.Compare(b.excess(), a.excess()) })
	}
	return found
}

func (r Reading) excess() float64 { return math.Abs(r.Value - *cmp.Or(r.Usual, new(0.0))) }

func (c Comparison) examine(r *rule, source string) (Symptom, bool) {
	v := c.View
	if r.followsWork {
		v = c.Work
	}
	value, known := r.gauge.at(v, source)
	if !known {
		return Symptom{}, false
	}
	usual := c.Norm.of(r.gauge, source, false)
	if !r.unusual(value, usual) || !c.applies(r, v, source) {
		return Symptom{}, false
	}
	if diluted := r.unusual(value, spread{}) && !r.unusual(usual.median, spread{}); c.AlwaysDisturbed && diluted {
		peak := c.Norm.of(r.gauge, source, true).median
		if !r.unusual(value, spread{high: peak}) {
			return Symptom{}, false
		}
	}
	s := Symptom{Reading: r.gauge.reading(source, value, usual), Problem: r.problem, Where: v.link(source), slows: math.Inf(1), measured: r.measured}
	if r.ownCause != nil {
		s.Because = r.ownCause(c.Work, c.Norm, s.Where)
	}
	s.Disturbs = r.disturbs && s.Because == nil
	if r.slows != nil {
		s.slows = r.slows(v, c.Norm, s.Reading)
	}
	if s.Where == signals.Host {
		s.Where = ""
	}
	return s, true
}

// applies reports whether a rule is about a source, and the work used that source.
func (c Comparison) applies(r *rule, v View, source string) bool {
	return v.inUse(source) && !c.isIdleLink(v, v.link(source)) && (r.only == nil || r.only(v, source))
}

// isIdleLink reports whether a source is a link that carries only the runner's
// own chatter, in the norm too: loss can bring a busy link down to that.
func (c Comparison) isIdleLink(v View, source string) bool {
	const (
		trickle = 1e6  // bytes a second, past which a link counts beside any other
		dwarfed = 1000 // times less than the busiest link
	)
	now, isLink := peakTraffic.at(v, source)
	if !isLink {
		return false
	}
	busiest := 0.0
	for _, link := range v.telemetry.sources[signals.TransmitBytes] {
		carried, _ := peakTraffic.at(v, link)
		busiest = max(busiest, carried)
	}
	return max(now, c.Norm.of(peakTraffic, source, false).median) < max(idleLink, min(trickle, busiest/dwarfed))
}

// AnyDisturbance is the factor by which even a slight disturbance is allowed to slow work down.
const AnyDisturbance = 2.5

// CouldExplain reports whether some disturbances could make work take this many
// times as long. It errs far to their side: a stall of one thread or rank holds up the rest.
func CouldExplain(disturbances []Symptom, slowdown float64) bool {
	const (
		anyMeasured = 1.5 // in place of AnyDisturbance, where every effect was measured
		leeway      = 3   // the power to which the estimated effect is raised
	)
	least, reach := anyMeasured, 1.0
	for _, s := range disturbances {
		reach *= s.slows
		if !s.measured {
			least = AnyDisturbance
		}
	}
	return len(disturbances) > 0 && slowdown <= max(least, math.Pow(reach, leeway))
}

// Mark sets Disturbed on each result whose telemetry shows a harmful symptom while it was
// measured, before the run is stored: the mark outlives the telemetry. It takes no
// baseline, so a baseline or a verdict may yet find that symptom to be normal.
func Mark(run *result.Run) {
	if !HasTelemetry(run) {
		return
	}
	telemetry, evidence := TelemetryOf(run), map[View]string{}
	for i := range run.Results {
		res := &run.Results[i]
		if res.Disturbed != "" || res.Value == nil || !Timed(res.Unit) {
			continue
		}
		view := telemetry.During(res)
		if _, known := evidence[view]; !known {
			evidence[view] = Describe(Readings(Comparison{View: view}.Harmful()), "")
		}
		res.Disturbed = evidence[view]
	}
}
