package export

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gatehouse/warehouse/result"
)

var notInFileName = regexp.MustCompile(`[^\pL\pN-]+`)

// FileName makes text safe as a part of a file's name.
func FileName(text string) string {
	name := strings.Trim(notInFileName.ReplaceAllString(fmt.Sprintf("%.50s", text), "_"), "_-")
	if name == "" {
		return "results"
	}
	return name
}

var (
	kinds      = map[string]string{"training": "training", "distributed": "training", "inference": "inference", "serving": "inference"}
	cpuTestbed = regexp.MustCompile(`^\d+-core\b`)
	gpuCount   = regexp.MustCompile(`^\d+x `)
)

// nameOf is the file that a run's wide table goes to, such as training_benchmark_h100_80gb_hbm3.csv.
func nameOf(run result.Run) string {
	// A run in which everything failed has no benchmark to go by.
	kind, onCPU := cmp.Or(kinds[run.Environment[result.SettingPrefix+"builtin"]], kinds[run.Suite], run.Suite), false
	if i := slices.IndexFunc(run.Results, func(r result.Result) bool { return r.Metric != result.SuiteMetric }); i >= 0 {
		if family, _, _ := strings.Cut(run.Results[i].Benchmark, "/"); kinds[family] != "" {
			kind = kinds[family]
		}
		onCPU = !slices.ContainsFunc(run.Results, func(r result.Result) bool { return r.Metric != result.SuiteMetric && r.Params["device"] != "cpu" })
	}
	hardware, _, _ := strings.Cut(run.Testbed, ", ")
	switch {
	case onCPU || cpuTestbed.MatchString(run.Testbed):
		hardware = "cpu"
	case len(run.Devices) > 0:
		hardware = result.Testbed{Devices: run.Devices[:1]}.Name()
	}
	return strings.ToLower(FileName(kind) + "_benchmark_" + FileName(gpuCount.ReplaceAllString(hardware, "")) + ".csv")
}
