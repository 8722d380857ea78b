package post

import (
	"context"

	"gatehouse/cmd/internal/project"
	"gatehouse/gate/github"
	"gatehouse/internal/display"
)

// WeeklyBytes is the room for the report in an issue, less that of a link.
const WeeklyBytes = github.MaxIssueBytes - 2000

// Weekly puts a report in the step summary and in the one issue for it, and
// returns that issue's number. The Action uploads the page, if one is named.
func Weekly(ctx context.Context, g project.GitHub, report, page string) (int, error) {
	event, options := g.Event, g.Options
	if page != "" {
		if err := github.SetOutputs(event, map[string]string{"report": page, "artifact": github.ArtifactName(event, options)}); err != nil {
			return 0, err
		}
	}
	if address := display.WebAddress(options.ReportURL); address != "" {
		report += "\n[The full report, with charts](" + address + ")\n"
	}
	if err := github.AddSummary(event, report); err != nil {
		return 0, err
	}
	tracker, err := github.NewTracker(ctx, event, weeklyKind, options)
	if err != nil {
		return 0, err
	}
	issue := github.Issue{Key: options.Name, Title: "Weekly performance report", Body: report}
	if options.Name != "" {
		issue.Title += ": " + options.Name
	}
	return tracker.Save(ctx, issue)
}
