package cause

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gatehouse/baselines/symptoms"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

// fromTelemetry gives a cause for each problem that most attempts had or, where
// a disturbance is what kept the gate from telling, that any had.
func (e Evidence) fromTelemetry() (found []ranked) {
	attempts := e.symptomsOfAttempts()
	var order []string
	latest, seenIn := map[string][]symptoms.Symptom{}, map[string]int{}
	for _, attempt := range attempts {
		byProblem := map[string][]symptoms.Symptom{}
		for _, s := range attempt {
			byProblem[s.Problem] = append(byProblem[s.Problem], s)
			if !slices.Contains(order, s.Problem) {
				order = append(order, s.Problem)
			}
		}
		for name, list := range byProblem {
			latest[name], seenIn[name] = list, seenIn[name]+1
		}
	}
	for _, name := range order {
		disturbs := slices.ContainsFunc(latest[name], func(s symptoms.Symptom) bool { return s.Disturbs })
		switch {
		case disturbs && e.Regressed && !e.Paired: // too slight to account for it
		case 2*seenIn[name] > len(attempts) || disturbs && !e.Regressed:
			found = append(found, e.explain(name, latest[name], disturbs))
		}
	}
	all := slices.Clone(found)
	for i, origin := range all {
		for _, effect := range all {
			if origin.Kind != "code" && effect.likelihood == local && slices.Contains(leadsTo[origin.Code], effect.Code) && shareSource(origin.Cause, effect.Cause) {
				found[i].likelihood = root
			}
		}
	}
	return slices.DeleteFunc(found, func(effect ranked) bool {
		return slices.ContainsFunc(all, func(r ranked) bool { return slices.Contains(effects[r.Code], effect.Code) })
	})
}

// effects lists what a problem brings with it, and so need not be said as well.
var effects = map[string][]string{
	symptoms.GPUThrottling: {symptoms.GPUClock},
	symptoms.GPUPowerCap:   {symptoms.GPUClock},
	symptoms.PacketLoss:    {symptoms.MoreTraffic},
	symptoms.Congestion:    {symptoms.MoreTraffic},
	symptoms.Topology:      {symptoms.MoreTraffic},
}

// leadsTo lists the disturbances that a setting brings about on its link. It ranks above them, as the thing to mend.
var leadsTo = map[string][]string{
	symptoms.RDMATuning: {symptoms.Congestion, symptoms.PacketLoss},
	symptoms.SRIOVLimit: {symptoms.Congestion, symptoms.PacketLoss},
}

func shareSource(a, b Cause) bool {
	return slices.ContainsFunc(a.Figures, func(f Figure) bool {
		return slices.ContainsFunc(b.Figures, func(g Figure) bool { return f.Source == g.Source })
	})
}

func (e Evidence) symptomsOfAttempts() (attempts [][]symptoms.Symptom) {
	key := e.Series.Key()
	during := func(telemetry *symptoms.Telemetry, run *result.Run) symptoms.View {
		if i := slices.IndexFunc(run.Results, func(res result.Result) bool { return res.Benchmark == e.Series.Benchmark && res.Key() == key }); i >= 0 {
			return telemetry.During(&run.Results[i])
		}
		return telemetry.Whole()
	}
	var usual []symptoms.View
	for i := range e.Before {
		usual = append(usual, during(symptoms.TelemetryOf(&e.Before[i]), &e.Before[i]))
	}
	c := symptoms.Comparison{Norm: symptoms.NormOf(usual...), AlwaysDisturbed: e.AlwaysDisturbed}
	if e.Whole != nil {
		c.Work = symptoms.TelemetryOf(e.Whole).Whole()
	}
	for i := range e.After {
		telemetry := symptoms.TelemetryOf(&e.After[i])
		c.View = during(telemetry, &e.After[i])
		if e.Whole == nil && !e.Paired {
			c.Work = telemetry.Whole()
		}
		// Only a reading on both sides shows that something keeps to one.
		attempts = append(attempts, slices.DeleteFunc(c.Symptoms(), func(s symptoms.Symptom) bool { return e.Paired && s.Usual == nil }))
	}
	return attempts
}

func (e Evidence) explain(name string, found []symptoms.Symptom, disturbs bool) ranked {
	t, readings := adviceFor[name], symptoms.Readings(found)
	r := ranked{Cause{Kind: t.kind, Code: name, Summary: t.summary + e.places(found), Evidence: symptoms.Describe(readings, e.against()), Next: t.next}, t.likelihood}
	for _, reading := range readings {
		r.Figures = append(r.Figures, Figure{Source: reading.Source, Signal: reading.Signal, Label: reading.Label, Value: reading.Value, Baseline: reading.Usual})
	}
	because := slices.IndexFunc(found, func(s symptoms.Symptom) bool { return s.Because != nil })
	switch {
	case disturbs && e.Paired && e.Regressed:
		r.Kind, r.Summary, r.likelihood = "code", r.Summary+", only with the change", ownDoing
		r.Next = "The base commit was measured in between without it, so look for what the change starts or uses."
	case disturbs && (name == symptoms.BadLink || name == symptoms.GPUFault):
		r.likelihood = root
	case disturbs && t.kind != "machine":
		r.likelihood = local
	case disturbs:
		r.likelihood = disturbing
	case because >= 0:
		own := found[because].Because
		r.Kind, r.Summary, r.likelihood = "code", r.Summary+", brought on by the job itself", ownDoing
		r.Evidence = symptoms.Describe([]symptoms.Reading{found[because].Reading, *own}, e.against())
		r.Next = "Look for what in the change raises " + own.Label + "."
	}
	return r
}

// places says on which cards, links or ranks some symptoms are.
func (e Evidence) places(found []symptoms.Symptom) string {
	var places []string
	for _, s := range found {
		if place := e.place(s.Where); place != "" && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	switch {
	case len(places) == 0:
		return ""
	case len(places) > 2:
		return fmt.Sprintf(" on %s and %d more", places[0], len(places)-1)
	}
	return " on " + strings.Join(places, " and ")
}

// place adds its node to a card or a rank of a run that spans several.
func (e Evidence) place(source string) string {
	devices := e.After[len(e.After)-1].Devices
	index, numbered := signals.GPUIndex(source)
	if digits, isRank := strings.CutPrefix(source, "rank"); isRank {
		rank, err := strconv.Atoi(digits)
		index, numbered = rank, err == nil && rank >= 0
	}
	switch name, _ := signals.Namespace(source); {
	case name == signals.TCP:
		return ""
	case numbered && index < len(devices) && devices[index].Host != "":
		return source + " of " + devices[index].Host
	}
	return source
}
