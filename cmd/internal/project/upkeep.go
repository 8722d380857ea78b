package project

import (
	"context"
	"errors"

	"github.com/dustin/go-humanize"

	"gatehouse/internal/display"
	"gatehouse/warehouse"
)

// ownLink is the link of a command that is there to change the store.
func (p *Project) ownLink() (*warehouse.Link, error) {
	if p.Event.FromFork {
		return nil, errors.New("a fork's job may read the store but not write to it: use `gatehouse ci` or `gatehouse gate`")
	}
	link, err := p.link()
	if link == nil && err == nil {
		err = errors.New("there is no store: name one with --store, GATEHOUSE_STORE, or \"store\" in the base branch's gatehouse.yaml")
	}
	return link, err
}

// Sync exchanges everything with the store.
func (p *Project) Sync(ctx context.Context, options warehouse.SyncOptions) error {
	link, err := p.ownLink()
	if err != nil {
		return err
	}
	if p.Testbed != "" {
		options.Testbeds = []string{p.Testbed}
	}
	fetched, sent, err := link.Sync(ctx, options)
	p.announce(link)
	switch {
	case err != nil && fetched == warehouse.Tally{} && sent == warehouse.Tally{}:
	case options.FetchOnly:
		p.Logf("Fetched %s.", Describe(fetched))
	default:
		p.Logf("Fetched %s. Uploaded %s.", Describe(fetched), Describe(sent))
	}
	return err
}

// Upload sends what is waiting, and fetches nothing. With compact it then merges the store's small files.
func (p *Project) Upload(ctx context.Context, compact bool) error {
	link, err := p.ownLink()
	if err != nil {
		return err
	}
	sent, err := link.Upload(ctx, warehouse.UploadOptions{})
	p.announce(link)
	if err != nil {
		return err
	}
	p.Logf("Uploaded %s.", Describe(sent))
	if !compact {
		return nil
	}
	written, deleted, err := link.Compact(ctx)
	if err == nil {
		p.Logf("Compaction wrote %s and deleted %d.", display.Count(written, "file", "files"), deleted)
	}
	return err
}

// Prune deletes old raw data from the warehouse, and leaves the store as it is.
func (p *Project) Prune(ctx context.Context, keep warehouse.Retention) error {
	if !p.StoresResults() {
		return p.refuseFork()
	}
	keep.UntilShared = p.StoreAddress() != ""
	pruned, err := warehouse.Prune(ctx, p.Warehouse(), keep)
	if err != nil {
		return p.ExplainAbsence(err)
	}
	verb := "Deleted"
	if keep.DryRun {
		verb = "Would delete"
	}
	p.Logf("%s the samples of %s, the telemetry of %s, and %s of pull requests.", verb,
		display.Count(pruned.Samples, "run", "runs"), display.Count(pruned.Telemetry, "run", "runs"), display.Count(pruned.Runs, "whole run", "whole runs"))
	if pruned.BytesAfter != pruned.BytesBefore {
		p.Logf("%s went from %s to %s.", p.Shown(p.Warehouse()), humanize.IBytes(uint64(pruned.BytesBefore)), humanize.IBytes(uint64(pruned.BytesAfter)))
	}
	if pruned.Spared > 0 {
		p.Logf("Left alone, until `gatehouse sync` has uploaded them: %s.", display.Count(pruned.Spared, "run", "runs"))
	}
	return nil
}

// ExportParquet writes the whole warehouse into a new folder. With a store, it fetches everything first.
func (p *Project) ExportParquet(ctx context.Context, folder string) error {
	if err := p.FetchAll(ctx); err != nil {
		return err
	}
	if err := p.ReadHere(ctx, func(*warehouse.Warehouse) error { return nil }); err != nil {
		return err
	}
	written, err := warehouse.Export(ctx, p.Warehouse(), p.Abs(folder))
	if err == nil {
		p.Logf("Exported %s to %s.", Describe(written), folder)
	}
	return err
}
