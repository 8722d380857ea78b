package formats

import (
	"slices"
	"sort"
	"strings"

	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/text"
)

// pageOutline lists the headings of a Markdown page, which tell apart the tables under "Prefill, Latency" and "Decode, Latency".
type pageOutline []pageHeading

type pageHeading struct {
	line, level int
	title       string
	parent      int // or -1
}

func headingsOf(content string) (o pageOutline) {
	if !strings.Contains(content, "\n## ") {
		return nil
	}
	for number, line := range text.Lines(content) {
		title := strings.TrimLeft(line, "#")
		if level := len(line) - len(title); level > 0 && strings.HasPrefix(title, " ") {
			parent := len(o) - 1
			for parent >= 0 && o[parent].level >= level {
				parent = o[parent].parent
			}
			o = append(o, pageHeading{number, level, table.AsTitle(title), parent})
		}
	}
	// The title of the whole page tells nothing apart, and may hold a date.
	if len(o) > 0 && !slices.ContainsFunc(o[1:], func(h pageHeading) bool { return h.parent < 0 }) {
		o[0].title = ""
	}
	return o
}

// sectionAt returns the last heading above a line, or -1.
func (o pageOutline) sectionAt(line int) int {
	return sort.Search(len(o), func(i int) bool { return o[i].line > line }) - 1
}

// path lists the titles that a section stands under, down to its own.
func (o pageOutline) path(section int) []string {
	if section < 0 {
		return nil
	}
	return append(o.path(o[section].parent), o[section].title)
}
