package tensors

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatehouse/native/bench"
	"gatehouse/native/harness"
	"gatehouse/native/harness/harnesstest"
	"gatehouse/native/torch"
)

var brief = bench.Timing{Warmup: 1, Iterations: 2}

func families() []string {
	var names []string
	for _, op := range catalog {
		names = append(names, op.family)
	}
	return slices.Compact(names)
}

func TestEveryOperatorIsRightAndCountsItsWork(t *testing.T) {
	const n, square = 128, 128 * 128 * 4
	want := map[string][2]float64{ // operations and bytes in fp32
		"torch/add":               {n * n, 3 * square},
		"torch/matmul":            {2 * n * n * n, 3 * square},
		"torch/bmm":               {16 * 2 * 32 * 32 * 32, 3 * square},
		"torch/conv2d":            {2 * 8 * 8 * 8 * 64 * 64 * 9, 4 * (2*8*64*8*8 + 64*64*9)},
		"torch/attention":         {2 * 8 * 4 * n * n * 64, 4 * 4 * 2 * 8 * n * 64},
		"torch/autograd_backward": {6 * n * n * n, 0},
		"torch/copy_d2d":          {0, square},
	}
	r := harnesstest.Open(t, bench.Choices{Operators: families(), Types: []string{fp32, bf16, fp16}, Timing: brief})
	got := map[string][2]float64{}
	for _, o := range harnesstest.Pass(t, r, Jobs(r)) {
		if _, known := want[o.Benchmark]; !known || o.Params["type"] == bf16 || o.Params["type"] == fp16 {
			continue
		}
		var work [2]float64
		for i, rate := range []string{"throughput", "bandwidth"} {
			if rates := o.Values[rate].Samples; len(rates) > 0 {
				work[i] = math.Round(rates[0] * o.Values["time"].Samples[0])
			}
		}
		got[o.Benchmark] = work
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// The CPU stands in for both ends, which shows that the shim has each of them.
func TestShimBuildsTheOperatorsThatNeedGPUs(t *testing.T) {
	engine := harnesstest.Open(t, bench.Choices{}).Engine
	for _, op := range catalog {
		if !op.is(oneGPU | twoGPUs) {
			continue
		}
		if difference, err := engine.OperatorError(torch.Operation{Name: op.name, Type: torch.FP32, Side: 16}); err != nil || difference != 0 {
			t.Errorf("%s is off by %g: %v", op.name, difference, err)
		}
	}
}

func TestCheckSeesTheRoundingOfBF16(t *testing.T) {
	difference, err := harnesstest.Open(t, bench.Choices{}).Engine.OperatorError(torch.Operation{Name: "matmul", Type: torch.BF16, Side: 64})
	if err != nil || difference < 1e-3 || difference > 1e-2 {
		t.Errorf("the product is off by %g: %v", difference, err)
	}
}

func TestWhatNeedsAGPUIsLeftOutOrSkipped(t *testing.T) {
	for gpus, want := range []int{1, 5, 6} {
		if got := len(Jobs(harness.Harness{GPUs: gpus, Quick: true, Choices: bench.Choices{Operators: []string{"copies"}}})); got != want {
			t.Errorf("%d GPUs make %d copies, want %d", gpus, got, want)
		}
	}
	r := harness.Harness{Quick: true, Choices: bench.Choices{Operators: []string{"device_switch"}}}
	if err := harnesstest.Run(r, Jobs(r))[0].Err; !errors.Is(err, bench.ErrSkipped) || !strings.Contains(err.Error(), "two GPUs") {
		t.Errorf("got %v", err)
	}
}

func TestQuickRunTouchesEveryFamily(t *testing.T) {
	for _, family := range families() {
		if !slices.ContainsFunc(catalog, func(op operator) bool { return op.family == family && op.wanted(harness.Harness{Quick: true}) }) {
			t.Errorf("it leaves out %s", family)
		}
	}
}

func TestFragmentingPatternAsTheAllocatorSeesIt(t *testing.T) {
	engine := harnesstest.Open(t, bench.Choices{}).Engine
	started, err := start(engine, torch.Operation{Name: "alloc_fragmented", Type: torch.FP32, Side: 128}, true)
	if err != nil {
		t.Fatal(err)
	}
	defer started.Close()
	// Sixteen blocks of 2 units stay, and sixteen of 3 join them; then comes the 8-byte result.
	const unit = 128 * 128 / 4
	if diff := cmp.Diff(torch.Memory{Allocated: 16*(2+3)*unit + 8, Blocks: 32 + 16 + 1}, started.(*trial).pool); diff != "" {
		t.Error(diff)
	}

	want := map[string]bench.Values{"pool_reuse": bench.Single(75), "fragmentation": bench.Single(50)}
	if diff := cmp.Diff(want, poolValues(torch.Memory{Allocated: 10, Reserved: 20, Blocks: 4, Reused: 3})); diff != "" {
		t.Error(diff)
	}
}

func TestBadChoices(t *testing.T) {
	for want, choices := range map[string]bench.Choices{
		`operators has "fourier": use one of creation, full, randn, arithmetic`: {Operators: []string{"fourier"}},
		`types has "int8"`:                {Types: []string{"int8"}},
		`sizes has "512"`:                 {Sizes: []string{"512"}},
		"apply to training and inference": {Batches: []int{1}},
	} {
		if err := Validate(choices); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
