package fleet

import (
	"context"
	"slices"
	"time"

	"gatehouse/warehouse/internal/batch"
	"gatehouse/warehouse/internal/database"
)

// RunIsShared is a condition on "x", a row of the table of runs.
const RunIsShared = "EXISTS (FROM storage.store_runs s WHERE s.id = x.id AND s.digest = x.digest)"

// heads are in the order of their urgency to other runners.
var heads = []string{batch.Decisions, batch.Runs, batch.Verdicts}

// waiting picks what the store is not known to have. Without cached it leaves
// out the runs that were fetched in part: theirs would be a poorer copy.
func waiting(cached bool) map[string]string {
	runs := "NOT " + RunIsShared
	if !cached {
		runs += " AND key NOT IN (SELECT run FROM storage.unfetched)"
	}
	return map[string]string{batch.Decisions: "NOT shared", batch.Runs: runs, batch.Verdicts: "NOT shared"}
}

// UploadOptions say what Upload sends, and where.
type UploadOptions struct {
	Cached    bool // the runs that were fetched in part too
	MustExist bool // never to a new store
}

// Upload sends what is waiting.
func (l *Link) Upload(ctx context.Context, o UploadOptions) (Tally, error) {
	sent, conditions, intent := Tally{}, waiting(o.Cached), toStart
	if o.MustExist {
		intent = toWrite
	}
	if _, err := l.connect(ctx, intent); err != nil {
		return sent, err
	}
	// A run that has been deleted elsewhere must not go up. Trouble with the decisions is for readers to report: it holds no results back.
	_, _ = l.readDecisions(ctx)
	if err := l.listOldRuns(ctx, conditions[batch.Runs]); err != nil {
		return sent, err
	}
	// Other jobs on this machine get a turn between batches.
	for more := true; more; {
		err := database.Scratch(ctx, l.Path, func(dir string) (err error) {
			more, err = l.uploadOne(ctx, dir, conditions, sent)
			return err
		})
		if err != nil {
			return sent, err
		}
	}
	return sent, nil
}

// listOldRuns keeps a restored warehouse, or one that has been with another
// store, from sending its history again. A job's new runs cost no listing.
func (l *Link) listOldRuns(ctx context.Context, condition string) error {
	var testbeds []string
	err := database.With(ctx, l.Path, false, func(db *database.DB) (err error) {
		testbeds, err = db.Texts(ctx, "SELECT DISTINCT testbed FROM storage.runs x WHERE loaded_at < ? AND "+condition, time.Now().UTC().Add(-time.Hour))
		return err
	})
	if err == nil && len(testbeds) > 0 {
		_, _, err = l.readAllNewHeads(ctx, batch.Runs, testbeds)
	}
	return err
}

func (l *Link) uploadOne(ctx context.Context, dir string, conditions map[string]string, sent Tally) (more bool, err error) {
	var plans []batch.Plan
	var b *batch.Local
	err = database.With(ctx, l.Path, false, func(db *database.DB) (err error) {
		if plans, err = allPlans(ctx, db, conditions); len(plans) > 0 {
			plans[0].Project = l.ownProject()
			b, err = batch.Write(ctx, db, plans[0], dir)
		}
		return err
	})
	if err != nil || len(plans) == 0 {
		return false, err
	}
	if err := l.publish(ctx, b); err != nil {
		return false, err
	}
	sent[b.Table] += len(plans[0].IDs)
	return len(plans) > 1, database.With(ctx, l.Path, true, func(db *database.DB) error {
		_, err := l.recordBatches(ctx, db, []*batch.Local{b})
		return err
	})
}

// allPlans takes all rows of a table that has no condition.
func allPlans(ctx context.Context, db *database.DB, conditions map[string]string) (all []batch.Plan, err error) {
	for _, table := range heads {
		condition, ok := conditions[table]
		if !ok {
			condition = "true"
		}
		plans, err := batch.Plans(ctx, db, table, condition)
		if err != nil {
			return nil, err
		}
		all = slices.Concat(all, plans)
	}
	return all, nil
}
