// Package cause works out why a series is slower or has failed. It is pure.
//
// gate.Judge hands [Find] the [Evidence], and gets each likely [Cause] from telemetry
// (telemetry.go), from what changed around the code (environment.go), and from which
// series slowed down together (pattern.go). docs/method.md lists the causes.
package cause

import (
	"gatehouse/baselines"
	"gatehouse/warehouse/result"
)

// Cause is one likely explanation of a slowdown or a failure.
type Cause struct {
	// Kind is "code", "environment", "machine", "gpu", "network" or "pattern".
	Kind     string `json:"kind"`
	Code     string `json:"code,omitempty"` // stable, for programs: "packet_loss"
	Summary  string `json:"summary"`        // a few words: "packet loss on eth1"
	Evidence string `json:"evidence"`       // a sentence: "nccl went from 2.27.5 to 2.28.3."
	Next     string `json:"next"`           // what to try

	// Series is the one that it was worked out for: the worst of those like it in its suite.
	Series result.Series `json:"series,omitzero"`
	// Figures and Changes are the evidence as data.
	Figures []Figure                      `json:"figures,omitempty"`
	Changes []baselines.EnvironmentChange `json:"changes,omitempty"`
}

// Figure is a number that speaks for a cause.
type Figure struct {
	Source   string   `json:"source"` // "host", "gpu0", "eth1", "rank3", or a group of series
	Signal   string   `json:"signal"` // ends in its unit
	Label    string   `json:"label"`
	Value    float64  `json:"value"`
	Baseline *float64 `json:"baseline"` // nil where the baseline has none
}
