package telemetry

import (
	"path/filepath"
	"slices"
	"strings"
)

// quota is the nearest cgroup that limits this process's CPU time.
type quota struct {
	folder string // empty if there is none
}

type groupUse struct{ periods, throttled, seconds float64 }

func findQuota(root string) quota {
	for line := range strings.Lines(text(root, "proc/self/cgroup")) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || fields[1] != "" && !slices.Contains(strings.Split(fields[1], ","), "cpu") {
			continue
		}
		// In a container the mount may itself be the group, whose path is then not under it.
		for group := filepath.Join("/", fields[2]); ; group = filepath.Dir(group) {
			folder := filepath.Join(root, "sys/fs/cgroup", fields[1], group)
			limit := text(folder, "cpu.max")
			if _, limited := number(folder, "cpu.cfs_quota_us"); limited || limit != "" && !strings.HasPrefix(limit, "max") {
				return quota{folder}
			}
			if group == "/" {
				break
			}
		}
	}
	return quota{}
}

func (q quota) read() groupUse {
	if q.folder == "" {
		return groupUse{}
	}
	stat := text(q.folder, "cpu.stat")
	periods, _ := entry(stat, "nr_periods")
	throttled, _ := entry(stat, "nr_throttled")
	microseconds, found := entry(stat, "usage_usec")
	if !found {
		nanoseconds, _ := number(q.folder, "cpuacct.usage")
		microseconds = nanoseconds / 1000
	}
	return groupUse{float64(periods), float64(throttled), float64(microseconds) / 1e6}
}
