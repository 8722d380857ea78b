package project

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gatehouse/internal/display"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Doomed returns the runs with these ids, or starts of ids, without their results. One that was deleted before has only
// its id: deleting it again finishes what the store's failure left undone.
func (s *Storage) Doomed(ctx context.Context, ids []string) (doomed []result.Run, err error) {
	var catalog []result.Run
	err = s.readShared(ctx, nil, func(w *warehouse.Warehouse) (err error) {
		catalog, err = w.Catalog(ctx)
		decisions, decisionsErr := w.Decisions(ctx)
		for _, d := range decisions {
			for _, id := range d.Runs {
				catalog = append(catalog, result.Run{ID: id})
			}
		}
		return errors.Join(err, decisionsErr)
	})
	if err != nil {
		return nil, err
	}
	byID := map[string]result.Run{}
	catalog = slices.DeleteFunc(catalog, func(run result.Run) bool {
		_, listed := byID[run.ID]
		if !listed {
			byID[run.ID] = run
		}
		return listed
	})
	for _, id := range ids {
		if id, err = FindRun(catalog, id); err != nil {
			return nil, errors.Join(err, s.fleet.down)
		}
		if run, first := byID[id]; first {
			doomed = append(doomed, run)
			delete(byID, id)
		}
	}
	return doomed, nil
}

// Delete takes runs out of the warehouse and the store for good.
func (s *Storage) Delete(ctx context.Context, runs []result.Run, reason string) error {
	if !s.Writable || s.place.CI.FromFork {
		return s.refuseFork()
	}
	d := result.Decision{Time: time.Now(), Author: s.place.Author(ctx), Reason: reason}
	for _, run := range runs {
		d.Runs = append(d.Runs, run.ID)
	}
	deleted, err := warehouse.Delete(ctx, s.Path, d)
	for _, backup := range deleted.Backups {
		s.log.Printf("Removed the backup %s, which held what is deleted.", s.folder.Shown(backup))
	}
	if err != nil {
		return err
	}
	s.log.Printf("Deleted %s and %s from %s.", display.Count(len(runs), "run", "runs"), display.Count(deleted.Verdicts, "verdict", "verdicts"), s)
	link, err := s.link()
	if link == nil {
		return err
	}
	if _, err = link.Upload(ctx, warehouse.UploadOptions{MustExist: true}); err == nil {
		err = link.Scrub(ctx, deleted.Since)
	}
	if err != nil {
		return fmt.Errorf("%w\nThe store may still hold what is deleted here: once that is mended, delete the same ids again", err)
	}
	s.log.Printf("They are gone from the store too, but for what later verdicts quote. Other runners drop their copies when they next use it.")
	return nil
}
