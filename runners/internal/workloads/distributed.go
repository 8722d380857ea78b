package workloads

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"gatehouse/runners/internal/python"
	"gatehouse/warehouse/result"
)

var distributed = suite{
	keys: []string{"models", "sizes", "types", "batches", "lengths", "modes", "learning_rate", "bucket_mb",
		"slow_rank", "slow_by", "kill_rank", "kill_at_step", "checkpoint_every", "checkpoint_dir"},
	validate: validateDistributed,
	packages: func(Request) []string { return []string{"torch"} },
	plan:     planDistributed,
}

// revision changes whenever the work does, which starts new histories.
const revision = "1"

const fsdp, tensorParallel = "fsdp", "tp"

var modes = []string{"ddp", fsdp, "fsdp2", tensorParallel}

// steadyProcess gives every rank one thread, whatever their number. It also pins
// glibc's thresholds, or a case's page faults would depend on the cases before it.
var steadyProcess = []string{"OMP_NUM_THREADS=1", "MALLOC_MMAP_THRESHOLD_=33554432", "MALLOC_TRIM_THRESHOLD_=1073741824", "MALLOC_TOP_PAD_=67108864"}

// recipe is the worker's Recipe.
type recipe struct {
	Model        string  `json:"model"`
	Size         string  `json:"size"`
	Type         string  `json:"type"`
	Batch        int     `json:"batch"`
	Length       int     `json:"length"`
	Mode         string  `json:"mode"`
	LearningRate float64 `json:"learning_rate"`
	BucketMB     float64 `json:"bucket_mb"`
	SlowRank     int     `json:"slow_rank"`
	SlowBy       float64 `json:"slow_by"`
}

func validateDistributed(r Request) error {
	if err := cmp.Or(among("models", r.Models, modelNames()...), among("sizes", r.Sizes, sizes...),
		among("types", r.Types, "fp32", "bf16"), among("modes", r.Modes, modes...), r.validateRanks()); err != nil {
		return err
	}
	for key, value := range map[string]float64{"learning_rate": r.LearningRate, "bucket_mb": r.BucketMB} {
		if !(value >= 0) || math.IsInf(value, 0) {
			return fmt.Errorf("%s is %g: give a number above 0", key, value)
		}
	}
	if len(r.Lengths) > 0 && !slices.ContainsFunc(chosen(r.Models, modelNames()...), func(name string) bool { return modelNamed(name).isText() }) {
		return errors.New("lengths applies to models of text: leave it out, and choose the size of the images with sizes")
	}
	return r.validateFaults()
}

func planDistributed(r Request, plan *python.Plan) error {
	counts, err := r.onRanks(plan)
	if err != nil {
		return err
	}
	plan.Patience, plan.Env = cmp.Or(r.RankTimeout, 2*time.Minute)+r.SlowBy, steadyProcess
	names := modelNames()
	if r.hasFaults() {
		names = names[:1]
	}
	for _, ranks := range counts {
		for _, name := range chosen(r.Models, names...) {
			m := modelNamed(name)
			for _, how := range r.recipes(m, plan.Device, ranks) {
				plan.Cases = append(plan.Cases, r.withFaults(r.trainingCase(m, how, plan.Device, ranks), how))
			}
		}
	}
	return nil
}

// recipes vary the mode fastest, so that each stands beside the others.
func (r Request) recipes(m model, device string, ranks int) (recipes []recipe) {
	precision := "fp32"
	if device != cpu && !r.Quick {
		precision = "bf16"
	}
	applicable := slices.DeleteFunc(slices.Clone(modes), func(mode string) bool { return mode == tensorParallel && !m.splits })
	for _, p := range m.points(r, device, ranks) {
		for _, precision := range chosen(r.Types, precision) {
			for _, mode := range chosen(r.Modes, applicable...) {
				recipes = append(recipes, recipe{m.name, p.size, precision, p.batch, p.length, mode,
					r.LearningRate, r.BucketMB, rankOrLast(r.SlowRank, ranks), r.SlowBy.Seconds()})
			}
		}
	}
	return recipes
}

func (r Request) trainingCase(m model, how recipe, device string, ranks int) python.Case {
	c := python.Case{Benchmark: "distributed/" + m.name, Params: r.params(device, ranks), Ranks: ranks, Suite: "distributed", Settings: how}
	maps.Copy(c.Params, result.Params{"mode": how.Mode, "size": how.Size, "type": how.Type, "batch": strconv.Itoa(how.Batch), "rev": revision})
	if m.isText() {
		c.Params["length"] = strconv.Itoa(how.Length)
	}
	// FSDP never frees its flat parameters. A GPU's allocator would count them against later cases.
	c.Litters = how.Mode == fsdp && device != cpu
	switch {
	case how.Mode == tensorParallel && !m.splits:
		c.Skip = "tensor parallelism does not apply to " + m.name
	case how.Mode != tensorParallel && how.Batch%ranks != 0:
		c.Skip = fmt.Sprintf("%d ranks cannot share a batch of %d evenly", ranks, how.Batch)
	default:
		c.Skip = r.lacking(device, ranks)
	}

	c.Metrics = []python.Metric{
		{Name: "step_time", Unit: "s", Better: result.Lower},
		{Name: "throughput", Unit: m.counted + "/s", Better: result.Higher, Restates: "step_time"},
	}
	if ranks > 1 {
		// Each of these can worsen while training gets faster, so none is judged.
		c.Metrics = append(c.Metrics,
			python.Metric{Name: "sync_time", Unit: "s", Better: result.Lower, Restates: "step_time"},
			python.Metric{Name: "communication_time", Unit: "s", Better: result.Lower, Restates: "step_time"},
			python.Metric{Name: "scaling_efficiency", Unit: "%", Better: result.Higher, Restates: "step_time"},
			python.Metric{Name: "balance", Unit: "%", Better: result.Higher, Restates: "step_time"})
	}
	c.Metrics = append(append(c.Metrics, lossMetric), memoryMetrics(device)...)
	return c
}

var lossMetric = python.Metric{Name: "loss", Unit: "nats", Better: result.Lower}
