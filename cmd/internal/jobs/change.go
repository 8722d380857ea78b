package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gatehouse/gate"
	"gatehouse/runners/suitefile"
	"gatehouse/warehouse/result"
)

// changeCheck gathers the evidence on one change.
type changeCheck struct {
	*ciJob
	change       *checkout
	in           gate.Input
	measured     []result.Run // by this job
	accepted     []gate.Acceptance
	redByHistory map[string]bool // as in pairing
}

func (r *changeCheck) decide(ctx context.Context) (*gate.Verdict, error) {
	r.accepted = r.ownAcceptances(ctx)
	judge := r.againstHistory
	if *cmp.Or(r.settings.Flags.Paired, new(r.settings.File.Paired || r.storage.LacksHistory())) {
		judge = r.againstBase
	}
	v, err := judge(ctx)
	if err == nil && len(r.accepted) > 0 {
		// The label may have been taken off while the job measured.
		r.in.Accepted, r.in.Policy.MaxAttempts = r.ownAcceptances(ctx), 1
		v, err = r.verdict()
	}
	if len(r.measured) > 0 && r.storage.Writable {
		_, storeErr := r.storage.StoreRuns(ctx, r.measured...)
		err = errors.Join(err, storeErr)
	}
	return v, err
}

// loadHistory starts the gate's input from what has been measured so far.
func (r *changeCheck) loadHistory(ctx context.Context, policy gate.Policy) (err error) {
	r.in, err = r.judge.Input(ctx, slices.Clone(r.measured), policy)
	r.in.Accepted = r.accepted
	return err
}

// verdict judges all that has been measured so far.
func (r *changeCheck) verdict() (*gate.Verdict, error) {
	v, err := r.judge.Verdict(r.in)
	if err == nil {
		v.Notes = append(v.Notes, r.notes...)
	}
	return v, err
}

func (r *changeCheck) add(runs ...result.Run) {
	r.in.Runs, r.measured = append(r.in.Runs, runs...), append(r.measured, runs...)
}

func (r *changeCheck) againstHistory(ctx context.Context) (*gate.Verdict, error) {
	var err error
	r.attempt++
	if r.measured, err = r.measure(ctx, r.change, nil); err != nil {
		return nil, err
	}
	if err := r.loadHistory(ctx, r.settings.CIPolicy()); err != nil {
		return nil, err
	}
	v, err := r.verdict()
	if err == nil {
		v, err = r.measureAgain(ctx, v)
	}
	if err != nil {
		return nil, err
	}
	return r.lastCheck(ctx, v)
}

// measureAgain adds attempts until no series is in doubt, or none remain.
func (r *changeCheck) measureAgain(ctx context.Context, v *gate.Verdict) (_ *gate.Verdict, err error) {
	for err == nil && v.Outcome == gate.Remeasure && r.attempt < r.in.Policy.MaxAttempts {
		again := r.affordable(seriesWhere(v, func(f gate.Finding) bool { return f.Remeasure }))
		if len(again) == 0 {
			break
		}
		r.attempt++
		r.log.Printf("Attempt %d of %d: measuring %d series again.", r.attempt, r.in.Policy.MaxAttempts, again.count())
		runs, failure := r.measure(ctx, r.change, again)
		r.add(runs...)
		if failure != nil {
			return nil, failure
		}
		v, err = r.verdict()
	}
	if err == nil && v.Outcome == gate.Remeasure {
		// A suite ran out of time, or did not report what it was asked for, so judge what there is.
		r.in.Policy.MaxAttempts = 1
		v, err = r.verdict()
	}
	return v, err
}

// lastCheck measures the base commit beside the change, for the series that
// are red or that history could neither confirm nor clear.
func (r *changeCheck) lastCheck(ctx context.Context, v *gate.Verdict) (*gate.Verdict, error) {
	facts := gate.JobFacts{SharedStore: r.storage.Address != "", MergeQueue: r.place.Event.Name == "merge_group"}
	for _, suite := range r.change.suites {
		if !suite.RunsOn(suitefile.OnMain, suitefile.Nightly) {
			facts.NotOnMain = append(facts.NotOnMain, suite.Name)
		}
	}
	var bases []string
	r.redByHistory = map[string]bool{}
	for _, f := range v.Series {
		r.redByHistory[f.Key()] = f.Blocking
		if gate.InDoubt(f, r.in, facts) && !slices.Contains(bases, f.Pinned) {
			bases = append(bases, f.Pinned)
		}
	}
	for _, pinned := range bases {
		only := seriesWhere(v, func(f gate.Finding) bool { return gate.InDoubt(f, r.in, facts) && f.Pinned == pinned })
		r.log.Printf("Measuring the base commit on this runner, for %d series.", only.count())
		err := r.pairWith(ctx, cmp.Or(pinned, r.place.MergeBase(ctx, &r.measured[0])), only, checkPairs)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			r.log.Warn(err)
			r.note("base_check_failed", fmt.Sprintf("The base commit could not be measured on this runner, so the verdict rests on history: %.300s", err))
		}
	}
	r.in.Policy.MaxPairs = 0
	return r.verdict()
}

// againstBase needs no history: it measures everything on both sides.
func (r *changeCheck) againstBase(ctx context.Context) (*gate.Verdict, error) {
	if err := r.pairWith(ctx, r.place.OwnMergeBase(ctx), nil, firstPairs); err != nil {
		return nil, err
	}
	r.in.Policy.MaxPairs = 0
	return r.verdict()
}

func (r *changeCheck) pairWith(ctx context.Context, commit string, only seriesBySuite, first int) error {
	if commit == "" {
		return fmt.Errorf("git does not know where this change left %q: fetch the whole history, or pass --base", r.place.BaseBranch)
	}
	base, err := r.checkOut(ctx, commit, result.Reference, r.change.suites)
	if err != nil {
		return err
	}
	defer r.removeCheckout(ctx, base)
	pairs := pairing{Measurer: r.Measurer, change: r.change, base: base, keep: r.add, redByHistory: r.redByHistory}
	return pairs.until(ctx, only, first, func(maxPairs int) (*gate.Verdict, error) {
		if r.in.Now.IsZero() {
			// Paired mode loads history only now, for its decisions and its charts.
			if err := r.loadHistory(ctx, r.settings.Policy()); err != nil {
				return nil, err
			}
		}
		r.in.Policy.MaxPairs = maxPairs
		return r.verdict()
	})
}
