package runners_test

import (
	"flag"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"gatehouse/internal/stats"
	"gatehouse/internal/testkit/enginetest"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

var pairScript = flag.String("script", "", "the training script that BenchmarkPair measures, in place of its own")

const deepPerceptron = `
import torch

torch.set_num_threads(1)
layers = [layer for _ in range(40) for layer in (torch.nn.Linear(128, 128), torch.nn.LayerNorm(128), torch.nn.GELU())]
model = torch.nn.Sequential(*layers)
optimizer = torch.optim.SGD(model.parameters(), lr=0.001)
while True:
    optimizer.zero_grad()
    model(torch.randn(256, 128)).square().mean().backward()
    optimizer.step()
`

// BenchmarkPair compares a script with itself, in turns and as whole processes. For each it reports
// a pair's cost in plain measurements, and the standard deviation of its ratio in percent.
//
//	go test ./runners -run '^$' -bench Pair -benchtime 20x
func BenchmarkPair(b *testing.B) {
	enginetest.Slow(b)
	path := *pairScript
	if path == "" {
		path = filepath.Join(b.TempDir(), "train.py")
		if err := os.WriteFile(path, []byte(deepPerceptron), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	side := runners.Side{Suite: runners.Suite{Name: "train", Script: filepath.Base(path)}, Options: runners.Options{Dir: filepath.Dir(path)}}
	steps := func(run result.Run, err error) []float64 {
		if err != nil || run.Results[0].Outcome != result.OK {
			b.Fatal(err, summary(run))
		}
		return run.Results[0].Samples
	}
	plain := func() float64 { return stats.Median(steps(runners.Measure(b.Context(), side.Suite, side.Options))) }

	var whole, inTurns, rounds []float64
	var wholeTime, turnsTime time.Duration
	for b.Loop() {
		start := time.Now()
		whole = append(whole, math.Log(plain()/plain()))
		wholeTime += time.Since(start)

		start = time.Now()
		both := runners.MeasureInTurns(b.Context(), runners.Pair{Sides: [2]runners.Side{side, side}})
		turnsTime += time.Since(start)
		first := steps(both[0].Run, both[0].Err)
		inTurns, rounds = append(inTurns, logRatio(first, steps(both[1].Run, both[1].Err))), append(rounds, float64(len(first)))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(wholeTime.Seconds()/2/float64(b.N), "s/plain")
	b.ReportMetric(2, "whole-cost")
	b.ReportMetric(100*stat.StdDev(whole, nil), "whole-sd%")
	b.ReportMetric(2*turnsTime.Seconds()/wholeTime.Seconds(), "turns-cost")
	b.ReportMetric(100*stat.StdDev(inTurns, nil), "turns-sd%")
	b.ReportMetric(stat.Mean(rounds, nil), "turns-rounds")
}

// logRatio compares sample with sample, as the gate does.
func logRatio(a, b []float64) float64 {
	ratios := make([]float64, len(a))
	for i := range a {
		ratios[i] = math.Log(a[i] / b[i])
	}
	return stats.TrimmedMean(ratios, stats.Noise{Sigma: 0.01, Freedom: 1}).Value
}

// BenchmarkCommandOverhead is what measuring adds to a command, and so twice to each of its pairs.
func BenchmarkCommandOverhead(b *testing.B) {
	suite := runners.Suite{Name: "nothing", Command: `printf 'benchmark,unit,value\nnothing,s,1\n'`}
	options := runners.Options{Dir: b.TempDir(), Telemetry: runners.Telemetry{AdoptOrphans: true}}
	for b.Loop() {
		if _, err := runners.Measure(b.Context(), suite, options); err != nil {
			b.Fatal(err)
		}
	}
}
