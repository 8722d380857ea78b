package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gatehouse/baselines/symptoms"
	"gatehouse/cmd/internal/writable"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Warehouse returns the path of the warehouse file.
func (p *Project) Warehouse() string {
	switch {
	case p.Event.FromFork && p.StoreAddress() != "":
		// A cache that no other job uploads from.
		return filepath.Join(p.Root, OwnFolder, "fork.duckdb")
	case p.DB != "":
		return p.Abs(p.DB)
	case p.File.DB == "" && p.DefaultDB != "":
		return p.Abs(p.DefaultDB)
	case filepath.IsAbs(p.File.DB):
		return p.File.DB
	}
	return filepath.Join(p.Root, cmp.Or(p.File.DB, filepath.Join(OwnFolder, "results.duckdb")))
}

// EndsWithJob reports whether the warehouse will end with the job.
func (p *Project) EndsWithJob() bool {
	return p.Event.Hosted && p.DB == "" && p.File.DB == "" && p.DefaultDB == ""
}

// KeepsNoHistory reports whether all that this job stores will end with it.
func (p *Project) KeepsNoHistory() bool { return p.EndsWithJob() && p.StoreAddress() == "" }

// LacksHistory reports whether main's runs are not here, and cannot be had.
func (p *Project) LacksHistory() bool {
	if p.StoreAddress() != "" {
		return p.fleet.down != nil
	}
	_, err := os.Stat(p.Warehouse())
	return p.KeepsNoHistory() || err != nil && (p.Event.Hosted || p.Event.FromFork)
}

// StoresResults is false for a fork, unless the warehouse is in its own checkout.
func (p *Project) StoresResults() bool {
	inside, err := filepath.Rel(p.Root, p.Warehouse())
	return !p.Event.FromFork || err == nil && filepath.IsLocal(inside)
}

func (p *Project) refuseFork() error {
	return fmt.Errorf("a fork's job may read %s but not write to it: use `gatehouse ci`, or `gatehouse gate` without --save", p.Shown(p.Warehouse()))
}

// Write lets work change the warehouse, and passes the change on to the store.
func (p *Project) Write(ctx context.Context, work func(*warehouse.Warehouse) error) error {
	err := p.writeHere(ctx, work)
	if err == nil {
		p.Share(ctx)
	}
	return err
}

func (p *Project) writeHere(ctx context.Context, work func(*warehouse.Warehouse) error) error {
	if !p.StoresResults() {
		return p.refuseFork()
	}
	if err := p.PrepareFolder(p.Warehouse()); err != nil {
		return fmt.Errorf("cannot make the warehouse's folder (%w): name another place with --db", err)
	}
	w, err := warehouse.Open(ctx, p.Warehouse())
	if err != nil {
		return err
	}
	err = work(w)
	return errors.Join(err, w.Close())
}

// Reader is Read or ReadHere.
type Reader func(context.Context, func(*warehouse.Warehouse) error) error

// Read lets work read the warehouse, and through it the store. Its error wraps fs.ErrNotExist if there is no warehouse yet.
func (p *Project) Read(ctx context.Context, work func(*warehouse.Warehouse) error) error {
	return p.readShared(ctx, p.followed(ctx), work)
}

// ReadHere leaves the store out.
func (p *Project) ReadHere(ctx context.Context, work func(*warehouse.Warehouse) error) error {
	w, err := warehouse.OpenReadOnly(ctx, p.Warehouse())
	if err != nil {
		return p.ExplainAbsence(err)
	}
	err = work(w)
	return errors.Join(err, w.Close())
}

type noWarehouseError struct{ path string }

func (noWarehouseError) Unwrap() error { return fs.ErrNotExist }
func (e noWarehouseError) Error() string {
	return fmt.Sprintf("there is no warehouse at %s: make one with `gatehouse run` or `gatehouse ingest`, or name another with --db", e.path)
}

// ExplainAbsence says what to do about a warehouse that is not there, and leaves other errors as they are.
func (p *Project) ExplainAbsence(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return noWarehouseError{p.Shown(p.Warehouse())}
	}
	return err
}

// StoreRuns stores runs, and passes them on to the store.
func (p *Project) StoreRuns(ctx context.Context, runs ...result.Run) (added int, err error) {
	// What was measured is kept even if the job is being cancelled.
	err = p.writeHere(context.WithoutCancel(ctx), func(w *warehouse.Warehouse) error {
		added, err = Add(context.WithoutCancel(ctx), w, runs...)
		return err
	})
	if err == nil {
		p.Share(ctx)
	}
	return added, err
}

// Query answers read-only SQL.
func (p *Project) Query(ctx context.Context, query string) (warehouse.Table, error) {
	if p.StoreAddress() != "" && !p.fleet.told {
		p.fleet.told = true
		p.Logf("This answers from what has been fetched to this machine. `gatehouse sync` fetches the rest of the store.")
	}
	table, err := warehouse.Query(ctx, p.Warehouse(), query)
	return table, p.ExplainAbsence(err)
}

// CheckWarehouse fails if the warehouse could not be written. It comes before measuring, which may take hours.
func (p *Project) CheckWarehouse() error {
	if err := writable.Update(p.Warehouse()); err != nil && p.StoresResults() {
		return errors.New("--db: " + strings.ReplaceAll(err.Error(), " "+p.Dir+"/", " "))
	}
	return nil
}

// Add stores runs, with Disturbed set where their telemetry shows trouble, since that mark outlives the telemetry.
func Add(ctx context.Context, w *warehouse.Warehouse, runs ...result.Run) (added int, err error) {
	for i := range runs {
		symptoms.Mark(&runs[i])
	}
	return w.Store(ctx, runs...)
}
