package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"gatehouse/gate/cause"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

const ownFolder = ".gatehouse"

// Warehouse returns the path of the warehouse file.
func (p *Project) Warehouse() string {
	switch {
	case p.event.FromFork && p.storeAddress() != "":
		// A cache that no other job uploads from.
		return filepath.Join(p.root, ownFolder, "fork.duckdb")
	case p.DB != "":
		return p.abs(p.DB)
	case p.file.DB == "" && p.DefaultDB != "":
		return p.abs(p.DefaultDB)
	case filepath.IsAbs(p.file.DB):
		return p.file.DB
	}
	return filepath.Join(p.root, cmp.Or(p.file.DB, filepath.Join(ownFolder, "results.duckdb")))
}

// endsWithJob reports whether the warehouse will end with the job.
func (p *Project) endsWithJob() bool {
	return p.event.Hosted && p.DB == "" && p.file.DB == "" && p.DefaultDB == ""
}

func (p *Project) keepsNoHistory() bool { return p.endsWithJob() && p.storeAddress() == "" }

// lacksHistory reports whether main's runs are not here, and cannot be had.
func (p *Project) lacksHistory() bool {
	if p.storeAddress() != "" {
		return p.fleet.down != nil
	}
	_, err := os.Stat(p.Warehouse())
	return p.keepsNoHistory() || err != nil && (p.event.Hosted || p.event.FromFork)
}

// storesResults is false for a fork, unless the warehouse is in its own checkout.
func (p *Project) storesResults() bool {
	inside, err := filepath.Rel(p.root, p.Warehouse())
	return !p.event.FromFork || err == nil && filepath.IsLocal(inside)
}

// prepareFolder makes a file's folder. Gatehouse's own ignores itself, so that
// `git add -A` never commits a warehouse.
func (p *Project) prepareFolder(file string) error {
	dir := filepath.Dir(file)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	ignore := filepath.Join(dir, ".gitignore")
	if _, err := os.Stat(ignore); errors.Is(err, fs.ErrNotExist) && filepath.Base(dir) == ownFolder {
		return os.WriteFile(ignore, []byte("*\n"), 0o666)
	}
	return nil
}

func (p *Project) refuseFork() error {
	return fmt.Errorf("a fork's job may read %s but not write to it: use `gatehouse ci`, or `gatehouse gate` without --save", p.shown(p.Warehouse()))
}

// write lets work change the warehouse, and passes the change on to the store.
func (p *Project) write(ctx context.Context, work func(*warehouse.Warehouse) error) error {
	err := p.writeHere(ctx, work)
	if err == nil {
		p.share(ctx)
	}
	return err
}

func (p *Project) writeHere(ctx context.Context, work func(*warehouse.Warehouse) error) error {
	if !p.storesResults() {
		return p.refuseFork()
	}
	if err := p.prepareFolder(p.Warehouse()); err != nil {
		return fmt.Errorf("cannot make the warehouse's folder: %w", err)
	}
	w, err := warehouse.Open(ctx, p.Warehouse())
	if err != nil {
		return err
	}
	err = work(w)
	return errors.Join(err, w.Close())
}

// read returns an error that wraps fs.ErrNotExist if there is no warehouse yet.
func (p *Project) read(ctx context.Context, work func(*warehouse.Warehouse) error) error {
	return p.readShared(ctx, p.followed(ctx), work)
}

// readHere leaves the store out.
func (p *Project) readHere(ctx context.Context, work func(*warehouse.Warehouse) error) error {
	w, err := warehouse.OpenReadOnly(ctx, p.Warehouse())
	if err != nil {
		return p.explainAbsence(err)
	}
	err = work(w)
	return errors.Join(err, w.Close())
}

type noWarehouseError struct{ path string }

func (noWarehouseError) Unwrap() error { return fs.ErrNotExist }
func (e noWarehouseError) Error() string {
	return fmt.Sprintf("there is no warehouse at %s: make one with `gatehouse run` or `gatehouse ingest`, or name another with --db", e.path)
}

func (p *Project) explainAbsence(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return noWarehouseError{p.shown(p.Warehouse())}
	}
	return err
}

func (p *Project) store(ctx context.Context, runs ...result.Run) (added int, err error) {
	for i := range runs {
		cause.Mark(&runs[i])
	}
	// What was measured is kept even if the job is being cancelled.
	err = p.writeHere(context.WithoutCancel(ctx), func(w *warehouse.Warehouse) error {
		added, err = w.Store(context.WithoutCancel(ctx), runs...)
		return err
	})
	if err == nil {
		p.share(ctx)
	}
	return added, err
}

// Query answers read-only SQL.
func (p *Project) Query(ctx context.Context, query string) (warehouse.Table, error) {
	if p.storeAddress() != "" && !p.fleet.told {
		p.fleet.told = true
		p.logf("This answers from what has been fetched to this machine. `gatehouse sync` fetches the rest of the store.")
	}
	table, err := warehouse.Query(ctx, p.Warehouse(), query)
	return table, p.explainAbsence(err)
}
