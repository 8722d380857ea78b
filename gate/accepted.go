package gate

import (
	"fmt"
	"slices"

	"gatehouse/internal/display"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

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
