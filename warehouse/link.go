package warehouse

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"gatehouse/warehouse/internal/batch"
	"gatehouse/warehouse/internal/fleet"
	"gatehouse/warehouse/internal/objects"
)

// ErrStoreUnavailable is wrapped by the errors that are a store's: it is down,
// refuses access, or is of a newer version. What is in the warehouse is safe.
var ErrStoreUnavailable = fleet.ErrUnavailable

// ErrStoreNotStarted is wrapped, with ErrStoreUnavailable, by the error for an address
// at which nothing was ever stored. It is a new store, or a mistyped address.
var ErrStoreNotStarted = fleet.ErrNotStarted

// Link makes a warehouse the cache of a store, which a fleet shares. It holds
// nothing open, and is not safe for concurrent use.
type Link struct {
	fleet    fleet.Link
	followed []string // the testbeds that were refreshed, escaped
}

// Tally counts what was moved.
type Tally struct {
	Runs, Decisions, Verdicts int
	Restored                  int // runs to which Import gave their raw values back
}

func tallyOf(t fleet.Tally) Tally {
	return Tally{t[batch.Runs], t[batch.Decisions], t[batch.Verdicts], t[fleet.Restored]}
}

// NewLink links the warehouse at path to a store: s3://BUCKET/PREFIX, or a
// folder. It contacts neither. Warn is told of damaged files in the store.
func NewLink(path, address string, warn func(error)) (*Link, error) {
	store, err := objects.Open(address)
	if err != nil {
		return nil, err
	}
	return &Link{fleet: fleet.Link{Path: path, Address: address, Store: store, Warn: warn}}, nil
}

// Refresh takes in the store's decisions, and learns which runs it has on these
// testbeds, or with none on all.
func (l *Link) Refresh(ctx context.Context, testbeds ...string) error {
	found, err := l.fleet.Refresh(ctx, testbeds)
	if err == nil {
		l.followed = slices.Compact(slices.Sorted(slices.Values(append(l.followed, found.Testbeds...))))
	}
	return err
}

// OpenReadOnly opens the warehouse so that its Catalog lists the runs that
// Refresh has learnt of too. History and Runs fetch what they lack, and leave
// out the runs whose files are damaged.
func (l *Link) OpenReadOnly(ctx context.Context) (*Warehouse, error) {
	w, err := OpenReadOnly(ctx, l.fleet.Path)
	if err == nil {
		w.link = l
	}
	return w, err
}

// AtHand returns those of the ids whose runs need no fetching.
func (w *Warehouse) AtHand(ctx context.Context, ids []string) ([]string, error) {
	if w.link == nil {
		return ids, nil
	}
	return w.db.Texts(ctx, "SELECT id FROM storage.runs WHERE id IN (SELECT unnest(?::VARCHAR[]))", ids)
}

// fetch lets go of the file while it waits for the store.
func (w *Warehouse) fetch(ctx context.Context, ids []string, raw bool) error {
	if w.link == nil || len(ids) == 0 {
		return nil
	}
	wanted := fleet.Wanted{IDs: ids, Raw: raw}
	if found, err := fleet.Locate(ctx, w.db, wanted, nil); err != nil || len(found) == 0 {
		return err
	}
	err := w.db.Close()
	if err == nil {
		_, err = w.link.fleet.Fetch(ctx, wanted)
	}
	again, openErr := OpenReadOnly(ctx, w.link.fleet.Path)
	if openErr == nil {
		w.db = again.db
	}
	return errors.Join(err, openErr)
}

// UploadOptions say what Upload may do.
type UploadOptions struct {
	// MustExist refuses to start a new store, so that a mistyped address cannot pass for one.
	MustExist bool
}

// Upload sends the runs, decisions and verdicts that the store is not known to
// have. Those that it cannot send wait in the warehouse for the next call. Runs
// that were fetched without their raw values are left to Sync.
func (l *Link) Upload(ctx context.Context, o UploadOptions) (Tally, error) {
	sent, err := l.fleet.Upload(ctx, fleet.UploadOptions{MustExist: o.MustExist})
	return tallyOf(sent), err
}

// SyncOptions say how much Sync does.
type SyncOptions struct {
	Testbeds []string // the only ones to fetch; all are uploaded
	// Full forgets what is known of the store, lists all of it, and uploads whatever it lacks.
	Full bool
	// FetchOnly writes nothing to the store.
	FetchOnly bool
}

// Sync fetches all that the warehouse lacks, and uploads all that the store does.
func (l *Link) Sync(ctx context.Context, o SyncOptions) (fetched, sent Tally, err error) {
	if o.Full {
		err = l.fleet.Forget(ctx)
	}
	if err == nil && !o.FetchOnly {
		err = l.fleet.Start(ctx)
	}
	if err != nil {
		return fetched, sent, err
	}
	added, err := l.fleet.Download(ctx, o.Testbeds)
	if err != nil || o.FetchOnly {
		return tallyOf(added), sent, err
	}
	uploaded, err := l.fleet.Upload(ctx, fleet.UploadOptions{Cached: true})
	return tallyOf(added), tallyOf(uploaded), err
}

// Started reports whether Upload or Sync found nothing at the address, and began a new store there.
func (l *Link) Started() bool { return l.fleet.Started }

// FetchVerdicts copies the verdicts given since a time into the warehouse, without
// the runs that Sync would fetch too. Call Refresh first.
func (l *Link) FetchVerdicts(ctx context.Context, since time.Time) error {
	return l.fleet.FetchVerdicts(ctx, since)
}

// StoreHealth is how a store looks from this machine.
type StoreHealth struct {
	Started    bool          // whether anything was ever stored there
	Testbeds   int           // that have runs
	Unwritable error         // why an upload would fail, if the store is started
	Ahead      time.Duration // how far the store's clock is ahead of this machine's
}

// ExamineStore tries to read and write the store at an address, and leaves it as it is.
func ExamineStore(ctx context.Context, address string) (StoreHealth, error) {
	store, err := objects.Open(address)
	if err != nil {
		return StoreHealth{}, err
	}
	health, err := (&fleet.Link{Address: address, Store: store}).Examine(ctx)
	return StoreHealth(health), err
}

// Compact merges the store's small files, and counts those that it wrote and
// deleted. It is safe beside writers, readers and itself.
func (l *Link) Compact(ctx context.Context) (written, deleted int, err error) {
	done, err := l.fleet.Compact(ctx)
	return done.Written, done.Deleted, err
}

// Project is what is known of the project whose runs a warehouse holds.
type Project = batch.Project

// BelongTo marks uploads as a project's, and has those of other projects passed over. The project is asked for only when it is needed.
func (l *Link) BelongTo(project func() Project) { l.fleet.Project = sync.OnceValue(project) }

// OtherProjects names those whose new files were passed over.
func (l *Link) OtherProjects() []string { return l.fleet.OtherProjects() }

// MixedProjects names two different projects whose files were both taken in, for want of knowing this one, or is nil.
func (l *Link) MixedProjects() []string { return l.fleet.MixedProjects() }
