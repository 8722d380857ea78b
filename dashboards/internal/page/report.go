package page

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"gatehouse/gate"
	"gatehouse/internal/summary"
)

// WriteReport writes the page of one verdict.
func WriteReport(w io.Writer, v *gate.Verdict, bundle Bundle) error {
	if v == nil {
		v = &gate.Verdict{}
	}
	return write(w, "report", newReport(v, bundle.assets("report")))
}

// report is what report.html shows.
type report struct {
	assets
	Answer     string
	Tone       summary.Tone
	Subject    string
	Context    string
	Counts     string
	Remarks    []summary.Remark
	Confidence string
	Statuses   []statusCount
	Series     []series
	Charts     charts
}

type statusCount struct {
	Status gate.Status
	Count  string
}

func newReport(v *gate.Verdict, assets assets) report {
	s := summary.Of(v)
	r := report{
		assets:  assets,
		Subject: subject(v),
		Context: strings.Join(s.Context(summary.Clean), summary.Separator),
		Counts:  strings.Join(s.Counts(), summary.Separator),
		Remarks: slices.Concat(s.Causes(summary.Clean), s.Notes(summary.Clean)),
		Charts:  newCharts(v),
	}
	r.Answer, r.Tone = s.Answer()
	if v.Confidence > 0 && v.Confidence < 1 {
		r.Confidence = fmt.Sprintf("%.4g%%", 100*v.Confidence)
	}
	for _, status := range summary.Statuses() {
		if n := s.Total(status); n > 0 {
			r.Statuses = append(r.Statuses, statusCount{status, summary.Number(n)})
		}
	}
	for _, row := range s.Unfolded(summary.Any) {
		entry := newSeries(s, row)
		if entry.Interactive = assets.Script != ""; entry.Interactive {
			entry.History, entry.Charted = r.Charts.add(row.Lead())
		}
		r.Series = append(r.Series, entry)
	}
	return r
}

// subject says what was judged.
func subject(v *gate.Verdict) string {
	parts := []string{"gatehouse"}
	if v.PullRequest > 0 {
		parts = append(parts, "pull request "+strconv.Itoa(v.PullRequest))
	}
	parts = append(parts, summary.Clean(v.Branch), summary.Commit(v.Commit, summary.Clean))
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), summary.Separator)
}
