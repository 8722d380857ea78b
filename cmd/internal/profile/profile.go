// Package profile records telemetry around any command, and shows what package analysis finds in it.
package profile

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"gatehouse/cmd/internal/profile/analysis"
	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse/result"
)

// Options say what to profile.
type Options struct {
	Command  []string
	Node     string // empty: the host's name
	Interval time.Duration
	Log      io.Writer
}

// Run runs a command under telemetry, stores the run and returns the
// command's exit code. Once the command has run nothing changes that code, so
// what then goes wrong is a warning.
func Run(ctx context.Context, p *project.Project, o Options, job string, files Files) (exitCode int, err error) {
	o.Interval, o.Log = cmp.Or(o.Interval, p.File.Watch().Interval), p.Log
	run, exitCode, err := record(ctx, o)
	if err != nil {
		return exitCode, err
	}
	ctx = context.WithoutCancel(ctx) // a job that was interrupted has a profile too
	run.Job, run.Role, run.Testbed = cmp.Or(job, schedulersJob(), p.Event.Job), result.Experiment, cmp.Or(p.File.Testbed, run.Testbed)

	report := analysis.Analyse(run.Job, []analysis.Node{nodeOf(run)})
	fmt.Fprintln(p.Log)
	for _, err := range []error{WriteSummary(p.Log, report), WriteFiles(p, report, files), storeProfile(ctx, p, run)} {
		if err != nil {
			p.Warn(err)
		}
	}
	return exitCode, nil
}

func storeProfile(ctx context.Context, p *project.Project, run result.Run) error {
	runs := []result.Run{run}
	err := p.Stamp(ctx, runs)
	if err == nil {
		_, err = p.StoreRuns(ctx, runs...)
	}
	if err != nil {
		return fmt.Errorf("the profile was not stored: %w", err)
	}
	p.Logf("Stored the profile in %s.", p.Shown(p.Warehouse()))
	return nil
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
