package text

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// Stamp is a part of a path that may say when, or at which commit, a file was written.
type Stamp struct {
	Text string
	// Time is zero for a word of hexadecimal digits, which may be a commit.
	Time time.Time
	// Slot is the path up to the stamp, less earlier stamps. Files that one script named agree in it.
	Slot string
}

var (
	// Only dates that start with the year can be read without being told how.
	dateInPath = regexp.MustCompile(`^(20\d\d)[-_./]?(\d\d)[-_./]?(\d\d)`)
	// The last group keeps the start of a commit or a size from passing for a time of day.
	clockInPath = regexp.MustCompile(`^([T_ .-]?(\d\d)[-_:.]?(\d\d)(?:[-_:.]?(\d\d))?Z?)(?:[^0-9A-Za-z]|$)`)
	// git describe puts a "g" before the commit.
	hexInPath = regexp.MustCompile(`^g?([0-9a-f]{40}|[0-9a-f]{7,12})(?:[^0-9A-Za-z]|$)`)
	uuid      = regexp.MustCompile(`^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

// Stamps returns a path's stamps in their order, and the path without them.
func Stamps(path string) (stamps []Stamp, rest string) {
	var kept strings.Builder
	for at := 0; at < len(path); {
		stamp, length := stampAt(path, at)
		if length == 0 {
			kept.WriteByte(path[at])
			length = 1
		} else if stamp.Text != "" {
			stamp.Slot = kept.String()
			stamps = append(stamps, stamp)
		}
		at += length
	}
	return stamps, kept.String()
}

// stampAt also gives the length of a UUID, which is no stamp but has parts that look like one.
func stampAt(path string, at int) (_ Stamp, length int) {
	if at > 0 && isDigit(path[at-1]) {
		return Stamp{}, 0
	}
	tail := path[at:]
	if moment, length := dateAt(tail); length > 0 {
		return Stamp{Text: tail[:length], Time: moment}, length
	}
	if at > 0 && isLetter(path[at-1]) {
		return Stamp{}, 0
	}
	if id := uuid.FindString(tail); id != "" {
		return Stamp{}, len(id)
	}
	if span := hexInPath.FindStringSubmatchIndex(tail); span != nil {
		return Stamp{Text: tail[span[2]:span[3]]}, span[3]
	}
	return Stamp{}, 0
}

func dateAt(tail string) (_ time.Time, length int) {
	date := dateInPath.FindStringSubmatch(tail)
	if date == nil {
		return time.Time{}, 0
	}
	day, length := strings.Join(date[1:], ""), len(date[0])
	if clock := clockInPath.FindStringSubmatch(tail[length:]); clock != nil {
		if moment, err := time.Parse("20060102150405", day+(strings.Join(clock[2:], "") + "00")[:6]); err == nil {
			return moment, length + len(clock[1])
		}
	}
	moment, err := time.Parse("20060102", day)
	if err != nil || length < len(tail) && isDigit(tail[length]) {
		return time.Time{}, 0
	}
	return moment, length
}

// LooksLikeCommit reports whether a stamp has both digits and letters, as a number or a word has not.
func (s Stamp) LooksLikeCommit() bool {
	return s.Time.IsZero() && slices.ContainsFunc([]byte(s.Text), isDigit) && slices.ContainsFunc([]byte(s.Text), isLetter)
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
