package runners

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatehouse/runners/host"
)

// Serving holds the settings of the serving suite. docs/suites.md gives the defaults.
type Serving struct {
	Server Server
	Load   Load
}

// Server says how to reach an OpenAI-compatible server. It needs a Command, a URL or both.
type Server struct {
	Command      string // a shell command that serves in the foreground, on $PORT
	Stop         string // a shell command that runs after Command has been ended
	URL          string // may hold $VARIABLES; empty: a free port of this machine
	Model        string // empty: the first that the server lists
	APIKeyEnv    string // the variable that holds the API key
	Ready        string // a path that answers 200 once the server is ready
	StartTimeout time.Duration
	Needs        []string // programs without which the suite cannot run
	GPUs         int      // how many Command needs
}

// Load says what to send. Each concurrency and each rate is measured in turn.
type Load struct {
	Concurrency []int
	Rates       []float64 // of Poisson arrivals, in requests a second
	Requests    int       // at each of them

	InputTokens, OutputTokens int

	Chat     bool   // use /v1/chat/completions
	TokenIDs bool   // send numbers for prompts, to a server without a tokenizer
	AllowEOS bool   // let the model stop before OutputTokens
	Body     string // a JSON object of fields to add to each request

	GoodTTFT, GoodTPOT, GoodLatency time.Duration // the limits that define goodput

	StallTimeout time.Duration
	MaxErrors    float64  // the percent of requests that may fail
	Judge        []string // metrics to gate that are otherwise only shown
}

const servingSuite = "serving"

type servingEngine struct{ task }

func (t servingEngine) validate() error {
	_, err := t.plan()
	return err
}

func (t servingEngine) check(context.Context) error {
	plan, err := t.plan()
	if err != nil {
		return err
	}
	for _, program := range plan.Needs {
		if !t.hasProgram(program) {
			return fmt.Errorf("%w: %s is not on PATH: install it, or name the environment that has it in python", ErrNoEngine, program)
		}
	}
	// Only NVIDIA's GPUs can be counted.
	if _, noAMD := os.Stat(amdDriver); plan.GPUs > 0 && plan.Command != "" && t.Device != "cpu" && noAMD != nil {
		if visible := len(host.GPUs().Visible(t.environment)); visible < plan.GPUs {
			return fmt.Errorf("%w: the server needs %d of the machine's GPUs, and %d can be seen", ErrNoEngine, plan.GPUs, visible)
		}
	}
	if plan.APIKeyEnv != "" && t.variable(plan.APIKeyEnv) == "" {
		return fmt.Errorf("%w: the variable that server.api_key_env names is not set, or is kept from suites", ErrNoEngine)
	}
	return nil
}

func (t servingEngine) prepare(ctx context.Context) (measurement, error) {
	if err := t.check(ctx); err != nil {
		return nil, err
	}
	plan, err := t.plan()
	return (&servingSession{servingEngine: t, servingPlan: plan}).measure, err
}

// variable looks in the environment of the suite's processes.
func (t servingEngine) variable(name string) string {
	for _, variable := range t.environment {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func (t servingEngine) hasProgram(name string) bool {
	folders := filepath.SplitList(t.variable("PATH"))
	if strings.ContainsRune(name, filepath.Separator) {
		folders = []string{""}
	}
	return slices.ContainsFunc(folders, func(folder string) bool {
		info, err := os.Stat(t.inDir(filepath.Join(folder, name)))
		return err == nil && !info.IsDir() && info.Mode()&0o111 != 0
	})
}
