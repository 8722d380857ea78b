package runners

import (
	"os"
	"strconv"
	"strings"

	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

// usableMemory leaves room for a side that needs more than the other, and for peaks between readings.
const usableMemory = 0.9

// FitsTwice reports whether the host and its GPUs have the memory for two workers like
// the one that gave this run. Without telemetry it cannot tell, and says that they do.
func FitsTwice(alone result.Run) bool { return fitsTwice(alone.Conditions, containerMemory()) }

func fitsTwice(conditions []result.Condition, container float64) bool {
	known := map[signals.Key]result.Condition{}
	for _, c := range conditions {
		known[signals.Key{Source: c.Source, Signal: c.Signal}] = c
	}
	for key, used := range known {
		beside := func(signal string) (result.Condition, bool) {
			c, found := known[signals.Key{Source: key.Source, Signal: signal}]
			return c, found
		}
		switch key.Signal {
		case signals.OwnMemory:
			free, found := beside(signals.MemoryFree)
			if found && used.Max > usableMemory*free.Min || container > 0 && 2*used.Max > usableMemory*container {
				return false
			}
		case signals.GPUMemory:
			before, _ := beside(signals.GPUMemoryBefore)
			if total, found := beside(signals.GPUMemoryTotal); found && 2*used.Max-before.Min > usableMemory*total.Max {
				return false
			}
		}
	}
	return true
}

// containerMemory is the limit in bytes, or 0 where there is none.
func containerMemory() float64 {
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(path)
		if limit, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64); err == nil {
			return limit
		}
	}
	return 0
}
