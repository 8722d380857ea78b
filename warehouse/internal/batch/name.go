// Package batch moves rows between a warehouse and Parquet files.
//
// A batch is the files that go up together: a head, and for runs a part for each
// table that has rows. They share a name, which is the hash of the head, and the
// head holds the hash of each part. So a head that is there and intact vouches
// for its whole batch, and a part without one is to be ignored.
package batch

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Version is the folder that holds the layout which this program knows.
const Version = "v1/"

// The tables that heads are in.
const (
	Runs      = "runs"
	Decisions = "decisions"
	Verdicts  = "verdicts"
)

// The tables that hold the parts of runs. A baseline needs only the summaries.
var (
	Summaries = []string{"results", "conditions"}
	Raw       = []string{"samples", "curves", "telemetry"}
)

// Everywhere stands for the testbed in the folders of decisions.
const Everywhere = "all"

// Name says where a batch is.
type Name struct {
	Table   string // of its head
	Testbed string // escaped
	Day     string
	Hash    string
}

// Folder holds all of a testbed's files of one table.
func Folder(table, escapedTestbed string) string {
	return Version + table + "/testbed=" + escapedTestbed + "/"
}

// Key is the place of the batch's file of one table.
func (n Name) Key(table string) string {
	return Folder(table, n.Testbed) + "day=" + n.Day + "/" + n.Hash + ".parquet"
}

// Head is the place of the batch's head.
func (n Name) Head() string { return n.Key(n.Table) }

var keyPattern = regexp.MustCompile(`^` + Version + `([a-z_]+)/testbed=([^/]+)/day=(\d{4}-\d\d-\d\d)/([0-9a-f]{32})\.parquet$`)

// Parse reads a file's key. Its Table is the file's own, which may be a part's.
func Parse(key string) (name Name, ok bool) {
	match := keyPattern.FindStringSubmatch(key)
	if match == nil {
		return name, false
	}
	_, err := time.Parse(time.DateOnly, match[3])
	return Name{match[1], match[2], match[3], match[4]}, err == nil
}

// Day is the day of a moment, as keys have it.
func Day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// Escape makes any name into one folder's, in the way that Hive's readers undo.
// One that is too long for a file system is cut, and ends in its hash.
func Escape(testbed string) string {
	const longest = 200
	var escaped strings.Builder
	for _, c := range []byte(testbed) {
		switch {
		case escaped.Len() > longest && c&0xC0 != 0x80:
			sum := sha256.Sum256([]byte(testbed))
			return fmt.Sprintf("%s-%x", escaped.String(), sum[:8])
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9', c == '-', c == '_':
			escaped.WriteByte(c)
		default:
			fmt.Fprintf(&escaped, "%%%02X", c)
		}
	}
	return escaped.String()
}
