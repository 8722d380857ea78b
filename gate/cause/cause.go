// Package cause suggests why a run differs from its baseline.
package cause

// Cause is one likely explanation of a regression.
type Cause struct {
	Kind     string `json:"kind"`     // "environment" or "machine"
	Summary  string `json:"summary"`  // a few words: "the software beneath changed"
	Evidence string `json:"evidence"` // a sentence: "nccl went from 2.27.5 to 2.28.3."
	Next     string `json:"next"`     // what to try
}
