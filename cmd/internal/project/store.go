package project

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"gatehouse/cmd/internal/config"
	"gatehouse/warehouse"
)

// freshFor is how long the store's answer, or its silence, is taken to hold.
const freshFor = 30 * time.Second

// fleet is what a job knows of the store.
type fleet struct {
	turn      sync.Mutex // a server's requests share the link
	link      *warehouse.Link
	refreshed map[string]time.Time // by testbed, and "" for all
	announced bool                 // that the store is new
	down      error                // why the last attempt failed
	downAt    time.Time
	unsent    error    // why the last upload failed
	damage    []string // of files in the store
	testbeds  []string // those of a CI job; nil for any other command
	told      bool     // that queries do not reach the store
}

// askedLately reports whether the last answer on these testbeds, or with none on all, still holds.
func (f *fleet) askedLately(testbeds []string) bool {
	if f.down != nil {
		return time.Since(f.downAt) < freshFor
	}
	stale := func(testbed string) bool { return time.Since(f.refreshed[testbed]) >= freshFor }
	return !stale("") || testbeds != nil && !slices.ContainsFunc(testbeds, stale)
}

// StoreAddress is empty if there is no store.
func (p *Project) StoreAddress() string {
	if strings.TrimSpace(p.Store) == "" && p.trustsSettings() {
		return config.StoreAddress(p.File.Store, p.Root)
	}
	return config.StoreAddress(p.Store, p.Dir)
}

// link returns nil if there is no store.
func (p *Project) link() (_ *warehouse.Link, err error) {
	if p.fleet.link != nil || p.StoreAddress() == "" {
		return p.fleet.link, nil
	}
	p.fleet.refreshed = map[string]time.Time{}
	p.fleet.link, err = warehouse.NewLink(p.Warehouse(), p.StoreAddress(), func(warning error) {
		if !slices.Contains(p.fleet.damage, warning.Error()) {
			p.fleet.damage = append(p.fleet.damage, warning.Error())
			p.Warn(warning)
		}
	})
	if err == nil {
		err = p.PrepareFolder(p.Warehouse())
	}
	return p.fleet.link, err
}

// noteIfDown reports whether an error is the store's, and takes note of it if so.
func (p *Project) noteIfDown(err error) bool {
	if !errors.Is(err, warehouse.ErrStoreUnavailable) {
		return false
	}
	if p.fleet.down == nil {
		p.Warn(maskedError{err})
	}
	p.fleet.down, p.fleet.downAt = maskedError{err}, time.Now()
	return true
}

// refresh learns what the store has on these testbeds, or with none on all. A
// store that is down is no error here.
func (p *Project) refresh(ctx context.Context, link *warehouse.Link, testbeds []string) error {
	if p.fleet.askedLately(testbeds) {
		return nil
	}
	err := link.Refresh(ctx, testbeds...)
	// Only main may start a store: a change must not pass for want of a baseline because of a slip in the address.
	if errors.Is(err, warehouse.ErrStoreNotStarted) && p.OnMainline() {
		err = nil
	}
	if p.noteIfDown(err) {
		return nil
	}
	if err != nil {
		return err
	}
	p.fleet.down = nil
	if testbeds == nil {
		testbeds = []string{""}
	}
	for _, testbed := range testbeds {
		p.fleet.refreshed[testbed] = time.Now()
	}
	return nil
}

// readShared reads through the store where there is one and it answers. If it
// fails midway, work starts again on what is here.
func (p *Project) readShared(ctx context.Context, testbeds []string, work func(*warehouse.Warehouse) error) error {
	if p.StoreAddress() == "" {
		return p.ReadHere(ctx, work)
	}
	p.fleet.turn.Lock()
	defer p.fleet.turn.Unlock()
	link, err := p.link()
	if err == nil {
		err = p.refresh(ctx, link, testbeds)
	}
	if err != nil {
		return err
	}
	if p.fleet.down == nil {
		w, err := link.OpenReadOnly(ctx)
		if err != nil {
			return p.ExplainAbsence(err)
		}
		if err = work(w); !p.noteIfDown(errors.Join(err, w.Close())) {
			return err
		}
	}
	return p.ReadHere(ctx, work)
}

// followed lists the testbeds that a command reads about, or is nil for all. A
// CI job keeps to its own, and to those of which this machine holds a history.
func (p *Project) followed(ctx context.Context) []string {
	if p.Testbed != "" {
		return []string{p.Testbed}
	}
	if p.fleet.testbeds == nil || p.StoreAddress() == "" {
		return nil
	}
	testbeds := slices.Clone(p.fleet.testbeds)
	catalog, _ := catalogBy(ctx, p.ReadHere) // there may be no warehouse yet
	for _, testbed := range MainlineTestbeds(catalog) {
		if !slices.Contains(testbeds, testbed) {
			testbeds = append(testbeds, testbed)
		}
	}
	return testbeds
}

// JoinFleet finds out, before a job measures, whether it can count on the store.
func (p *Project) JoinFleet(ctx context.Context) error {
	link, err := p.link()
	if link == nil || err != nil {
		return err
	}
	p.fleet.testbeds = []string{p.OwnTestbed()}
	if p.OnMainline() || len(p.Results) > 0 {
		return nil
	}
	return p.refresh(ctx, link, p.fleet.testbeds)
}

// Share uploads what is waiting. A failure loses nothing, so it is a warning.
func (p *Project) Share(ctx context.Context) {
	link, err := p.link()
	if link == nil && err == nil || p.Event.FromFork {
		return
	}
	if err == nil {
		// A store started in a folder that is not mounted, or under a mistyped name, would pass for a store with no baseline.
		mustExist := !p.OnMainline() || p.fleet.down != nil && p.fleet.testbeds == nil
		_, err = link.Upload(ctx, warehouse.UploadOptions{MustExist: mustExist})
		p.announce(link)
	}
	if err != nil && p.fleet.unsent == nil {
		p.Warn(fmt.Errorf("%w\nThe results wait in %s, and go up with the next job or `gatehouse sync`", maskedError{err}, p.Shown(p.Warehouse())))
	}
	p.fleet.unsent = err
	if err == nil {
		p.fleet.downAt = time.Time{} // worth asking again
	}
}

func (p *Project) announce(link *warehouse.Link) {
	if link.Started() && !p.fleet.announced {
		p.fleet.announced = true
		p.Logf("Started a new store at %s.", p.StoreAddress())
	}
}

// Unsent says why the last upload failed, or is nil.
func (p *Project) Unsent() error {
	if p.fleet.unsent == nil {
		return nil
	}
	return maskedError{p.fleet.unsent}
}
