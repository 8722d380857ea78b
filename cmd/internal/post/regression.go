package post

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"gatehouse/baselines"
	"gatehouse/gate/github"
	"gatehouse/internal/display"
)

// The kinds of issue, which their hidden markers name.
const regressionKind, weeklyKind = "regression", "weekly"

// regression is what one issue is about. It is kept in the issue, so that
// runners with warehouses of their own add to it and do not overwrite it.
type regression struct {
	commits
	Entries []entry `json:"entries"` // the worst
	Series  int     `json:"series"`  // how many there were in all

	issue github.Issue
}

// entry is one series of a regression.
type entry struct {
	ID       string              `json:"id"`
	Name     string              `json:"name"`
	Testbed  string              `json:"testbed"`
	Unit     string              `json:"unit"`
	Severity string              `json:"severity"`
	Before   float64             `json:"before"`
	After    float64             `json:"after"`
	State    baselines.StepState `json:"state"`
}

func (e entry) step() baselines.Step {
	step := baselines.Step{State: e.State, Before: e.Before, After: e.After}
	if e.Before != 0 {
		step.Percent = new(100 * (e.After - e.Before) / math.Abs(e.Before))
	}
	return step
}

const mostEntries = 100

func idOf(s *baselines.Standing) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.Testbed+"\n"+s.Key())))
}

func (c commits) key() string { return c.LastBefore + ".." + c.FirstAfter }

func regressionIn(issue github.Issue) (*regression, bool) {
	r := &regression{issue: issue}
	return r, json.Unmarshal(issue.Data, r) == nil && len(r.Entries) > 0
}

// entryFor finds a step by its range or, since more runs may move the estimate
// of where it began, by its levels.
func (r *regression) entryFor(s seriesStep) *entry {
	id := idOf(s.of)
	for i := range r.Entries {
		e := &r.Entries[i]
		near := math.Abs(e.After-e.Before) / 2
		if e.ID == id && (s.commits() == r.commits || s.State != baselines.Fixed && math.Abs(s.Before-e.Before) < near && math.Abs(s.After-e.After) < near) {
			return e
		}
	}
	return nil
}

func (r *regression) holds(s seriesStep) bool {
	return s.commits() == r.commits || r.entryFor(s) != nil
}

// add takes the open steps of this range, the largest first.
func (r *regression) add(steps []seriesStep) {
	for _, s := range steps {
		if r.entryFor(s) != nil {
			continue
		}
		r.Entries = append(r.Entries, entry{ID: idOf(s.of), Name: plain(s.of.Series.String()), Testbed: plain(s.of.Testbed), Unit: plain(s.of.Unit),
			Severity: string(s.finding.Severity), Before: s.Before, After: s.After, State: baselines.Open})
		if data, _ := json.Marshal(r); len(r.Entries) > mostEntries || len(data) > github.MaxIssueBytes/2 {
			r.Entries = r.Entries[:len(r.Entries)-1]
			break
		}
	}
	r.Series = max(r.Series, len(steps), len(r.Entries))
}

func (r *regression) has(state baselines.StepState) bool {
	return slices.ContainsFunc(r.Entries, func(e entry) bool { return e.State == state })
}

// write brings the issue's text up to date, and reports whether it changed.
func (r *regression) write(e github.Event, label string) bool {
	worst := r.Entries[0]
	// A title has code spans, but they may not stop a mention there.
	title := "Performance regression on main: " + code(strings.ReplaceAll(worst.Name, "@", "＠"))
	if r.Series > 1 {
		title += " and " + display.Number(r.Series-1) + " more series"
	}
	body := display.Number(r.Series) + " series got worse on main. The cause is in the commits " + r.markdown(e) + "."
	if r.LastBefore == r.FirstAfter {
		body = display.Number(r.Series) + " series got worse between two runs of the commit " + display.Commit(r.FirstAfter, code) + ", so the cause is in the machine or its software."
	}
	var rows [][]string
	for _, s := range r.Entries {
		rows = append(rows, []string{prose(s.Severity), code(s.Name), prose(s.Testbed), change(s.Before, s.After, s.Unit), prose(string(s.State))})
	}
	body += "\n\n" + table([]string{"", "Series", "Testbed", "Before → after", "State"}, rows, github.MaxIssueBytes/2-1000)
	if more := r.Series - len(r.Entries); more > 0 {
		body += "\n… and " + display.Number(more) + " more series\n"
	}
	switch {
	case !r.issue.Closed:
		body += "\n`gatehouse bisect BENCHMARK` finds the commit. This issue closes when the series recover, or when the slowdown is accepted: with the label " +
			code(label) + " on this issue, or with `gatehouse baseline accept`. Either is picked up by a later run on main.\n"
	case r.has(baselines.Accepted):
		body += "\nClosed, because the slowdown was accepted.\n"
	default:
		body += "\nClosed, because the series recovered.\n"
	}
	changed := body != r.issue.Body
	r.issue.Key, r.issue.Title, r.issue.Body = r.key(), title, body
	r.issue.Data, _ = json.Marshal(r)
	return changed
}
