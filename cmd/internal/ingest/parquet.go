package ingest

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gatehouse/cmd/internal/project"
	"gatehouse/internal/display"
	"gatehouse/warehouse"
)

// ingestExport takes the paths if they name a Parquet export.
func ingestExport(ctx context.Context, p *project.Project, paths []string) (handled bool, err error) {
	i := slices.IndexFunc(paths, func(path string) bool {
		return warehouse.IsExport(p.Abs(path)) || strings.HasSuffix(path, ".parquet") && strings.Contains(filepath.ToSlash(p.Abs(path)), "/testbed=")
	})
	switch {
	case i < 0:
		return false, nil
	case len(paths) > 1 || !warehouse.IsExport(p.Abs(paths[i])):
		return true, fmt.Errorf("%s belongs to a Parquet export: ingest the folder that holds v1, and nothing beside it", paths[i])
	case p.UnderReview():
		return true, errors.New("an export holds mainline runs and decisions, which a pull request cannot add: ingest it on the main branch")
	case p.Commit+p.Branch+p.Testbed+p.Suite != "" || p.Role != "" || !p.Time.IsZero():
		p.Warn(errors.New("an export's runs stay as they are: the commit, branch, testbed, suite, role and time that were given are not used"))
	}
	if err := p.PrepareFolder(p.Warehouse()); err != nil {
		return true, err
	}
	added, err := warehouse.Import(ctx, p.Warehouse(), p.Abs(paths[0]))
	switch {
	case err != nil:
		return true, fmt.Errorf("%s: %w\nNothing was stored", paths[0], err)
	case added == warehouse.Tally{}:
		p.Logf("Nothing changed: %s already holds all of %s.", p.Shown(p.Warehouse()), paths[0])
	default:
		p.Logf("Stored %s in %s.", project.Describe(added), p.Shown(p.Warehouse()))
	}
	if added.Restored > 0 {
		p.Logf("Restored the raw values of %s.", display.Count(added.Restored, "run", "runs"))
	}
	p.Share(ctx)
	return true, nil
}
