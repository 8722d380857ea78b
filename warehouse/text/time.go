package text

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/araddon/dateparse"
)

// dateparse reads only the date, and only a whole one. It would make a date of "1.5" too, take any zone's name for UTC,
// and read some offsets as seconds.
var (
	wholeDate      = regexp.MustCompile(`^(?:\d{8}|\d{4}[-./]\d\d?[-./]\d\d?|\d\d?[ -]\pL{3,9}[ -](?:\d\d){1,2}|\pL{3,9} \d\d?,? \d{4})$`)
	yearLast       = regexp.MustCompile(`^(\d\d?)([-./])(\d\d?)[-./](\d\d|\d{4})$`)
	dateAndClock   = regexp.MustCompile(`^(?:\pL{3}, )?(.*?\d)(?:(?:T|,? )(\d\d?:\d\d\S*?(?: [AP]M)?|\d{6}\S*?) ?(Z|UTC|GMT|[-+][\d:]+)?)?$`)
	yearAfterClock = regexp.MustCompile(`^\pL{3} (\pL{3} \d\d?) (\S+)(?: UTC)? (\d{4})\b`) // as date(1) and git write it
	unixTime       = regexp.MustCompile(`^(\d{10})(?:\.(\d{1,9})|(\d{3}|\d{6}|\d{9}))?$`)
)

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
	if match := unixTime.FindStringSubmatch(spelling); match != nil {
		seconds, _ := strconv.ParseInt(match[1], 10, 64)
		nanoseconds, _ := strconv.ParseInt((match[2] + match[3] + "000000000")[:9], 10, 64)
		dayFirst = time.Unix(seconds, nanoseconds).UTC()
		return dayFirst, dayFirst
	}
	parts := dateAndClock.FindStringSubmatch(yearAfterClock.ReplaceAllString(spelling, "$1 $3 $2"))
	if parts == nil {
		return dayFirst, monthFirst
	}
	date, clock, zone := parts[1], cmp.Or(parts[2], "0:00"), parts[3]
	if match := yearLast.FindStringSubmatch(date); match != nil {
		dayFirst = moment(match[3]+"/"+match[1]+"/"+match[4], clock, zone)
		if match[2] != "." { // nobody who writes dots puts the month first
			return dayFirst, moment(match[1]+"/"+match[3]+"/"+match[4], clock, zone)
		}
	} else if wholeDate.MatchString(date) {
		dayFirst = moment(date, clock, zone)
	}
	return dayFirst, dayFirst
}

func moment(date, clock, zone string) time.Time {
	day, err := dateparse.ParseIn(date, time.UTC)
	if err != nil {
		return time.Time{}
	}
	if zone = strings.ReplaceAll(zone, ":", ""); !strings.ContainsAny(zone, "+-") {
		zone = "+0000"
	} else if len(zone) == len("+00") {
		zone += "00"
	}
	written := day.Format(time.DateOnly) + " " + clock + zone
	for _, layout := range []string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM", "150405"} {
		if parsed, err := time.Parse(time.DateOnly+" "+layout+"-0700", written); err == nil {
			return parsed.UTC()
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
