package warehouse

import (
	"context"
	"database/sql"
	"encoding/json"

	"gatehouse/warehouse/result"
)

const headerColumns = `id, coalesce(suite, ''), coalesce(commit, ''), coalesce(branch, ''), coalesce(stated_time, loaded_at) AS time,
	testbed, role, coalesce(pull_request, 0), coalesce(job, ''), coalesce(attempt, 0), coalesce(host, ''), to_json(devices)::VARCHAR`

// headers reads headerColumns. Runs on one machine share one list of devices.
type headers map[string][]result.Device

func (h headers) scan(rows *sql.Rows, more ...any) (run result.Run, err error) {
	var encoded string
	err = rows.Scan(append([]any{&run.ID, &run.Suite, &run.Commit, &run.Branch, &run.Time, &run.Testbed, &run.Role,
		&run.PullRequest, &run.Job, &run.Attempt, &run.Host, &encoded}, more...)...)
	if run.Devices = h[encoded]; err == nil && run.Devices == nil && encoded != "[]" {
		err = json.Unmarshal([]byte(encoded), &run.Devices)
		h[encoded] = run.Devices
	}
	return run, err
}

const withUnfetched = `(FROM storage.runs UNION ALL BY NAME
	(SELECT s.* FROM storage.store_runs s JOIN storage.store_batches ON hash = batch
	WHERE folder IN (SELECT unnest(?::VARCHAR[])) AND id NOT IN (SELECT id FROM storage.runs UNION ALL FROM storage.pruned)
	QUALIFY row_number() OVER (PARTITION BY id ORDER BY loaded_at, digest) = 1))`

// Catalog lists every stored run, oldest first, without its results,
// environment and conditions. A run that stated no time has the time of its loading.
func (w *Warehouse) Catalog(ctx context.Context) (runs []result.Run, err error) {
	source, args := "storage.runs", []any(nil)
	if w.link != nil && len(w.link.followed) > 0 {
		source, args = withUnfetched, []any{w.link.followed}
	}
	h := headers{}
	// Not by key, which depends on the order in which this runner fetched them.
	err = w.db.Each(ctx, func(rows *sql.Rows) error {
		run, err := h.scan(rows)
		runs = append(runs, run)
		return err
	}, "SELECT "+headerColumns+" FROM "+source+" ORDER BY time, loaded_at, id", args...)
	return runs, err
}
