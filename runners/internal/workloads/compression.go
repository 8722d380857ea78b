package workloads

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"gatehouse/native/bench"
	"gatehouse/runners/internal/python"
	"gatehouse/warehouse/result"
)

var compression = suite{
	validate: validateCompression,
	packages: func(Request) []string { return []string{"torch", transformers} },
	plan:     planCompression,
}

const quantization, pruning, distillation = "quantization", "pruning", "distillation"

var (
	methods    = []string{quantization, pruning, distillation}
	widths     = []int{16, 8, 4}
	sparsities = []float64{50, 75, 90}

	compressionMetrics = []python.Metric{
		{Name: "accuracy", Unit: "%", Better: result.Higher},
		// It nears zero, where rounding alone moves it by many percent.
		{Name: "loss", Unit: "nats", Better: result.Lower, Restates: "accuracy"},
		{Name: "forward_latency", Unit: "s", Better: result.Lower},
		{Name: "throughput", Unit: "tokens/s", Better: result.Higher, Restates: "forward_latency"},
		{Name: "speedup", Better: result.Higher, Restates: "forward_latency"},
		{Name: "peak_memory", Unit: "B", Better: result.Lower},
		{Name: "model_size", Unit: "B", Better: result.Lower},
	}
)

// variant is the worker's Recipe of one.
type variant struct {
	Name     string  `json:"name"`
	Method   string  `json:"method"`
	Bits     int     `json:"bits"`
	Sparsity float64 `json:"sparsity"`
}

func (r Request) uses(method string) bool {
	return slices.Contains(bench.Chosen(r.Methods, methods...), method)
}

func validateCompression(r Request) error {
	if err := cmp.Or(r.validateAlone(), bench.Among("methods", r.Methods, methods...), bench.Among("sizes", r.Sizes, bench.Tiny, bench.Small)); err != nil {
		return err
	}
	for _, bits := range r.Bits {
		if !slices.Contains(widths, bits) {
			return fmt.Errorf("bits has %d: use 16, 8 or 4; the original has 32, and is always measured", bits)
		}
	}
	for _, sparsity := range r.Sparsities {
		if !(sparsity > 0 && sparsity < 100) {
			return fmt.Errorf("sparsities has %g%%: give the share of weights to remove, above 0%% and under 100%%", sparsity)
		}
	}
	switch {
	case len(r.Bits) > 0 && !r.uses(quantization):
		return errors.New("bits applies to quantization: add that to methods, or leave bits out")
	case len(r.Sparsities) > 0 && !r.uses(pruning):
		return errors.New("sparsities applies to pruning: add that to methods, or leave sparsities out")
	case r.LimitVRAMGB > 0:
		return errors.New("limit_vram_gb does not apply to compression, whose variants are all loaded at once: leave it out")
	}
	return nil
}

func (r Request) variants() []variant {
	variants := []variant{{Name: "original", Method: "original"}}
	if r.uses(quantization) {
		for _, bits := range bench.Chosen(r.Bits, widths...) {
			variants = append(variants, variant{Name: strconv.Itoa(bits), Method: quantization, Bits: bits})
		}
	}
	if r.uses(pruning) {
		for _, sparsity := range bench.Chosen(r.Sparsities, sparsities...) {
			variants = append(variants, variant{Name: fmt.Sprintf("%g%%", sparsity), Method: pruning, Sparsity: sparsity})
		}
	}
	if r.uses(distillation) {
		// The same student without its teacher shows what the teacher adds.
		variants = append(variants, variant{Name: distillation, Method: distillation}, variant{Name: "student", Method: "student"})
	}
	return variants
}

// planCompression makes one case of all variants, so that they share a training and take turns.
func planCompression(r Request, plan *python.Plan) error {
	r.onOneDevice(plan)
	plan.Env = steadyProcess
	var metrics []python.Metric
	for _, v := range r.variants() {
		params := result.Params{"method": v.Method}
		if key := map[string]string{quantization: "bits", pruning: "sparsity"}[v.Method]; key != "" {
			params[key] = v.Name
		}
		metrics = append(metrics, python.Part{Name: v.Name, Params: params}.With(compressionMetrics)...)
	}
	for _, size := range bench.Chosen(r.Sizes, forDevice(r, plan.Device, "tiny", "small", "small")) {
		for _, batch := range bench.Chosen(r.Batches, 8) {
			plan.Cases = append(plan.Cases, python.Case{
				Benchmark: "compression/llama", Params: r.aloneParams(plan.Device, recipe{Size: size, Batch: batch}.params()),
				Metrics: metrics, Skip: r.lacking(plan.Device, 1), Suite: "compression",
				Settings: map[string]any{"size": size, "batch": batch, "variants": r.variants(), "learning_rate": r.LearningRate, "threads": r.threads()},
			})
		}
	}
	return nil
}
