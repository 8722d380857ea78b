package nccl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/warehouse/formats/internal/repeats"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// runs groups the tests by hardware, since a run has one testbed.
func (p *logParser) runs(fileName string) ([]result.Run, error) {
	var (
		runs     []result.Run
		testbeds []string
		mergers  []*repeats.Merger
	)
	for _, t := range p.tests {
		testbed := result.Testbed{Devices: t.devices}.Name()
		i := slices.Index(testbeds, testbed)
		if len(t.devices) == 0 && len(runs) > 0 {
			i = len(runs) - 1 // it failed before it could list them
		}
		if i < 0 {
			i, testbeds, mergers = len(runs), append(testbeds, testbed), append(mergers, &repeats.Merger{})
			runs = append(runs, result.Run{Devices: t.devices, Environment: p.environment})
			if len(t.devices) > 0 {
				runs[i].Host = t.devices[0].Host
			}
		}
		if err := t.addResults(mergers[i], fileName); err != nil {
			return nil, text.Errorf(t.line, "%w", err)
		}
	}
	for i := range runs {
		runs[i].Results = mergers[i].Results()
	}
	return runs, nil
}

func (t *test) addResults(to *repeats.Merger, fileName string) error {
	collective, err := t.identify(fileName)
	if err != nil {
		return err
	}
	if len(t.devices) > 0 {
		t.settings["ranks"] = strconv.Itoa(len(t.devices))
	}
	if len(t.groups) > 1 {
		t.settings["groups"] = strconv.Itoa(len(t.groups))
	}
	if slices.Contains(t.columns, "cputime") {
		t.settings["clock"] = "cpu"
	}
	for _, row := range t.rows {
		if err := row.Add(to, collective, t.settings); err != nil {
			return err
		}
	}
	message := t.whyUnfinished()
	if message == "" {
		return nil
	}
	// Without a size, this one failure stands for all the sizes that are absent.
	failed := result.Result{
		Series: result.Series{Benchmark: benchmarkOf(collective), Params: t.settings, Metric: "time"},
		Unit:   "s", Better: result.Lower, Outcome: result.Failed, Message: message,
	}
	switch {
	case strings.Contains(message, "out of memory"):
		failed.Outcome = result.OutOfMemory
	case strings.HasPrefix(message, "Test timeout"):
		failed.Outcome = result.TimedOut
	}
	if collective == "" {
		failed.Series = result.Series{Benchmark: "nccl-tests", Metric: result.SuiteMetric}
	}
	return to.Add(failed)
}

func (t *test) whyUnfinished() string {
	switch {
	case len(t.rows) == 0:
		return cmp.Or(t.failure, "the log ends before the first row")
	case t.finished:
		return ""
	case t.failure != "":
		return t.failure
	}
	// People paste tables without the closing lines, so only absent sizes show a cut.
	last := t.rows[len(t.rows)-1].Size
	if t.partial != nil || t.next != nil && t.next(last) <= t.maxBytes {
		return "the log is cut off after the size " + display.Value(float64(last), "B")
	}
	return ""
}
