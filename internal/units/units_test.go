package units_test

import (
	"testing"

	"gatehouse/internal/units"
)

func TestFormat(t *testing.T) {
	for want, got := range map[string]string{
		"412 ms": units.Format(0.4123, "s"), "1 s": units.Format(0.9999, "s"), "64 MiB": units.Format(64<<20, "B"), "0 B": units.Format(0, "B"),
		"468 GB/s": units.Format(468e9, "B/s"), "21304 tokens/s": units.Format(21304.4, "tokens/s"), "-2.5 µs/op": units.Format(-2.5e-6, "s/op"),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
