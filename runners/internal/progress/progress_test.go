package progress

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestPlainLinesAreOccasional(t *testing.T) {
	var log strings.Builder
	var now time.Time
	meter := newMeter(&log, "links", false, func() time.Time { return now })
	for done := 1; done <= 7; done++ {
		now = now.Add(2 * time.Second)
		meter.Update(done, 7, fmt.Sprint("case ", done))
	}
	meter.Close()
	if want := "links: 3 of 7, case 3\nlinks: 6 of 7, case 6\n"; log.String() != want {
		t.Errorf("got %q, want %q", log.String(), want)
	}
}

// screen is what a terminal shows after this output.
func screen(output string) string {
	var lines []string
	for line := range strings.SplitSeq(output, "\n") {
		var shown []rune
		for stroke := range strings.SplitSeq(line, "\r") {
			drawn := []rune(stroke)
			shown = append(drawn, shown[min(len(drawn), len(shown)):]...)
		}
		lines = append(lines, strings.TrimSpace(string(shown)))
	}
	return strings.Join(lines, "\n")
}

func TestBarGivesWayToTheLog(t *testing.T) {
	var log strings.Builder
	meter := newMeter(&log, "links", true, time.Now)
	meter.Update(2, 2, "a")
	fmt.Fprint(meter, "NCCL ")
	meter.Update(2, 4, "")
	fmt.Fprint(meter, "INFO\n")
	meter.Update(3, 4, "b")
	if got := screen(log.String()); !strings.HasPrefix(got, "NCCL INFO\nlinks: 3 of 4  75% |█") {
		t.Errorf("the screen shows %q", got)
	}
	meter.Close()
	if got := screen(log.String()); got != "NCCL INFO\n" {
		t.Errorf("at the end it shows %q", got)
	}
}
