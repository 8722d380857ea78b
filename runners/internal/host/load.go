package host

import (
	"time"

	"github.com/prometheus/procfs"

	"gatehouse/warehouse/result"
)

// Watch reads the CPU counters under a proc file system until stop is called,
// which returns the readings, timed from start. There are none where the
// counters cannot be read.
func Watch(procRoot string, start time.Time) (stop func() []result.Reading) {
	last, err := cpuTimes(procRoot)
	if err != nil {
		return func() []result.Reading { return nil }
	}
	var readings []result.Reading
	read := func() {
		now, err := cpuTimes(procRoot)
		if err != nil {
			return
		}
		if ratios := loadBetween(last, now, time.Since(start)); ratios != nil {
			readings, last = append(readings, ratios...), now
		}
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			// The pause grows, so that an hour yields under a hundred readings a signal.
			case <-time.After(max(time.Second, time.Since(start)/10)):
				read()
			case <-stopping:
				read()
				return
			}
		}
	}()
	return func() []result.Reading {
		close(stopping)
		<-stopped
		return readings
	}
}

func cpuTimes(procRoot string) (procfs.CPUStat, error) {
	proc, err := procfs.NewFS(procRoot)
	if err != nil {
		return procfs.CPUStat{}, err
	}
	stat, err := proc.Stat()
	return stat.CPUTotal, err
}

// The kernel counts in hundredths of a second: over less CPU time than this,
// a single tick of steal would look like a disturbance.
const shortestSpan = 0.5

func loadBetween(before, after procfs.CPUStat, at time.Duration) []result.Reading {
	working := func(t procfs.CPUStat) float64 { return t.User + t.Nice + t.System + t.IRQ + t.SoftIRQ }
	busy, steal := working(after)-working(before), after.Steal-before.Steal
	idle := max(0, after.Idle+after.Iowait-before.Idle-before.Iowait)
	total := busy + steal + idle
	if total < shortestSpan || busy < 0 || steal < 0 {
		return nil
	}
	return []result.Reading{
		{Seconds: at.Seconds(), Source: "host", Signal: "cpu_busy_ratio", Value: busy / total},
		{Seconds: at.Seconds(), Source: "host", Signal: "cpu_steal_ratio", Value: steal / total},
	}
}
