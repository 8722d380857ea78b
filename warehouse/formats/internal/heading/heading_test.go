package heading_test

import (
	"testing"

	"gatehouse/warehouse/formats/internal/heading"
	"gatehouse/warehouse/result"
)

func TestMeasurements(t *testing.T) {
	for title, want := range map[string][3]string{
		"Latency (ms)":           {"latency", "ms", "lower"},
		"Time in ms":             {"time", "ms", "lower"},
		"batch_time_us":          {"batch_time", "us", "lower"},
		"Latency (p99)":          {"latency_p99", "", "lower"},
		"BW [Gb/s]":              {"bw", "Gb/s", "higher"},
		"TOKENS/S":               {"tokens/s", "tokens/s", "higher"},
		"tok_s":                  {"tok_s", "tok/s", "higher"},
		"tokens_per_sec_per_gpu": {"tokens_per_sec_per_gpu", "tokens/sec/gpu", "higher"},
		"ms_per_step":            {"ms_per_step", "ms/step", "lower"},
		"max_memory_mb":          {"max_memory", "mb", "lower"},
		"TFLOPS":                 {"tflops", "tflops", "higher"},
		"GPU util (%)":           {"gpu_util", "%", ""},
	} {
		if got := heading.Read(title); got != (heading.Heading{Kind: heading.Measure, Name: want[0], Unit: want[1], Better: result.Direction(want[2])}) {
			t.Errorf("%s: got %+v", title, got)
		}
	}
}

func TestSettingsAndCountsAreNotMeasurements(t *testing.T) {
	for kind, titles := range map[heading.Kind][]string{
		heading.Setting: {"Batch Size", "gpus_per_node", "timeout_s", "target_latency_ms", "size_bytes", "message size (MB)", "gpu_memory_fraction", "request_rate"},
		heading.Aside:   {"trial", "latency_std_ms", "Time (stddev)", "latency_max"},
		heading.Unclear: {"stages", "iterations", "size (MB)", ""},
	} {
		for _, title := range titles {
			if got := heading.Read(title); got.Kind != kind {
				t.Errorf("%s: got %+v", title, got)
			}
		}
	}
}
