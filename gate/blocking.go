package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatehouse/internal/display"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

// decideBlocking settles whether a case turns the gate red.
func (j *judge) decideBlocking(c *seriesCase) {
	c.Blocking, c.Remeasure = c.rule.blocks(&c.Finding), c.Remeasure || c.Status == Suspect
	c.unblock(Muted, j.mute(c))
	c.unblock(Accepted, j.acceptance(c))
}

// mutedOrAccepted words the decision that keeps a series from turning the gate red, if there is one.
func (j *judge) mutedOrAccepted(c *seriesCase) string { return cmp.Or(j.mute(c), j.acceptance(c)) }

func (j *judge) mute(c *seriesCase) string {
	mute := j.history[c.Testbed].Muted(c.Series, j.Now)
	if mute == nil {
		return ""
	}
	return fmt.Sprintf("Muted by %s until %s: %s", mute.Author, mute.Until.Format(time.DateOnly), display.Sentence(mute.Reason))
}

func (j *judge) acceptance(c *seriesCase) string {
	if words := acceptedBy(j.Accepted, &c.Finding); words != "" {
		return words
	}
	if c.fit == nil || !c.onMain || c.Baseline == nil || c.Value == nil {
		return ""
	}
	// The size measured here, from the level that main has everywhere.
	from := c.comparedLevel()
	if c.past.Pin == nil {
		// The accepted change may have landed too recently to be main's level yet.
		latest := c.fit.Costs[len(c.fit.Costs)-1]
		if c.Basis == FromPairs && c.baseline.Behind > 0 {
			latest = c.fit.Cost.Of(*c.Baseline)
		}
		if latest-from > max(stats.Stray*c.fit.Noise.Sigma, c.fit.Cost.Gap(from, c.Threshold)) {
			from = latest
		}
	}
	to := from + c.fit.Cost.Of(*c.Value) - c.fit.Cost.Of(*c.Baseline)
	ours := slices.DeleteFunc(slices.Clone(c.baseline.Decisions), func(d result.Decision) bool {
		return d.PullRequest != 0 && d.PullRequest != j.verdict.PullRequest
	})
	if accepted := c.fit.Acceptance(ours, c.Testbed, c.Series, from, to); accepted != nil {
		return fmt.Sprintf("Accepted up to %g%% by %s: %s", accepted.Percent, accepted.Author, display.Sentence(accepted.Reason))
	}
	return ""
}

func (f *Finding) unblock(excuse Excuse, reason string) {
	if reason != "" && f.Blocking {
		f.Blocking, f.Excuse, f.Reason = false, excuse, strings.TrimSpace(reason+" "+f.Reason)
	}
}

var worstFirst = []Status{Failed, Regressed, Suspect, Missing, Unstable, Improved, New, Unchanged}

// Statuses lists them all, worst first.
func Statuses() []Status { return slices.Clone(worstFirst) }

// blocks reports whether a finding turns the gate red, unless it is muted or accepted.
func (r Rule) blocks(f *Finding) bool {
	switch f.Status {
	case Failed:
		return true
	case Regressed:
		return f.Severity.rank() >= r.FailOn.rank()
	}
	return slices.Contains(r.AlsoFailOn, f.Status)
}

// recount works out the outcome, the severity and the counts from the findings.
func (v *Verdict) recount() {
	v.Outcome, v.Severity, v.Counts = Pass, "", map[Status]int{}
	for _, status := range worstFirst {
		v.Counts[status] = 0
	}
	for i := range v.Series {
		f := &v.Series[i]
		v.Counts[f.Status]++
		if f.Severity.rank() > v.Severity.rank() {
			v.Severity = f.Severity
		}
		if f.Status == Suspect {
			v.Outcome = Remeasure
		} else if f.Blocking && v.Outcome == Pass {
			v.Outcome = Fail
		}
	}
}
