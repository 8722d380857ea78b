package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"gatehouse/cmd/internal/git"
	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/rulecheck"
	"gatehouse/gate"
	"gatehouse/internal/display"
	"gatehouse/runners/suitefile"
	"gatehouse/warehouse/result"
)

// BackfillRequest says which of main's past to measure.
type BackfillRequest struct {
	Commits int
	Suites  []string
	Copy    []string // absolute paths of files and folders that every commit gets as they are today
}

// Backfilled is what a backfill did. It counts commits.
type Backfilled struct {
	branch, testbed         string
	measured, already, left int // left by an interruption
	stored, backtestNeeds   int // stored have a run, old or new
	failures                []string
	took                    time.Duration
}

// pastCommit is one of main's commits, and the suites that have no run there.
type pastCommit struct {
	git.Dated
	due    []suitefile.Suite
	stored time.Time // of the first run of one of the suites on this testbed, if there is one
}

type backfill struct {
	*Measurer
	Backfilled
	files   *todaysFiles
	summary *project.RunSummary
}

// Backfill measures main's last commits, each in a checkout of its own, and stores them as main's runs.
// The newest go first, so that an interruption still leaves a baseline. The result holds beside an error too.
func (m *Measurer) Backfill(ctx context.Context, request BackfillRequest) (*Backfilled, error) {
	if err := m.checkBackfill(ctx); err != nil {
		return nil, err
	}
	suites, err := m.suitesToBackfill(ctx, request.Suites)
	if err != nil {
		return nil, err
	}
	commits, err := m.pastCommits(ctx, request.Commits, suites)
	if err != nil {
		return nil, err
	}
	b := &backfill{Measurer: m, summary: project.Summarize(m.settings.Policy()),
		Backfilled: Backfilled{branch: m.place.BaseBranch, testbed: m.place.OwnTestbed(), backtestNeeds: gate.BacktestNeeds(m.settings.CIPolicy())}}
	if b.files, err = m.findTodaysFiles(ctx, commits, suites, request.Copy); err != nil {
		return nil, err
	}
	err = b.measureAll(ctx, commits)
	switch {
	case err != nil:
	case b.stored == 0:
		err = errors.New("no commit could be measured: a fresh checkout has no untracked files, which a suite finds under $GATEHOUSE_WORKSPACE. --copy gives every commit one of today's")
	default:
		m.storage.Share(ctx) // what an earlier backfill could not send
		m.storage.WarnOfSurprises(b.summary)
		rulecheck.Warn(ctx, m.log, m.settings, m.storage, nil)
		err = m.checkResultsOutliveRunner()
	}
	return &b.Backfilled, err
}

func (m *Measurer) checkBackfill(ctx context.Context) error {
	switch {
	case m.place.Repo == nil:
		return errors.New("backfill needs a git repository: run it in a clone")
	case m.place.UnderReview():
		return errors.New("a pull request's job cannot add to main's history: run backfill from the main branch")
	case m.storage.WhyNoHistory() != "":
		return fmt.Errorf("%s. %s", m.storage.WhyNoHistory(), project.HowToKeepHistory)
	}
	m.place.LeaveCheckout()
	return cmp.Or(m.storage.CheckWarehouse(), m.storage.JoinFleet(ctx, true))
}

// suitesToBackfill leaves the nightly suites out, unless they are named or there are no others. They tend to be the slow ones.
func (m *Measurer) suitesToBackfill(ctx context.Context, names []string) ([]suitefile.Suite, error) {
	if len(names) == 0 && len(m.settings.File.Suites) == 0 {
		return nil, errors.New("gatehouse.yaml names no suite: write one with `gatehouse init`, or name the suites to measure")
	}
	suites, _, err := m.namedSuites(names)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 && slices.ContainsFunc(suites, func(s suitefile.Suite) bool { return !onlyNightly(s) }) {
		suites = slices.DeleteFunc(suites, func(s suitefile.Suite) bool {
			if onlyNightly(s) {
				m.log.Printf("Not measuring %s: it runs only at night. Name it to measure it.", s.Name)
			}
			return onlyNightly(s)
		})
	}
	return m.runnable(ctx, suites, false)
}

// pastCommits lists them newest first.
func (m *Measurer) pastCommits(ctx context.Context, count int, suites []suitefile.Suite) ([]pastCommit, error) {
	listed, err := m.place.Repo.LastCommits(ctx, m.place.BaseBranch, count)
	if len(listed) == 0 {
		return nil, errors.Join(fmt.Errorf("the branch %q has no commits here: name the main branch with --base", m.place.BaseBranch), err)
	} else if err != nil {
		m.log.Warn(err)
	}
	catalog, err := m.storage.Catalog(ctx)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	testbed := m.place.OwnTestbed()
	catalog = slices.DeleteFunc(catalog, func(run result.Run) bool {
		asked := slices.ContainsFunc(suites, func(s suitefile.Suite) bool { return s.Name == run.Suite })
		return !asked || run.Role != result.Mainline || run.Testbed != testbed
	})
	commits := make([]pastCommit, len(listed))
	for i, dated := range listed {
		commit := pastCommit{Dated: dated, due: slices.Clone(suites)}
		for _, run := range slices.Backward(catalog) {
			if result.SameCommit(run.Commit, commit.ID) {
				commit.stored, commit.due = run.Time, slices.DeleteFunc(commit.due, func(s suitefile.Suite) bool { return s.Name == run.Suite })
			}
		}
		commits[i] = commit
	}
	orderTimes(commits, time.Now())
	return commits, nil
}

// orderTimes moves the commits' times as little as makes them follow git's order, among the runs that are stored too.
// Runs take these times, because charts, queries and a clone without history go by time.
func orderTimes(newestFirst []pastCommit, now time.Time) {
	const apart = time.Millisecond
	bound := now
	for i := range newestFirst {
		commit := &newestFirst[i]
		if bound = bound.Add(-apart); commit.Time.After(bound) {
			commit.Time = bound
		}
		commit.Time = cmp.Or(commit.stored, commit.Time)
		bound = commit.Time
	}
	for i := len(newestFirst) - 2; i >= 0; i-- {
		if commit, earliest := &newestFirst[i], newestFirst[i+1].Time.Add(apart); commit.stored.IsZero() && commit.Time.Before(earliest) {
			commit.Time = earliest
		}
	}
}

func (b *backfill) measureAll(ctx context.Context, commits []pastCommit) error {
	var due []pastCommit
	for _, commit := range commits {
		if !commit.stored.IsZero() {
			b.stored++
		}
		if len(commit.due) > 0 {
			due = append(due, commit)
		}
	}
	b.already = len(commits) - len(due)
	start, lastWhy := time.Now(), ""
	for i, commit := range due {
		b.log.Printf("[%d/%d] Measuring %s %s%s", i+1, len(due), result.ShortCommit(commit.ID),
			display.Shorten(b.place.Repo.Subject(ctx, commit.ID), 60), timeLeft(time.Since(start), i, len(due)))
		runs, failure := b.measureCommit(ctx, commit, i > 0)
		if err := b.store(ctx, commit, runs); err != nil {
			return err
		}
		switch b.took = time.Since(start); {
		case ctx.Err() != nil:
			b.left = len(due) - i
			return errors.New("interrupted: what was measured is stored, and the same command goes on from there")
		case failure != nil:
			why := display.Shorten(display.Clean(failure.Error()), 300)
			b.log.Printf("Cannot measure it: %s", why)
			if why == lastWhy {
				why = "the same"
			} else {
				lastWhy = why
			}
			b.failures = append(b.failures, result.ShortCommit(commit.ID)+"  "+why)
		default:
			b.measured++
		}
	}
	return nil
}

func timeLeft(spent time.Duration, done, total int) string {
	if done == 0 {
		return ""
	}
	left := spent / time.Duration(done) * time.Duration(total-done)
	if left < 2*time.Minute {
		return fmt.Sprintf(" (about %s left)", max(left, time.Second).Round(time.Second))
	}
	return fmt.Sprintf(" (about %s left)", strings.TrimSuffix(left.Round(time.Minute).String(), "0s"))
}

// measureCommit returns the runs in which something worked. A suite that does not build
// is not stored: as main's last run, it would excuse the same failure in a pull request.
func (b *backfill) measureCommit(ctx context.Context, commit pastCommit, quiet bool) (runs []result.Run, err error) {
	// Each commit is a job of its own, so that what did not fit in memory at one is tried at the next.
	m := NewMeasurer(b.log, b.settings, b.place, b.storage, b.options)
	m.job, m.attempt = project.NewJobID("backfill/"), 1
	c, err := m.checkOut(ctx, commit.ID, result.Mainline, commit.due)
	if err != nil {
		return nil, err
	}
	defer m.removeCheckout(ctx, c)
	if err := b.files.copyTo(ctx, c); err != nil {
		return nil, err
	}
	if quiet {
		defer m.silence()()
	}
	for _, suite := range c.suites {
		measured, failure := m.measure(ctx, c, nil, suite.Name)
		if ctx.Err() != nil {
			break
		}
		if len(measured) > 0 && project.Worked(measured[0]) {
			measured[0].Time = commit.Time
			runs, failure = append(runs, measured[0]), crashIn(measured)
		} else if len(measured) > 0 {
			failure = fmt.Errorf("suite %q: %s", suite.Name, cmp.Or(firstFailure(measured[0]), "no benchmark worked"))
		}
		err = errors.Join(err, failure)
	}
	return runs, err
}

func (b *backfill) store(ctx context.Context, commit pastCommit, runs []result.Run) error {
	if len(runs) == 0 {
		return nil
	}
	if _, err := b.storage.StoreRuns(ctx, runs...); err != nil {
		return err
	}
	for i := range runs {
		b.summary.Add(&runs[i])
	}
	if commit.stored.IsZero() {
		b.stored++
	}
	return nil
}

// WriteBackfilled says what was measured and what could not be, and what to do next.
func WriteBackfilled(w io.Writer, b *Backfilled) error {
	var text strings.Builder
	commits := func(n int) string { return display.Count(n, "commit", "commits") }
	fmt.Fprintf(&text, "Measured %s of %s on %s in %s.", commits(b.measured), display.Clean(b.branch), display.Clean(b.testbed), b.took.Round(time.Second))
	if b.already > 0 {
		fmt.Fprintf(&text, " %s had been measured already.", commits(b.already))
	}
	if len(b.failures) > 0 {
		fmt.Fprintf(&text, "\n\n%s could not be measured:\n  %s", commits(len(b.failures)), strings.Join(b.failures, "\n  "))
	}
	if b.stored > 0 && b.left == 0 {
		text.WriteString("\n\nNext:\n  gatehouse ci        on a branch, judges it against this history\n  gatehouse serve     draws the history\n")
		if b.stored >= b.backtestNeeds {
			text.WriteString("  gatehouse backtest  tells how often the gate would have been red for nothing")
		} else {
			fmt.Fprintf(&text, "A backtest needs %s, and this backfill covers %d.", commits(b.backtestNeeds), b.stored)
		}
	}
	_, err := fmt.Fprintln(w, text.String())
	return err
}
