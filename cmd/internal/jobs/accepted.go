package jobs

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/gate"
	"gatehouse/gate/github"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// ownAcceptances returns what the label has accepted on this pull request.
func (p *Project) ownAcceptances(ctx context.Context) []gate.Acceptance {
	event, options := p.GitHub()
	if !event.InActions || options.Token == "" {
		return nil
	}
	accepted, err := github.Acceptances(ctx, event, options)
	if err != nil {
		p.warn(err)
	}
	return accepted
}

// mostCommits bounds the requests spent on finding accepted pull requests.
const mostCommits = 30

// AcceptancesBetween returns what was accepted on the pull requests after one
// commit and up to another.
func (p *Project) AcceptancesBetween(ctx context.Context, after, upTo string) []gate.Acceptance {
	event, options := p.GitHub()
	if !event.InActions || options.Token == "" || p.repo == nil || upTo == "" || baselines.SameCommit(after, upTo) {
		return nil
	}
	commits := []string{upTo} // all that a shallow clone can tell
	if from := p.repo.Commit(ctx, after); from != "" {
		if between, err := p.repo.Between(ctx, from, upTo); err == nil {
			commits = between[max(len(between)-mostCommits, 0):]
		}
	}
	accepted, err := github.AcceptancesIn(ctx, event, commits, options)
	if err != nil {
		p.warn(err)
	}
	return accepted
}

// acceptLate looks once more before going red. The label may have come while
// the job measured. And where the base commit could not be measured, history
// blames this change for an accepted one that main's runs do not hold yet.
func (p *Project) acceptLate(ctx context.Context, v *gate.Verdict) {
	blamed := func(byHistory bool) bool {
		return slices.ContainsFunc(v.Series, func(f gate.Finding) bool {
			return f.Status == gate.Regressed && f.Blocking && (!byHistory || f.Basis != gate.FromPairs)
		})
	}
	if blamed(false) {
		v.Accept(p.ownAcceptances(ctx)...)
	}
	if blamed(true) {
		v.Accept(p.AcceptancesBetween(ctx, v.Baseline.Commit, p.mergeBase(ctx, &result.Run{Commit: p.commit, Branch: p.branch}))...)
	}
}

// AcceptSteps records that these regressions on main were intended.
func (p *Project) AcceptSteps(ctx context.Context, steps []gate.Finding, by, reason string, pullRequest int) error {
	var decisions []result.Decision // one for each size
	for _, f := range steps {
		percent := f.Threshold
		if f.Change != nil {
			// Later runs will still move the estimate of the new level.
			percent = math.Ceil(math.Abs(f.Change.Percent) + f.Threshold/2)
		}
		i := slices.IndexFunc(decisions, func(d result.Decision) bool { return d.Percent == percent && d.Testbed == f.Testbed })
		if i < 0 {
			i, decisions = len(decisions), append(decisions, result.Decision{Kind: result.Accept, Time: time.Now(), Author: cmp.Or(by, "unknown"),
				Reason: reason, Selector: result.Selector{Testbed: f.Testbed, Benchmark: f.Benchmark}, Percent: percent, PullRequest: pullRequest,
				Levels: map[string]map[string]float64{f.Testbed: {}}})
		}
		if decisions[i].Levels[f.Testbed][f.Key()] = *f.Baseline; decisions[i].Benchmark != f.Benchmark {
			decisions[i].Benchmark = ""
		}
	}
	if len(decisions) == 0 {
		return nil
	}
	return p.write(ctx, func(w *warehouse.Warehouse) error {
		for _, decision := range decisions {
			if _, err := w.Decide(ctx, decision); err != nil {
				return err
			}
		}
		return nil
	})
}
