package ingest

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

// mostShown is how many different things are said of the files that are bad, or were passed over.
const mostShown = 10

// fileWarning is a message that starts with its file's path.
type fileWarning struct {
	path string
	error
}

var lineNumber = regexp.MustCompile(`^:\d+`)

// logOnce gives each fileWarning for the first file that it is true of, and counts the others.
func (rd *Reader) logOnce(prefix string, warnings []fileWarning) {
	var firsts []fileWarning
	withoutPath := func(r fileWarning) string {
		return lineNumber.ReplaceAllString(strings.TrimPrefix(r.Error(), r.path), "")
	}
	files := map[string][]string{}
	for _, r := range warnings {
		alike := files[withoutPath(r)]
		if alike == nil {
			firsts = append(firsts, r)
		}
		if alike == nil || alike[len(alike)-1] != r.path {
			files[withoutPath(r)] = append(alike, r.path)
		}
	}
	for _, r := range firsts[:min(len(firsts), mostShown)] {
		likewise := ""
		if others := files[withoutPath(r)][1:]; len(others) > 2 {
			likewise = fmt.Sprintf(" (likewise %s and %d more files)", others[0], len(others)-1)
		} else if len(others) > 0 {
			likewise = fmt.Sprintf(" (likewise %s)", strings.Join(others, " and "))
		}
		rd.log.Printf("%s%v%s", prefix, r.error, likewise)
	}
	if len(firsts) > mostShown {
		rd.log.Printf("There are %d more such messages: to see them, give fewer files at a time to `gatehouse ingest --dry-run`.", len(firsts)-mostShown)
	}
}

// logReading gives the files' warnings. It says how a table's columns were taken only until main has its series.
func (rd *Reader) logReading(ctx context.Context, sources []source) {
	var warnings, guesses []fileWarning
	newToMain := sync.OnceValue(func() func(result.Run) bool { return rd.storage.NewToMain(ctx) })
	for _, s := range sources {
		for _, warning := range s.warnings {
			if _, guess := errors.AsType[formats.Guess](warning.error); !guess {
				warnings = append(warnings, warning)
			} else if rd.previewing || s.err != nil || slices.ContainsFunc(s.runs, newToMain()) {
				guesses = append(guesses, warning)
			}
		}
	}
	rd.logOnce("", guesses)
	rd.logOnce("warning: ", warnings)
}
