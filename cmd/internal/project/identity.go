package project

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	"gatehouse/warehouse"
)

// Author is who makes a decision.
func (p *Place) Author(ctx context.Context) string {
	return cmp.Or(os.Getenv("GITHUB_ACTOR"), p.Repo.User(ctx), os.Getenv("USER"), os.Getenv("LOGNAME"), "unknown")
}

// ReasonPlaceholder stands for a decision's reason in the commands that gatehouse prints, which may be pasted unchanged.
const ReasonPlaceholder = "WORDS"

// project is what tells this project from others in a store.
func (s *Storage) project() warehouse.Project {
	// An upload outlasts the cancellation of its job.
	ctx, v := context.Background(), variables(os.Getenv)
	own := warehouse.Project{Name: s.projectName, Remote: s.remote(ctx), Root: s.place.Repo.FirstCommit(ctx, cmp.Or(s.place.baseTip, "HEAD"))}
	own.ID = cmp.Or(v.id("github", "GITHUB_REPOSITORY_ID"), v.id("gitlab", "CI_MERGE_REQUEST_PROJECT_ID"), v.id("gitlab", "CI_PROJECT_ID"))
	return own
}

// remote is the repository's "owner/name", or empty.
func (s *Storage) remote(ctx context.Context) string {
	if s.place == nil {
		return ""
	}
	if address, err := url.Parse(s.place.Repo.WebAddress(ctx)); err == nil && address.Path != "" {
		return strings.ToLower(strings.Trim(address.Path, "/"))
	}
	return strings.ToLower(os.Getenv("GITHUB_REPOSITORY"))
}

// Ledger opens this project's ledger of a name.
func (s *Storage) Ledger(ctx context.Context, name string) (warehouse.Ledger, error) {
	return warehouse.OpenLedger(ctx, s.Path, s.Address, name, cmp.Or(s.projectName, s.remote(ctx)))
}

// tellOfProjects says once that the store is shared, since a project that is taken for another would find no history.
func (s *Storage) tellOfProjects(link *warehouse.Link) {
	switch others, mixed := link.OtherProjects(), link.MixedProjects(); {
	case s.fleet.toldOfProjects:
	case others != nil:
		s.fleet.toldOfProjects = true
		s.log.Printf("Left out what the store holds of other projects: %s. If one is this project, set \"project\" in gatehouse.yaml to its name, and run `gatehouse sync --full`.",
			strings.Join(others, ", "))
	case mixed != nil:
		s.fleet.toldOfProjects = true
		s.log.Warn(fmt.Errorf(`the store holds several projects, such as %s, and outside a repository their benchmarks are mixed: with a new warehouse, work in a checkout or set "project" in gatehouse.yaml`, strings.Join(mixed, " and ")))
	}
}
