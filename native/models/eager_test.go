package models

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"testing"

	"gatehouse/internal/stats"
	"gatehouse/native/bench"
	"gatehouse/native/harness/harnesstest"
	"gatehouse/native/torch"
)

// eager is testdata/eager.py with one model.
type eager struct {
	testing.TB
	questions io.Writer
	answers   *json.Decoder
}

type eagerStep struct {
	Seconds, Loss float64
	Parameters    int64
}

// startEager serves requests of this many tokens, or trains if it is 0.
func startEager(t testing.TB, model torch.Model, tokens int) eager {
	t.Helper()
	description, err := json.Marshal(struct {
		torch.Model
		Tokens       int
		LearningRate float64
	}{model, tokens, learningRate(model)})
	must(t, err)
	python := exec.CommandContext(t.Context(), "python3", "testdata/eager.py", string(description))
	// The shim's settings of the heap, without which Python would be at a disadvantage.
	python.Env = append(os.Environ(), "MALLOC_MMAP_THRESHOLD_=33554432", "MALLOC_TRIM_THRESHOLD_=1073741824", "MALLOC_TOP_PAD_=67108864")
	python.Stderr = t.Output()
	questions, err := python.StdinPipe()
	must(t, err)
	answers, err := python.StdoutPipe()
	must(t, err)
	must(t, python.Start())
	t.Cleanup(func() { _ = python.Wait() }) // the context has killed it
	return eager{t, questions, json.NewDecoder(answers)}
}

func ask[Answer any](e eager, question string) (answer Answer) {
	e.Helper()
	_, err := fmt.Fprintln(e.questions, question)
	must(e, err)
	must(e, e.answers.Decode(&answer))
	return answer
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func gpt(size string, precision torch.Type, batch, length int) torch.Model {
	m := shapes[torch.GPT][size]
	m.Architecture, m.Type, m.Batch, m.Length = torch.GPT, precision, batch, length
	return m
}

func resnet(size string, precision torch.Type, batch int) torch.Model {
	m := shapes[torch.ResNet18][size]
	m.Architecture, m.Type, m.Batch = torch.ResNet18, precision, batch
	return m
}

func openTrainer(t testing.TB, model torch.Model) torch.Trainer {
	t.Helper()
	trainer, err := harnesstest.Open(t, bench.Choices{}).Engine.NewTrainer(model, learningRate(model))
	must(t, err)
	t.Cleanup(trainer.Close)
	return trainer
}

func TestTrainingMatchesEagerPyTorch(t *testing.T) {
	for _, model := range []torch.Model{
		gpt(bench.Tiny, torch.FP32, 2, 32), gpt(bench.Tiny, torch.BF16, 1, 16), gpt(bench.Tiny, torch.FP16, 1, 16),
		resnet(bench.Tiny, torch.FP32, 8), resnet(bench.Tiny, torch.BF16, 4),
	} {
		t.Run(fmt.Sprint(model.Architecture, "/", model.Type), func(t *testing.T) {
			trainer, python := openTrainer(t, model), startEager(t, model, 0)
			for i := range 6 {
				got, err := trainer.Step()
				must(t, err)
				want := ask[eagerStep](python, "step")
				if trainer.Parameters != want.Parameters || !(math.Abs(got.Loss/want.Loss-1) < 1e-5) {
					t.Fatalf("step %d: %d parameters gave a loss of %v, and Python's %d gave %v", i+1, trainer.Parameters, got.Loss, want.Parameters, want.Loss)
				}
			}
		})
	}
}

// A GPT's last logits depend on every token that it chose before them.
func TestInferenceMatchesEagerPyTorch(t *testing.T) {
	for model, tokens := range map[torch.Model]int{gpt(bench.Tiny, torch.FP32, 2, 8): 16, resnet(bench.Tiny, torch.FP32, 2): 1} {
		t.Run(string(model.Architecture), func(t *testing.T) {
			got, err := answer(harnesstest.Open(t, bench.Choices{}).Engine, model, tokens)
			must(t, err)
			python := startEager(t, model, tokens)
			ask[torch.Reply](python, "serve")
			if difference := relativeError(got, ask[[]float64](python, "logits")); !(difference < 1e-6) {
				t.Errorf("the logits differ by %g of their size", difference)
			}
		})
	}
}

// BenchmarkAgainstEagerPyTorch reports, as cgo/python, the median ratio of times
// taken in turn. Up to 1 means that the harness costs no more than Python does.
func BenchmarkAgainstEagerPyTorch(b *testing.B) {
	for _, p := range []point{
		{gpt(bench.Tiny, torch.FP32, 2, 64), bench.Tiny}, {gpt(bench.Small, torch.FP32, 2, 128), bench.Small},
		{resnet(bench.Tiny, torch.FP32, 8), bench.Tiny}, {resnet(bench.Small, torch.FP32, 4), bench.Small},
	} {
		model, name := p.Model, string(p.Architecture)+"/"+p.size
		b.Run("step/"+name, func(b *testing.B) {
			trainer, python := openTrainer(b, model), startEager(b, model, 0)
			alternate(b, func() float64 {
				elapsed := bench.Stopwatch() // around the call, so that cgo's cost counts
				_, err := trainer.Step()
				must(b, err)
				return elapsed().Seconds()
			}, func() float64 { return ask[eagerStep](python, "step").Seconds })
		})
		if model.Architecture != torch.GPT {
			continue
		}
		b.Run("decode/"+name, func(b *testing.B) {
			const tokens = 32
			server, err := harnesstest.Open(b, bench.Choices{}).Engine.NewServer(model, tokens)
			must(b, err)
			defer server.Close()
			python := startEager(b, model, tokens)
			alternate(b, func() float64 {
				elapsed := bench.Stopwatch()
				reply, err := server.Serve()
				must(b, err)
				return elapsed().Seconds() - reply.First
			}, func() float64 { return ask[torch.Reply](python, "serve").Rest })
		})
	}
}

func alternate(b *testing.B, ours, python func() float64) {
	for range 5 {
		ours()
		python()
	}
	var ourTimes, pythonTimes, ratios []float64
	for b.Loop() {
		a, p := ours(), python()
		ourTimes, pythonTimes, ratios = append(ourTimes, a), append(pythonTimes, p), append(ratios, a/p)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1e3*stats.Median(ourTimes), "cgo-ms")
	b.ReportMetric(1e3*stats.Median(pythonTimes), "python-ms")
	b.ReportMetric(stats.Median(ratios), "cgo/python")
}
