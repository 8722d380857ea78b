package gate_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"gatehouse/gate"
	"gatehouse/gate/gatetest"
)

func TestAVerdictOfVersion1LosesNothing(t *testing.T) {
	written, err := json.Marshal(gatetest.ReadVersion1(t))
	var was, is any
	if err := errors.Join(err, json.Unmarshal(gatetest.Version1, &was), json.Unmarshal(written, &is)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(was, is, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("read and written again (-was +is):\n%s", diff)
	}
}

// Acceptances outlive a release in comments on pull requests, and name series by these hashes.
func TestTheKeysOfSlowdownsNeverChange(t *testing.T) {
	want := gate.Slowdowns{"ue4GoS6Z7xSg": 31.7, "pHOMQllowKFQ": 16.2}
	if diff := cmp.Diff(want, gatetest.ReadVersion1(t).Slowdowns()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
