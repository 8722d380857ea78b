package fleet

import (
	"context"
	"os"
	"time"

	"gatehouse/warehouse/internal/batch"
)

// Health is how a store looks from this machine.
type Health struct {
	Started    bool
	Testbeds   int           // that have runs
	Unwritable error         // nil too if it is not started
	Ahead      time.Duration // the store's clock, of this machine's
}

// Examine uses no warehouse. To try writing, it puts a marker again as it is.
func (l *Link) Examine(ctx context.Context) (h Health, err error) {
	r, err := l.readRoot(ctx)
	if err == nil {
		err = l.readable(r)
	}
	if h.Started = r.started(); err != nil || !h.Started {
		return h, err
	}
	testbeds, err := l.testbedsOf(ctx, batch.Runs)
	if err != nil {
		return h, err
	}
	dir, err := os.MkdirTemp("", "gatehouse-examine-")
	if err != nil {
		return h, err
	}
	defer os.RemoveAll(dir)
	h.Testbeds = len(testbeds)
	now, err := l.Store.Now(ctx)
	h.Unwritable = l.unavailable(err)
	if err == nil {
		h.Ahead = time.Until(now)
		if len(r.markers) > 0 {
			h.Unwritable = l.putMarker(ctx, r.markers[0], dir)
		}
	}
	return h, nil
}
