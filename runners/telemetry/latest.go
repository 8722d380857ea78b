package telemetry

import (
	"gatehouse/warehouse/result"
)

// Latest returns the newest reading of each signal. It may be called at any time, from any goroutine.
func (w *Watcher) Latest() (readings []result.Reading) {
	w.log.mutex.Lock()
	defer w.log.mutex.Unlock()
	for key, t := range w.log.tracks {
		readings = append(readings, t.points[max(len(t.points)-1, 0):].Readings(key)...)
	}
	return readings
}
