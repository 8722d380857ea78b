package jobs

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gatehouse/internal/spelling"
	"gatehouse/warehouse"
)

// ExportParquet writes the whole warehouse into a new folder. With a store, it fetches everything first.
func (p *Project) ExportParquet(ctx context.Context, folder string) error {
	if err := p.FetchAll(ctx); err != nil {
		return err
	}
	if err := p.readHere(ctx, func(*warehouse.Warehouse) error { return nil }); err != nil {
		return err
	}
	written, err := warehouse.Export(ctx, p.Warehouse(), p.abs(folder))
	if err == nil {
		p.logf("Exported %s to %s.", describe(written), folder)
	}
	return err
}

// ingestExport takes the paths if they name a Parquet export.
func (p *Project) ingestExport(ctx context.Context, paths []string) (handled bool, err error) {
	i := slices.IndexFunc(paths, func(path string) bool {
		return warehouse.IsExport(p.abs(path)) || strings.HasSuffix(path, ".parquet") && strings.Contains(filepath.ToSlash(p.abs(path)), "/testbed=")
	})
	switch {
	case i < 0:
		return false, nil
	case len(paths) > 1 || !warehouse.IsExport(p.abs(paths[i])):
		return true, fmt.Errorf("%s belongs to a Parquet export: ingest the folder that holds v1, and nothing beside it", paths[i])
	case p.underReview():
		return true, errors.New("an export holds mainline runs and decisions, which a pull request cannot add: ingest it on the main branch")
	case p.Commit+p.Branch+p.Testbed+p.Suite != "" || p.Role != "" || !p.Time.IsZero():
		p.warn(errors.New("an export's runs stay as they are: the commit, branch, testbed, suite, role and time that were given are not used"))
	}
	if err := p.prepareFolder(p.Warehouse()); err != nil {
		return true, err
	}
	added, err := warehouse.Import(ctx, p.Warehouse(), p.abs(paths[0]))
	switch {
	case err != nil:
		return true, fmt.Errorf("%s: %w\nNothing was stored", paths[0], err)
	case added == warehouse.Tally{}:
		p.logf("Nothing changed: %s already holds all of %s.", p.shown(p.Warehouse()), paths[0])
	default:
		p.logf("Stored %s in %s.", describe(added), p.shown(p.Warehouse()))
	}
	if added.Restored > 0 {
		p.logf("Restored the raw values of %s.", spelling.Count(added.Restored, "run", "runs"))
	}
	p.share(ctx)
	return true, nil
}

func describe(t warehouse.Tally) string {
	return fmt.Sprintf("%s, %s and %s", spelling.Count(t.Runs, "run", "runs"), spelling.Count(t.Decisions, "decision", "decisions"), spelling.Count(t.Verdicts, "verdict", "verdicts"))
}
