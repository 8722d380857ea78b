package display_test

import (
	"testing"

	"gatehouse/internal/display"
)

func TestFormat(t *testing.T) {
	for want, got := range map[string]string{
		"412 ms": display.Value(0.4123, "s"), "1 s": display.Value(0.9999, "s"), "64 MiB": display.Value(64<<20, "B"), "0 B": display.Value(0, "B"),
		"468 GB/s": display.Value(468e9, "B/s"), "21304 tokens/s": display.Value(21304.4, "tokens/s"), "-2.5 µs/op": display.Value(-2.5e-6, "s/op"),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
