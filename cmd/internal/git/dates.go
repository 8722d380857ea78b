package git

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Dated is a commit's full id, and when it was committed.
type Dated struct {
	ID   string
	Time time.Time
}

// Dates returns the commits that git knows among these names. A nil Repo knows none.
func (r *Repo) Dates(ctx context.Context, names []string) (map[string]Dated, error) {
	if r == nil {
		return nil, nil
	}
	full, err := r.resolve(ctx, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !fixedName.MatchString(name) }))
	if err != nil || len(full) == 0 {
		return nil, err
	}
	listed, err := r.pipe(ctx, strings.Join(slices.Collect(maps.Values(full)), "\n")+"\n", "rev-list", "--no-walk", "--timestamp", "--stdin")
	times, dated := map[string]time.Time{}, map[string]Dated{}
	for line := range strings.Lines(listed) {
		written, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		seconds, _ := strconv.ParseInt(written, 10, 64)
		times[id] = time.Unix(seconds, 0).UTC()
	}
	for name, id := range full {
		dated[name] = Dated{id, times[id]}
	}
	return dated, err
}
