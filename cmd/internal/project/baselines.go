package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gatehouse/baselines"
	"gatehouse/gate"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// ErrNoBaseline is wrapped where the store hides whether there is a baseline, which must not count as a pass.
var ErrNoBaseline = errors.New("the gate could not get its baseline")

// ReadBaselines lets work fill in a gate's input. Without the store, a verdict
// needs the base commit: measured beside the change, or in this machine's copy.
func (p *Project) ReadBaselines(ctx context.Context, in *gate.Input, testbeds []string, work func(*warehouse.Warehouse) error) error {
	given := *in
	err := p.readShared(ctx, testbeds, func(w *warehouse.Warehouse) error {
		*in = given
		return work(w)
	})
	if err != nil || p.StoreAddress() == "" {
		return err
	}
	paired := slices.ContainsFunc(given.Runs, func(run result.Run) bool { return run.Role == result.Reference })
	empty := func(b *baselines.Baseline) bool { return len(b.Runs) == 0 }
	behind := func(b *baselines.Baseline) bool { return empty(b) || b.Behind > 0 || b.ByTime }
	switch {
	case p.fleet.down != nil && paired:
		p.noteOnce("store_unavailable", fmt.Sprintf("The base commit was measured instead of main's history, and the newest decisions may be missing: %v.", p.fleet.down))
	case p.fleet.down != nil && slices.ContainsFunc(in.Baselines, behind):
		return fmt.Errorf("%w: %w\n%s", ErrNoBaseline, p.fleet.down, withoutStore)
	case p.fleet.down != nil:
		p.noteOnce("store_unavailable", fmt.Sprintf("The baseline is this runner's copy, which has the base commit but may lack the newest decisions: %v.", p.fleet.down))
	case p.fleet.damage != nil && !paired && slices.ContainsFunc(in.Baselines, empty):
		return fmt.Errorf("%w: %s", ErrNoBaseline, p.fleet.damage[0])
	case p.fleet.damage != nil:
		p.noteOnce("store_damaged", fmt.Sprintf("Some history or decisions may be missing: %s.", p.fleet.damage[0]))
	case slices.ContainsFunc(in.Baselines, empty):
		p.noteOnce("store_empty", fmt.Sprintf("The store %s has no baseline for this. If main has been measured, check its address and the testbed's name.", p.StoreAddress()))
	}
	return nil
}

// BaselineQuery asks for the runs on a testbed that come before a run's merge base.
func (p *Project) BaselineQuery(ctx context.Context, testbed string, subject *result.Run) baselines.Query {
	branch := p.Place.BaseBranch
	if subject.Role == result.Mainline && p.Base == "" {
		branch = cmp.Or(subject.Branch, branch)
	}
	return baselines.Query{Testbed: testbed, Branch: branch, Before: subject.Time,
		Ancestry: func(commits []string) (baselines.Ancestry, error) {
			return p.Repo.Ancestry(ctx, p.MergeBase(ctx, subject), commits)
		}}
}
