package spelling

import "github.com/dustin/go-humanize"

// Count is a number with its noun: "1 run", "1,200 runs".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return humanize.Comma(int64(n)) + " " + many
}
