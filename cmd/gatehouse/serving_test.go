package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gatehouse/internal/testkit/enginetest"
)

func runServingScript(t *testing.T, name string, variables ...string) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Files: []string{filepath.Join("testdata/serving", name+".txtar")},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, variables...), "ROOT="+root, "HOME="+env.WorkDir, "GATEHOUSE_TELEMETRY=off", "GATEHOUSE_GPU_LOCKS=off",
				"GIT_CEILING_DIRECTORIES="+filepath.Dir(env.WorkDir), "GIT_CONFIG_NOSYSTEM=1")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "commit": commit},
	})
}

func TestServingExampleForLlamaCpp(t *testing.T) {
	program, err := filepath.EvalSymlinks(enginetest.Program(t, "llama-server"))
	if err != nil {
		t.Fatal(err)
	}
	python := filepath.Join(filepath.Dir(program), "python3")
	if exec.Command(python, "-c", "import gguf").Run() != nil {
		enginetest.Missing(t, "there is no Python with gguf beside "+program)
	}
	runServingScript(t, "llama-cpp", "GGUF_PYTHON="+python)
}

func TestServingExampleForVLLM(t *testing.T) {
	enginetest.Program(t, "cc")
	enginetest.Program(t, "python3")
	runServingScript(t, "vllm")
}

func TestServingErrorsTurnTheGateRed(t *testing.T) {
	enginetest.Program(t, "python3")
	runServingScript(t, "errors")
}
