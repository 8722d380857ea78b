package project

import (
	"fmt"
	"time"

	"gatehouse/gate"
	"gatehouse/internal/display"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// RunSummary is what there is to say about some runs, gathered without keeping them.
type RunSummary struct {
	policy                  gate.Policy
	runs, results, mainline int
	first, last             result.Run // without results

	failed, ungated           int
	firstFailed, firstUngated string
}

// Summarize starts a RunSummary. The policy says which results are gated.
func Summarize(policy gate.Policy, runs ...result.Run) *RunSummary {
	summary := &RunSummary{policy: policy}
	for i := range runs {
		summary.Add(&runs[i])
	}
	return summary
}

// Add counts a run in.
func (r *RunSummary) Add(run *result.Run) {
	r.last = *run
	r.last.Results = nil
	if r.runs == 0 {
		r.first = r.last
	}
	r.runs, r.results = r.runs+1, r.results+len(run.Results)
	if run.Role == result.Mainline {
		r.mainline++
	}
	for i := range run.Results {
		switch res := &run.Results[i]; {
		case res.Restates != "":
		case res.Outcome != result.OK:
			if r.failed++; r.failed == 1 {
				r.firstFailed = fmt.Sprintf("%s (%s)", res.Series, res.Outcome)
				if !run.Time.IsZero() && time.Since(run.Time) > 24*time.Hour {
					r.firstFailed += " on " + run.Time.Format(time.DateOnly)
				}
			}
		case res.Better == "" && r.policy.RuleFor(run.Testbed, res.Series).Better == "":
			if r.ungated++; r.ungated == 1 {
				r.firstUngated = res.Series.String()
			}
		}
	}
}

func (r *RunSummary) String() string {
	summary := fmt.Sprintf("%s with %s", display.Count(r.runs, "run", "runs"), display.Count(r.results, "result", "results"))
	if r.runs == 1 {
		summary += fmt.Sprintf(" (%s, on %q)", r.first.Role, r.first.Testbed)
	}
	return summary
}

// LogStored says what went in, and what about it will surprise the user later.
func (s *Storage) LogStored(summary *RunSummary, added int) {
	switch added {
	case 0:
		s.log.Printf("Nothing changed: %s already holds %s.", s, summary)
	case summary.runs:
		s.log.Printf("Stored %s in %s.", summary, s)
	default:
		s.log.Printf("Stored %s in %s; %d of the runs were there already.", summary, s, summary.runs-added)
	}
	s.WarnOfSurprises(summary)
}

// WarnOfSurprises names the results that failed, will not be gated or can be no baseline.
func (s *Storage) WarnOfSurprises(summary *RunSummary) {
	if summary.failed > 0 {
		s.log.Warn(fmt.Errorf("%s did not work, such as %s", display.Count(summary.failed, "judged result", "judged results"), summary.firstFailed))
	}
	if summary.ungated > 0 {
		s.log.Warn(fmt.Errorf(`%s will not be gated, such as %s: set "better" to lower or higher, in the results, with --better, or under "benchmarks" in gatehouse.yaml`,
			display.Count(summary.ungated, "result", "results"), summary.firstUngated))
	}
	if summary.mainline == 0 && summary.last.Commit != summary.first.Commit && s.place.Given.Role == "" {
		s.log.Warn(fmt.Errorf("none of these runs can be a baseline, since %q is not a mainline branch: if it should be, pass --base or set mainline in gatehouse.yaml", summary.last.Branch))
	}
}

// Describe words a tally.
func Describe(t warehouse.Tally) string {
	return fmt.Sprintf("%s, %s and %s", display.Count(t.Runs, "run", "runs"), display.Count(t.Decisions, "decision", "decisions"), display.Count(t.Verdicts, "verdict", "verdicts"))
}
