package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gatehouse/baselines/symptoms"
	"gatehouse/gate"
	"gatehouse/gate/render"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

// weather holds signals by name, all of one source.
type weather map[string]float64

var (
	calm   = weather{signals.CPUContention: 0, signals.CPUSteal: 0, signals.ThermalThrottle: 0, signals.Power: 500, signals.PowerThrottle: 1, signals.SMClock: 1.7e9}
	hogged = weather{signals.CPUContention: 0.5}
	hot    = weather{signals.ThermalThrottle: 0.8, signals.SMClock: 1.3e9}
)

// under makes a run for each value, marked as the store would mark it.
func under(w weather, values ...float64) []result.Run {
	runs := runsOf(values...)
	for i := range runs {
		for signal, usual := range calm {
			source := "gpu0"
			if strings.HasPrefix(signal, "cpu") {
				source = "host"
			}
			value, changed := w[signal]
			if !changed {
				value = usual
			}
			runs[i].Telemetry = append(runs[i].Telemetry, result.Reading{Seconds: 10, Source: source, Signal: signal, Value: value})
		}
		symptoms.Mark(&runs[i])
	}
	return runs
}

func likeliest(v *gate.Verdict) string {
	if len(v.Causes) == 0 {
		return ""
	}
	return v.Causes[0].Kind + "/" + v.Causes[0].Code
}

func TestDisturbancesInBothDirections(t *testing.T) {
	quiet, noisy := under(calm, steady(100, 12)...), under(hogged, steady(100, 12)...)
	ownHeat := weather{signals.ThermalThrottle: 0.8, signals.Power: 650}
	told := runsOf(130)
	told[0].Results[0].Disturbed = "the tool saw throttling"
	for name, c := range map[string]struct {
		history, attempts []result.Run
		allowed           int
		status            gate.Status
		cause             string
	}{
		"a hog, and no attempt left":          {quiet, under(hogged, 160), 1, gate.Unstable, "machine/cpu_load"},
		"a hog, and attempts left":            {quiet, under(hogged, 160), 3, gate.Suspect, "machine/cpu_load"},
		"a hog that stays":                    {quiet, under(hogged, 160, 160, 160), 3, gate.Unstable, "machine/cpu_load"},
		"a hog that leaves":                   {quiet, slices.Concat(under(hogged, 160), under(calm, 100)), 3, gate.Unchanged, ""},
		"a hog, where main has just moved":    {slices.Concat(quiet, under(calm, 130, 130)), under(hogged, 130), 3, gate.Unchanged, ""},
		"a hog that did no harm":              {quiet, under(hogged, 100), 3, gate.Unchanged, ""},
		"a hog that hid a regression":         {quiet, slices.Concat(under(hogged, 200), under(calm, 130, 130)), 3, gate.Regressed, "code/none_found"},
		"a baseline with no telemetry":        {runsOf(steady(100, 12)...), under(hot, 130), 1, gate.Unstable, "gpu/gpu_throttling"},
		"the tool's own word":                 {quiet, told, 1, gate.Unstable, ""},
		"a card always at its power cap":      {quiet, under(calm, 130), 1, gate.Regressed, "code/none_found"},
		"a runner that is always noisy":       {noisy, under(hogged, 130), 1, gate.Regressed, "code/none_found"},
		"that runner, noisier than ever":      {noisy, under(weather{signals.CPUContention: 0.9}, 130), 1, gate.Unstable, "machine/cpu_load"},
		"that runner, with another symptom":   {noisy, under(weather{signals.CPUContention: 0.5, signals.CPUSteal: 0.3}, 130), 1, gate.Unstable, "machine/cpu_steal"},
		"heat from outside":                   {quiet, under(hot, 130), 1, gate.Unstable, "gpu/gpu_throttling"},
		"heat from the change":                {quiet, under(ownHeat, 130), 1, gate.Regressed, "code/gpu_throttling"},
		"far more than a little steal costs":  {quiet, under(weather{signals.CPUSteal: 0.1}, 400), 1, gate.Regressed, "code/none_found"},
		"far more than the lower clock costs": {quiet, under(weather{signals.ThermalThrottle: 0.06, signals.SMClock: 1.69e9}, 200), 1, gate.Regressed, "code/none_found"},
		"disturbed runs set no level":         {slices.Concat(quiet, under(hogged, steady(130, 8)...)), under(calm, 130), 1, gate.Regressed, "code/none_found"},
		"main's own heat sets one":            {slices.Concat(quiet, under(ownHeat, steady(130, 4)...)), under(ownHeat, 130), 1, gate.Unchanged, ""},
		"a runner that turned noisy":          {slices.Concat(quiet, under(hogged, steady(130, 16)...)), under(hogged, 170), 1, gate.Regressed, "code/none_found"},
	} {
		v := judged(t, c.history, c.attempts, gate.Policy{MaxAttempts: c.allowed})
		f := finding(t, v, "step")
		if f.Status != c.status || likeliest(v) != c.cause || v.Attempts != len(c.attempts) {
			t.Errorf("%s: %s after %d attempts (%s), with the cause %q", name, f.Status, v.Attempts, f.Reason, likeliest(v))
		}
		if f.Status == gate.Unstable && (f.Disturbed == "" || note(v, "disturbed") == "" || !strings.HasPrefix(render.Headline(v), "Undecided: the time looks")) {
			t.Errorf("%s passes quietly: %s", name, render.Headline(v))
		}
	}
}

func TestADisturbanceSetsAsideOnlyWhatItMet(t *testing.T) {
	// The hog runs during the second benchmark, and a third always throttles.
	run := func(contention, factor float64) result.Run {
		run := runOf(timing("before", factor), timing("during", factor), timing("scorcher", factor), timing("size", factor))
		for i := range 3 {
			run.Results[i].Span = result.Span{From: 10 * float64(i), To: 10 * float64(i+1)}
			run.Telemetry = append(run.Telemetry,
				result.Reading{Seconds: 10 * float64(i+1), Source: "host", Signal: signals.CPUContention, Value: []float64{0, contention, 0}[i]},
				result.Reading{Seconds: 10 * float64(i+1), Source: "gpu0", Signal: signals.ThermalThrottle, Value: []float64{0, 0, 0.12}[i]})
		}
		run.Results[3].Unit, run.Results[3].Span = "B", run.Results[1].Span
		symptoms.Mark(&run)
		return run
	}
	v := judged(t, slices.Repeat([]result.Run{run(0, 1)}, 8), []result.Run{run(0.5, 1.4)}, gate.Policy{})
	for benchmark, want := range map[string]gate.Status{"before": gate.Regressed, "during": gate.Unstable, "scorcher": gate.Regressed, "size": gate.Regressed} {
		if f := finding(t, v, benchmark); f.Status != want {
			t.Errorf("%s is %s (%s), want %s", benchmark, f.Status, f.Reason, want)
		}
	}
	if text := render.Markdown(v, render.MarkdownOptions{}); !strings.Contains(text, "**Likely cause:** for during, other load on the machine.") {
		t.Errorf("the causes do not say what they are for:\n%s", text)
	}
}

func TestASuspectsOwnTrafficIsNotTakenForMore(t *testing.T) {
	// One benchmark of two uses the link, so alone it has twice the suite's mean traffic.
	run := func(attempt int, seconds, retransmits float64) result.Run {
		run := runOf(timing("exchange", seconds), timing("compute", 1))
		run.Attempt, run.Results[0].Span, run.Results[1].Span = attempt, result.Span{To: 10}, result.Span{From: 10, To: 20}
		for i, busy := range []float64{1, 0} {
			if at := 10 * float64(i+1); i == 0 || attempt < 2 {
				run.Telemetry = append(run.Telemetry, result.Reading{Seconds: at, Source: "eth0", Signal: signals.TransmitBytes, Value: 1e9 * busy},
					result.Reading{Seconds: at, Source: "tcp", Signal: signals.Segments, Value: 1e5 * busy},
					result.Reading{Seconds: at, Source: "tcp", Signal: signals.Retransmits, Value: retransmits * busy})
			} else {
				run.Results = run.Results[:1]
			}
		}
		return run
	}
	for _, attempts := range [][]result.Run{{run(0, 1.3, 5000)}, {run(1, 1.3, 5000), run(2, 1.3, 5000)}} {
		v := judged(t, slices.Repeat([]result.Run{run(1, 1, 0)}, 8), attempts, gate.Policy{})
		if f := finding(t, v, "exchange"); f.Status != gate.Unstable || len(v.Causes) != 1 || v.Causes[0].Summary != "packet loss on eth0" {
			t.Errorf("after %d attempts it is %s, with the causes %+v", len(attempts), f.Status, v.Causes)
		}
	}
}

// sides numbers the runs of the change and of the base as pairs, after some attempts.
func sides(attempts, change, base []result.Run) []result.Run {
	for i := range attempts {
		attempts[i].Attempt = i + 1
	}
	for i := range change {
		change[i].Attempt, base[i].Attempt, base[i].Role = len(attempts)+i+1, len(attempts)+i+1, result.Reference
	}
	return slices.Concat(attempts, change, base)
}

func TestDisturbancesBesideTheBase(t *testing.T) {
	five := func(w weather, level float64) []result.Run { return under(w, steady(level, 5)...) }
	for name, c := range map[string]struct {
		change, base []result.Run
		maxPairs     int
		status       gate.Status
		pairedCause  string
	}{
		"both as slow under a hog":      {five(hogged, 160), five(hogged, 160), 0, gate.Unchanged, ""},
		"slower under the same hog":     {five(hogged, 160), five(hogged, 120), 0, gate.Regressed, "code/none_found"},
		"load that the change starts":   {five(hogged, 160), five(calm, 100), 0, gate.Regressed, "code/cpu_load"},
		"too few pairs to say whose":    {five(hogged, 160)[:3], five(calm, 100)[:3], 20, gate.Suspect, "machine/cpu_load"},
		"no more pairs to say whose":    {five(hogged, 160)[:3], five(calm, 100)[:3], 0, gate.Unstable, "machine/cpu_load"},
		"a hog on the base hides it":    {five(calm, 160), five(hogged, 160), 0, gate.Unstable, ""},
		"far slower, whoever is hogged": {slices.Concat(five(hogged, 2000)[:2], under(calm, 1900)), slices.Concat(five(calm, 100)[:2], under(hogged, 160)), 20, gate.Regressed, "code/none_found"},
		"far slower, but always hogged": {five(hogged, 2000)[:3], five(calm, 100)[:3], 20, gate.Suspect, "machine/cpu_load"},
		"a hog on three of eight pairs": {slices.Concat(five(hogged, 160)[:3], five(calm, 100)), under(calm, steady(100, 8)...), 0, gate.Unchanged, ""},
	} {
		policy := gate.Policy{MaxPairs: c.maxPairs}
		paired := judged(t, nil, sides(nil, c.change, c.base), policy)
		if f := finding(t, paired, "step"); f.Status != c.status || f.Pairs != len(c.change) || likeliest(paired) != c.pairedCause {
			t.Errorf("%s, in paired mode: %s after %d pairs (%s), with the cause %q", name, f.Status, f.Pairs, f.Reason, likeliest(paired))
		}
		checked := judged(t, under(calm, steady(100, 12)...), sides(under(hogged, 160, 160, 160), c.change, c.base), policy)
		if f := finding(t, checked, "step"); f.Status != c.status {
			t.Errorf("%s, after three disturbed attempts: %s (%s)", name, f.Status, f.Reason)
		}
	}
}

func TestCompareBlamesNoDisturbance(t *testing.T) {
	for want, after := range map[gate.Status]weather{gate.Unstable: hot, gate.Regressed: calm} {
		v, err := gate.Compare(under(calm, steady(100, 3)...), under(after, steady(130, 3)...), gate.Policy{})
		if err != nil || finding(t, v, "step").Status != want {
			t.Errorf("got %+v, %v, want %s", v, err, want)
		}
	}
}

func TestAFailureBesideANeighbourIsTriedAgain(t *testing.T) {
	crowded := func() []result.Run {
		run := runOf(failure("step", result.OutOfMemory))
		run.Telemetry = []result.Reading{{Seconds: 1, Source: "gpu0", Signal: signals.OtherProcesses, Value: 1}}
		return []result.Run{run}
	}
	history := under(calm, steady(100, 8)...)
	for want, attempts := range map[gate.Status][]result.Run{
		gate.Suspect: crowded(), gate.Unchanged: slices.Concat(crowded(), under(calm, 100)), gate.Failed: slices.Concat(crowded(), crowded()),
	} {
		v := judged(t, history, attempts, gate.Policy{MaxAttempts: 2})
		if f := finding(t, v, "step"); f.Status != want || want != gate.Unchanged && likeliest(v) != "gpu/gpu_neighbour" {
			t.Errorf("got %s (%s) and the cause %q, want %s", f.Status, f.Reason, likeliest(v), want)
		}
	}
}

// BenchmarkJudgeWithTelemetry judges 2,000 series beside ten minutes of 160 signals.
func BenchmarkJudgeWithTelemetry(b *testing.B) {
	const series, seconds, cards = 2000, 600, 8
	run := func(value float64, hasTelemetry bool) result.Run {
		run := gridOf(slices.Repeat([]float64{value}, series))[0]
		for i := range run.Results {
			run.Results[i].Span = result.Span{From: float64(i) * seconds / series, To: float64(i+1) * seconds / series}
		}
		for i := 0; hasTelemetry && i < cards*20*seconds; i++ {
			signal := []string{signals.ThermalThrottle, signals.Power, signals.SMClock, signals.OtherUtilization, signals.PCIeWidth}[i%5] + strings.Repeat("_", i%20/5)
			run.Telemetry = append(run.Telemetry, result.Reading{Seconds: float64(1 + i/160), Source: signals.GPU(i / 20 % cards), Signal: signal, Value: 0.01 + float64(i%7)/1e4})
		}
		run.Conditions = result.Summarize(run.Telemetry)
		return run
	}
	for _, hasTelemetry := range []bool{false, true} {
		history, usual := make([]result.Run, 60), run(1, hasTelemetry)
		for i, value := range steady(100, len(history)) {
			history[i] = run(value, false)
			history[i].Conditions = usual.Conditions
		}
		for _, value := range []float64{100, 130} {
			in := gate.Input{Runs: []result.Run{run(value, hasTelemetry)}, Baselines: baselineOf(history)}
			b.Run(fmt.Sprintf("telemetry=%t/slower=%t", hasTelemetry, value > 100), func(b *testing.B) {
				for b.Loop() {
					if _, err := gate.Judge(in); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestATimeOutThatKnewNoUnitIsSetAsideToo(t *testing.T) {
	hung := failure("step", result.TimedOut)
	hung.Unit, hung.Better, hung.Disturbed = "", "", "The node was draining."
	v := judged(t, runsOf(steady(100, 8)...), append([]result.Run{runOf(hung)}, runsOf(100)...), gate.Policy{MaxAttempts: 3})
	if f := v.Series[0]; f.Status != gate.Unchanged || f.Unit != "s" || v.Attempts != 2 {
		t.Errorf("got %+v", f)
	}
}
