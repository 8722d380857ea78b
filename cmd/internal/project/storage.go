package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"gatehouse/baselines/symptoms"
	"gatehouse/gate"
	"gatehouse/internal/paths"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// StorageFlags outrank gatehouse.yaml, except for DefaultDB, which serves if that names no warehouse.
type StorageFlags struct{ DB, DefaultDB, Store string }

// Storage is the warehouse on this machine, with the fleet's shared store behind it if there is one.
type Storage struct {
	Path        string      // of the warehouse file
	Address     string      // of the store; empty if there is none
	Writable    bool        // false for a fork, unless the warehouse is in its own checkout
	EndsWithJob bool        // nobody named the warehouse, and the next job will not find it
	Notes       []gate.Note // what a verdict should say of the store

	projectName string

	given  StorageFlags
	log    Log
	folder Folder
	place  *Place
	fleet  fleet
	lost   string // why the next job will not find the warehouse, if so
	found  bool   // it was there at the start, as if restored from a cache
	warned bool   // of its loss
}

// NewStorage works out where results are kept. It opens nothing.
func NewStorage(flags StorageFlags, settings *Settings, place *Place) *Storage {
	folder, file, fork := settings.folder, settings.File, place.CI.FromFork
	s := &Storage{Address: settings.StoreAddress(flags.Store), projectName: strings.TrimSpace(file.Project), given: flags, log: folder.Log, folder: folder, place: place}
	switch {
	case fork && s.Address != "":
		s.Path = filepath.Join(settings.Root, OwnFolder, "fork.duckdb") // a cache that no other job uploads from
	case flags.DB != "":
		s.Path = folder.Abs(flags.DB)
	case file.DB == "" && flags.DefaultDB != "":
		s.Path = folder.Abs(flags.DefaultDB)
	case filepath.IsAbs(file.DB):
		s.Path = file.DB
	default:
		s.Path = filepath.Join(settings.Root, cmp.Or(file.DB, filepath.Join(OwnFolder, "results.duckdb")))
	}
	_, inCheckout := paths.Within(settings.Root, s.Path)
	s.Writable = !fork || inCheckout
	s.lost, s.found = place.CI.whyLost(s.Path), paths.Exists(s.Path)
	s.EndsWithJob = s.lost != "" && cmp.Or(flags.DB, file.DB) == "" // one that was named may be saved by a later step
	return s
}

// String is the warehouse's path as the user would type it.
func (s *Storage) String() string { return s.folder.Shown(s.Path) }

// Flags are the names and values that lead another command to the same history.
func (s *Storage) Flags() (flags []string) {
	if s.given.Store != "" {
		flags = []string{"--store", s.given.Store}
	}
	if s.given.DB != "" && s.Address == "" {
		flags = append(flags, "--db", s.given.DB)
	}
	return flags
}

func (s *Storage) noteOnce(code, text string) {
	if !slices.ContainsFunc(s.Notes, func(note gate.Note) bool { return note.Code == code }) {
		s.Notes = append(s.Notes, gate.Note{Code: code, Text: text})
	}
}

// HowToKeepHistory is the advice for a job whose warehouse ends with it.
const HowToKeepHistory = "To keep history, name a store, or give --db a file on a disk that lasts, such as a mounted volume."

// WhyNoHistory is a clause that says why all that this job stores will end with it, or is empty.
func (s *Storage) WhyNoHistory() string {
	if s.EndsWithJob && s.Address == "" && !s.found {
		return s.lost
	}
	return ""
}

func (s *Storage) warnOfLoss() {
	if startsAnew := s.lost != "" && s.Address == "" && !s.found; startsAnew && s.place.OnMainline() && !s.warned {
		s.warned = true
		s.log.Warn(fmt.Errorf("unless a later step saves %s, main's history is lost: %s. %s", s, s.lost, HowToKeepHistory))
	}
}

// LacksHistory reports whether main's runs are not here, and cannot be had.
func (s *Storage) LacksHistory() bool {
	if s.Address != "" {
		return s.fleet.down != nil
	}
	return !s.found && (s.lost != "" || s.place.CI.FromFork)
}

func (s *Storage) refuseFork() error {
	return fmt.Errorf("a fork's job may read %s but not write to it: use `gatehouse ci`, or `gatehouse gate` without --save", s)
}

// Write lets work change the warehouse, and passes the change on to the store.
func (s *Storage) Write(ctx context.Context, work func(*warehouse.Warehouse) error) error {
	err := s.writeHere(ctx, work)
	if err == nil {
		s.Share(ctx)
	}
	return err
}

func (s *Storage) writeHere(ctx context.Context, work func(*warehouse.Warehouse) error) error {
	if !s.Writable {
		return s.refuseFork()
	}
	s.warnOfLoss()
	if err := PrepareFolder(s.Path); err != nil {
		return fmt.Errorf("cannot make the warehouse's folder (%w): name another place with --db", err)
	}
	w, err := warehouse.Open(ctx, s.Path)
	if err != nil {
		return err
	}
	err = work(w)
	return errors.Join(err, w.Close())
}

// Reader is Read or ReadHere.
type Reader func(context.Context, func(*warehouse.Warehouse) error) error

// Read lets work read the warehouse, and through it the store. Its error wraps fs.ErrNotExist if there is no warehouse yet.
func (s *Storage) Read(ctx context.Context, work func(*warehouse.Warehouse) error) error {
	return s.readShared(ctx, s.followed(ctx), work)
}

// ReadHere leaves the store out.
func (s *Storage) ReadHere(ctx context.Context, work func(*warehouse.Warehouse) error) error {
	w, err := warehouse.OpenReadOnly(ctx, s.Path)
	if err != nil {
		return s.ExplainAbsence(err)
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
func (s *Storage) ExplainAbsence(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return noWarehouseError{s.String()}
	}
	return err
}

// StoreRuns stores runs, even if the job is being cancelled, and passes them on to the store.
func (s *Storage) StoreRuns(ctx context.Context, runs ...result.Run) (added int, err error) {
	err = s.writeHere(context.WithoutCancel(ctx), func(w *warehouse.Warehouse) error {
		added, err = AddRuns(context.WithoutCancel(ctx), w, Each(runs))
		return err
	})
	if err == nil {
		s.Share(ctx)
	}
	return added, err
}

// AddRuns is the one way by which runs enter a warehouse. It sets Disturbed where
// their telemetry shows trouble, since that mark outlives the telemetry.
func AddRuns(ctx context.Context, w *warehouse.Warehouse, runs iter.Seq2[*result.Run, error]) (added int, err error) {
	return w.StoreAll(ctx, func(yield func(result.Run, error) bool) {
		for run, err := range runs {
			if symptoms.Mark(run); !yield(*run, err) {
				return
			}
		}
	})
}

// Each gives AddRuns the runs that are all at hand.
func Each(runs []result.Run) iter.Seq2[*result.Run, error] {
	return func(yield func(*result.Run, error) bool) {
		for i := range runs {
			if !yield(&runs[i], nil) {
				return
			}
		}
	}
}

// Query answers read-only SQL.
func (s *Storage) Query(ctx context.Context, query string, extensions ...warehouse.Extension) (warehouse.Table, error) {
	s.tellOfQueries()
	table, err := warehouse.Query(ctx, s.Path, query, extensions...)
	return table, s.ExplainAbsence(err)
}

// WriteQuery is Query for an answer of any size, in one of display.TableFormats.
func (s *Storage) WriteQuery(ctx context.Context, w io.Writer, format, query string, extensions ...warehouse.Extension) error {
	s.tellOfQueries()
	return s.ExplainAbsence(warehouse.WriteQuery(ctx, w, format, s.Path, query, extensions...))
}

func (s *Storage) tellOfQueries() {
	if s.Address != "" && !s.fleet.told {
		s.fleet.told = true
		s.log.Printf("This answers from what has been fetched to this machine. `gatehouse sync` fetches the rest of the store.")
	}
}

// CheckWarehouse fails if the warehouse could not be written. It comes before measuring, which may take hours.
func (s *Storage) CheckWarehouse() error {
	if err := checkUpdate(s.Path); err != nil && s.Writable {
		return errors.New("--db: " + strings.ReplaceAll(err.Error(), " "+s.folder.Dir+"/", " "))
	}
	return nil
}
