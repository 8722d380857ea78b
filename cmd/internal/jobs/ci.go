// Package jobs does all that measures a checkout: run, ci, bisect and tune.
package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"gatehouse/cmd/internal/ingest"
	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/verdicts"
	"gatehouse/gate"
	"gatehouse/internal/display"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Ending is what a CI job did.
type Ending struct {
	Verdict *gate.Verdict // nil on main
	Done    string        // in words, where there is no verdict
	Stored  bool          // it added to main's history

	commit    string
	confirmed *gate.Verdict // of that commit of main against the one before
}

// CI does a CI job's measuring, or takes the files in Results for it. On a
// mainline branch it stores the runs and gives no verdict. Elsewhere it judges
// them, measures doubtful series again, and checks a would-be regression against
// the base commit on this runner. The Ending holds beside an error too.
func CI(ctx context.Context, p *project.Project, names []string) (Ending, error) {
	if slices.Contains([]string{"pull_request_target", "workflow_run", "issue_comment"}, p.Event.Name) {
		return Ending{}, fmt.Errorf("the event %s has secrets and checks out the base branch, so it cannot measure a change: use pull_request, and `gatehouse respond` here", p.Event.Name)
	}
	verdicts.RemoveDefaultFiles(p)
	if p.OnMainline() && p.KeepsNoHistory() {
		end := Ending{Done: "Not measured: a hosted runner keeps no history. Pull requests are compared with their base commit instead."}
		p.Logf("%s To keep one, name a store, or use a self-hosted runner.", end.Done)
		return end, nil
	}
	if err := p.CheckWarehouse(); err != nil {
		return Ending{}, err
	}
	if err := p.JoinFleet(ctx); err != nil {
		return Ending{}, err
	}
	job := measureAndJudge
	if len(p.Results) > 0 {
		job = judgeResults
	}
	end, err := job(ctx, p, names)
	v := end.Verdict
	if v == nil {
		if err == nil && p.Unsent() != nil && p.EndsWithJob() {
			err = fmt.Errorf("the results will end with this runner, so run the job again: %w", p.Unsent())
		}
		return end, err
	}
	v.HeadCommit, v.PullRequest = p.Event.HeadCommit, cmp.Or(v.PullRequest, p.Place.PullRequest)
	acceptLate(ctx, p, v)
	verdicts.AddSources(ctx, p, v)
	verdicts.AdviseAccepting(p, v)
	if !p.StoresResults() || len(v.Runs) == 0 {
		return end, nil
	}
	return end, p.Write(ctx, func(w *warehouse.Warehouse) error { return w.StoreVerdict(ctx, p.JobID(), v) })
}

func measureAndJudge(ctx context.Context, p *project.Project, names []string) (Ending, error) {
	start := time.Now()
	suites, optional, err := namedSuites(p, names)
	if err != nil {
		return Ending{}, err
	}
	// Chosen first, since a suite that is not for this job need not run on this machine.
	suites, skipped := choose(ctx, p, suites)
	if suites, err = runnable(ctx, p, suites, optional); err != nil {
		return Ending{}, err
	}
	r := &review{bench: newBench(p), change: ownCheckout(ctx, p, suites)}
	r.setBudgets(suites)
	switch onMain := r.change.role == result.Mainline; {
	case onMain && len(suites) == 0:
		return Ending{Done: "Nothing to measure: no suite is for this commit."}, nil
	case onMain:
		return r.storeMain(ctx, start)
	case len(suites) == 0:
		return Ending{Verdict: &gate.Verdict{Version: gate.VerdictVersion, Outcome: gate.Pass, Commit: p.Place.Commit, Branch: p.Place.Branch,
			Testbeds: []string{}, Runs: []string{}, Counts: map[gate.Status]int{}, Series: []gate.Finding{}, Notes: p.Notes, Skipped: skipped}}, nil
	}
	v, err := r.decide(ctx)
	if err != nil {
		return Ending{}, err
	}
	v.Seconds, v.Skipped = time.Since(start).Round(time.Millisecond).Seconds(), skipped
	return Ending{Verdict: v}, nil
}

// judgeResults takes files that an earlier step wrote. Nothing can be measured again.
func judgeResults(ctx context.Context, p *project.Project, names []string) (Ending, error) {
	if len(names) > 0 {
		return Ending{}, fmt.Errorf("there are both files to judge and suites to measure (%s): give one or the other", strings.Join(names, ", "))
	}
	var paths []string
	for _, pattern := range p.Results {
		found, err := doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly())
		if err != nil || len(found) == 0 {
			return Ending{}, fmt.Errorf("no file matches %q: check that an earlier step wrote it", pattern)
		}
		slices.Sort(found)
		paths = append(paths, slices.DeleteFunc(found, func(path string) bool { return slices.Contains(paths, path) })...)
	}
	if p.OnMainline() {
		err := ingest.Request{Paths: paths}.Store(ctx, p)
		return Ending{Done: fmt.Sprintf("Stored the results in %s.", display.Count(len(paths), "file", "files")), Stored: err == nil}, err
	}
	p.MaxAttempts = 1
	v, runs, err := verdicts.JudgeFiles(ctx, p, paths)
	if (err == nil || errors.Is(err, project.ErrNoBaseline)) && p.StoresResults() {
		_, storeErr := p.StoreRuns(ctx, runs...)
		err = errors.Join(err, storeErr)
	}
	if err != nil {
		return Ending{}, err
	}
	return Ending{Verdict: v}, nil
}
