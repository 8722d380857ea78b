package main

import (
	"encoding/csv"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gatehouse/internal/testkit/enginetest"
)

// inScratch returns a way to run gatehouse in an empty folder, and the folder of the example suites.
func inScratch(t *testing.T, engine string) (gatehouse func(args ...string) string, dir, examples string) {
	enginetest.Program(t, engine)
	dir = t.TempDir()
	examples, err := filepath.Abs("../../examples/suites")
	if err != nil {
		t.Fatal(err)
	}
	return func(args ...string) string {
		t.Helper()
		command := exec.CommandContext(t.Context(), "gatehouse", args...)
		command.Dir = dir
		// With GPUs the examples would have other cells and file names.
		command.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GITHUB_") }), "CUDA_VISIBLE_DEVICES=")
		output, err := command.Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			t.Fatalf("gatehouse %s: %v\n%s", args, err, exit.Stderr)
		} else if err != nil {
			t.Fatal(err)
		}
		return string(output)
	}, dir, examples
}

// columnsOf returns some columns of a CSV file, a line for each row.
func columnsOf(t *testing.T, path string, names ...string) (lines []string) {
	t.Helper()
	content, _ := os.ReadFile(path)
	rows, err := csv.NewReader(strings.NewReader(string(content))).ReadAll()
	if err != nil || len(rows) == 0 {
		t.Fatalf("%s has no table: %v", path, err)
	}
	for _, row := range rows[1:] {
		var fields []string
		for _, name := range names {
			fields = append(fields, row[slices.Index(rows[0], name)])
		}
		lines = append(lines, strings.Join(fields, " "))
	}
	return lines
}

func TestTheExampleGridsRunAndExport(t *testing.T) {
	t.Parallel()
	gatehouse, dir, examples := inScratch(t, "torchrun")
	gatehouse("run", "--quick", "--filter", "batch!=32,16", filepath.Join(examples, "grid.yaml"))
	gatehouse("export")
	got := columnsOf(t, filepath.Join(dir, "training_benchmark_cpu.csv"), "benchmark", "batch", "type", "outcome")
	if want := []string{"training/gpt-mini 8 fp32 ok", "training/gpt-mini 8 bf16 ok", "training/resnet18 8 fp32 ok"}; !slices.Equal(got, want) {
		t.Errorf("training has %q", got)
	}
	got = columnsOf(t, filepath.Join(dir, "inference_benchmark_cpu.csv"), "batch", "OMP_NUM_THREADS", "outcome")
	if want := []string{"1  ok", "4 1 ok"}; !slices.Equal(got, want) {
		t.Errorf("inference has %q", got)
	}
}

func TestTheExampleOfPeerToPeerSkipsWhatMeansNothing(t *testing.T) {
	t.Parallel()
	gatehouse, dir, examples := inScratch(t, "mpiexec")
	gatehouse("run", "--quick", filepath.Join(examples, "p2p.yaml"))
	gatehouse("export")
	got := slices.Compact(columnsOf(t, filepath.Join(dir, "p2p_benchmark_cpu.csv"), "benchmark", "p2p", "outcome"))
	if want := []string{"mpi/all_reduce on ok", "p2p off skipped"}; !slices.Equal(got, want) {
		t.Errorf("it has %q", got)
	}
}

func TestTheExampleOfTuningFindsSettingsThatRun(t *testing.T) {
	t.Parallel()
	gatehouse, dir, examples := inScratch(t, "torchrun")
	// Each trial starts PyTorch several times, so this takes one cell. testdata/scripts/tune.txtar searches.
	answer := gatehouse("tune", "--quick", "--filter", "batch=8 learning_rate=1e-3 bucket_mb=5 NCCL_ALGO=Ring", filepath.Join(examples, "tune.yaml"))
	trials := columnsOf(t, filepath.Join(dir, "tune_trials.csv"), "batch", "outcome", "fate")
	if !slices.Equal(trials, []string{"8 ok best"}) {
		t.Errorf("the trials are %q", trials)
	}
	winner, _, _ := strings.Cut(strings.TrimPrefix(answer, "Best: "), ",")
	if plan := gatehouse("run", "--quick", "--dry-run", "tune_best.yaml"); !strings.Contains(plan, winner+" │ run") {
		t.Errorf("the answer is\n%s\nand its file would run\n%s", answer, plan)
	}
}
