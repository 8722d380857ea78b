package config

import (
	"time"

	"gatehouse/runners"
)

// Watching are the keys that set the collection of telemetry.
type Watching struct {
	Telemetry      *bool    `yaml:"telemetry"`
	SampleInterval Duration `yaml:"sample_interval"`
}

// Watch returns the settings as the runners take them.
func (w Watching) Watch() runners.Telemetry {
	return runners.Telemetry{Off: w.Telemetry != nil && !*w.Telemetry, Interval: time.Duration(w.SampleInterval), AdoptOrphans: true}
}
