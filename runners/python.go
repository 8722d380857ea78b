package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gatehouse/runners/host"
	"gatehouse/runners/internal/process"
	"gatehouse/runners/internal/progress"
	"gatehouse/runners/internal/python"
	"gatehouse/runners/internal/workloads"
	"gatehouse/warehouse/result"
)

var pythonSuites = workloads.Builtins()

func (t task) inPython() bool {
	return t.Script != "" || t.Function != "" || slices.Contains(pythonSuites, t.Builtin)
}

// pythonEngine measures a team's script or function, and the suites of the Python worker.
type pythonEngine struct{ task }

func (t pythonEngine) workload() workloads.Request {
	r := workloads.Request{Name: t.Name, Builtin: t.Builtin, Script: t.Script, Function: t.Function, Params: t.Params, Quick: t.Quick,
		Device: t.Device, Choices: t.Choices, Group: t.Group, Settings: t.Workload, Dir: t.Dir, EvenSteps: t.EvenSteps}
	if r.CheckpointDir != "" {
		r.CheckpointDir = t.inDir(r.CheckpointDir)
	}
	return r
}

func (t pythonEngine) validate() error { return t.workload().Validate() }

func (t pythonEngine) check(ctx context.Context) error {
	_, err := t.plan(ctx)
	return err
}

func (t pythonEngine) plan(ctx context.Context) (python.Plan, error) {
	request := t.workload()
	if err := request.CheckFile(); err != nil {
		return python.Plan{}, err
	}
	interpreter, err := python.Find(ctx, t.Python, t.job(), append(request.Packages(), workloads.Optional...)...)
	if err != nil {
		return python.Plan{}, err
	}
	if lack := interpreter.Lacks(request.Packages()...); lack != "" {
		return python.Plan{}, fmt.Errorf("%w: %s", ErrNoEngine, lack)
	}
	request.Interpreter, request.Peers = interpreter, map[string]workloads.Peer{}
	for _, name := range request.WantedPeers() {
		if request.Peers[name], err = t.peer(ctx, name); err != nil {
			return python.Plan{}, err
		}
	}
	request.GPUs = interpreter.OtherGPUs
	if interpreter.CUDA {
		request.GPUs = len(host.GPUs().Models(t.environment))
	}
	plan, err := request.Plan(t.Only)
	plan.Interpreter = interpreter.Executable
	if err == nil && t.recording != nil {
		plan.Record(*t.recording, t.Only[0])
	}
	return plan, err
}

// peer seeks a framework in its own interpreter, or else in the suite's.
func (t pythonEngine) peer(ctx context.Context, framework string) (workloads.Peer, error) {
	name := cmp.Or(t.Workload.Pythons[framework], t.Python)
	if strings.ContainsRune(name, filepath.Separator) {
		name = t.inDir(name)
	}
	interpreter, err := python.Find(ctx, name, t.job(), framework)
	const place = "under pythons"
	lack := interpreter.LacksAt(place, framework)
	if errors.Is(err, ErrNoEngine) {
		lack, err = fmt.Sprintf("%s is no Python from 3.10 up; name another interpreter %s, or make one with: conda create -c conda-forge -p FOLDER %s", name, place, framework), nil
	}
	return workloads.Peer{Executable: interpreter.Executable, Lack: lack}, err
}

func (t pythonEngine) prepare(ctx context.Context) (measurement, error) {
	plan, err := t.plan(ctx)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (result.Run, process.Ending, error) {
		meter := progress.New(t.Log, t.Name)
		defer meter.Close()
		t.Log = meter
		work := python.Measurement{
			Plan: plan, Job: t.job(), Side: t.side, Forwarded: slices.Collect(maps.Keys(t.Env)),
			OnStep: func(c python.Case, step python.TrainingStep) {
				if c.Metrics[0].Name == "step_time" || c.Restarts > 0 { // it trains
					t.Live.step(t.Name, t.label(c), step)
				}
			},
			OnRestart: func(c python.Case, reason string) {
				t.logf("%s: the worker %s; starting again", c, reason)
				t.Live.restart(t.Name)
			},
			OnResults: func(c python.Case, results []result.Result, done int) {
				if i := slices.IndexFunc(results, func(r result.Result) bool { return r.Metric == "balance" }); i >= 0 &&
					results[i].Outcome == result.OK && results[i].Message != "" {
					t.logf("%s: %s", c, results[i].Message)
				}
				meter.Update(done, len(plan.Cases), c.String())
			},
		}
		run, ending, err := work.Run(ctx)
		if t.Builtin == "models" && err == nil {
			for i := range run.Results {
				run.Results[i].Normalize() // which gives each its value
			}
			run.Results = append(run.Results, scaling(run.Results)...)
		}
		return run, ending, err
	}, nil
}

// label names a case, with the cell of the grid that it belongs to.
func (t pythonEngine) label(c python.Case) string {
	params := result.Params{}
	maps.Copy(params, t.Params)
	maps.Copy(params, c.Params)
	return c.Benchmark + " " + params.String()
}
