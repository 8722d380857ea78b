package main

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gatehouse/internal/testkit/enginetest"
	"gatehouse/warehouse/result"
)

// trained holds the results of a ready suite file by benchmark, mode and metric.
type trained struct {
	results  map[string]result.Result
	readings []result.Reading
	log      string
}

// train runs a ready suite file at its quick size on the CPU. Every result must be sound.
func train(t *testing.T, file string, flags ...string) trained {
	t.Helper()
	if err := exec.Command("python3", "-c", "import importlib.util as u; exit(not u.find_spec('torch'))").Run(); err != nil {
		enginetest.Missing(t, "python3 has no PyTorch")
	}
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "examples/suites"), os.DirFS("../../examples/suites")); err != nil {
		t.Fatal(err)
	}
	var log bytes.Buffer
	command := exec.CommandContext(t.Context(), "gatehouse", slices.Concat([]string{"run", "--quick", "--format", "json"}, flags, []string{"examples/suites/" + file})...)
	command.Dir, command.Stderr = dir, &log
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "CUDA_VISIBLE_DEVICES="}
	printed, err := command.Output()
	var stored struct{ Runs []result.Run }
	if err != nil || json.Unmarshal(printed, &stored) != nil {
		t.Fatalf("%v\n%s%s", err, &log, printed)
	}
	found := trained{results: map[string]result.Result{}, log: log.String()}
	for _, run := range stored.Runs {
		found.readings = append(found.readings, run.Telemetry...)
		for _, r := range run.Results {
			if r.Outcome != result.OK {
				t.Fatalf("%s is %s: %s", r.Series, r.Outcome, r.Message)
			}
			found.results[strings.Join(strings.Fields(r.Benchmark+" "+r.Params["mode"]+" "+r.Metric), " ")] = r
		}
	}
	return found
}

func (f trained) get(t *testing.T, name string) result.Result {
	t.Helper()
	r, found := f.results[name]
	if !found {
		t.Fatalf("there is no %s\n%s", name, f.log)
	}
	return r
}

func TestReadyFunctionSuiteCountsTheItemsOfAllRanks(t *testing.T) {
	enginetest.Slow(t)
	found := train(t, "function.yaml")
	for _, name := range []string{"step", "step-ddp"} {
		items := found.get(t, name+" throughput").Samples[0] * found.get(t, name+" step_time").Samples[0]
		if loss := found.get(t, name+" loss"); math.Round(items) != 128 || *loss.Value >= loss.Curve.Y[0] {
			t.Errorf("%s takes %g samples a step, and its loss goes %v", name, items, loss.Curve.Y)
		}
	}
}

func TestReadyDistributedSuiteAgreesOnTheLossInEveryMode(t *testing.T) {
	enginetest.Slow(t)
	found := train(t, "distributed.yaml")
	for model, modes := range map[string][]string{"gpt-mini": {"fsdp", "fsdp2", "tp"}, "wide-transformer": {"fsdp", "fsdp2", "tp"}, "resnet18": {"fsdp", "fsdp2"}} {
		figure := func(mode, metric string) result.Result { return found.get(t, "distributed/"+model+" "+mode+" "+metric) }
		replicated := figure("ddp", "loss")
		if *replicated.Value > replicated.Curve.Y[0]/2 {
			t.Errorf("%s does not learn: %v", model, replicated.Curve.Y)
		}
		for _, mode := range modes {
			for step, loss := range figure(mode, "loss").Curve.Y[:35] {
				if want := replicated.Curve.Y[step]; math.Abs(loss/want-1) > 1e-4 {
					t.Fatalf("%s has the loss %g at step %d in %s, and %g in ddp", model, loss, step+1, mode, want)
				}
			}
			if sharded, whole := *figure(mode, "peak_memory").Value, *figure("ddp", "peak_memory").Value; sharded >= whole {
				t.Errorf("%s takes %g bytes in %s, and %g in ddp", model, sharded, mode, whole)
			}
			// These modes also move weights or activations.
			if gradients, all := *figure(mode, "sync_time").Value, *figure(mode, "communication_time").Value; gradients <= 0 || gradients >= all {
				t.Errorf("%s in %s spends %g s on gradients of %g s in collectives", model, mode, gradients, all)
			}
		}
	}
	for name, r := range found.results {
		if judged := slices.Contains([]string{"step_time", "peak_memory", "loss"}, r.Metric); judged != (r.Restates == "") {
			t.Errorf("%s restates %q", name, r.Restates)
		}
	}
}

func TestReadyFaultsSuiteNamesTheSlowRankAndResumes(t *testing.T) {
	enginetest.Slow(t)
	found := train(t, "faults.yaml")
	if balance := found.get(t, "distributed/gpt-mini ddp balance"); !strings.HasPrefix(balance.Message, "rank 1 is a straggler") || !strings.Contains(found.log, balance.Message) {
		t.Errorf("the balance is %g%% with the message %q\n%s", *balance.Value, balance.Message, found.log)
	}
	slowed := slices.DeleteFunc(found.readings, func(r result.Reading) bool {
		return r.Source != "rank1" || r.Signal != "compute_seconds" || r.Value < 0.1
	})
	if len(slowed) != 10 {
		t.Errorf("%d readings of rank 1 hold its delay, want 10", len(slowed))
	}
	undisturbed := found.get(t, "distributed/gpt-mini ddp loss").Curve.Y
	for _, mode := range []string{"ddp", "fsdp2"} {
		figure := func(metric string) result.Result { return found.get(t, "faults/gpt-mini "+mode+" "+metric) }
		for metric, want := range map[string]float64{"restarts": 1, "lost_steps": 3, "loss_difference": 0} {
			if got := *figure(metric).Value; got != want {
				t.Errorf("%s in %s is %g, want %g", metric, mode, got, want)
			}
		}
		if resumed := figure("loss").Curve.Y; !slices.EqualFunc(resumed, undisturbed, func(a, b float64) bool { return math.Abs(a/b-1) < 1e-4 }) {
			t.Errorf("in %s the loss goes %v, and undisturbed %v", mode, resumed, undisturbed)
		}
		for _, metric := range []string{"restarts", "recovery_time", "lost_steps", "checkpoint_time", "checkpoint_size"} {
			if r := figure(metric); r.Better != result.Lower || r.Restates != "" || *r.Value <= 0 {
				t.Errorf("%s is not gated: %+v", metric, r)
			}
		}
	}
}

func TestReadyLiveSuiteServesItsFiguresAsItTrains(t *testing.T) {
	enginetest.Slow(t)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	pages, ended := make(chan string, 1), make(chan struct{})
	go func() {
		var seen []byte
		for ticks := time.Tick(200 * time.Millisecond); ; {
			select {
			case <-ended:
				pages <- string(seen)
				return
			case <-ticks:
			}
			if response, err := http.Get("http://" + free.Addr().String() + "/metrics"); err == nil {
				page, _ := io.ReadAll(response.Body)
				seen = append(seen, page...)
				response.Body.Close()
			}
		}
	}()
	func() {
		defer close(ended)
		train(t, "live.yaml", "--metrics-listen", free.Addr().String())
	}()
	seen := <-pages
	for _, name := range []string{"tokens_per_second", "images_per_second", "step_seconds", "loss", "restarts_total"} {
		if !strings.Contains(seen, "\ngatehouse_training_"+name+"{") {
			t.Errorf("%s was never served", name)
		}
	}
}
