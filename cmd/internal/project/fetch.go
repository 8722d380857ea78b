package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"gatehouse/warehouse"
)

const withoutStore = "To go by what is on this machine, pass --store none"

// needingStore words the store's failure for a command that speaks of the whole fleet, where a part must not pass for all.
func needingStore(err error) error {
	if !errors.Is(err, warehouse.ErrStoreUnavailable) {
		return err
	}
	return fmt.Errorf("%w\n%s", maskedError{err}, withoutStore)
}

// FetchAll brings everything in the store, if there is one, into the warehouse.
func (p *Project) FetchAll(ctx context.Context) error {
	if p.StoreAddress() == "" {
		return nil
	}
	return needingStore(p.Sync(ctx, warehouse.SyncOptions{FetchOnly: true}))
}

// FetchVerdicts comes after a read, and fails if that one had to do without the store.
func (p *Project) FetchVerdicts(ctx context.Context, since time.Time) error {
	if p.fleet.link == nil || p.fleet.down != nil {
		return needingStore(p.fleet.down)
	}
	return needingStore(p.fleet.link.FetchVerdicts(ctx, since))
}

// Follow keeps fetching all that is in the store, until stop is called.
func (p *Project) Follow(ctx context.Context) (stop func(), err error) {
	if p.StoreAddress() == "" {
		return func() {}, nil
	}
	said := map[string]bool{}
	warn := func(warning error) {
		if !said[warning.Error()] {
			said[warning.Error()] = true
			p.Warn(maskedError{warning})
		}
	}
	link, err := warehouse.NewLink(p.Warehouse(), p.StoreAddress(), warn)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(p.Warehouse()); errors.Is(err, fs.ErrNotExist) {
		if err := p.writeHere(ctx, func(*warehouse.Warehouse) error { return nil }); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	var following sync.WaitGroup
	following.Go(func() { p.keepFetching(ctx, link) })
	return func() { cancel(); following.Wait() }, nil
}

func (p *Project) keepFetching(ctx context.Context, link *warehouse.Link) {
	for failing := false; ctx.Err() == nil; {
		fetched, _, err := link.Sync(ctx, warehouse.SyncOptions{FetchOnly: true})
		if err != nil && !failing && ctx.Err() == nil {
			p.Warn(fmt.Errorf("%w\nUntil that is mended, this shows what is on this machine", maskedError{err}))
		} else if err == nil && (failing || fetched != warehouse.Tally{}) {
			p.Logf("Fetched %s.", Describe(fetched))
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-time.After(freshFor):
		}
	}
}

// CheckWholeFleet fails if the last read had to do without the store.
func (p *Project) CheckWholeFleet() error { return needingStore(p.fleet.down) }
