package github

import (
	"strings"
	"testing"

	"gatehouse/gate"
	"gatehouse/gate/gatetest"
)

func undecidedFinding() gate.Finding {
	f := gatetest.Finding("train", gate.Unstable, 74)
	f.Undecided, f.Blocking, f.Reason = true, true, strings.Repeat("It looks far worse. ", 9)+"Measure it beside the base commit."
	return f
}

func TestUndecidedFailsAndSaysWhatWouldSettleIt(t *testing.T) {
	for reportOnly, want := range map[bool]string{false: "failure", true: "success"} {
		j, v := newJob(t), gatetest.New(undecidedFinding())
		v.ReportOnly = reportOnly
		j.mustPost(v)
		j.stands(want, 0)
		contains(t, only(t, j.Statuses(j.event.HeadCommit)).Description, "Undecided: train", "Measure it beside the base commit.")
	}
}

func TestLabelAcceptsUndecidedAndVanishedSeries(t *testing.T) {
	gone := gatetest.Finding("serve", gate.Missing, 0)
	gone.Blocking = true
	j, v := newRedJob(t), gatetest.New(undecidedFinding(), gone)
	j.mustPost(v)
	j.Label(pull, DefaultLabel, writer)
	j.respond()
	j.stands("success", 1)
	contains(t, j.Comments(pull)[0].Body, "Slowdown in 1 series and loss of 1 series, accepted")
	found, _ := Acceptances(t.Context(), j.event, j.options)
	if v.Accept(found...); v.Outcome != gate.Pass {
		t.Errorf("the next push gets %s", v.Outcome)
	}
}
