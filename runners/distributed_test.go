package runners_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gatehouse/native"
	"gatehouse/native/bench"
	"gatehouse/runners"
	"gatehouse/runners/internal/workloads"
	"gatehouse/warehouse/result"
)

func quickDistributed(modes ...string) runners.Suite {
	return runners.Suite{Builtin: "distributed", Device: "cpu", Quick: true, Workload: workloads.Settings{Modes: modes},
		Choices: bench.Choices{Models: []string{"gpt-mini"}, Timing: bench.Timing{Warmup: 1, Iterations: 3}}}
}

func TestShardingFitsUnderALimitThatReplicasDoNot(t *testing.T) {
	suite := quickDistributed("ddp", "fsdp")
	suite.Choices.LimitVRAMGB = 7.0 / 1024
	run := measure(t, suite, runners.Options{})
	outcomes := map[string]result.Outcome{}
	for _, r := range run.Results {
		outcomes[r.Params["mode"]+" "+r.Metric] = r.Outcome
	}
	for figure, want := range map[string]result.Outcome{"ddp step_time": result.OutOfMemory, "fsdp step_time": result.OK,
		"fsdp scaling_efficiency": result.Skipped, " " + result.SuiteMetric: ""} {
		if outcomes[figure] != want {
			t.Errorf("%s is %q, want %q: %v", figure, outcomes[figure], want, summary(run))
		}
	}
	wantText(t, run.Results[0].Message, "limit_vram_gb is 7.0 MiB")
}

// The other host is this one, through a shell that forgets the folder and the environment as ssh does.
func TestARankOnAnotherHostIsKilledAndResumes(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "remote", "#!/bin/sh\necho \"$1\" >> reached\nprintf 'Welcome'\ncd / && exec env -i PATH=/usr/bin:/bin sh -c \"$2\"\n")
	suite := quickDistributed("tp")
	suite.Group = native.Group{Hosts: []string{"localhost", "far"}, RemoteShell: filepath.Join(dir, "remote")}
	suite.Workload.Rendezvous, suite.Workload.KillAtStep, suite.Workload.CheckpointEvery, suite.Workload.CheckpointDir = "127.0.0.1", 13, 8, "shared"
	live := runners.NewLive()
	prometheus := startPrometheus(t, live)
	run := measure(t, suite, runners.Options{Dir: dir, Live: live})

	for metric, want := range map[string]float64{"restarts": 1, "lost_steps": 4, "loss_difference": 0} {
		if got := find(t, run, metric); got.Outcome != result.OK || *got.Value != want {
			t.Fatalf("%s should be %g: %v\n%s", metric, want, summary(run), got.Message)
		}
	}
	loss := find(t, run, "loss")
	wantText(t, loss.String(), "faults/gpt-mini", "hosts=2", "kill=rank1@13")
	wantText(t, read(t, dir, "reached"), "far\nfar\n")
	if left, _ := os.ReadDir(filepath.Join(dir, "shared")); len(left) > 0 {
		t.Errorf("the checkpoints %v were left behind", left)
	}
	for query, want := range map[string]float64{
		`gatehouse_training_restarts_total{suite="distributed"}`:                        1,
		`gatehouse_training_steps_total`:                                                35 + 4,
		`gatehouse_training_loss{case=~"faults/gpt-mini .*mode=tp.*"}`:                  loss.Curve.Y[34],
		`round(gatehouse_training_tokens_per_second * gatehouse_training_step_seconds)`: 4 * 32,
	} {
		eventually(t, fmt.Sprintf("Prometheus has %s at %g", query, want), func() bool { return slices.Equal(prometheus.ask(query), []float64{want}) })
	}
}
