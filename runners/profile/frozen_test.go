package profile

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAReportOfVersion1OpensWhole(t *testing.T) {
	frozen, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	report, err := readReport(bytes.NewReader(frozen))
	if err != nil {
		t.Fatal(err)
	}
	again, _ := json.Marshal(report)
	var want, got any
	if json.Unmarshal(frozen, &want) != nil || json.Unmarshal(again, &got) != nil || !cmp.Equal(want, got) {
		t.Errorf("-frozen +read:\n%s", cmp.Diff(want, got))
	}
	if _, err := readReport(strings.NewReader(`{"gatehouse_profile":2}`)); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("a newer report gave %v", err)
	}
}
