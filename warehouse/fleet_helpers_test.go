package warehouse_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"gatehouse/warehouse"
	"gatehouse/warehouse/internal/objects"
	"gatehouse/warehouse/result"
)

// spy notes the requests to a store, and can shift its clock or step in before one.
type spy struct {
	objects.Store
	mu       sync.Mutex
	requests []string
	ahead    time.Duration
	before   func(request string) error
}

func (s *spy) saw(request string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	if s.before == nil {
		return nil
	}
	return s.before(request)
}

// once steps in before the first request that starts so.
func (s *spy) once(start string, step func() error) {
	s.before = func(request string) error {
		if !strings.HasPrefix(request, start) {
			return nil
		}
		s.before = nil
		return step()
	}
}

func (s *spy) count(start string) (n int) {
	for _, request := range s.requests {
		if strings.HasPrefix(request, start) {
			n++
		}
	}
	return n
}

func (s *spy) List(ctx context.Context, folder, after string) ([]objects.Object, error) {
	if err := s.saw("list " + folder); err != nil {
		return nil, err
	}
	listed, err := s.Store.List(ctx, folder, after)
	for _, object := range listed {
		s.requests = append(s.requests, "listed "+object.Key)
	}
	return listed, err
}

func (s *spy) Get(ctx context.Context, key, file string) error {
	if err := s.saw("get " + key); err != nil {
		return err
	}
	return s.Store.Get(ctx, key, file)
}

func (s *spy) Put(ctx context.Context, key, file string) error {
	if err := s.saw("put " + key); err != nil {
		return err
	}
	return s.Store.Put(ctx, key, file)
}

func (s *spy) Delete(ctx context.Context, key string) error {
	if err := s.saw("delete " + key); err != nil {
		return err
	}
	return s.Store.Delete(ctx, key)
}

func (s *spy) Now(ctx context.Context) (time.Time, error) {
	now, err := s.Store.Now(ctx)
	return now.Add(s.ahead), err
}

// runner is one machine of a fleet.
type runner struct {
	*warehouse.Link
	*spy
	t        *testing.T
	path     string
	warnings []string
}

func newRunner(t *testing.T, address string) *runner {
	r := &runner{t: t, path: filepath.Join(t.TempDir(), "it's [1]", "w.duckdb")}
	r.connect(address)
	return r
}

func (r *runner) connect(address string) {
	r.Link = must(warehouse.NewLink(r.path, address, func(warning error) { r.warnings = append(r.warnings, warning.Error()) }))
	r.spy = &spy{Store: *r.Backend()}
	*r.Backend() = r.spy
}

func (r *runner) write(work func(*warehouse.Warehouse)) {
	w := must(warehouse.Open(r.t.Context(), r.path))
	defer w.Close()
	work(w)
}

func (r *runner) store(runs ...result.Run) {
	r.write(func(w *warehouse.Warehouse) { must(w.Store(r.t.Context(), runs...)) })
}

// publish uploads a batch for each id.
func (r *runner) publish(ids ...string) {
	for _, id := range ids {
		r.store(fullRun(id, 1))
		must(r.Upload(r.t.Context(), warehouse.UploadOptions{}))
	}
}

func (r *runner) sync() (fetched, sent warehouse.Tally) {
	fetched, sent, err := r.Sync(r.t.Context(), warehouse.SyncOptions{})
	must(0, err)
	return fetched, sent
}

func (r *runner) compact() (written, deleted int) {
	written, deleted, err := r.Compact(r.t.Context())
	must(0, err)
	return written, deleted
}

// holds checks that the warehouse has just these runs, each whole and once.
func (r *runner) holds(ids string) {
	r.t.Helper()
	n := len(strings.Fields(ids))
	expect(r.t, answer(r.t, r.path, `SELECT (SELECT list(run ORDER BY run) FROM runs), (SELECT count(*) FROM results), (SELECT count(*) FROM samples),
		(SELECT count(*) FROM curves), (SELECT count(*) FROM telemetry), (SELECT count(*) FROM conditions)`), fmt.Sprintf("[[[%s] %d %d %d %d %[5]d]]", ids, 3*n, 3*n, 2*n, n))
}

func (r *runner) keys(folder string) (keys []string) {
	for _, object := range must(r.Store.List(r.t.Context(), folder, "")) {
		keys = append(keys, object.Key)
	}
	return keys
}

func (r *runner) overwrite(key, content string) {
	file := filepath.Join(r.t.TempDir(), "content")
	must(0, os.WriteFile(file, []byte(content), 0o666))
	must(0, r.Store.Put(r.t.Context(), key, file))
}

func answer(t *testing.T, path, query string) string {
	return fmt.Sprint(must(warehouse.Query(t.Context(), path, query)).Rows)
}

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %.2000v\nwant %.2000v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// everything is all that people can see of a warehouse.
func everything(t *testing.T, path string) string {
	var views []string
	for _, view := range []string{"runs", "results", "samples", "warmup_samples", "curves", "telemetry", "conditions", "decisions", "verdicts"} {
		views = append(views, fmt.Sprintf("(SELECT list(v::VARCHAR ORDER BY v::VARCHAR) FROM %s v)", view))
	}
	return answer(t, path, "SELECT "+strings.Join(views, ", "))
}
