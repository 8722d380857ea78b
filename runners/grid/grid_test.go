package grid

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gatehouse/runners/strictyaml"
	"gatehouse/runners/suitefile"
	"gatehouse/warehouse/result"
)

func suiteOf(t *testing.T, content string) (suite suitefile.Suite) {
	t.Helper()
	top, err := strictyaml.Parse("s.yaml", content, nil)
	if err == nil {
		err = top.Decode(&suite)
	}
	if err != nil {
		t.Fatal(err)
	}
	suite.Name = "s"
	return suite
}

// measureThree measures a grid of three cells, ten seconds apart, and is interrupted at the cell stopAt.
func measureThree(t *testing.T, dir, driver, stopAt string) (run result.Run, measured []string) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	g := Grid{Suite: suiteOf(t, "command: x\nmatrix: {NCCL_ALGO: [a, b, c]}"), Memory: Memory{}, Logf: t.Logf}
	g.Cells, _ = g.Suite.Cells()
	var err error
	g.Journal, err = OpenJournal(Inputs{Dir: filepath.Join(dir, "unfinished"), Root: dir, Warehouse: filepath.Join(dir, "db"),
		Suite: g.Suite, Cells: g.Cells, Logf: t.Logf, Prepare: func() error { return nil }})
	if err != nil {
		t.Fatal(err)
	}
	start := time.Now()
	g.MeasureCell = func(_ context.Context, cell suitefile.Cell, _ []result.Series) (result.Run, error) {
		algorithm := cell.Params["NCCL_ALGO"]
		if algorithm == stopAt {
			interrupt()
			return result.Run{}, ctx.Err()
		}
		measured = append(measured, algorithm)
		n := float64(len(measured))
		return result.Run{Time: start.Add(time.Duration(n) * 10 * time.Second), Environment: map[string]string{"driver": driver, "NCCL_ALGO": algorithm, "$NCCL_ALGO": algorithm},
			Results:    []result.Result{{Series: result.Series{Benchmark: "b", Metric: "time"}, Outcome: result.OK, Value: &n, Span: result.Span{From: 1, To: 2}}},
			Telemetry:  []result.Reading{{Seconds: 1.5, Source: "gpu0", Signal: "heat", Value: n}},
			Conditions: []result.Condition{{Source: "gpu0", Signal: "heat", Mean: n, Min: n, Max: n}}}, nil
	}
	if run, err = g.Measure(ctx, nil); (err != nil) != (stopAt != "") {
		t.Fatal(err)
	}
	return run, measured
}

func TestCellsAreJoinedOnOneClock(t *testing.T) {
	run, _ := measureThree(t, t.TempDir(), "570", "")
	if run.Results[2].Span != (result.Span{From: 21, To: 22}) || run.Telemetry[2].Seconds != 21.5 {
		t.Errorf("the third cell is at %v, and its reading at %v", run.Results[2].Span, run.Telemetry[2].Seconds)
	}
	if c := run.Conditions; len(c) != 1 || c[0].Min != 1 || c[0].Max != 3 || c[0].Mean <= 1 || c[0].Mean >= 3 {
		t.Errorf("the conditions are %v", c)
	}
	if len(run.Environment) != 1 || run.Environment["driver"] != "570" {
		t.Errorf("the environment is %v, want only what was found", run.Environment)
	}
}

func TestCellsOfAnotherDriverAreMeasuredAgain(t *testing.T) {
	for driver, want := range map[string][]string{"570": {"b", "c"}, "580": {"b", "a", "b", "c"}} {
		dir := t.TempDir()
		measureThree(t, dir, "570", "b")
		if run, measured := measureThree(t, dir, driver, ""); !slices.Equal(measured, want) || len(run.Results) != 3 || run.Environment["driver"] != driver {
			t.Errorf("with %s it measured %v, and found %v", driver, measured, run.Environment)
		}
	}
}

func TestADamagedOrStaleCellIsMeasuredAgain(t *testing.T) {
	for name, spoil := range map[string]func(path string, e entry) error{
		"cut short": func(path string, _ entry) error { return os.Truncate(path, 10) },
		"four days old": func(path string, e entry) error {
			e.Run.Time = e.Run.Time.Add(-4 * 24 * time.Hour)
			return writeJSON(path, e)
		},
	} {
		dir := t.TempDir()
		measureThree(t, dir, "570", "c")
		paths, _ := filepath.Glob(filepath.Join(dir, "unfinished", "*", digest([]byte("NCCL_ALGO=a"))+entrySuffix))
		var kept entry
		if len(paths) != 1 || readJSON(paths[0], &kept) != nil || spoil(paths[0], kept) != nil {
			t.Fatalf("the first cell is in %v", paths)
		}
		if run, measured := measureThree(t, dir, "570", ""); !slices.Equal(measured, []string{"a", "c"}) || len(run.Results) != 3 {
			t.Errorf("with the first cell %s, it measured %v", name, measured)
		}
	}
}
