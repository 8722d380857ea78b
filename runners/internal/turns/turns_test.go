package turns

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"gatehouse/native/bench"
)

// play runs two sides without processes, and notes each round as its side's letter and its case. A warm-up has a dot
// before it. A case "x!" is x, where the workers die in their second sample, and "x?" is x, given up at that point.
func play(t *testing.T, o Options, cases ...string) (log string, met bool) {
	pair := New(o)
	var mutex sync.Mutex
	var rounds []string
	var sides sync.WaitGroup
	for i, s := range pair.Sides {
		sides.Go(func() {
			defer s.Leave()
			if err := s.Enter(t.Context()); err != nil {
				t.Error(err)
			}
			names := strings.Fields(strings.NewReplacer("!", "", "?", "").Replace(cases[i]))
			orders := make(chan bench.Order, 1)
			for n, c := range strings.Fields(cases[i]) {
				progress := bench.Progress{Schedule: &bench.Schedule{Warmup: 1, Min: 3, Max: 3}}
				for round := 0; ; round++ {
					s.Next(progress, func() []string { return names[n:] }, func(o bench.Order) { orders <- o })
					order := <-orders
					if order.Rounds == 0 || round == 2 && len(c) > 1 {
						break
					}
					mutex.Lock()
					rounds = append(rounds, map[bool]string{true: "."}[order.Warmup]+"AB"[i:i+1]+names[n])
					mutex.Unlock()
					progress = bench.Progress{Rounds: slices.Repeat([][]float64{{1}}, order.Rounds)}
				}
				if strings.HasSuffix(c, "!") {
					s.Ended(t.Context())
				}
			}
			s.Ended(t.Context())
		})
	}
	sides.Wait()
	return strings.Join(rounds, " "), pair.Met()
}

func TestSidesTakeTurnsAtTheCasesThatTheyShare(t *testing.T) {
	for _, c := range []struct{ a, b, want string }{
		{"x", "x", ".Ax .Bx Ax Bx Bx Ax Ax Bx"},
		{"x y", "y", ".Ax .By Ax Ax Ax .Ay Ay By By Ay Ay By"},
		{"y", "x y", ".Ay .Bx Bx Bx Bx .By Ay By By Ay Ay By"},
		{"x y", "x", ".Ax .Bx Ax Bx Bx Ax Ax Bx .Ay Ay Ay Ay"},
		{"x", "y", ".Ax .By Ax Ax Ax By By By"},
		{"", "x", ".Bx Bx Bx Bx"},
		{"x!", "x", ".Ax .Bx Ax Bx Bx Bx"},
		{"x y", "x! y", ".Ax .Bx Ax Bx .By Ax Ax .Ay Ay By By Ay Ay By"},
		{"x? y", "x y", ".Ax .Bx Ax Bx Bx .Ay Bx .By Ay By By Ay Ay By"},
	} {
		got, met := play(t, Options{}, c.a, c.b)
		if shares := c.a != "" && c.a+c.b != "xy"; got != c.want || met != shares {
			t.Errorf("%q beside %q: got %s, want %s; met: %t", c.a, c.b, got, c.want, met)
		}
	}
}

func TestOverlappingSidesStillSampleOneAtATime(t *testing.T) {
	got, _ := play(t, Options{Overlap: AllButSamples}, "x", "x")
	if !strings.HasSuffix(got, "x Ax Bx Bx Ax Ax Bx") || strings.Count(got, ".") != 2 {
		t.Errorf("got %s", got)
	}
}

func TestWhoMayBegin(t *testing.T) {
	if err := New(Options{Overlap: Imports}).Sides[1].Enter(t.Context()); err != nil {
		t.Errorf("the second side did not begin beside the first: %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if second := New(Options{}).Sides[1]; second.Enter(cancelled) == nil || second.state != entering {
		t.Error("the second side began before the first had paused")
	}
}

func TestAfterTheImportsOneSideWorksAtATime(t *testing.T) {
	pair := New(Options{Overlap: Imports})
	first, second := pair.Sides[0], pair.Sides[1]
	second.Imported()
	first.Imported()
	if first.state != working || second.state != waiting {
		t.Errorf("the sides are in the states %d and %d", first.state, second.state)
	}
	if first.Leave(); second.state != working {
		t.Error("the second side did not get the machine")
	}
}

func TestOnlyOneBusyThreadCountsAsOneCore(t *testing.T) {
	then := threadUse{1: 5000, 2: 9000}
	for want, now := range map[int]threadUse{1: {1: 6000, 2: 9050, 3: 50}, 0: {1: 6000, 2: 9100, 3: 100}} {
		if got := now.loneThread(then); got != want {
			t.Errorf("%v: got thread %d, want %d", now, got, want)
		}
	}
}
