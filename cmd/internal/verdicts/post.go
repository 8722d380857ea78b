package verdicts

import (
	"context"
	"fmt"
	"os"

	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/gate/github"
)

// Post publishes a verdict on GitHub.
func Post(ctx context.Context, p *project.Project, v *gate.Verdict) error {
	event, options := p.GitHub()
	return github.PostGiven(ctx, event, v, options)
}

// Respond posts for a run that could not, or answers the accepting label.
// If gatehouse.yaml is unreadable it goes by the defaults, or the change that
// mends the file would never get a status.
func Respond(ctx context.Context, o project.Options) error {
	p, err := project.Open(ctx, o)
	if err != nil {
		o.Config = os.DevNull
		var again error
		if p, again = project.Open(ctx, o); again != nil {
			return err
		}
		p.Warn(fmt.Errorf("going by the default settings: %w", err))
	}
	event, options := p.GitHub()
	return github.Respond(ctx, event, p.Policy(), options)
}
