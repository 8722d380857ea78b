// Package gate judges runs against their baselines. It is pure arithmetic: no
// database, no clock, no output.
//
// A verdict is reached in steps. Each series' attempts are gathered, and those
// that failed, are missing or are new are set aside. So are attempts that look
// worse and were disturbed. The rest are compared with main's level, with an
// interval that holds the noise between runs. A series is regressed only if
// every attempt agrees, main has not been there by itself, and the evidence is
// strong for a suite of this size. Where the base commit was measured on the
// same runner, that comparison has the last word.
// docs/method.md gives the reasons.
package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/internal/fitting"
	"gatehouse/internal/renaming"
	"gatehouse/warehouse/result"
)

// Input is everything that a verdict depends on.
type Input struct {
	// Runs are normalized, and in the order measured. A series that is in
	// several has been measured that many times. Those with the role Reference
	// are of the base commit.
	Runs      []result.Run
	Baselines []*baselines.Baseline // one for each testbed that has a history
	Policy    Policy
	Accepted  []Acceptance // beside the baselines' own decisions
	Now       time.Time    // tells whether a mute has run out
}

// judge is the state of one verdict in the making.
type judge struct {
	Input
	gathered
	verdict *Verdict
	// history and reference hold, by testbed, the past on main and the base
	// commit's runs, which stand in for a series that has no past.
	history, reference map[string]*baselines.Baseline
	cases              []*seriesCase
	ungated            []result.Series
	observer           observer
	comparing          bool // two sides of equal standing, as in Compare
}

// Judge returns the verdict on in.Runs. It is an error if the policy is out
// of range, or if nothing worked and nothing ever has.
func Judge(in Input) (*Verdict, error) { return (&judge{Input: in}).run() }

func (j *judge) run() (*Verdict, error) {
	for _, rule := range j.Policy.Rules {
		if err := rule.Check(); err != nil {
			return nil, err
		}
	}
	j.Runs = withPresentBase(j.Runs)
	for _, b := range j.Baselines {
		hasPast := func(series result.Series) bool { return b.Find(series, "") != nil }
		for i, run := range j.Runs {
			if run.Testbed == b.Testbed {
				j.Runs[i] = renaming.Run(run, b.Decisions, hasPast)
			}
		}
	}
	j.gathered = gather(j.Runs)
	j.begin()
	j.openCases()
	j.testAgainstHistory()
	j.testAgainstBase()
	for _, c := range j.cases {
		j.close(c)
	}
	if err := j.checkSomethingWorked(); err != nil {
		return nil, err
	}
	j.summarise()
	j.addNotes()
	j.addCauses()
	j.addSideBySide()
	return j.verdict, nil
}

func (j *judge) begin() {
	v := &Verdict{Version: VerdictVersion, Outcome: Pass, ReportOnly: j.Policy.ReportOnly, Confidence: j.Policy.confidence(),
		MaxAttempts: max(j.Policy.MaxAttempts, 1), Counts: map[Status]int{}, Series: []Finding{}}
	j.verdict, j.history, j.reference = v, map[string]*baselines.Baseline{}, map[string]*baselines.Baseline{}
	references := map[string][]result.Run{}
	for _, run := range j.Runs {
		if run.Role == result.Reference {
			references[run.Testbed] = append(references[run.Testbed], run)
			continue
		}
		id, _ := run.Identity()
		v.Runs, v.Commit, v.Branch, v.PullRequest = append(v.Runs, id), run.Commit, run.Branch, run.PullRequest
		if !slices.Contains(v.Testbeds, run.Testbed) {
			v.Testbeds = append(v.Testbeds, run.Testbed)
		}
	}
	for _, testbed := range v.Testbeds {
		j.history[testbed] = baselines.New(testbed, result.History{}, nil)
		j.reference[testbed] = baselines.New(testbed, result.HistoryOf(references[testbed]), nil)
	}
	for _, b := range j.Baselines {
		j.history[b.Testbed] = b
	}
}

func (j *judge) checkSomethingWorked() error {
	for _, m := range j.all {
		if slices.ContainsFunc(j.current(m.attempts), func(a measurement) bool { return a.Value != nil }) {
			return nil
		}
	}
	if slices.ContainsFunc(j.cases, func(c *seriesCase) bool { return c.Status == Failed || c.Status == Suspect }) {
		return nil
	}
	for _, m := range j.all {
		for _, attempt := range m.attempts {
			return fmt.Errorf("no benchmark worked, so there is nothing to judge. %s: %s", attempt.Benchmark, whyFailed(attempt.Result))
		}
	}
	return errors.New("there are no results to judge")
}

var worstFirst = []Status{Failed, Regressed, Suspect, Missing, Unstable, Improved, New, Unchanged}

func (j *judge) summarise() {
	v := j.verdict
	slices.SortStableFunc(j.cases, func(a, b *seriesCase) int {
		return cmp.Or(
			cmp.Compare(slices.Index(worstFirst, a.Status), slices.Index(worstFirst, b.Status)),
			compareBools(b.Blocking, a.Blocking),
			cmp.Compare(b.Severity.rank(), a.Severity.rank()),
			cmp.Compare(b.worse, a.worse))
	})
	timeline := map[*baselines.Baseline]int{}
	for _, c := range j.cases {
		v.Attempts = max(v.Attempts, j.attemptsAt(c), 1)
		v.Baseline.Measured = v.Baseline.Measured || len(c.pairs) > 0 && !j.comparing
		j.attachHistory(c, timeline)
		j.attachSamples(c)
		j.countSuspect(c)
		v.Series = append(v.Series, c.Finding)
	}
	v.recount()
	for _, testbed := range v.Testbeds {
		b := j.history[testbed]
		v.Baseline.Branch, v.Baseline.ByTime = cmp.Or(v.Baseline.Branch, b.Branch), v.Baseline.ByTime || b.ByTime
		if v.Baseline.Runs == 0 || len(b.Runs) == 0 {
			b = j.reference[testbed]
		}
		if len(b.Runs) > 0 && v.Baseline.Commit == "" {
			v.Baseline.Commit = b.Runs[len(b.Runs)-1].Commit
		}
	}
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// attachHistory copies a series' past into its finding. offsets holds where
// each baseline's runs start in the verdict's timeline.
func (j *judge) attachHistory(c *seriesCase, offsets map[*baselines.Baseline]int) {
	if c.past == nil || !c.onMain && !j.comparing {
		return
	}
	v := j.verdict
	if _, listed := offsets[c.baseline]; !listed {
		offsets[c.baseline] = len(v.Timeline)
		for _, run := range c.baseline.Runs {
			v.Timeline = append(v.Timeline, PastRun{run.ID, run.Commit, run.Time})
		}
	}
	start := max(len(c.past.Values)-fitting.Window, 0)
	c.History.Values = c.past.Values[start:]
	for _, run := range c.past.Runs[start:] {
		c.History.Runs = append(c.History.Runs, offsets[c.baseline]+run)
	}
	if c.fit != nil {
		c.History.Steps = c.fit.Steps
	}
	c.BaselineRuns = len(c.History.Values)
	v.Baseline.Runs = max(v.Baseline.Runs, c.BaselineRuns)
}

// countSuspect goes by the first measurement, whatever became of it.
func (j *judge) countSuspect(c *seriesCase) {
	if c.fit == nil || !c.onMain || j.comparing || c.Status == Suspect {
		return
	}
	attempts := worked(j.current(j.find(c.Testbed, c.Series).attempts), c.Unit)
	if len(attempts) == 0 || len(attempts)+len(c.pairs) < 2 {
		return
	}
	level := c.heldTo()
	if c.fit.Cost.Of(*attempts[0].Value)-level >= max(c.fit.Cost.Gap(level, c.Threshold), c.fit.Estimate(level).Margin(c.rule.Confidence)) {
		if j.verdict.Suspects++; c.Status != Regressed {
			j.verdict.Cleared++
		}
	}
}
