package gate

import (
	"fmt"

	"gatehouse/baselines"
	"gatehouse/baselines/fitting"
	"gatehouse/baselines/symptoms"
	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// telemetryCache reads telemetry for a verdict, and only when asked. The series of a
// suite share their runs and mostly their spans, so it keeps its answers.
type telemetryCache struct {
	byRun   map[*result.Run]*symptoms.Telemetry
	norms   map[normID]*symptoms.Norm
	sides   map[symptoms.View]*symptoms.Norm
	answers map[symptoms.Comparison][]symptoms.Symptom
	runners map[*baselines.Baseline][]baselines.Runner
}

type normID struct {
	baseline *baselines.Baseline
	runs     string
}

func remember[K comparable, V any](known *map[K]V, key K, find func() V) V {
	value, ok := (*known)[key]
	if !ok {
		value = find()
		if *known == nil {
			*known = map[K]V{}
		}
		(*known)[key] = value
	}
	return value
}

func (o *telemetryCache) of(run *result.Run) *symptoms.Telemetry {
	return remember(&o.byRun, run, func() *symptoms.Telemetry { return symptoms.TelemetryOf(run) })
}

func (o *telemetryCache) view(m measurement) symptoms.View { return o.of(m.run).During(m.Result) }

func (o *telemetryCache) ask(c symptoms.Comparison) []symptoms.Symptom {
	return remember(&o.answers, c, c.Disturbances)
}

// normalRuns show what is normal on a series' runners: they are those behind its level.
func (c *seriesCase) normalRuns() []int { return fitting.Recent(c.past.Runs, fitting.MostLevelRuns) }

func (o *telemetryCache) norm(c *seriesCase) *symptoms.Norm {
	return remember(&o.norms, normID{c.baseline, fmt.Sprint(c.normalRuns())}, func() *symptoms.Norm {
		var views []symptoms.View
		for _, run := range c.normalRuns() {
			views = append(views, o.of(&c.baseline.Runs[run]).Whole())
		}
		return symptoms.NormOf(views...)
	})
}

// disturbance is what a measurement met from outside. It is zero if there was none.
type disturbance struct {
	evidence string
	symptoms []symptoms.Symptom // none where the result's own mark is all that is known
}

func (d disturbance) couldExplain(slowdown float64) bool {
	return d.evidence != "" && (len(d.symptoms) == 0 || symptoms.CouldExplain(d.symptoms, slowdown))
}

func (m measurement) hasConditions() bool { return m.Disturbed != "" || symptoms.HasTelemetry(m.run) }

// wholeRun is the run in which a job measured all of a suite, of which a later attempt has only the suspects.
func (j *judge) wholeRun(attempt *result.Run) *result.Run {
	whole := attempt
	for i := range j.Runs {
		run := &j.Runs[i]
		sameJob := run.Job == attempt.Job && run.Suite == attempt.Suite && run.Testbed == attempt.Testbed
		if sameJob && run.Role != result.Reference && run.Attempt < attempt.Attempt && len(run.Results) > len(whole.Results) {
			whole = run
		}
	}
	return whole
}

// disturbance compares an attempt's conditions with its series' baseline.
func (j *judge) disturbance(c *seriesCase, m measurement) disturbance {
	if !m.hasConditions() {
		return disturbance{}
	}
	o := &j.telemetry
	question := symptoms.Comparison{View: o.view(m), Work: o.of(j.wholeRun(m.run)).Whole(), Norm: o.norm(c), AlwaysDisturbed: c.past.AlwaysDisturbed}
	if found := o.ask(question); len(found) > 0 {
		return disturbance{symptoms.Describe(symptoms.Readings(found), "in the baseline"), found}
	}
	if c.past.AlwaysDisturbed {
		return disturbance{}
	}
	return o.mark(m)
}

// mark is a result's own word that it was disturbed, where its telemetry does not
// tell: the tool that measured it said so, or the readings have been pruned.
func (o *telemetryCache) mark(m measurement) disturbance {
	if m.Disturbed == "" || len(o.ask(symptoms.Comparison{View: o.view(m)})) > 0 {
		return disturbance{}
	}
	return disturbance{evidence: display.Sentence(m.Disturbed)}
}

// beside compares one side of a pair with the other.
func (o *telemetryCache) beside(m, other measurement, otherName string) disturbance {
	if !m.hasConditions() {
		return disturbance{}
	}
	view := o.view(other)
	norm := remember(&o.sides, view, func() *symptoms.Norm { return symptoms.NormOf(view) })
	if found := o.ask(symptoms.Comparison{View: o.view(m), Norm: norm}); len(found) > 0 {
		return disturbance{symptoms.Describe(symptoms.Readings(found), otherName), found}
	}
	if other.Disturbed != "" {
		return disturbance{}
	}
	return o.mark(m)
}
