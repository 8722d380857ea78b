// Package gpt is the training and inference suites, both on GPT-mini in libtorch.
package gpt

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"

	"gatehouse/native/internal/bench"
	"gatehouse/native/internal/torch"
)

// revision changes whenever the work does, which starts new histories.
const revision = "1"

// A model this small gains nothing from more threads but noise.
const mostThreads = 8

// Suite measures GPT-mini on one device.
type Suite struct {
	engine  torch.Engine
	quick   bool
	device  string
	threads int
}

// Open loads PyTorch and picks the device: "cpu", "cuda", "cuda:N", or if that
// is empty the first GPU that PyTorch can use, else the CPU.
func Open(libraries []string, device string, quick bool) (Suite, error) {
	engine, err := torch.Open(libraries...)
	if err != nil {
		return Suite{}, err
	}
	if device != "cpu" {
		gpus, err := engine.GPUs()
		if err != nil {
			return Suite{}, err
		}
		if device, err = chooseDevice(device, gpus); err != nil {
			return Suite{}, err
		}
	}
	threads := 1
	if device == "cpu" && !quick {
		threads = min(runtime.GOMAXPROCS(0), mostThreads)
	}
	return Suite{engine, quick, device, threads}, engine.Use(device, threads)
}

// chooseDevice spells each device in one way, so that it has one history.
func chooseDevice(wanted string, gpus int) (string, error) {
	if wanted == "" && gpus == 0 {
		return "cpu", nil
	}
	index, _ := strconv.Atoi(strings.TrimPrefix(wanted, "cuda:"))
	if index >= gpus {
		return "", fmt.Errorf("device is %s, but PyTorch can use %d GPUs: check that the driver suits its CUDA version, and CUDA_VISIBLE_DEVICES", wanted, gpus)
	}
	return "cuda:" + strconv.Itoa(index), nil
}

func (s Suite) model(batch, sequence int) torch.Shape {
	if s.quick {
		return torch.Shape{Vocabulary: 256, Layers: 2, Heads: 4, Width: 128, Batch: batch, Sequence: sequence}
	}
	return torch.Shape{Vocabulary: 4096, Layers: 6, Heads: 6, Width: 192, Batch: batch, Sequence: sequence}
}

func (s Suite) params(shape torch.Shape) map[string]string {
	params := map[string]string{
		"device":   s.device,
		"model":    fmt.Sprintf("%dx%d", shape.Layers, shape.Width),
		"batch":    strconv.Itoa(shape.Batch),
		"sequence": strconv.Itoa(shape.Sequence),
		"rev":      revision,
	}
	if s.device == "cpu" {
		params["threads"] = strconv.Itoa(s.threads)
	}
	return params
}

// report measures a case if it is wanted.
func report(recorder bench.Recorder, c bench.Case, measure func() ([]bench.Values, error)) {
	if !recorder.Expect(c) {
		return
	}
	values, err := measure()
	if err != nil {
		recorder.Fail(c, err)
		return
	}
	recorder.Record(c, values...)
}
