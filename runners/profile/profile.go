// Package profile records telemetry around any command, and shows what package analysis finds in it.
package profile

import (
	"cmp"
	"context"
	"io"
	"os"
	"time"

	"gatehouse/runners/profile/analysis"
	"gatehouse/warehouse/result"
)

// Options say what to profile.
type Options struct {
	Command  []string
	Node     string // empty: the host's name
	Job      string // empty: the scheduler's id, or else CIJob
	CIJob    string
	Interval time.Duration
	Log      io.Writer
}

// Record runs a command under telemetry. It returns the run to store, what was found in it, and the command's exit code.
func Record(ctx context.Context, o Options) (run result.Run, report analysis.JobProfile, exitCode int, err error) {
	if run, exitCode, err = record(ctx, o); err != nil {
		return run, report, exitCode, err
	}
	run.Job, run.Role = cmp.Or(o.Job, schedulersJob(), o.CIJob), result.Experiment
	return run, analysis.Analyse(run.Job, []analysis.Node{nodeOf(run)}), exitCode, nil
}

// schedulersJob is the id that a scheduler or launcher gave to all of a job's nodes, or "".
func schedulersJob() string {
	for _, name := range []string{"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "TORCHELASTIC_RUN_ID"} {
		if id := os.Getenv(name); id != "" && id != "none" {
			return id
		}
	}
	return ""
}
