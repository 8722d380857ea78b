// Package ingest finds and reads the files of other tools' results, and stores them.
package ingest

import (
	"context"
	"fmt"

	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse/result"
)

// Store stores the runs in these files, all of them or none.
func Store(ctx context.Context, p *project.Project, paths []string) error {
	if handled, err := ingestExport(ctx, p, paths); handled {
		return err
	}
	var spooled []source
	defer func() { closeSpools(spooled) }()
	sources, err := readSourcesWith(ctx, p, paths, func(s *source) ([]result.Run, error) {
		defer func() { spooled = append(spooled, *s) }()
		return spoolSource(ctx, p, s)
	})
	if err != nil {
		return fmt.Errorf("%w\nNothing was stored", err)
	}
	warnOfArchive(p, sources)
	found := p.ReceiptFor()
	added, err := storeSources(ctx, p, sources, found)
	if err != nil {
		return err
	}
	p.LogReceipt(found, added)
	return nil
}
