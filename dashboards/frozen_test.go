package dashboards_test

import (
	"html"
	"strings"
	"testing"

	"gatehouse/dashboards"
	"gatehouse/internal/verdicttest"
)

func TestAVerdictOfVersion1IsShownWhole(t *testing.T) {
	var page strings.Builder
	if err := dashboards.WriteReport(&page, verdicttest.ReadVersion1(t)); err != nil {
		t.Fatal(err)
	}
	text := html.UnescapeString(page.String())
	verdicttest.CheckShowsVersion1(t, text)
	if !strings.Contains(text, "8 bits") {
		t.Error("the results side by side are not shown")
	}
}
