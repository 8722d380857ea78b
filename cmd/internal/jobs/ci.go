package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"gatehouse/gate"
	"gatehouse/internal/spelling"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// CI does a CI job's measuring, or takes the files in Results for it. On a
// mainline branch it stores the runs and returns no verdict. Elsewhere it judges
// them, measures doubtful series again, and checks a would-be regression against
// the base commit on this runner.
func (p *Project) CI(ctx context.Context, names []string) (*gate.Verdict, error) {
	if slices.Contains([]string{"pull_request_target", "workflow_run", "issue_comment"}, p.event.Name) {
		return nil, fmt.Errorf("the event %s has secrets and checks out the base branch, so it cannot measure a change: use pull_request, and `gatehouse respond` here", p.event.Name)
	}
	// On a runner that keeps its workspace, a later step would take the last job's files for this one's.
	for _, stale := range []string{p.DefaultFiles().HTML, p.DefaultFiles().JSON, p.beside(p.DefaultFiles().HTML, ".csv", ownCSV)} {
		_ = os.Remove(stale)
	}
	if p.role == result.Mainline && p.keepsNoHistory() {
		p.Done = "Not measured: a hosted runner keeps no history. Pull requests are compared with their base commit instead."
		p.logf("%s To keep one, name a store, or use a self-hosted runner.", p.Done)
		return nil, nil
	}
	if err := p.joinFleet(ctx); err != nil {
		return nil, err
	}
	job := p.measureAndJudge
	if len(p.Results) > 0 {
		job = p.judgeResults
	}
	v, err := job(ctx, names)
	if v == nil {
		if err == nil && p.fleet.unsent != nil && p.endsWithJob() {
			err = fmt.Errorf("the results will end with this runner, so run the job again: %w", maskedError{p.fleet.unsent})
		}
		return nil, err
	}
	v.HeadCommit, v.PullRequest = p.event.HeadCommit, cmp.Or(v.PullRequest, p.pullRequest)
	p.acceptLate(ctx, v)
	p.addSources(ctx, v)
	if !p.storesResults() || len(v.Runs) == 0 {
		return v, nil
	}
	return v, p.write(ctx, func(w *warehouse.Warehouse) error { return w.StoreVerdict(ctx, p.job(), v) })
}

func (p *Project) job() string {
	if p.jobID == "" {
		p.jobID = cmp.Or(p.event.Job, "local/"+time.Now().UTC().Format("20060102T150405.000000"))
	}
	return p.jobID
}

func (p *Project) measureAndJudge(ctx context.Context, names []string) (*gate.Verdict, error) {
	start := time.Now()
	suites, optional, err := p.namedSuites(names)
	if err != nil {
		return nil, err
	}
	// Chosen first, since a suite that is not for this job need not run on this machine.
	suites, skipped := p.choose(ctx, suites)
	if suites, err = p.runnable(ctx, suites, optional); err != nil {
		return nil, err
	}
	r := &review{bench: p.newBench(), change: p.ownCheckout(ctx, suites)}
	r.setBudgets(suites)
	switch onMain := r.change.role == result.Mainline; {
	case onMain && len(suites) == 0:
		p.Done = "Nothing to measure: no suite is for this commit."
		return nil, nil
	case onMain:
		runs, err := r.record(ctx, r.change)
		if p.Stored = len(runs) > 0; err == nil && p.KeepsIssues() {
			if err := r.confirm(ctx, runs); err != nil {
				p.warn(fmt.Errorf("cannot tell yet whether this commit is slower: %w", err))
			}
		}
		p.Done = fmt.Sprintf("Measured and stored %s in %s.", spelling.Count(len(runs), "suite", "suites"), time.Since(start).Round(time.Second))
		return nil, cmp.Or(err, crashIn(runs))
	case len(suites) == 0:
		return &gate.Verdict{Version: gate.VerdictVersion, Outcome: gate.Pass, Commit: p.commit, Branch: p.branch,
			Testbeds: []string{}, Runs: []string{}, Counts: map[gate.Status]int{}, Series: []gate.Finding{}, Notes: p.notes, Skipped: skipped}, nil
	}
	v, err := r.decide(ctx)
	if err != nil {
		return nil, err
	}
	v.Seconds, v.Skipped = time.Since(start).Round(time.Millisecond).Seconds(), skipped
	return v, nil
}

// crashIn makes a suite's crash on main an error, since that suite gates nothing until it is mended.
func crashIn(runs []result.Run) error {
	for _, run := range runs {
		for _, res := range run.Results {
			switch {
			case res.Metric != result.SuiteMetric || res.Outcome == result.OK:
			case len(res.Params) == 0:
				return fmt.Errorf("suite %q: %s", run.Suite, res.Message)
			case res.Outcome != result.Skipped && res.Outcome != result.OutOfMemory: // a grid may have cells that are too much for this machine
				return fmt.Errorf("suite %q with %s: %s", run.Suite, res.Params, res.Message)
			}
		}
	}
	return nil
}

// judgeResults takes files that an earlier step wrote. Nothing can be measured again.
func (p *Project) judgeResults(ctx context.Context, names []string) (*gate.Verdict, error) {
	if len(names) > 0 {
		return nil, fmt.Errorf("there are both files to judge and suites to measure (%s): give one or the other", strings.Join(names, ", "))
	}
	var paths []string
	for _, pattern := range p.Results {
		found, err := doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly())
		if err != nil || len(found) == 0 {
			return nil, fmt.Errorf("no file matches %q: check that an earlier step wrote it", pattern)
		}
		slices.Sort(found)
		paths = append(paths, slices.DeleteFunc(found, func(path string) bool { return slices.Contains(paths, path) })...)
	}
	if p.role == result.Mainline {
		err := p.Ingest(ctx, paths)
		p.Done, p.Stored = fmt.Sprintf("Stored the results in %s.", spelling.Count(len(paths), "file", "files")), err == nil
		return nil, err
	}
	p.MaxAttempts = 1
	v, runs, err := p.judgeFiles(ctx, paths)
	if (err == nil || errors.Is(err, errNoBaseline)) && p.storesResults() {
		_, storeErr := p.store(ctx, runs...)
		err = errors.Join(err, storeErr)
	}
	if err != nil {
		return nil, err
	}
	return v, nil
}
