package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gatehouse/cmd/internal/verdicts"
	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

// review gathers the evidence on one change.
type review struct {
	*bench
	change    *checkout
	in        gate.Input
	measured  []result.Run // by this job
	accepted  []gate.Acceptance
	convicted map[string]bool // as in pairing
}

func (r *review) decide(ctx context.Context) (*gate.Verdict, error) {
	r.accepted = ownAcceptances(ctx, r.Project)
	judge := r.againstHistory
	if *cmp.Or(r.Paired, new(r.File.Paired || r.LacksHistory())) {
		judge = r.againstBase
	}
	v, err := judge(ctx)
	if err == nil && len(r.accepted) > 0 {
		// The label may have been taken off while the job measured.
		r.in.Accepted, r.in.Policy.MaxAttempts = ownAcceptances(ctx, r.Project), 1
		v, err = verdicts.Judge(r.Project, r.in)
	}
	if len(r.measured) > 0 && r.StoresResults() {
		_, storeErr := r.StoreRuns(ctx, r.measured...)
		err = errors.Join(err, storeErr)
	}
	return v, err
}

// loadHistory starts the gate's input from what has been measured so far.
func (r *review) loadHistory(ctx context.Context, policy gate.Policy) (err error) {
	r.in, err = verdicts.Input(ctx, r.Project, slices.Clone(r.measured), policy)
	r.in.Accepted = r.accepted
	return err
}

func (r *review) add(runs ...result.Run) {
	r.in.Runs, r.measured = append(r.in.Runs, runs...), append(r.measured, runs...)
}

func (r *review) againstHistory(ctx context.Context) (*gate.Verdict, error) {
	var err error
	r.attempt++
	if r.measured, err = r.measure(ctx, r.change, nil); err != nil {
		return nil, err
	}
	if err := r.loadHistory(ctx, r.CIPolicy()); err != nil {
		return nil, err
	}
	v, err := verdicts.Judge(r.Project, r.in)
	if err == nil {
		v, err = r.measureAgain(ctx, v)
	}
	if err != nil {
		return nil, err
	}
	return r.lastCheck(ctx, v)
}

// measureAgain adds attempts until no series is in doubt, or none remain.
func (r *review) measureAgain(ctx context.Context, v *gate.Verdict) (_ *gate.Verdict, err error) {
	for err == nil && v.Outcome == gate.Remeasure && r.attempt < r.in.Policy.MaxAttempts {
		again := r.affordable(wantedOf(v, func(f gate.Finding) bool { return f.Remeasure }))
		if len(again) == 0 {
			break
		}
		r.attempt++
		r.Logf("Attempt %d of %d: measuring %d series again.", r.attempt, r.in.Policy.MaxAttempts, again.count())
		runs, failure := r.measure(ctx, r.change, again)
		r.add(runs...)
		if failure != nil {
			return nil, failure
		}
		v, err = verdicts.Judge(r.Project, r.in)
	}
	if err == nil && v.Outcome == gate.Remeasure {
		// A suite ran out of time, or did not report what it was asked for, so judge what there is.
		r.in.Policy.MaxAttempts = 1
		v, err = verdicts.Judge(r.Project, r.in)
	}
	return v, err
}

// lastCheck measures the base commit beside the change, for the series that
// are red or that history could neither convict nor clear.
func (r *review) lastCheck(ctx context.Context, v *gate.Verdict) (*gate.Verdict, error) {
	var bases []string
	r.convicted = map[string]bool{}
	for _, f := range v.Series {
		r.convicted[f.Key()] = f.Blocking
		if r.inDoubt(f) && !slices.Contains(bases, f.Pinned) {
			bases = append(bases, f.Pinned)
		}
	}
	for _, pinned := range bases {
		only := wantedOf(v, func(f gate.Finding) bool { return r.inDoubt(f) && f.Pinned == pinned })
		r.Logf("Measuring the base commit on this runner, for %d series.", only.count())
		err := r.pairWith(ctx, cmp.Or(pinned, r.MergeBase(ctx, &r.measured[0])), only, checkPairs)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			r.Warn(err)
			r.Note("base_check_failed", fmt.Sprintf("The base commit could not be measured on this runner, so the verdict rests on history: %.300s", err))
		}
	}
	r.in.Policy.MaxPairs = 0
	return verdicts.Judge(r.Project, r.in)
}

// againstBase needs no history: it measures everything on both sides.
func (r *review) againstBase(ctx context.Context) (*gate.Verdict, error) {
	if err := r.pairWith(ctx, r.OwnMergeBase(ctx), nil, firstPairs); err != nil {
		return nil, err
	}
	r.in.Policy.MaxPairs = 0
	return verdicts.Judge(r.Project, r.in)
}

func (r *review) pairWith(ctx context.Context, commit string, only wanted, first int) error {
	if commit == "" {
		return fmt.Errorf("git does not know where this change left %q: fetch the whole history, or pass --base", r.Place.BaseBranch)
	}
	base, err := checkOut(ctx, r.Project, commit, result.Reference, r.change.suites)
	if err != nil {
		return err
	}
	defer removeCheckout(ctx, r.Project, base)
	pairs := pairing{bench: r.bench, change: r.change, base: base, keep: r.add, convicted: r.convicted}
	return pairs.until(ctx, only, first, func(maxPairs int) (*gate.Verdict, error) {
		if r.in.Now.IsZero() {
			// Paired mode loads history only now, for its decisions and its charts.
			if err := r.loadHistory(ctx, r.Policy()); err != nil {
				return nil, err
			}
		}
		r.in.Policy.MaxPairs = maxPairs
		return verdicts.Judge(r.Project, r.in)
	})
}
