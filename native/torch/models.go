package torch

// #include "calls.h"
import "C"

// Architecture is a kind of model.
type Architecture string

// The architectures, as users spell them.
const (
	GPT      Architecture = "gpt-mini"
	ResNet18 Architecture = "resnet18"
)

// Model is a network and the size of its input. Its weights and data come from
// fixed seeds, so they are the same every time and on every device.
type Model struct {
	Architecture  Architecture
	Type          Type
	Classes       int // tokens in the vocabulary, or kinds of image
	Width         int // of the states, or channels of the first stage
	Layers, Heads int // of a GPT
	Batch         int
	Length        int // tokens in a text or prompt, or pixels along an image's side
}

func (m Model) toC() C.gh_model {
	architectures := map[Architecture]C.gh_architecture{GPT: C.GH_GPT, ResNet18: C.GH_RESNET18}
	return C.gh_model{
		architecture: architectures[m.Architecture], _type: cTypes[m.Type],
		classes: C.int64_t(m.Classes), width: C.int64_t(m.Width), layers: C.int64_t(m.Layers), heads: C.int64_t(m.Heads),
		batch: C.int64_t(m.Batch), length: C.int64_t(m.Length),
	}
}

// Trainer is a model with its optimizer and data.
type Trainer struct {
	Parameters int64 // how many the model has
	engine     Engine
	handle     *C.gh_trainer
}

// NewTrainer returns a Trainer, which has to be closed.
func (e Engine) NewTrainer(model Model, learningRate float64) (Trainer, error) {
	var handle *C.gh_trainer
	var parameters C.int64_t
	err := e.check(C.new_trainer(e.api, model.toC(), C.double(learningRate), &handle, &parameters)) //nolint:gocritic // in the code that cgo generates
	return Trainer{int64(parameters), e, handle}, err
}

// TrainingStep is how one training step went.
type TrainingStep struct {
	Forward, Backward, Optimizer float64 // seconds
	Loss                         float64
}

// Seconds is the time of the whole step.
func (s TrainingStep) Seconds() float64 { return s.Forward + s.Backward + s.Optimizer }

// Step runs forward, backward and AdamW on the next batch.
func (t Trainer) Step() (TrainingStep, error) {
	var step C.gh_step
	err := t.engine.check(C.train_step(t.engine.api, t.handle, &step))
	return TrainingStep{float64(step.forward), float64(step.backward), float64(step.optimizer), float64(step.loss)}, err
}

// Close frees the trainer's tensors. The zero Trainer has none.
func (t Trainer) Close() {
	if t.handle != nil {
		C.free_trainer(t.engine.api, t.handle)
	}
}

// Server is a model with one request, which it answers again and again.
type Server struct {
	LoadSeconds float64 // spent converting the weights and copying them to the device
	engine      Engine
	handle      *C.gh_server
	logits      int
}

// NewServer returns a Server, which has to be closed. A GPT generates this many
// tokens for each prompt; for a classifier it must be 1.
func (e Engine) NewServer(model Model, tokens int) (Server, error) {
	var handle *C.gh_server
	var load C.double
	err := e.check(C.new_server(e.api, model.toC(), C.int64_t(tokens), &handle, &load)) //nolint:gocritic // in the code that cgo generates
	return Server{float64(load), e, handle, model.Batch * model.Classes}, err
}

// Reply holds the seconds until a request's first output, and from there to its last.
type Reply struct{ First, Rest float64 }

// Seconds is the time of the whole request.
func (r Reply) Seconds() float64 { return r.First + r.Rest }

// Serve answers the request.
func (s Server) Serve() (Reply, error) {
	var reply C.gh_reply
	err := s.engine.check(C.serve(s.engine.api, s.handle, &reply))
	return Reply{float64(reply.first), float64(reply.rest)}, err
}

// Logits are those of the last output, for each member of the batch in turn.
func (s Server) Logits() ([]float32, error) {
	logits := make([]float32, s.logits)
	return logits, s.engine.check(C.read_logits(s.engine.api, s.handle, (*C.float)(&logits[0])))
}

// CacheError says how far a GPT's logits with the key-value cache are from
// those without it, relative to their size.
func (s Server) CacheError() (float64, error) {
	var difference C.double
	err := s.engine.check(C.cache_error(s.engine.api, s.handle, &difference))
	return float64(difference), err
}

// Close frees the server's tensors. The zero Server has none.
func (s Server) Close() {
	if s.handle != nil {
		C.free_server(s.engine.api, s.handle)
	}
}
