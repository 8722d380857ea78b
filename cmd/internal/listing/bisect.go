package listing

import (
	"fmt"
	"io"
	"strings"

	"gatehouse/cmd/internal/jobs"
	"gatehouse/gate/render"
	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// Culprit says which commit a bisection found, and how sure that is.
func Culprit(w io.Writer, c *jobs.Culprit) error {
	answer := fmt.Sprintf("The first slow commit is %s %s", c.Commits[0], display.Clean(c.Subject))
	if len(c.Commits) > 1 {
		answer = "The first slow commit is one of these, of which only the last could be measured:\n  " + strings.Join(c.Commits, "\n  ")
	}
	answer += fmt.Sprintf("\n%s: %s against %s\n", display.Clean(c.Series.String()), render.ChangeWithInterval(c.Change), result.ShortCommit(c.LastGood))
	if !c.Confirmed {
		answer += "Measured afresh, that is not clearly half of the whole slowdown, which may have come in several steps.\n"
	}
	_, err := io.WriteString(w, answer)
	return err
}
