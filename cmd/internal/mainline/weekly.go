package mainline

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/cmd/internal/jobs"
	"gatehouse/gate/github"
	"gatehouse/internal/summary"
	"gatehouse/warehouse/result"
)

// sectionBytes lets the three tables fit in one issue.
const sectionBytes = github.MaxIssueBytes / 4

// Weekly reports in Markdown on the seven days before a time.
func Weekly(ctx context.Context, p *jobs.Project, end time.Time) (string, error) {
	start := end.AddDate(0, 0, -7)
	standings, err := p.Standings(ctx, result.Selector{})
	if err != nil {
		return "", err
	}
	activity, err := activityIn(ctx, p, start, end)
	if err != nil {
		return "", err
	}
	event, _ := p.GitHub()
	var week, open [][]string
	for _, s := range stepsOf(standings, p.Policy()) {
		row := []string{string(s.State), code(s.of.Series.String()), prose(s.of.Testbed), change(s.Before, s.After, s.of.Unit),
			s.commits().markdown(event), s.Time.UTC().Format(time.DateOnly)}
		if s.Time.After(start) {
			week = append(week, row)
		}
		if s.State == baselines.Open {
			open = append(open, row)
		}
	}
	drift, columns := driftRows(standings), []string{"State", "Series", "Testbed", "Before → after", "Commits", "Date"}
	return fmt.Sprintf("## Performance from %s to %s\n\n%s, %s this week, and %s series drifting.\n\n%s\n",
		start.UTC().Format(time.DateOnly), end.UTC().Format(time.DateOnly), summary.Count(len(open), "open regression", "open regressions"),
		summary.Count(len(week), "step", "steps"), summary.Number(len(drift)), activity) +
		section("Open regressions", columns, open) + section("This week's steps on main", columns, week) +
		section("Drift", []string{"Series", "Testbed", "Change", "Since"}, drift), nil
}

func section(title string, head []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	return "\n### " + title + "\n\n" + table(head, rows, sectionBytes)
}

func driftRows(standings []jobs.Standing) (rows [][]string) {
	drifting := slices.DeleteFunc(slices.Clone(standings), func(s jobs.Standing) bool { return s.Drift == nil })
	slices.SortStableFunc(drifting, func(a, b jobs.Standing) int { return cmp.Compare(math.Abs(*b.Drift), math.Abs(*a.Drift)) })
	for _, s := range drifting {
		rows = append(rows, []string{code(s.Series.String()), prose(s.Testbed), fmt.Sprintf("%+.3g%%", *s.Drift), summary.Commit(s.DriftSince, code)})
	}
	return rows
}

func activityIn(ctx context.Context, p *jobs.Project, start, end time.Time) (string, error) {
	const layout = "2006-01-02 15:04:05.999999"
	table, err := p.Query(ctx, fmt.Sprintf(`
		SELECT (SELECT count(DISTINCT commit) FROM runs WHERE role = 'mainline' AND time > '%[1]s' AND time <= '%[2]s'),
		       count(*), count(*) FILTER (outcome = 'fail'),
		       count(DISTINCT pull_request), count(DISTINCT pull_request) FILTER (outcome = 'fail')
		FROM verdicts WHERE time > '%[1]s' AND time <= '%[2]s'`, start.UTC().Format(layout), end.UTC().Format(layout)))
	if err != nil {
		return "", err
	}
	n := func(column int) int {
		count, _ := table.Rows[0][column].(int64)
		return int(count)
	}
	text := fmt.Sprintf("Main was measured at %s. The gate went red in %s of %s", summary.Count(n(0), "commit", "commits"), summary.Number(n(2)), summary.Count(n(1), "job", "jobs"))
	if n(3) > 0 {
		text += fmt.Sprintf(", on %s of %s", summary.Number(n(4)), summary.Count(n(3), "pull request", "pull requests"))
	}
	return text + ".", nil
}

// PostWeekly puts a report in the step summary and in the one issue for it, and returns that issue's number.
func PostWeekly(ctx context.Context, p *jobs.Project, report string) (int, error) {
	event, options := p.GitHub()
	if err := github.AddSummary(event, report); err != nil {
		return 0, err
	}
	tracker, err := github.NewTracker(ctx, event, "weekly", options)
	if err != nil {
		return 0, err
	}
	issue := github.Issue{Key: options.Name, Title: "Weekly performance report", Body: report}
	if options.Name != "" {
		issue.Title += ": " + options.Name
	}
	return tracker.Save(ctx, issue)
}
