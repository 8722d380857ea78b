package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"gatehouse/cmd/internal/profile"
	"gatehouse/cmd/internal/profile/analysis"
	"gatehouse/internal/spelling"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// ProfileFiles are where a profile is written. An empty path is skipped.
type ProfileFiles struct{ Report, Metrics string }

// Profile runs a command under telemetry, stores the run and returns the
// command's exit code. Once the command has run nothing changes that code, so
// what then goes wrong is a warning.
func (p *Project) Profile(ctx context.Context, o profile.Options, job string, files ProfileFiles) (exitCode int, err error) {
	if err := errors.Join(p.checkWritable(files.Report), p.checkWritable(files.Metrics)); err != nil {
		return 0, err
	}
	o.Interval, o.Log = cmp.Or(o.Interval, p.file.Watch().Interval), p.Log
	run, exitCode, err := profile.Record(ctx, o)
	if err != nil {
		return exitCode, err
	}
	ctx = context.WithoutCancel(ctx) // a job that was interrupted has a profile too
	run.Job, run.Role, run.Testbed = cmp.Or(job, profile.JobID(), p.event.Job), result.Experiment, cmp.Or(p.file.Testbed, run.Testbed)

	report := analysis.Analyse(run.Job, []analysis.Node{profile.NodeOf(run)})
	fmt.Fprintln(p.Log)
	for _, err := range []error{profile.WriteSummary(p.Log, report), p.WriteProfile(report, files), p.storeProfile(ctx, run)} {
		if err != nil {
			p.warn(err)
		}
	}
	return exitCode, nil
}

// checkWritable finds a wrong path before the job, not days later.
func (p *Project) checkWritable(path string) error {
	if path == "" {
		return nil
	}
	path = p.abs(path)
	err := p.prepareFolder(path)
	switch info, absent := os.Lstat(path); {
	case err != nil:
	case absent == nil && info.IsDir():
		err = errors.New("it is a folder")
	case absent != nil || info.Mode().IsRegular():
		err = unix.Access(filepath.Dir(path), unix.W_OK)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s (%w): name another file; the command was not run", p.shown(path), err)
	}
	return nil
}

func (p *Project) storeProfile(ctx context.Context, run result.Run) error {
	runs := []result.Run{run}
	err := p.stamp(ctx, runs)
	if err == nil {
		_, err = p.store(ctx, runs...)
	}
	if err != nil {
		return fmt.Errorf("the profile was not stored: %w", err)
	}
	p.logf("Stored the profile in %s.", p.shown(p.Warehouse()))
	return nil
}

// WriteProfile writes each file whole or not at all.
func (p *Project) WriteProfile(report analysis.Report, files ProfileFiles) error {
	return errors.Join(
		p.WriteFile(files.Report, func(w io.Writer) error { return profile.WriteReport(w, report) }),
		p.WriteFile(files.Metrics, func(w io.Writer) error { return profile.WriteMetrics(w, report) }))
}

// MergeProfiles makes one view of the nodes in some reports or, with none, of a job's stored profiles.
func (p *Project) MergeProfiles(ctx context.Context, job string, paths []string) (analysis.Report, error) {
	if len(paths) == 0 {
		nodes, err := p.storedProfiles(ctx, job)
		return profile.Merge(job, nodes), err
	}
	var nodes []analysis.Node
	for _, path := range paths {
		report, err := p.readProfile(path)
		if err != nil {
			return report, err
		}
		if job = cmp.Or(job, report.Job); report.Job != "" && report.Job != job {
			return report, fmt.Errorf("%s is of job %q, not %q: merge the profiles of one job", path, report.Job, job)
		}
		nodes = append(nodes, report.Nodes...)
	}
	merged := profile.Merge(job, nodes)
	if left := len(nodes) - len(merged.Nodes); left > 0 {
		p.warn(fmt.Errorf("left out %s of nodes that have another: if they are different machines, name each with --node", spelling.Count(left, "profile", "profiles")))
	}
	return merged, nil
}

func (p *Project) readProfile(path string) (analysis.Report, error) {
	source := p.Stdin
	if path != "-" {
		file, err := openFile(p.abs(path), path)
		if err != nil {
			return analysis.Report{}, err
		}
		defer file.Close()
		source = file
	}
	report, err := profile.ReadReport(source)
	if err != nil {
		return report, fmt.Errorf("%s: %w", path, err)
	}
	return report, nil
}

func (p *Project) storedProfiles(ctx context.Context, job string) (nodes []analysis.Node, err error) {
	err = p.read(ctx, func(w *warehouse.Warehouse) error {
		catalog, err := w.Catalog(ctx)
		if err != nil {
			return err
		}
		for _, entry := range catalog {
			if entry.Job != job || !strings.HasPrefix(entry.Suite, profile.Prefix) {
				continue
			}
			runs, err := w.Runs(ctx, entry.ID) // one at a time, since a node is far smaller than its run
			if err != nil {
				return err
			}
			nodes = append(nodes, profile.NodeOf(runs[0]))
		}
		return nil
	})
	if err == nil && nodes == nil {
		err = fmt.Errorf("%s has no profile of job %q: fetch the nodes' with `gatehouse sync`, or name their reports", p.shown(p.Warehouse()), job)
	}
	return nodes, err
}
