package verdicts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Illustrate adds to a verdict what only its report needs: where its commits are on the web, and main's samples.
func Illustrate(ctx context.Context, log project.Log, storage *project.Storage, v *gate.Verdict, webAddress string) {
	v.Repository = cmp.Or(v.Repository, webAddress)
	read := storage.ReadHere
	if v.Outcome.Red() {
		read = storage.Read // raw samples are worth fetching from a store only when someone will look
	}
	err := v.AddSamples(func(ids []string) (runs []result.Run, err error) {
		err = read(ctx, func(w *warehouse.Warehouse) error {
			runs, err = w.Runs(ctx, ids...)
			return err
		})
		return runs, err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		log.Warn(fmt.Errorf("the report lacks main's samples: %w", err))
	}
}
