package gpt

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"

	"gatehouse/native/internal/bench"
	"gatehouse/native/internal/engine"
	"gatehouse/native/internal/torch"
)

// openCPU loads the real libtorch into the test's process.
func openCPU(t *testing.T) Suite {
	t.Helper()
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	runner := engine.Runner{Env: os.Environ(), Log: t.Output()}
	python, err := runner.FindPython(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	installed, err := runner.FindTorch(python, torch.Source)
	if errors.Is(err, engine.ErrMissing) && os.Getenv("GATEHOUSE_REQUIRE_ENGINES") != "1" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	loadable, err := installed.Build(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	suite, err := Open(loadable.Libraries, "cpu", true)
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

var tiny = torch.Shape{Vocabulary: 64, Layers: 1, Heads: 2, Width: 16, Batch: 4, Sequence: 16}

func TestTrainingThatDoesNotLearnIsWrong(t *testing.T) {
	suite := openCPU(t)
	for want, rate := range map[string]float64{"did not fall": 0, "is NaN at step": 1e30} {
		if _, err := suite.train(tiny, rate); !errors.Is(err, bench.ErrWrong) || !strings.Contains(err.Error(), want) {
			t.Errorf("at learning rate %g got %v, want a wrong result that %s", rate, err, want)
		}
	}
}

func TestRefusedAllocationIsOutOfMemory(t *testing.T) {
	huge := tiny
	huge.Vocabulary = 1 << 50 // more than any address space
	if _, err := openCPU(t).train(huge, learningRate); !errors.Is(err, bench.ErrOutOfMemory) {
		t.Errorf("got %v", err)
	}
}

func TestDecodingAgreesWithThePlainPassAndStopsAtTheCachesEnd(t *testing.T) {
	decoder, err := openCPU(t).engine.NewDecoder(tiny, 5)
	if err != nil {
		t.Fatal(err)
	}
	defer decoder.Close()
	if difference, err := decoder.CacheError(); err != nil || !(difference < 1e-5) {
		t.Errorf("the logits differ by %g: %v", difference, err)
	}
	if err := decoder.Decode(); err == nil || !strings.Contains(err.Error(), "room left") {
		t.Errorf("got %v from a full cache", err)
	}
}

func TestChooseDevice(t *testing.T) {
	for _, test := range []struct {
		wanted string
		gpus   int
		want   string // empty: an error
	}{
		{"", 0, "cpu"}, {"", 2, "cuda:0"}, {"cuda", 1, "cuda:0"}, {"cuda:1", 2, "cuda:1"}, {"cuda", 0, ""}, {"cuda:2", 2, ""},
	} {
		if got, err := chooseDevice(test.wanted, test.gpus); got != test.want || (err != nil) != (test.want == "") {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}
