// Package jobs is what measures a checkout: the commands run, ci, backfill, bisect and tune.
//
// A Measurer runs suites for one job. Run stores what it gives. CI chooses the suites (choose.go), and then
// stores main (onmain.go) or checks a change (change.go): against history first, then in pairs with the
// base commit (paired.go), within each suite's budget (budget.go). A regression is then profiled (profile.go).
// Bisect uses the same pairs.
// Backfill stores main's past commits as CI would have.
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
	"gatehouse/cmd/internal/rulecheck"
	"gatehouse/cmd/internal/verdicts"
	"gatehouse/gate"
	"gatehouse/gate/github"
	"gatehouse/internal/display"
	"gatehouse/runners/suitefile"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// CIResult is what a CI job did.
type CIResult struct {
	Verdict *gate.Verdict // nil on main
	Summary string        // in words, where there is no verdict
	Stored  bool          // it added to main's history

	measured []result.Run // by this job; nil for files that were stored on main
}

// CIRequest says what a CI job is to do.
type CIRequest struct {
	Suites []string
	When   suitefile.Occasion // empty: from the event
	GitHub project.GitHub     // to ask what labels have accepted
	Traces verdicts.Traces    // where the profiles of a regression are left

	Results []string       // patterns of files to judge, instead of measuring
	Reader  *ingest.Reader // of those files
}

type ciJob struct {
	*Measurer
	CIRequest
	judge *verdicts.Judge
}

// CI does a CI job's measuring, or takes the files in Results for it. On a
// mainline branch it stores the runs and gives no verdict. Elsewhere it judges
// them, and measures beside the base commit whatever history has not cleared. The CIResult holds beside an error too.
func (m *Measurer) CI(ctx context.Context, request CIRequest) (CIResult, error) {
	if slices.Contains([]string{"pull_request_target", "workflow_run", "issue_comment"}, m.place.Event.Name) {
		return CIResult{}, fmt.Errorf("the event %s has secrets and checks out the base branch, so it cannot measure a change: use pull_request, and `gatehouse respond` here", m.place.Event.Name)
	}
	if why := m.storage.WhyNoHistory(); why != "" && m.place.OnMainline() {
		outcome := CIResult{Summary: "Not measured: " + why + ". Pull requests are compared with their base commit instead. " + project.HowToKeepHistory}
		m.log.Printf("%s", outcome.Summary)
		return outcome, nil
	}
	if err := m.storage.CheckWarehouse(); err != nil {
		return CIResult{}, err
	}
	if err := m.storage.JoinFleet(ctx, len(request.Results) == 0); err != nil {
		return CIResult{}, err
	}
	c := &ciJob{m, request, verdicts.NewJudge(m.log, m.settings, m.place, m.storage)}
	job := c.measureAndJudge
	if len(c.Results) > 0 {
		job = c.judgeResults
	}
	outcome, err := job(ctx)
	v := outcome.Verdict
	var unusedRules []gate.Note
	if outcome.Stored || len(outcome.measured) > 0 {
		unusedRules = rulecheck.Warn(ctx, m.log, m.settings, m.storage, outcome.measured)
	}
	if v == nil {
		return outcome, cmp.Or(err, m.checkResultsOutliveRunner())
	}
	v.HeadCommit, v.PullRequest = m.place.CI.HeadCommit, cmp.Or(v.PullRequest, m.place.PullRequest)
	v.Notes, v.Hardware = append(v.Notes, unusedRules...), request.GitHub.Hardware()
	if err := c.checkHardware(ctx, v); err != nil {
		return CIResult{}, err
	}
	c.acceptLate(ctx, v)
	verdicts.AddSources(ctx, m.settings.File, m.place.Repo, v)
	if !m.storage.Writable || len(v.Runs) == 0 {
		return outcome, nil
	}
	return outcome, m.storage.Write(ctx, func(w *warehouse.Warehouse) error { return w.StoreVerdict(ctx, m.place.JobID(), v) })
}

// checkHardware keeps a job that lost its GPU, or went to the wrong runner, from passing for main's.
func (c *ciJob) checkHardware(ctx context.Context, v *gate.Verdict) error {
	if !c.GitHub.CanAsk() {
		return nil
	}
	err := github.CheckHardware(ctx, c.GitHub.Event, v, c.GitHub.Options)
	if errors.Is(err, github.ErrOtherHardware) && !c.changesWorkflows(ctx) {
		return err
	}
	if err != nil {
		c.log.Warn(err)
	}
	return nil
}

// changesWorkflows reports whether this may be the change that moves main to another runner. Dependabot's never is.
func (c *ciJob) changesWorkflows(ctx context.Context) bool {
	if c.place.Repo == nil || c.GitHub.Event.ByDependabot {
		return false
	}
	changed, _ := c.place.Repo.Changed(ctx, c.place.OwnMergeBase(ctx), c.place.Commit) // none, if git cannot tell
	return slices.ContainsFunc(changed, func(file string) bool { return strings.HasPrefix(file, ".github/workflows/") })
}

func (m *Measurer) checkResultsOutliveRunner() error {
	if m.storage.Unsent() != nil && m.storage.EndsWithJob {
		return fmt.Errorf("the results will end with this runner, so run the job again: %w", m.storage.Unsent())
	}
	return nil
}

func (c *ciJob) measureAndJudge(ctx context.Context) (CIResult, error) {
	start := time.Now()
	suites, optional, err := c.namedSuites(c.Suites)
	if err != nil {
		return CIResult{}, err
	}
	// Chosen first, since a suite that is not for this job need not run on this machine.
	suites, skipped := c.choose(ctx, cmp.Or(c.When, occasionOf(c.place)), suites)
	if suites, err = c.runnable(ctx, suites, optional); err != nil {
		return CIResult{}, err
	}
	r := &changeCheck{ciJob: c, change: c.ownCheckout(ctx, suites), bases: map[string]*checkout{}}
	defer r.removeBases(ctx)
	r.setBudgets(suites)
	switch onMain := r.change.role == result.Mainline; {
	case onMain && len(suites) == 0:
		return CIResult{Summary: "Nothing to measure: no suite is for this commit."}, nil
	case onMain:
		return r.storeMain(ctx, start)
	case len(suites) == 0:
		return CIResult{Verdict: &gate.Verdict{Version: gate.VerdictVersion, Outcome: gate.Pass, Commit: c.place.Commit, Branch: c.place.Branch,
			Testbeds: []string{}, Runs: []string{}, Counts: map[gate.Status]int{}, Series: []gate.Finding{}, Notes: c.settings.Notes, Skipped: skipped}}, nil
	}
	v, err := r.decide(ctx)
	if err != nil {
		return CIResult{}, err
	}
	r.explain(ctx, v)
	v.Seconds, v.Skipped = time.Since(start).Round(time.Millisecond).Seconds(), skipped
	return CIResult{Verdict: v, measured: r.measured}, nil
}

// judgeResults takes files that an earlier step wrote. Nothing can be measured again.
func (c *ciJob) judgeResults(ctx context.Context) (CIResult, error) {
	if len(c.Suites) > 0 {
		return CIResult{}, fmt.Errorf("there are both files to judge and suites to measure (%s): give one or the other", strings.Join(c.Suites, ", "))
	}
	var paths []string
	for _, pattern := range c.Results {
		found, err := doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly())
		if err != nil || len(found) == 0 {
			return CIResult{}, fmt.Errorf("no file matches %q: check that an earlier step wrote it", pattern)
		}
		slices.Sort(found)
		paths = append(paths, slices.DeleteFunc(found, func(path string) bool { return slices.Contains(paths, path) })...)
	}
	if c.place.OnMainline() {
		err := c.Reader.Store(ctx, ingest.Request{Paths: paths})
		return CIResult{Summary: fmt.Sprintf("Stored the results in %s.", display.Count(len(paths), "file", "files")), Stored: err == nil}, err
	}
	c.judge.Policy.MaxAttempts = 1
	v, runs, err := c.judge.Files(ctx, c.Reader, paths)
	if (err == nil || errors.Is(err, project.ErrNoBaseline)) && c.storage.Writable {
		_, storeErr := c.storage.StoreRuns(ctx, runs...)
		err = errors.Join(err, storeErr)
	}
	if err != nil {
		return CIResult{}, err
	}
	return CIResult{Verdict: v, measured: runs}, nil
}
