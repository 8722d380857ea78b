// Package github reads the event that started a job in GitHub Actions, and
// publishes a verdict: as the step summary, a commit status, a check run, and
// one comment on the pull request that later pushes update.
//
// The commit status is the signal to require. The parts are independent: one
// that fails does not stop the others.
package github

import (
	"context"
	"io"
	"time"

	"gatehouse/gate"
)

// Options say who posts, and under what name.
type Options struct {
	Token string
	// Name tells gates and matrix legs apart. It is the status's context, the
	// check's name and the comment's marker. The default is "gatehouse".
	Name string
	// Author is the login that Token writes as. By default GitHub is asked, and
	// where it will not say, as for an App's token, it is github-actions[bot].
	Author    string
	ReportURL string    // where the full report is, if anywhere
	Log       io.Writer // gets warnings; may be nil
}

// Post publishes a verdict. It writes the step summary even without a token.
// The error lists every part that failed, and never holds the token.
func Post(ctx context.Context, e Event, v *gate.Verdict, o Options) error {
	return newPoster(e, o).post(ctx, verdictMessage(v, o.ReportURL))
}

// cancelGrace fits in the 7.5 seconds that the runner leaves a cancelled step.
const cancelGrace = 7 * time.Second

// PostError says that the job could not measure or was cancelled. It sets an
// error status, and replaces the verdict in an existing comment without
// starting a new one. It carries on for a few seconds after ctx has ended.
func PostError(ctx context.Context, e Event, cause error, o Options) error {
	grace, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelGrace, cancel) })()

	p := newPoster(e, o)
	return p.post(grace, errorMessage(cause, p.redact))
}
