package telemetry

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestForksDoNotCountTheirParentsMemoryAgain(t *testing.T) {
	m := tree{t, t.TempDir()}
	zeros := func(n int) string { return strings.Repeat(" 0", n) }
	for _, p := range []struct{ pid, parent, flags, pages int }{
		{10, 1, 0, 5000}, // gatehouse
		{11, 10, 0, 1000},
		{12, 11, 0x40, 900},
		{13, 11, 0x40, 1030},
		{14, 11, 0, 200},
	} {
		m.write(fmt.Sprint("proc/", p.pid), "stat", fmt.Sprintf("%d (python) S %d 0 0 0 0 %d%s %d%s", p.pid, p.parent, p.flags, zeros(14), p.pages, zeros(28)))
	}
	m.link("proc/self", "10")
	f := newProcessTree(m.root)
	f.look(1)
	if f.resident != float64(1230*os.Getpagesize()) {
		t.Errorf("they hold %g pages, want 1000 + 30 + 200", f.resident/float64(os.Getpagesize()))
	}
}
