package project

import (
	"fmt"
	"time"

	"gatehouse/gate"
	"gatehouse/internal/display"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Receipt is what there is to say about some runs, gathered without keeping them.
type Receipt struct {
	policy                  gate.Policy
	runs, results, mainline int
	first, last             result.Run // without results

	failed, ungated           int
	firstFailed, firstUngated string
}

// ReceiptFor starts a Receipt.
func (p *Project) ReceiptFor(runs ...result.Run) *Receipt {
	receipt := &Receipt{policy: p.Policy()}
	for i := range runs {
		receipt.Add(&runs[i])
	}
	return receipt
}

// Add counts a run in.
func (r *Receipt) Add(run *result.Run) {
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

func (r *Receipt) String() string {
	summary := fmt.Sprintf("%s with %s", display.Count(r.runs, "run", "runs"), display.Count(r.results, "result", "results"))
	if r.runs == 1 {
		summary += fmt.Sprintf(" (%s, on %q)", r.first.Role, r.first.Testbed)
	}
	return summary
}

// LogStored is LogReceipt for runs that are all at hand.
func (p *Project) LogStored(runs []result.Run, added int) {
	p.LogReceipt(p.ReceiptFor(runs...), added)
}

// LogReceipt says what went in, and what about it will surprise the user later.
func (p *Project) LogReceipt(receipt *Receipt, added int) {
	switch added {
	case 0:
		p.Logf("Nothing changed: %s already holds %s.", p.Shown(p.Warehouse()), receipt)
	case receipt.runs:
		p.Logf("Stored %s in %s.", receipt, p.Shown(p.Warehouse()))
	default:
		p.Logf("Stored %s in %s; %d of the runs were there already.", receipt, p.Shown(p.Warehouse()), receipt.runs-added)
	}
	p.WarnOfSurprises(receipt)
}

// WarnOfSurprises names the results that failed, will not be gated or can be no baseline.
func (p *Project) WarnOfSurprises(receipt *Receipt) {
	if receipt.failed > 0 {
		p.Warn(fmt.Errorf("%s did not work, such as %s", display.Count(receipt.failed, "judged result", "judged results"), receipt.firstFailed))
	}
	if receipt.ungated > 0 {
		p.Warn(fmt.Errorf(`%s will not be gated, such as %s: set "better" to lower or higher, in the results, with --better, or under "benchmarks" in gatehouse.yaml`,
			display.Count(receipt.ungated, "result", "results"), receipt.firstUngated))
	}
	if receipt.mainline == 0 && receipt.last.Commit != receipt.first.Commit && p.Role == "" {
		p.Warn(fmt.Errorf("none of these runs can be a baseline, since %q is not a mainline branch: if it should be, pass --base or set mainline in gatehouse.yaml", receipt.last.Branch))
	}
}

// Describe words a tally.
func Describe(t warehouse.Tally) string {
	return fmt.Sprintf("%s, %s and %s", display.Count(t.Runs, "run", "runs"), display.Count(t.Decisions, "decision", "decisions"), display.Count(t.Verdicts, "verdict", "verdicts"))
}
