package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"gatehouse/cmd/internal/profile/analysis"
	"gatehouse/cmd/internal/project"
	"gatehouse/internal/spelling"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Files are where a profile is written. An empty path is skipped.
type Files struct{ Report, Metrics string }

// Run runs a command under telemetry, stores the run and returns the
// command's exit code. Once the command has run nothing changes that code, so
// what then goes wrong is a warning.
func Run(ctx context.Context, p *project.Project, o Options, job string, files Files) (exitCode int, err error) {
	if err := errors.Join(p.CheckWritable(files.Report), p.CheckWritable(files.Metrics)); err != nil {
		return 0, err
	}
	o.Interval, o.Log = cmp.Or(o.Interval, p.File.Watch().Interval), p.Log
	run, exitCode, err := Record(ctx, o)
	if err != nil {
		return exitCode, err
	}
	ctx = context.WithoutCancel(ctx) // a job that was interrupted has a profile too
	run.Job, run.Role, run.Testbed = cmp.Or(job, JobID(), p.Event.Job), result.Experiment, cmp.Or(p.File.Testbed, run.Testbed)

	report := analysis.Analyse(run.Job, []analysis.Node{NodeOf(run)})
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

// WriteFiles writes each file whole or not at all.
func WriteFiles(p *project.Project, report analysis.Report, files Files) error {
	return errors.Join(
		p.WriteFile(files.Report, func(w io.Writer) error { return WriteReport(w, report) }),
		p.WriteFile(files.Metrics, func(w io.Writer) error { return WriteMetrics(w, report) }))
}

// MergeJob makes one view of the nodes in some reports or, with none, of a job's stored profiles.
func MergeJob(ctx context.Context, p *project.Project, job string, paths []string) (analysis.Report, error) {
	if len(paths) == 0 {
		nodes, err := storedProfiles(ctx, p, job)
		return Merge(job, nodes), err
	}
	var nodes []analysis.Node
	for _, path := range paths {
		report, err := readProfile(p, path)
		if err != nil {
			return report, err
		}
		if job = cmp.Or(job, report.Job); report.Job != "" && report.Job != job {
			return report, fmt.Errorf("%s is of job %q, not %q: merge the profiles of one job", path, report.Job, job)
		}
		nodes = append(nodes, report.Nodes...)
	}
	merged := Merge(job, nodes)
	if left := len(nodes) - len(merged.Nodes); left > 0 {
		p.Warn(fmt.Errorf("left out %s of nodes that have another: if they are different machines, name each with --node", spelling.Count(left, "profile", "profiles")))
	}
	return merged, nil
}

func readProfile(p *project.Project, path string) (analysis.Report, error) {
	source := p.Stdin
	if path != "-" {
		file, err := project.OpenFile(p.Abs(path), path)
		if err != nil {
			return analysis.Report{}, err
		}
		defer file.Close()
		source = file
	}
	report, err := ReadReport(source)
	if err != nil {
		return report, fmt.Errorf("%s: %w", path, err)
	}
	return report, nil
}

func storedProfiles(ctx context.Context, p *project.Project, job string) (nodes []analysis.Node, err error) {
	err = p.Read(ctx, func(w *warehouse.Warehouse) error {
		catalog, err := w.Catalog(ctx)
		if err != nil {
			return err
		}
		for _, entry := range catalog {
			if entry.Job != job || !strings.HasPrefix(entry.Suite, Prefix) {
				continue
			}
			runs, err := w.Runs(ctx, entry.ID) // one at a time, since a node is far smaller than its run
			if err != nil {
				return err
			}
			nodes = append(nodes, NodeOf(runs[0]))
		}
		return nil
	})
	if err == nil && nodes == nil {
		err = fmt.Errorf("%s has no profile of job %q: fetch the nodes' with `gatehouse sync`, or name their reports", p.Shown(p.Warehouse()), job)
	}
	return nodes, err
}
