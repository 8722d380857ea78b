package dashboards_test

import (
	"html"
	"strings"
	"testing"

	"gatehouse/dashboards"
	"gatehouse/gate/gatetest"
)

func TestAVerdictOfVersion1IsShownWhole(t *testing.T) {
	var page strings.Builder
	if err := dashboards.WriteReport(&page, gatetest.ReadVersion1(t)); err != nil {
		t.Fatal(err)
	}
	text := html.UnescapeString(page.String())
	gatetest.CheckShowsVersion1(t, text)
	if !strings.Contains(text, "8 bits") {
		t.Error("the results side by side are not shown")
	}
}
