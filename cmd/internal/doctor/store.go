package doctor

import (
	"context"
	"fmt"
	"time"

	"gatehouse/internal/display"
	"gatehouse/runners/host"
	"gatehouse/warehouse"
)

// Past this skew, a run's time can put it on the wrong side of another's.
const mostSkew = 2 * time.Minute

// examineStore also reports whether jobs could read the store, if there is one.
func examineStore(ctx context.Context, address string) (found host.Findings, usable bool) {
	add := func(subject, state, detail, fix string) {
		found = append(found, host.Finding{Topic: host.Store, Subject: subject, State: state, Detail: detail, Fix: fix})
	}
	if address == "" {
		add("store", host.OK, "none is named, so this runner keeps a history of its own", "")
		return found, true
	}
	health, err := warehouse.ExamineStore(ctx, address)
	switch {
	case err != nil:
		add("reading", host.Absent, err.Error(), "")
		return found, false
	case !health.Started:
		add("reading", host.Warning, "nothing has ever been stored at "+address, "check the address, or start it with `gatehouse sync` or a job on main")
		return found, true
	}
	add("reading", host.OK, fmt.Sprintf("%s has runs of %s", address, display.Count(health.Testbeds, "testbed", "testbeds")), "")
	if health.Unwritable != nil {
		add("writing", host.Warning, health.Unwritable.Error(), "unless this runner is for forks, let it write: until then its results wait on its disk")
	} else {
		add("writing", host.OK, "uploads are accepted", "")
	}
	if skew := health.Ahead.Abs(); skew > mostSkew {
		add("clock", host.Warning, fmt.Sprintf("this machine's is %s from the store's", skew.Round(time.Second)), "keep both set with NTP")
	}
	return found, true
}
