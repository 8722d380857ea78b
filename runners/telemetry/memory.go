package telemetry

import (
	"os"
	"path/filepath"

	"github.com/prometheus/procfs"

	"gatehouse/warehouse/result/signals"
)

var pressures = map[string]string{"cpu": signals.CPUPressure, "memory": signals.MemoryPressure, "io": signals.IOPressure}

// readMemory reads the host's memory, and the time that its tasks were stalled.
func readMemory(root string, l *log) {
	proc, err := procfs.NewFS(filepath.Join(root, "proc"))
	if err != nil {
		return
	}
	for resource, signal := range pressures {
		if stalls, err := proc.PSIStatsForResource(resource); err == nil && stalls.Some != nil {
			l.rate(signals.Host, signal, 1e-6, stalls.Some.Total)
		}
	}
	if memory, err := proc.Meminfo(); err == nil && memory.MemAvailableBytes != nil {
		l.gauge(signals.Host, signals.MemoryFree, float64(*memory.MemAvailableBytes))
	}
	events, _ := os.ReadFile(filepath.Join(root, "proc/vmstat"))
	if in, found := entry(string(events), "pswpin"); found {
		out, _ := entry(string(events), "pswpout")
		l.rate(signals.Host, signals.Swapping, 1, in, out)
	}
}
