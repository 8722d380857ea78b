// Package fleet keeps a warehouse and a store in step.
//
// The warehouse is open only between requests to the store, never during one,
// so that a slow store holds up no other job.
package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gatehouse/warehouse/internal/batch"
	"gatehouse/warehouse/internal/database"
	"gatehouse/warehouse/internal/objects"
)

// ErrUnavailable is wrapped by every error that is the store's, and not the warehouse's.
var ErrUnavailable = errors.New("cannot use the store")

// Link joins a warehouse file to a store.
type Link struct {
	Path, Address string
	Store         objects.Store
	// Warn is told of each file in the store that is passed over.
	Warn func(error)
	// Started says that this Link began a new store.
	Started bool
	// Project, if it is set, says whose uploads these are. The batches of other projects are passed over.
	Project func() batch.Project

	met      []batch.Project    // whose batches were new, this one's too
	listings map[string]listing // by folder
}

// Tally counts what was moved, by the table of its head.
type Tally map[string]int

// unavailable keeps only the cause's text: a missing store must not pass for a missing warehouse.
func (l *Link) unavailable(cause error) error {
	if cause == nil || errors.Is(cause, ErrUnavailable) || errors.Is(cause, context.Canceled) {
		return cause
	}
	if errors.Is(cause, ErrNotStarted) {
		return fmt.Errorf("%w %s: %w", ErrUnavailable, l.Address, cause)
	}
	return fmt.Errorf("%w %s: %s", ErrUnavailable, l.Address, cause.Error())
}

// A marker is a file with a random name. By it a warehouse knows that the
// store is the one that it has uploaded to. Racing first writers leave one each.
const markerPrefix = "gatehouse-store-"

var versionFolder = regexp.MustCompile(`^v\d+/$`)

// root is what is at the top of a store.
type root struct {
	markers []string
	used    bool
	newer   string // the folder of a layout that this program does not know
}

func (r root) started() bool { return r.used || len(r.markers) > 0 }

// ErrNotStarted is all that tells a mistyped address from a new store.
var ErrNotStarted = errors.New("nothing has ever been stored there: check the address, or start it with `gatehouse sync` or a job on main")

func (l *Link) readRoot(ctx context.Context) (r root, err error) {
	names, err := l.Store.Names(ctx, "")
	for _, name := range names {
		switch {
		case strings.HasPrefix(name, markerPrefix):
			r.markers = append(r.markers, name)
		case name == batch.Version:
			r.used = true
		case versionFolder.MatchString(name):
			r.newer = name
		}
	}
	return r, l.unavailable(err)
}

// readable refuses a store of which newer runners' results could not be seen.
func (l *Link) readable(r root) error {
	if r.newer != "" {
		return l.unavailable(fmt.Errorf("a newer gatehouse has written the folder %s there: upgrade gatehouse", r.newer))
	}
	return nil
}

func (l *Link) remembered(ctx context.Context) (address, marker string, err error) {
	err = database.With(ctx, l.Path, false, func(db *database.DB) error {
		both, err := db.Texts(ctx, "SELECT unnest([address, marker]) FROM storage.store")
		if len(both) == 2 {
			address, marker = both[0], both[1]
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = database.With(ctx, l.Path, true, func(*database.DB) error { return nil })
	}
	return address, marker, err
}

// intent is what a store is connected for.
type intent int

const (
	toRead intent = iota
	toWrite
	toStart // and to write
)

// connect makes sure that what the warehouse remembers is of this store.
func (l *Link) connect(ctx context.Context, intent intent) (root, error) {
	write := intent != toRead
	address, marker, err := l.remembered(ctx)
	if err != nil {
		return root{}, err
	}
	usedBefore := address == l.Address && marker != ""
	if intent == toStart && !usedBefore {
		if err := l.Store.Create(ctx); err != nil {
			return root{}, l.unavailable(err)
		}
	}
	r, err := l.readRoot(ctx)
	switch {
	case err != nil, slices.Contains(r.markers, marker):
		return r, err
	case len(r.markers) == 0 && usedBefore:
		return r, l.unavailable(errors.New("it is empty, and was not before: mount it, or fill it again from this machine with `gatehouse sync --full`"))
	case !r.started() && intent == toWrite:
		return r, l.unavailable(ErrNotStarted)
	case len(r.markers) == 0 && !write && marker == "" && address == l.Address:
		return r, nil
	}
	return r, database.Scratch(ctx, l.Path, func(dir string) error { return l.switchStore(ctx, write, dir) })
}

// switchStore looks again, since another job on this machine may have come first.
func (l *Link) switchStore(ctx context.Context, write bool, dir string) error {
	r, err := l.readRoot(ctx)
	if err != nil {
		return err
	}
	if len(r.markers) == 0 && write {
		l.Started, r.markers = !r.used, []string{markerPrefix + rand.Text()}
		if err := l.putMarker(ctx, r.markers[0], dir); err != nil {
			l.Started = false
			return err
		}
	}
	clear(l.listings)
	return database.With(ctx, l.Path, true, func(db *database.DB) error {
		known, err := db.Texts(ctx, "SELECT marker FROM storage.store")
		if err != nil || len(known) > 0 && slices.Contains(r.markers, known[0]) {
			return err
		}
		if _, err := db.Exec(ctx, forget); err != nil {
			return err
		}
		_, err = db.Exec(ctx, "INSERT INTO storage.store VALUES (?, ?)", l.Address, append(r.markers, "")[0])
		return err
	})
}

func (l *Link) putMarker(ctx context.Context, name, dir string) error {
	file := filepath.Join(dir, "marker")
	if err := os.WriteFile(file, []byte("This folder is a gatehouse store. Keep this file with it.\n"), 0o666); err != nil {
		return database.Explain(err)
	}
	return l.unavailable(l.Store.Put(ctx, name, file))
}

const forget = `DELETE FROM storage.store; DELETE FROM storage.store_batches; DELETE FROM storage.store_runs;
	UPDATE storage.decisions SET shared = false WHERE shared; UPDATE storage.verdicts SET shared = false WHERE shared`

// Forget drops what the warehouse knows of the store, so that all of it is listed again.
func (l *Link) Forget(ctx context.Context) error {
	clear(l.listings)
	return database.Scratch(ctx, l.Path, func(string) error {
		return database.With(ctx, l.Path, true, func(db *database.DB) error {
			_, err := db.Exec(ctx, forget)
			return err
		})
	})
}

// Start makes a new store ready for writing.
func (l *Link) Start(ctx context.Context) error {
	_, err := l.connect(ctx, toStart)
	return err
}
