// Package stats holds the robust estimators that baselines, verdicts and the
// stopping rule rest on. It works on plain numbers, and knows nothing of runs or units.
package stats
