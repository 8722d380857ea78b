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

// close settles whether a case turns the gate red.
func (j *judge) close(c *seriesCase) {
	c.Blocking, c.Remeasure = c.rule.blocks(&c.Finding), c.Remeasure || c.Status == Suspect
	c.excuseAs(Muted, j.mute(c))
	c.excuseAs(Accepted, j.acceptance(c))
}

// excuse words the decision that keeps a series from turning the gate red, if there is one.
func (j *judge) excuse(c *seriesCase) string { return cmp.Or(j.mute(c), j.acceptance(c)) }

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
	from := c.heldTo()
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

func (f *Finding) excuseAs(excuse Excuse, reason string) {
	if reason != "" && f.Blocking {
		f.Blocking, f.Excuse, f.Reason = false, excuse, strings.TrimSpace(reason+" "+f.Reason)
	}
}
