package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gatehouse/native"
	"gatehouse/runners/internal/process"
	"gatehouse/warehouse/result"
)

// Supervise carries out a plan in worker processes, which run with the job's
// folder, environment, time limit and log. Results that they announced but did
// not finish get the outcome that they themselves met.
func Supervise(ctx context.Context, plan native.Plan, only []result.Series, job process.Job) (result.Run, process.Ending, error) {
	folder, err := os.MkdirTemp("", "gatehouse-worker-")
	if err != nil {
		return result.Run{}, process.Ending{}, err
	}
	defer os.RemoveAll(folder)
	program, err := assign(folder, assignment{plan, only, os.Getpid()})
	if err != nil {
		return result.Run{}, process.Ending{}, fmt.Errorf("prepare the worker: %w", err)
	}
	for index := range plan.Workers {
		job.Commands = append(job.Commands, slices.Concat(plan.Launcher, []string{program, strconv.Itoa(index)}))
	}
	job.Env = slices.Concat(job.Env, plan.Env, []string{folderVariable + "=" + folder})

	ending, runErr := job.Run(ctx)
	text, readErr := os.ReadFile(filepath.Join(folder, journalFile))
	run := replay(text)
	maps.Copy(run.Environment, plan.Versions)
	for i := range run.Results {
		if r := &run.Results[i]; r.Outcome == "" {
			if ending.Outcome == result.OK {
				ending.Outcome, ending.Reason = result.Failed, "ended early"
			}
			r.Outcome, r.Message = ending.Outcome, "not finished: the worker "+ending.Reason
		}
	}
	return run, ending, errors.Join(runErr, readErr)
}

// assign fills the workers' folder, and returns the program that they run.
func assign(folder string, task assignment) (program string, err error) {
	text, err := json.Marshal(task)
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(folder, assignmentFile), text, 0o600); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(folder, journalFile), nil, 0o600); err != nil {
		return "", err
	}
	return os.Executable()
}
