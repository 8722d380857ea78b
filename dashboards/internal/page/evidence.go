package page

import (
	"cmp"

	"gatehouse/baselines/symptoms"
	"gatehouse/gate"
	"gatehouse/internal/display"
)

// evidence is one line of the telemetry and the environment behind a cause.
type evidence struct {
	Cause    string `json:"cause"`
	What     string `json:"what"`
	Baseline string `json:"baseline"`
	Run      string `json:"run"`
}

// kind is the series that the gate explains together.
type kind struct {
	testbed, suite string
	status         gate.Status
}

func kindOf(f *gate.Finding) kind { return kind{f.Testbed, f.Suite, f.Status} }

// evidenceOf returns every line, and which of them are about each kind of series.
func evidenceOf(v *gate.Verdict, series []*gate.Finding) (lines []evidence, explains map[kind][]int) {
	const mostLines = 40 // for one kind
	lines, explains = []evidence{}, map[kind][]int{}
	worst := map[string]*gate.Finding{}
	for _, f := range series {
		worst[f.Key()] = cmp.Or(worst[f.Key()], f)
	}
	for _, c := range v.Causes {
		subject := worst[c.Series.Key()]
		if subject == nil {
			continue
		}
		add := func(what, baseline, run string) {
			if k := kindOf(subject); len(explains[k]) < mostLines {
				explains[k] = append(explains[k], len(lines))
				lines = append(lines, evidence{display.Clean(c.Summary), display.Clean(what), display.Clean(baseline), display.Clean(run)})
			}
		}
		for _, figure := range c.Figures {
			baseline := "–"
			if display.Known(figure.Baseline) {
				baseline = symptoms.Format(*figure.Baseline, figure.Signal)
			}
			add(figure.Source+": "+figure.Label, baseline, symptoms.Format(figure.Value, figure.Signal))
		}
		for _, change := range c.Changes {
			add(change.Name, cmp.Or(change.Before, "not set"), cmp.Or(change.After, "not set"))
		}
	}
	return lines, explains
}
