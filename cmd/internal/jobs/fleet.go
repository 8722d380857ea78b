package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"gatehouse/baselines"
	"gatehouse/cmd/internal/config"
	"gatehouse/gate"
	"gatehouse/runners"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// freshFor is how long the store's answer, or its silence, is taken to hold.
const freshFor = 30 * time.Second

var errNoBaseline = errors.New("the gate could not get its baseline")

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
	ownConfig bool     // a change's own settings are in force, for want of its base's
}

// storeAddress is empty if there is no store.
func (p *Project) storeAddress() string {
	if strings.TrimSpace(p.Store) == "" && (!p.event.FromFork || !p.fleet.ownConfig) {
		return config.StoreAddress(p.file.Store, p.root)
	}
	return config.StoreAddress(p.Store, p.Dir)
}

// link returns nil if there is no store.
func (p *Project) link() (_ *warehouse.Link, err error) {
	if p.fleet.link != nil || p.storeAddress() == "" {
		return p.fleet.link, nil
	}
	p.fleet.refreshed = map[string]time.Time{}
	p.fleet.link, err = warehouse.NewLink(p.Warehouse(), p.storeAddress(), func(warning error) {
		if !slices.Contains(p.fleet.damage, warning.Error()) {
			p.fleet.damage = append(p.fleet.damage, warning.Error())
			p.warn(warning)
		}
	})
	if err == nil {
		err = p.prepareFolder(p.Warehouse())
	}
	return p.fleet.link, err
}

// lose reports whether an error is the store's, and takes note of it if so.
func (p *Project) lose(err error) bool {
	if !errors.Is(err, warehouse.ErrStoreUnavailable) {
		return false
	}
	if p.fleet.down == nil {
		p.warn(maskedError{err})
	}
	p.fleet.down, p.fleet.downAt = maskedError{err}, time.Now()
	return true
}

// refresh learns what the store has on these testbeds, or with none on all. A
// store that is down is no error here.
func (p *Project) refresh(ctx context.Context, link *warehouse.Link, testbeds []string) error {
	fresh := func(testbed string) bool { return time.Since(p.fleet.refreshed[testbed]) < freshFor }
	stale := slices.DeleteFunc(slices.Clone(testbeds), fresh)
	if p.fleet.down != nil && time.Since(p.fleet.downAt) < freshFor || p.fleet.down == nil && (fresh("") || testbeds != nil && len(stale) == 0) {
		return nil
	}
	used, err := link.Refresh(ctx, testbeds...)
	if err == nil && !used && p.role != result.Mainline {
		// A change must not pass for want of a baseline because of a slip in the address.
		err = fmt.Errorf("%w %s: %w", warehouse.ErrStoreUnavailable, p.storeAddress(), warehouse.ErrStoreNotStarted)
	}
	if p.lose(err) {
		return nil
	} else if err != nil {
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
	if p.storeAddress() == "" {
		return p.readHere(ctx, work)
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
			return p.explainAbsence(err)
		}
		if err = work(w); !p.lose(errors.Join(err, w.Close())) {
			return err
		}
	}
	return p.readHere(ctx, work)
}

// followed lists the testbeds that a command reads about, or is nil for all. A
// CI job keeps to its own, and to those of which this machine holds a history.
func (p *Project) followed(ctx context.Context) []string {
	if p.Testbed != "" {
		return []string{p.Testbed}
	}
	if p.fleet.testbeds == nil || p.storeAddress() == "" {
		return nil
	}
	testbeds := slices.Clone(p.fleet.testbeds)
	_ = p.readHere(ctx, func(w *warehouse.Warehouse) error { // there may be no warehouse yet
		catalog, err := w.Catalog(ctx)
		for _, run := range catalog {
			if run.Role == result.Mainline && !slices.Contains(testbeds, run.Testbed) {
				testbeds = append(testbeds, run.Testbed)
			}
		}
		return err
	})
	return testbeds
}

// joinFleet finds out, before a job measures, whether it can count on the store.
func (p *Project) joinFleet(ctx context.Context) error {
	link, err := p.link()
	if link == nil || err != nil {
		return err
	}
	p.fleet.testbeds = []string{cmp.Or(p.Testbed, p.file.Testbed, runners.Machine().Name())}
	if p.role == result.Mainline || len(p.Results) > 0 {
		return nil
	}
	return p.refresh(ctx, link, p.fleet.testbeds)
}

// readBaselines lets work fill in a gate's input. Without the store, a verdict
// needs the base commit: measured beside the change, or in this machine's copy.
func (p *Project) readBaselines(ctx context.Context, in *gate.Input, testbeds []string, work func(*warehouse.Warehouse) error) error {
	given := *in
	err := p.readShared(ctx, testbeds, func(w *warehouse.Warehouse) error {
		*in = given
		return work(w)
	})
	if err != nil || p.storeAddress() == "" {
		return err
	}
	paired := slices.ContainsFunc(given.Runs, func(run result.Run) bool { return run.Role == result.Reference })
	empty := func(b *baselines.Baseline) bool { return len(b.Runs) == 0 }
	behind := func(b *baselines.Baseline) bool { return empty(b) || b.Behind > 0 || b.ByTime }
	switch {
	case p.fleet.down != nil && paired:
		p.noteOnce("store_unavailable", fmt.Sprintf("The base commit was measured instead of main's history, and the newest decisions may be missing: %v.", p.fleet.down))
	case p.fleet.down != nil && slices.ContainsFunc(in.Baselines, behind):
		return fmt.Errorf("%w: %w\nTo go by what is on this machine, pass --store none", errNoBaseline, p.fleet.down)
	case p.fleet.down != nil:
		p.noteOnce("store_unavailable", fmt.Sprintf("The baseline is this runner's copy, which has the base commit but may lack the newest decisions: %v.", p.fleet.down))
	case p.fleet.damage != nil && !paired && slices.ContainsFunc(in.Baselines, empty):
		return fmt.Errorf("%w: %s", errNoBaseline, p.fleet.damage[0])
	case p.fleet.damage != nil:
		p.noteOnce("store_damaged", fmt.Sprintf("Some history or decisions may be missing: %s.", p.fleet.damage[0]))
	case slices.ContainsFunc(in.Baselines, empty):
		p.noteOnce("store_empty", fmt.Sprintf("The store %s has no baseline for this. If main has been measured, check its address and the testbed's name.", p.storeAddress()))
	}
	return nil
}

func (p *Project) noteOnce(code, text string) {
	if !slices.ContainsFunc(p.notes, func(note gate.Note) bool { return note.Code == code }) {
		p.note(code, text)
	}
}

// share uploads what is waiting. A failure loses nothing, so it is a warning.
func (p *Project) share(ctx context.Context) {
	link, err := p.link()
	if link == nil && err == nil || p.event.FromFork {
		return
	}
	if err == nil {
		// A store started in a folder that is not mounted, or under a mistyped name, would pass for a store with no baseline.
		link.MustExist = p.role != result.Mainline || p.fleet.down != nil && p.fleet.testbeds == nil
		_, err = link.Upload(ctx)
		p.announce(link)
	}
	if err != nil && p.fleet.unsent == nil {
		p.warn(fmt.Errorf("%w\nThe results wait in %s, and go up with the next job or `gatehouse sync`", maskedError{err}, p.shown(p.Warehouse())))
	}
	if p.fleet.unsent = err; err == nil {
		p.fleet.downAt = time.Time{} // worth asking again
	}
}

func (p *Project) announce(link *warehouse.Link) {
	if link.Started() && !p.fleet.announced {
		p.fleet.announced = true
		p.logf("Started a new store at %s.", p.storeAddress())
	}
}

// storeHasNoBaseline is true on a new testbed, and also with the wrong store.
func (r *review) storeHasNoBaseline(testbed string) bool {
	return r.storeAddress() != "" && slices.ContainsFunc(r.in.Baselines, func(b *baselines.Baseline) bool { return b.Testbed == testbed && len(b.Runs) == 0 })
}

// withheld lists the variables that measured code does not inherit.
func (p *Project) withheld() []string {
	switch address := p.storeAddress(); {
	case address == "" || p.file.ShareCredentials && (!p.event.FromFork || !p.fleet.ownConfig):
		return nil
	case !strings.Contains(address, "://"):
		return []string{"GATEHOUSE_STORE"}
	}
	return []string{"GATEHOUSE_STORE", "AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY", "AWS_SESSION_TOKEN",
		"AWS_PROFILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN",
		"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"}
}
