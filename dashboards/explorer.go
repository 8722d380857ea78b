package dashboards

import (
	"context"
	"net/http"

	"gatehouse/dashboards/internal/explorer"
	"gatehouse/dashboards/internal/page"
)

// Explorer serves pages about all of the warehouse at path, which need not exist
// yet. It opens the file read-only, and only for the moments of a read. Its
// addresses are relative, so http.StripPrefix can put it under any path.
func Explorer(path string) http.Handler {
	return explorer.Handler(path, page.EmbeddedBundle("explorer"))
}

// WriteSite writes the Explorer of the warehouse at path as static files, and
// counts the runs in it. It replaces an earlier site in dir, and leaves other files alone.
func WriteSite(ctx context.Context, path, dir string) (runs int, err error) {
	return explorer.WriteSite(ctx, path, dir, page.EmbeddedBundle("explorer"))
}
