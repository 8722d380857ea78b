package text

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	plainLayouts = append(withClocks("2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2.1.06", "2 Jan 2006", "2 January 2006",
		"2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "Mon, 2 Jan 2006", "20060102"),
		"20060102T150405Z0700", "Mon Jan 2 15:04:05 2006 -0700", "Mon Jan 2 15:04:05 UTC 2006", time.ANSIC)
	dayFirstLayouts   = withClocks("2/1/2006", "2/1/06", "2-1-2006")
	monthFirstLayouts = withClocks("1/2/2006", "1/2/06", "1-2-2006")
	unixTime          = regexp.MustCompile(`^(\d{10})(?:\.(\d{1,9})|(\d{3}|\d{6}|\d{9}))?$`)
)

// withClocks leaves out zone names other than UTC and GMT, which Go would
// silently read as UTC.
func withClocks(dates ...string) (layouts []string) {
	for _, date := range dates {
		for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04", " 3:04:05 PM", " 3:04 PM", ", 15:04:05", ", 3:04:05 PM"} {
			for _, zone := range []string{"Z07:00", "", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT"} {
				layouts = append(layouts, date+clock+zone)
			}
		}
		layouts = append(layouts, date)
	}
	return layouts
}

// Time reads a date with an optional time of day and zone; without one it is UTC.
func Time(spelling string) (time.Time, error) {
	dayFirst, monthFirst := TimeReadings(spelling)
	switch {
	case dayFirst.IsZero() && !monthFirst.IsZero():
		return monthFirst, nil
	case !dayFirst.IsZero() && (monthFirst.IsZero() || monthFirst.Equal(dayFirst)):
		return dayFirst, nil
	}
	return time.Time{}, BadTime(spelling)
}

// TimeReadings reads a date both ways that 01/02/2026 can be read. A reading
// that is impossible is the zero time.
func TimeReadings(spelling string) (dayFirst, monthFirst time.Time) {
	spelling = strings.Join(strings.Fields(spelling), " ")
	if spelling == "" || spelling[0] > '9' && !strings.Contains(spelling, " ") {
		return dayFirst, monthFirst // a name, for which trying every layout takes a millisecond
	}
	if match := unixTime.FindStringSubmatch(spelling); match != nil {
		seconds, _ := strconv.ParseInt(match[1], 10, 64)
		nanoseconds, _ := strconv.ParseInt((match[2] + match[3] + "000000000")[:9], 10, 64)
		moment := time.Unix(seconds, nanoseconds).UTC()
		return moment, moment
	}
	if moment := firstReading(spelling, plainLayouts); !moment.IsZero() {
		return moment, moment
	}
	return firstReading(spelling, dayFirstLayouts), firstReading(spelling, monthFirstLayouts)
}

func firstReading(spelling string, layouts []string) time.Time {
	for _, layout := range layouts {
		if moment, err := time.Parse(layout, spelling); err == nil {
			return moment.UTC()
		}
	}
	return time.Time{}
}

// BadTime says why a spelling gives no single time.
func BadTime(spelling string) error {
	if dayFirst, _ := TimeReadings(spelling); !dayFirst.IsZero() {
		return fmt.Errorf("cannot tell the day from the month in %q: write it like 2026-01-31T09:30:00Z", spelling)
	}
	return fmt.Errorf("%q is not a time: write it like 2026-01-31T09:30:00Z", spelling)
}
