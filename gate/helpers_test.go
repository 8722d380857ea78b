package gate_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"gatehouse/baselines"
	"gatehouse/gate"
	"gatehouse/gate/gatetest"
	"gatehouse/warehouse/result"
)

func init() { _ = flag.Set("rapid.seed", "1") }

var newYear = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func timing(benchmark string, seconds float64) result.Result {
	return result.Result{Series: result.Series{Benchmark: benchmark, Metric: "time"}, Unit: "s", Better: result.Lower, Outcome: result.OK, Value: &seconds}
}

func failure(benchmark string, outcome result.Outcome) result.Result {
	res := timing(benchmark, 0)
	res.Outcome, res.Value = outcome, nil
	return res
}

func runOf(results ...result.Result) result.Run {
	return result.Run{Testbed: "rig", Suite: "suite", Results: results}
}

// runsOf makes a run for each value of the benchmark "step".
func runsOf(values ...float64) (runs []result.Run) {
	for _, value := range values {
		runs = append(runs, runOf(timing("step", value)))
	}
	return runs
}

// gridOf makes a run for each row, with a benchmark for each column.
func gridOf(rows ...[]float64) (runs []result.Run) {
	for _, row := range rows {
		run := runOf()
		for i, value := range row {
			run.Results = append(run.Results, timing(fmt.Sprint("b", i), value))
		}
		runs = append(runs, run)
	}
	return runs
}

func baselineOf(runs []result.Run, decisions ...result.Decision) []*baselines.Baseline {
	return []*baselines.Baseline{baselines.New("rig", result.HistoryOf(shelved(runs).Runs), decisions)}
}

// shelved stores runs on main an hour apart, as r0, r1, ... of the commits c0, c1, ...
func shelved(runs []result.Run, decisions ...result.Decision) *gatetest.Shelf {
	runs = slices.Clone(runs)
	for i := range runs {
		runs[i].ID, runs[i].Commit, runs[i].Time = fmt.Sprint("r", i), fmt.Sprint("c", i), newYear.Add(time.Duration(i)*time.Hour)
		runs[i].Role, runs[i].Branch = result.Mainline, "main"
	}
	return &gatetest.Shelf{Runs: runs, Decided: decisions}
}

// linear is the ancestry of a change whose base is so many commits after the shelf's last.
func linear(shelf *gatetest.Shelf, behind int) baselines.Ancestry {
	ancestry := baselines.Ancestry{Depth: map[string]int{}}
	for i, run := range shelf.Runs {
		ancestry.Depth[run.Commit] = len(shelf.Runs) - 1 - i + behind
	}
	return ancestry
}

func judgedOn(t *testing.T, shelf *gatetest.Shelf, ancestry baselines.Ancestry, in gate.Input) *gate.Verdict {
	t.Helper()
	b, err := baselines.Load(t.Context(), shelf, baselines.Query{Testbed: "rig", Branch: "main",
		Ancestry: func([]string) (baselines.Ancestry, error) { return ancestry, nil }})
	if err != nil {
		t.Fatal(err)
	}
	in.Baselines = []*baselines.Baseline{b}
	v, err := gate.Judge(in)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func constant(value float64, runs int) []float64 { return slices.Repeat([]float64{value}, runs) }

// steady is a history with about 0.5% of noise.
func steady(level float64, runs int) []float64 {
	values := make([]float64, runs)
	for i := range values {
		values[i] = level * (1 + []float64{0, 4, -6, 2, 7, -3, -5, 1}[i%8]/1000)
	}
	return values
}

func judged(t testing.TB, history, attempts []result.Run, policy gate.Policy) *gate.Verdict {
	t.Helper()
	v, err := gate.Judge(gate.Input{Runs: attempts, Baselines: baselineOf(history), Policy: policy})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func finding(t testing.TB, v *gate.Verdict, benchmark string) gate.Finding {
	t.Helper()
	i := slices.IndexFunc(v.Series, func(f gate.Finding) bool { return f.Benchmark == benchmark })
	if i < 0 {
		t.Fatalf("the verdict has no series %q", benchmark)
	}
	return v.Series[i]
}

func note(v *gate.Verdict, code string) string {
	for _, n := range v.Notes {
		if n.Code == code {
			return n.Text
		}
	}
	return ""
}
