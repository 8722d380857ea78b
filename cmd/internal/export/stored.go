package export

import (
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Runs returns the chosen runs, whole. A suite may be named by its file.
func Runs(ctx context.Context, log project.Log, settings *project.Settings, storage *project.Storage, choice Choice) (runs []result.Run, err error) {
	var names []string
	for _, name := range choice.Suites {
		suites, err := settings.FindSuite(name)
		if err != nil {
			names = append(names, name) // one that was ingested, or is gone
		}
		for _, suite := range suites {
			names = append(names, suite.Name)
		}
	}
	choice.Suites = names
	err = storage.Read(ctx, func(w *warehouse.Warehouse) error {
		catalog, err := w.Catalog(ctx)
		if err != nil {
			return err
		}
		ids, err := choice.pick(catalog)
		if err == nil {
			runs, err = w.Runs(ctx, ids...)
		}
		return err
	})
	for _, run := range runs {
		if why := run.Environment[result.PartialKey]; why != "" && !choice.All && len(choice.IDs) == 0 {
			log.Printf("The newest run of %s was %s, and lacks some cells. --run or --all takes others.", run.Suite, why)
		}
	}
	return runs, err
}

// WriteGrids writes wide tables: one if out names a file, else one for each kind of suite and of GPU.
func WriteGrids(folder project.Folder, runs []result.Run, out string) error {
	info, err := os.Stat(folder.Abs(out))
	isFile := err == nil && !info.IsDir() || err != nil && strings.EqualFold(filepath.Ext(out), ".csv")
	files := map[string][]result.Run{}
	for _, run := range runs {
		path := out
		if !isFile {
			path = filepath.Join(out, nameOf(run))
		}
		files[path] = append(files[path], run)
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if err := folder.WriteFile(path, func(w io.Writer) error { return WriteWide(w, files[path]) }); err != nil {
			return err
		}
	}
	return nil
}
