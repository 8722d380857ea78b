package jobs

import (
	"fmt"

	"gatehouse/gate"
	"gatehouse/internal/spelling"
	"gatehouse/warehouse/result"
)

// findings is what there is to say about some runs, gathered without keeping them.
type findings struct {
	policy                  gate.Policy
	runs, results, mainline int
	first, last             result.Run // without results

	failed, ungated           int
	firstFailed, firstUngated string
}

func (p *Project) findingsOf(runs ...result.Run) *findings {
	found := &findings{policy: p.Policy()}
	for i := range runs {
		found.add(&runs[i])
	}
	return found
}

func (f *findings) add(run *result.Run) {
	f.last = *run
	if f.last.Results = nil; f.runs == 0 {
		f.first = f.last
	}
	f.runs, f.results = f.runs+1, f.results+len(run.Results)
	if run.Role == result.Mainline {
		f.mainline++
	}
	for i := range run.Results {
		switch res := &run.Results[i]; {
		case res.Restates != "":
		case res.Outcome != result.OK:
			if f.failed++; f.failed == 1 {
				f.firstFailed = fmt.Sprintf("%s (%s)", res.Series, res.Outcome)
			}
		case res.Better == "" && f.policy.RuleFor(run.Testbed, res.Series).Better == "":
			if f.ungated++; f.ungated == 1 {
				f.firstUngated = res.Series.String()
			}
		}
	}
}

func (f *findings) String() string {
	summary := fmt.Sprintf("%s with %s", spelling.Count(f.runs, "run", "runs"), spelling.Count(f.results, "result", "results"))
	if f.runs == 1 {
		summary += fmt.Sprintf(" (%s, on %q)", f.first.Role, f.first.Testbed)
	}
	return summary
}

func (p *Project) logStored(runs []result.Run, added int) {
	p.logFindings(p.findingsOf(runs...), added)
}

// logFindings says what went in, and what about it will surprise the user later.
func (p *Project) logFindings(found *findings, added int) {
	switch added {
	case 0:
		p.logf("Nothing changed: %s already holds %s.", p.shown(p.Warehouse()), found)
	case found.runs:
		p.logf("Stored %s in %s.", found, p.shown(p.Warehouse()))
	default:
		p.logf("Stored %s in %s; %d of the runs were there already.", found, p.shown(p.Warehouse()), found.runs-added)
	}
	p.warnOfSurprises(found)
}

func (p *Project) warnOfSurprises(found *findings) {
	if found.failed > 0 {
		p.warn(fmt.Errorf("%s did not work, such as %s", spelling.Count(found.failed, "judged result", "judged results"), found.firstFailed))
	}
	if found.ungated > 0 {
		p.warn(fmt.Errorf(`%s will not be gated, such as %s: set "better" to lower or higher, in the results, with --better, or under "benchmarks" in gatehouse.yaml`,
			spelling.Count(found.ungated, "result", "results"), found.firstUngated))
	}
	if found.mainline == 0 && found.last.Commit != found.first.Commit && p.Role == "" {
		p.warn(fmt.Errorf("none of these runs can be a baseline, since %q is not a mainline branch: if it should be, pass --base or set mainline in gatehouse.yaml", found.last.Branch))
	}
}
