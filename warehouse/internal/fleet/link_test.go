package fleet

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatehouse/warehouse/internal/objects"
)

func newLink(t *testing.T, folder string) *Link {
	t.Helper()
	store, err := objects.Open(folder)
	if err != nil {
		t.Fatal(err)
	}
	return &Link{Path: filepath.Join(t.TempDir(), "w.duckdb"), Address: folder, Store: store, Warn: func(err error) { t.Error(err) }}
}

func TestOnlyStartingMakesAStore(t *testing.T) {
	l := newLink(t, t.TempDir())
	if _, err := l.connect(t.Context(), toWrite); !errors.Is(err, ErrNotStarted) || !errors.Is(err, ErrUnavailable) {
		t.Errorf("an empty folder gives %v", err)
	}
	if err := l.Start(t.Context()); err != nil || !l.Started {
		t.Fatalf("started is %v: %v", l.Started, err)
	}
	second := newLink(t, l.Address)
	if err := second.Start(t.Context()); err != nil || second.Started {
		t.Errorf("for a second runner, started is %v: %v", second.Started, err)
	}
}

func TestAStoreThatIsEmptiedOrNewerIsRefused(t *testing.T) {
	for want, change := range map[string]func(folder string) error{
		"it is empty, and was not before": func(folder string) error { return errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o777)) },
		"upgrade gatehouse":               func(folder string) error { return os.Mkdir(filepath.Join(folder, "v99"), 0o777) },
	} {
		l := newLink(t, t.TempDir())
		if err := errors.Join(l.Start(t.Context()), change(l.Address)); err != nil {
			t.Fatal(err)
		}
		if _, err := l.Refresh(t.Context(), nil); !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
