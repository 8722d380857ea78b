package github

import (
	"os"
	"testing"

	"gatehouse/gate"
	"gatehouse/gate/gatetest"
	"gatehouse/internal/testkit/githubtest"
)

// Pull requests stay open across upgrades. The files in testdata/v1 are comments
// in the first release's format, and never change.
func released(t *testing.T, name string) string {
	content, err := os.ReadFile("testdata/v1/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// releasedVerdict is what those comments are about. It has each kind of key that an acceptance holds.
func releasedVerdict() *gate.Verdict {
	fromZero := gatetest.Finding("restarts", gate.Regressed, 12)
	fromZero.Baseline, fromZero.Change = new(0.0), nil
	return gatetest.New(gatetest.Finding("train", gate.Regressed, 12), gatetest.Collective(1<<20, "in-place", gate.Regressed, 30), fromZero)
}

func (j *job) accepts(v *gate.Verdict) {
	j.t.Helper()
	found, err := Acceptances(j.t.Context(), j.event, j.options)
	if v.Accept(found...); err != nil || v.Outcome != gate.Pass {
		j.t.Errorf("%v does not let the verdict pass (%v)", found, err)
	}
}

func TestAReleasedVerdictCanBeAcceptedAndReplaced(t *testing.T) {
	j := newJob(t)
	j.SetRole(writer, "maintain")
	j.AddComment(pull, githubtest.Bot, released(t, "verdict.md"))
	j.Label(pull, DefaultLabel, writer)
	j.respond()
	j.stands("success", 1)
	j.accepts(releasedVerdict())
	contains(t, j.Comments(pull)[0].Body, "Slowdown in 3 series, accepted")

	j.mustPost(verdictOf(gate.Unchanged))
	contains(t, j.Comments(pull)[0].Body, "No regressions")
}

func TestAReleasedAcceptanceHolds(t *testing.T) {
	j := newJob(t)
	j.SetRole(writer, "maintain")
	j.Label(pull, DefaultLabel, writer)
	j.AddComment(pull, githubtest.Bot, released(t, "acceptance.md"))
	j.accepts(releasedVerdict())

	pastTheWorst := gatetest.Finding("any", gate.Regressed, 12)
	pastTheWorst.Suite = "kernels"
	j.accepts(gatetest.New(pastTheWorst))
}

// A fork's job and the job that answers it may run different releases.
func TestArtifactsKeepTheirNames(t *testing.T) {
	if got := ArtifactName(Event{Attempt: 2, Leg: "h100, 13.0"}, Options{}); got != "gatehouse-h100-13.0-ed8d9758-2" {
		t.Errorf("got %s", got)
	}
}
