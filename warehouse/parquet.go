package warehouse

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gatehouse/internal/durable"
	"gatehouse/warehouse/internal/batch"
	"gatehouse/warehouse/internal/fleet"
	"gatehouse/warehouse/internal/objects"
)

func linkToFolder(path, folder string) *fleet.Link {
	return &fleet.Link{Path: path, Address: folder, Store: objects.Folder(folder), Warn: func(error) {}}
}

const draftPrefix = ".gatehouse-unfinished-"

// Export writes the whole warehouse at path as Parquet files, laid out as in a
// store. The folder must be new or empty, and is filled all at once.
func Export(ctx context.Context, path, folder string) (Tally, error) {
	switch entries, err := os.ReadDir(folder); {
	case len(entries) == 1 && strings.HasPrefix(entries[0].Name(), draftPrefix): // of an export that was killed
		if err := os.RemoveAll(filepath.Join(folder, entries[0].Name())); err != nil {
			return Tally{}, err
		}
	case len(entries) > 0:
		return Tally{}, fmt.Errorf("%s is not empty: export to a new folder", folder)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return Tally{}, fmt.Errorf("an export is a folder: name a new one (%w)", err)
	}
	draft := filepath.Join(folder, draftPrefix+rand.Text())
	if err := os.MkdirAll(filepath.Join(draft, batch.Version), 0o777); err != nil {
		return Tally{}, err
	}
	defer os.RemoveAll(draft)
	written, err := linkToFolder(path, draft).Export(ctx, draft)
	if err == nil {
		err = durable.Rename(filepath.Join(draft, batch.Version), filepath.Join(folder, batch.Version))
	}
	return tallyOf(written), err
}

// IsExport reports whether Import takes a path: a folder that Export wrote, or one that is a store.
func IsExport(folder string) bool {
	found, _ := fs.Glob(os.DirFS(folder), "v[0-9]*/*/testbed=*")
	_, err := os.Stat(filepath.Join(folder, fleet.Index))
	return len(found) > 0 || err == nil
}

// Import adds an export to the warehouse at path, all of it or nothing, and
// counts what was new. It gives back what was pruned. A run whose id is taken gives a ConflictError.
func Import(ctx context.Context, path, folder string) (Tally, error) {
	added, taken, err := linkToFolder(path, folder).Import(ctx)
	if taken != "" {
		err = &ConflictError{Run: taken}
	}
	if err != nil {
		return Tally{}, err
	}
	_, err = batch.Erase(ctx, path)
	return tallyOf(added), err
}
