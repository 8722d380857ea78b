package gatetest

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"strings"
	"testing"

	"gatehouse/gate"
)

// Version1 is a verdict on made-up runs, with every field of version 1. Users keep
// such files, so it is never edited: a later version gets a file of its own.
//
//go:embed testdata/verdict-v1.json
var Version1 []byte

// ReadVersion1 decodes Version1, and fails the test if a field has lost its place.
func ReadVersion1(t testing.TB) *gate.Verdict {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(Version1))
	decoder.DisallowUnknownFields()
	var v gate.Verdict
	if err := decoder.Decode(&v); err != nil {
		t.Fatalf("a verdict of version 1 can no longer be read: %v", err)
	}
	return &v
}

// CheckShowsVersion1 fails the test if the text of an output lacks a fact of Version1.
func CheckShowsVersion1(t testing.TB, text string) {
	t.Helper()
	for _, fact := range []string{
		"1 failure and 3 regressions", "report only", "example", "ac9231d", "by time", "same runner", "1m36s",
		"train/large", "out of memory", "nccl/all_reduce", "1 → 1.3 ms", "470 → 361 GB/s", "+30%", "(+29 to +32)",
		"train/step", "412 → 469 ms", "data/load", "Muted by ops", "ops/gelu", "io/read", "The disk was being checked",
		"ops/softmax", "−11%", "ops/fused", "3 unchanged", "2.27.5 to 2.28.3", "11.2 GiB", "since a42c6cf", "none of its paths changed",
	} {
		if !strings.Contains(text, fact) {
			t.Errorf("%q is not shown", fact)
		}
	}
}
