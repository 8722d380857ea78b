package fitting_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gatehouse/baselines/fitting"
)

// machine has a speed in each of 40 runs, which varies by 10%.
type machine struct {
	random *rand.Rand
	shifts []float64
}

func newMachine(seed uint64) machine {
	m := machine{rand.New(rand.NewPCG(seed, 1)), make([]float64, 40)}
	for i := range m.shifts {
		m.shifts[i] = 0.1 * m.random.NormFloat64()
	}
	return m
}

// series makes fits that feel the machine's speed so strongly, and have noise of their own.
func (m machine) series(count int, strength, noise float64) (fits []*fitting.Fit) {
	for range count {
		costs := make([]float64, len(m.shifts))
		for i, shift := range m.shifts {
			costs[i] = strength*shift + noise*m.random.NormFloat64()
		}
		fits = append(fits, fitOf(costs...))
	}
	return fits
}

func TestPeersTakeTheMachinesSpeedOut(t *testing.T) {
	m := newMachine(1)
	peers, strangers := m.series(5, 1, 0.005), m.series(20, 0, 0.1)
	r := m.series(1, 2, 0.01)[0].Relative(slices.Concat(strangers, peers))
	if r == nil || slices.ContainsFunc(r.Peers, func(f *fitting.Fit) bool { return !slices.Contains(peers, f) }) {
		t.Fatalf("got %+v, want the five that share the machine", r)
	}
	if r.Noise.Sigma < 0.007 || r.Noise.Sigma > 0.016 {
		t.Errorf("a noise of %g is left, want about its own 0.01", r.Noise.Sigma)
	}
	// It feels the machine twice as much, and two peers may change or be absent.
	nan := math.NaN()
	for _, distances := range [][]float64{{0.1, 0.1, 0.1, 0.1, 0.1}, {0.1, 0.9, 0.1, 0.9, 0.1}, {nan, 0.1, 0.1, nan, 0.1}} {
		if cost, ok := r.Adjust(0.5, distances); !ok || math.Abs(cost-0.3) > 0.01 {
			t.Errorf("with the peers at %v, 0.5 became %g, want 0.3", distances, cost)
		}
	}
	if _, ok := r.Adjust(0.5, []float64{nan, 0.1, nan, nan, 0.1}); ok {
		t.Error("two peers of five were enough")
	}
}

func TestPeersThatWouldNotHelpAreRefused(t *testing.T) {
	m := newMachine(2)
	subject, short := m.series(1, 1, 0.01)[0], m
	short.shifts = m.shifts[:19]
	for name, r := range map[string]*fitting.Relative{
		"four are too few":               subject.Relative(m.series(4, 1, 0.01)),
		"19 runs are too few":            short.series(1, 1, 0.01)[0].Relative(short.series(5, 1, 0.01)),
		"so are 19 that they share":      subject.Relative(short.series(5, 1, 0.01)),
		"the best of 1,000 is by chance": subject.Relative(m.series(1000, 0, 0.1)),
		"they move the other way":        subject.Relative(m.series(5, -1, 0.01)),
		"they explain under half":        m.series(1, 1, 0.13)[0].Relative(m.series(5, 1, 0.01)),
	} {
		if r != nil {
			t.Errorf("%s, but a noise of %g is left", name, r.Noise.Sigma)
		}
	}
}
