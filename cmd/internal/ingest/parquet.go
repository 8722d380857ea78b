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
func (rd *Reader) ingestExport(ctx context.Context, paths []string) (handled bool, err error) {
	i := slices.IndexFunc(paths, func(path string) bool {
		return warehouse.IsExport(rd.folder.Abs(path)) || strings.HasSuffix(path, ".parquet") && strings.Contains(filepath.ToSlash(rd.folder.Abs(path)), "/testbed=")
	})
	switch {
	case i < 0:
		return false, nil
	case len(paths) > 1 || !warehouse.IsExport(rd.folder.Abs(paths[i])):
		return true, fmt.Errorf("%s belongs to a Parquet export: ingest the folder that holds v1, and nothing beside it", paths[i])
	case rd.place.UnderReview():
		return true, errors.New("an export holds mainline runs and decisions, which a pull request cannot add: ingest it on the main branch")
	case rd.place.Given.Commit+rd.place.Given.Branch+rd.place.Given.Testbed+rd.place.Given.Suite != "" || rd.place.Given.Role != "" || !rd.place.Given.Time.IsZero():
		rd.log.Warn(errors.New("an export's runs stay as they are: the commit, branch, testbed, suite, role and time that were given are not used"))
	}
	if err := project.PrepareFolder(rd.storage.Path); err != nil {
		return true, err
	}
	added, err := warehouse.Import(ctx, rd.storage.Path, rd.folder.Abs(paths[0]))
	switch {
	case err != nil:
		return true, fmt.Errorf("%s: %w\nNothing was stored", paths[0], err)
	case added == warehouse.Tally{}:
		rd.log.Printf("Nothing changed: %s already holds all of %s.", rd.storage, paths[0])
	default:
		rd.log.Printf("Stored %s in %s.", project.Describe(added), rd.storage)
	}
	if added.Restored > 0 {
		rd.log.Printf("Restored the raw values of %s.", display.Count(added.Restored, "run", "runs"))
	}
	rd.storage.Share(ctx)
	return true, nil
}
