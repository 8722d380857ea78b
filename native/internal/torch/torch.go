// Package torch drives libtorch through a C++ shim, whose source it embeds.
// All calls must come from one locked OS thread.
package torch

// #include <stdlib.h>
// #include "calls.h"
import "C"

import (
	"embed"
	"errors"
	"fmt"
	"strings"
	"time"
	"unsafe"

	"gatehouse/native/internal/bench"
	"gatehouse/native/internal/dl"
)

// Source holds the folder "shim".
//
//go:embed shim
var Source embed.FS

// Engine is a loaded PyTorch.
type Engine struct{ api C.gh_api }

// Open loads PyTorch's libraries and then the compiled shim.
func Open(paths ...string) (Engine, error) {
	libraries, err := dl.Open(paths...)
	if err != nil {
		return Engine{}, err
	}
	table, err := libraries.Symbol("gh_torch")
	return Engine{C.gh_api(table)}, err
}

func (e Engine) check(status C.gh_status) error {
	if status == C.GH_OK {
		return nil
	}
	message := "PyTorch: " + strings.TrimSpace(C.GoString(C.last_error(e.api)))
	if status == C.GH_OUT_OF_MEMORY {
		return fmt.Errorf("%w: %s", bench.ErrOutOfMemory, message)
	}
	return errors.New(message)
}

// GPUs counts those that this PyTorch can use.
func (e Engine) GPUs() (int, error) {
	var count C.int64_t
	err := e.check(C.count_gpus(e.api, &count))
	return int(count), err
}

// Use picks the device, "cpu" or "cuda:N", for all later work.
func (e Engine) Use(device string, threads int) error {
	name := C.CString(device)
	defer C.free(unsafe.Pointer(name))
	return e.check(C.use_device(e.api, name, C.int(threads)))
}

// Time returns the seconds that the device needs for work. It waits for the
// device before each reading of the clock.
func (e Engine) Time(work func() error) (float64, error) {
	if err := e.check(C.synchronize(e.api)); err != nil {
		return 0, err
	}
	start := time.Now()
	if err := work(); err != nil {
		return 0, err
	}
	err := e.check(C.synchronize(e.api))
	return time.Since(start).Seconds(), err
}

// PeakMemory returns the most bytes that tensors held on the device during
// work, or 0 if its allocator does not say. It slows allocation down, and on
// the CPU it misses tensors that were made before.
func (e Engine) PeakMemory(work func() error) (int64, error) {
	if err := e.check(C.start_meter(e.api)); err != nil {
		return 0, err
	}
	workErr := work()
	var peak C.int64_t
	stopErr := e.check(C.stop_meter(e.api, &peak))
	return int64(peak), errors.Join(workErr, stopErr)
}

// Shape is the size of a GPT and of its input.
type Shape struct {
	Vocabulary, Layers, Heads, Width int
	Batch, Sequence                  int
}

func (s Shape) toC() C.gh_shape {
	return C.gh_shape{
		vocabulary: C.int64_t(s.Vocabulary), layers: C.int64_t(s.Layers), heads: C.int64_t(s.Heads),
		width: C.int64_t(s.Width), batch: C.int64_t(s.Batch), sequence: C.int64_t(s.Sequence),
	}
}

// Trainer is a GPT with its optimizer and data, the same ones every time.
type Trainer struct {
	engine Engine
	handle *C.gh_trainer
}

// NewTrainer returns a Trainer, which has to be closed.
func (e Engine) NewTrainer(shape Shape, learningRate float64) (Trainer, error) {
	var handle *C.gh_trainer
	err := e.check(C.new_trainer(e.api, shape.toC(), C.double(learningRate), &handle)) //nolint:gocritic // in the code that cgo generates
	return Trainer{e, handle}, err
}

// Step runs forward, backward and AdamW on the next batch.
func (t Trainer) Step() error { return t.engine.check(C.train_step(t.engine.api, t.handle)) }

// Loss is that of the last step.
func (t Trainer) Loss() (float64, error) {
	var loss C.double
	err := t.engine.check(C.last_loss(t.engine.api, t.handle, &loss))
	return float64(loss), err
}

// Close frees the trainer's tensors. The zero Trainer has none.
func (t Trainer) Close() {
	if t.handle != nil {
		C.free_trainer(t.engine.api, t.handle)
	}
}

// Decoder is a GPT with a batch of prompts and a key-value cache.
type Decoder struct {
	engine Engine
	handle *C.gh_decoder
}

// NewDecoder returns a Decoder, which has to be closed. Its cache has room for
// shape.Sequence tokens, those of the prompt among them.
func (e Engine) NewDecoder(shape Shape, prompt int) (Decoder, error) {
	var handle *C.gh_decoder
	err := e.check(C.new_decoder(e.api, shape.toC(), C.int64_t(prompt), &handle)) //nolint:gocritic // in the code that cgo generates
	return Decoder{e, handle}, err
}

// Prefill starts afresh: it reads the prompts and picks the first token of each.
func (d Decoder) Prefill() error { return d.engine.check(C.prefill(d.engine.api, d.handle)) }

// Decode picks one more token for each prompt.
func (d Decoder) Decode() error { return d.engine.check(C.decode(d.engine.api, d.handle)) }

// CacheError says how far the logits with the cache are from those without it,
// relative to the largest logit.
func (d Decoder) CacheError() (float64, error) {
	var difference C.double
	err := d.engine.check(C.cache_error(d.engine.api, d.handle, &difference))
	return float64(difference), err
}

// Close frees the decoder's tensors.
func (d Decoder) Close() { C.free_decoder(d.engine.api, d.handle) }
