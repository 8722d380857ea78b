package main

import (
	"os/exec"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gatehouse/internal/testkit/enginetest"
)

func TestASlowDataLoaderIsCaughtAcceptedAndReported(t *testing.T) {
	enginetest.Slow(t)
	if err := exec.Command("python3", "-c", "import importlib.util as u; exit(not u.find_spec('torch'))").Run(); err != nil {
		enginetest.Missing(t, "python3 has no PyTorch")
	}
	params := scriptParams(t)
	params.Dir = "testdata/training"
	testscript.Run(t, params)
}
