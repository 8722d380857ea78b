package formats

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"path"
	"strings"

	"gatehouse/warehouse/formats/internal/gather"
	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/result"
)

var (
	// By a summary's tag, or before 2022 by its title.
	nvbenchMetrics = map[string]string{
		"nv/cold/time/gpu/mean": "time", "Average GPU Time (Cold)": "time", "nv/cpu_only/time/cpu/mean": "time",
		"nv/batch/time/gpu/mean": "batch_time", "Average GPU Time (Batch)": "batch_time",
		"nv/cold/time/cpu/mean": "cpu_time", "Average CPU Time (Cold)": "cpu_time",
		"nv/cold/time/gpu/min": "time_min", "nv/cold/time/gpu/median": "time_p50", "nv/cold/time/gpu/max": "time_max",
		"nv/cold/bw/item_rate": "throughput", "Element Throughput": "throughput", "nv/cpu_only/bw/item_rate": "throughput",
		"nv/cold/bw/global/bytes_per_second": "bandwidth", "Average Global Memory Throughput": "bandwidth", "nv/cpu_only/bw/global/bytes_per_second": "bandwidth",
		"nv/cold/bw/global/utilization": "bandwidth_utilization", "Percent Peak Global Memory Throughput": "bandwidth_utilization",
	}
	nvbenchUnits = map[string]string{"duration": "s", "item_rate": "items/s", "byte_rate": "B/s", "bytes": "B", "percentage": "%"}
)

func isNVBenchRecord(v jsontree.Value) bool {
	return v.Get("benchmarks").First().Has("states") || v.Get("meta", "version").Has("nvbench") || v.Get("devices").First().Has("sm_version")
}

func isNVBench(in *input) bool {
	return in.has(`"states"`, `"nvbench"`, `"sm_version"`) && in.hasRecord(isNVBenchRecord)
}

func parseNVBench(in *input) ([]result.Run, error) {
	return recordFormat{suite: "nvbench", is: isNVBenchRecord, hardware: nvbenchHardware, add: func(runs *gather.Runs, record jsontree.Value) error {
		setups, hardware := map[string]*gather.Setup{"": runs.On(result.Run{})}, nvbenchHardware(record)
		for i, device := range record.Get("devices").Items() {
			setups[device.Get("id").Text()] = runs.On(hardware[i])
		}
		names := map[string]int{}
		for _, benchmark := range record.Get("benchmarks").Items() {
			name := benchmark.Get("name").Text()
			if names[name]++; names[name] > 1 { // nvbench lets two benchmarks share a name
				name += fmt.Sprintf("#%d", names[name])
			}
			for _, state := range nvbenchMembers(benchmark.Get("states"), "name") {
				device := state.Get("device").Text()
				recordNVBenchState(in, cmp.Or(setups[device], setups[""]), "nvbench/"+name, state.Value)
			}
		}
		return nil
	}}.read(in)
}

// nvbenchHardware describes a run for each device: a state runs on one, so that card alone is its testbed.
func nvbenchHardware(record jsontree.Value) (runs []result.Run) {
	var environment map[string]string
	if version := record.Get("meta", "version", "nvbench", "git_version").Text(); version != "" {
		environment = map[string]string{"nvbench": version}
	}
	for _, device := range record.Get("devices").Items() {
		runs = append(runs, result.Run{Devices: []result.Device{{Model: device.Get("name").Text()}}, Environment: environment})
	}
	return runs
}

type nvbenchMember struct {
	jsontree.Value
	name string
}

// nvbenchMembers reads a list of objects that hold their names, or the object keyed by name that it used to be.
func nvbenchMembers(v jsontree.Value, nameKey string) (members []nvbenchMember) {
	for _, item := range v.Items() {
		members = append(members, nvbenchMember{item, item.Get(nameKey).Text()})
	}
	for name, field := range v.Fields() {
		members = append(members, nvbenchMember{field, name})
	}
	return members
}

// datum returns one of a summary's values, in either layout.
func (m nvbenchMember) datum(name string) jsontree.Value {
	for _, item := range m.Get("data").Items() {
		if item.Get("name").Text() == name {
			return item.Get("value")
		}
	}
	if m.Get(name).Kind() == jsontree.Object {
		return m.Get(name, "value")
	}
	return m.Get(name)
}

func recordNVBenchState(in *input, setup *gather.Setup, benchmark string, state jsontree.Value) {
	params := result.Params{}
	if device := state.Get("device").Text(); device != "" {
		params["device"] = device
	}
	for _, axis := range nvbenchMembers(state.Get("axis_values"), "name") {
		params[axis.name] = axis.Get("value").Text()
	}
	c := setup.Case(benchmark, params)
	if state.Get("is_skipped").Text() == "true" {
		reason := cmp.Or(state.Get("skip_reason").Text(), "nvbench skipped it")
		c = c.Failing(reason)
		if !strings.Contains(reason, "error") {
			c.Outcome = result.Skipped
		}
		c.Absent("time", "s")
		return
	}
	summaries, timed := nvbenchMembers(state.Get("summaries"), "tag"), false
	seen := map[string]bool{"": true}
	for _, summary := range summaries {
		metric, unit := nvbenchMetric(summary)
		value, ok := summary.datum("value").Number()
		if !ok || seen[metric] {
			continue
		}
		seen[metric] = true
		switch {
		case metric == "time":
			c.Judge(metric, "s", value, nvbenchSamples(in, summaries)...)
			timed = true
		case metric == "batch_time":
			c.Judge(metric, "s", value)
			timed = true
		case unit == "%":
			c.Show(metric, unit, value*100, "time")
		default:
			c.Show(metric, unit, value, "time")
		}
	}
	if !timed {
		c.Failing("the state has no time").Absent("time", "s")
	}
}

// nvbenchMetric returns "" for counts, noise and the harness's own running time.
func nvbenchMetric(summary nvbenchMember) (metric, unit string) {
	metric, unit = nvbenchMetrics[summary.name], nvbenchUnits[summary.datum("hint").Text()]
	isOwn := strings.HasPrefix(summary.name, "nv/") && !strings.HasPrefix(summary.name, "nv/cupti/") ||
		strings.HasSuffix(summary.name, "(Cold)") || strings.HasSuffix(summary.name, "Size: ") || strings.HasSuffix(summary.name, "walltime")
	if metric == "" && unit != "" && !isOwn {
		metric = gather.Word(strings.TrimPrefix(summary.name, "nv/"))
	}
	return metric, unit
}

// nvbenchSamples reads the times that --jsonbin writes into a folder beside the file.
func nvbenchSamples(in *input, summaries []nvbenchMember) (samples []float64) {
	const mostBytes = 4 << 20
	for _, summary := range summaries {
		if !strings.HasPrefix(summary.name, "nv/json/bin:") || !strings.HasSuffix(summary.name, "sample_times") || in.options.Siblings == nil {
			continue
		}
		folder, name := path.Split(strings.ReplaceAll(summary.datum("filename").Text(), `\`, "/"))
		file, err := in.options.Siblings.Open(path.Join(path.Base(folder), name))
		if err != nil {
			return nil
		}
		data, _ := io.ReadAll(io.LimitReader(file, mostBytes))
		_ = file.Close()
		for ; len(data) >= 4; data = data[4:] {
			if seconds := float64(math.Float32frombits(binary.LittleEndian.Uint32(data))); seconds >= 0 && seconds <= math.MaxFloat32 {
				samples = append(samples, seconds)
			}
		}
		break
	}
	return samples
}
