package text_test

import (
	"strings"
	"testing"
	"time"

	"gatehouse/warehouse/text"
)

func TestTimes(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2026-03-14T00:00:00Z": {"2026-03-14", "2026/3/14", "2026.03.14", "20260314", "14.3.26", "14/03/2026", "3-14-2026", "14-Mar-26", "March 14, 2026"},
		"2026-03-14T09:30:00Z": {"2026-03-14T09:30Z", "2026-03-14 10:30:00 +0100", "2026-03-14T15:00:00+05:30", "Mar 14 2026 4:30 AM -05", "20260314T093000Z",
			"Sat, 14 Mar 2026 09:30:00 GMT", "Sat Mar 14 10:30:00 2026 +0100", "Sat Mar 14 09:30:00 UTC 2026", "1773480600", "1773480600000"},
		"2026-03-14T09:30:00.25Z":            {"2026-03-14 09:30:00,25", "1773480600.25"},
		"2026-02-01T00:00:00Z":               {"01.02.2026"},
		"cannot tell the day from the month": {"01/02/2024", "1-2-24 9:30"},
		"is not a time":                      {"", "2026", "1.5", "1.2.3", "10:30", "May 5", "2026-03", "31/02/2026", "2026-03-14 x", "2026-03-14 09:30:00 PST", "2026-03-14 09:30 UTC+1"},
	} {
		for _, spelling := range spellings {
			moment, err := text.Time(spelling)
			if err == nil && moment.Format(time.RFC3339Nano) != want || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, %v, want %s", spelling, moment, err, want)
			}
		}
	}
}
