package display_test

import (
	"math"
	"testing"

	"gatehouse/internal/display"
)

func TestFiguresShareAPrefixWhereTheyCan(t *testing.T) {
	for want, pair := range map[string][2]*float64{
		"412 → 468 ms":    {new(0.412), new(0.468)},
		"412 µs → 468 ms": {new(412e-6), new(0.468)},
		"412 ms → none":   {new(0.412), new(math.NaN())},
		"468 ms":          {nil, new(0.468)},
		"":                {new(math.Inf(1)), nil},
	} {
		if got := display.Figures(pair[0], pair[1], "s", display.Clean); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	const prose = "nccl went from 2.27.5 to 2.28.3 (on 8×H100), so it's 5% slower."
	if got := display.Prose(prose); got != prose {
		t.Errorf("got %s", got)
	}
	if got := display.Clean("at::native::add<float>"); got != "at::native::add<float>" {
		t.Errorf("got %s", got)
	}
}

func TestAQuotedCommandStaysOneCodeSpan(t *testing.T) {
	for text, want := range map[string]string{
		"Run `gatehouse ci --paired`, or `doctor`.": "Run `gatehouse ci --paired`, or `doctor`.",
		"@all `a b` #1":  "`@all` `a b` `#1`",
		"`a`@all and `b": "`` `a`@all `` and `` `b ``",
	} {
		if got := display.Prose(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
