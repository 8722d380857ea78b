package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatehouse/internal/display"
)

// decideBlocking settles whether a case turns the gate red.
func (j *judge) decideBlocking(c *seriesCase) {
	j.markUndecided(c)
	c.Blocking, c.Remeasure = c.rule.blocks(&c.Finding) || c.vanished && c.rule.FailOn != Never, c.Remeasure || c.Status == Suspect
	c.unblock(Muted, j.mute(c))
	c.unblock(Accepted, j.acceptance(c))
	switch {
	case c.Blocking && c.Undecided:
		c.Reason = strings.TrimSpace(c.Reason + " " + j.whatWouldSettle(c))
	case c.Blocking && c.vanished:
		c.Reason += " If it was removed on purpose, accept that."
	}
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
	return f.Undecided || slices.Contains(r.AlsoFailOn, f.Status)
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
		if outcome := f.outcome(); slices.Index(outcomes, outcome) > slices.Index(outcomes, v.Outcome) {
			v.Outcome = outcome
		}
	}
}

// outcomes are in the order in which one overrules another.
var outcomes = []Outcome{Pass, Undecided, Fail, Remeasure}

func (f *Finding) outcome() Outcome {
	switch {
	case f.Status == Suspect:
		return Remeasure
	case !f.Blocking:
		return Pass
	case f.Undecided:
		return Undecided
	}
	return Fail
}
