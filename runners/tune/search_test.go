package tune

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// machine gives noisy values, lower being better, and drifts as it goes.
type machine struct {
	truth        []float64
	noise, drift float64
	random       *rand.Rand
	trials       int
	first        map[int]float64
	order        []int // of the final
	fails        func(cell int, stage Stage) bool
}

func (m *machine) search() *search {
	m.first = map[int]float64{}
	return &search{cells: len(m.truth), maxCells: defaultMaxCells, finalists: defaultFinalists, rounds: defaultRounds, confidence: 0.95, random: m.random,
		distance: func(a, b int) float64 { return math.Abs(float64(a - b)) },
		measure: func(cell int, stage Stage) (float64, bool, error) {
			m.trials++
			value := m.truth[cell] * math.Exp(m.noise*m.random.NormFloat64()+m.drift*float64(m.trials))
			switch stage {
			case screening:
				m.first[cell] = value
			case final:
				m.order = append(m.order, cell)
			}
			return value, m.fails == nil || !m.fails(cell, stage), nil
		}}
}

type tally struct {
	found, foundByOneLook, clear, wronglyClear, trials float64
	bias, biasOfOneLook                                float64 // of the winner's stated value, in percent
}

func simulate(t *testing.T, truth []float64, noise, drift float64) (sum tally) {
	const studies = 1000
	count := func(into *float64, happened bool) {
		if happened {
			*into += 100.0 / studies
		}
	}
	for seed := range uint64(studies) {
		m := &machine{truth: truth, noise: noise, drift: drift, random: rand.New(rand.NewPCG(seed, 7))}
		s := m.search()
		standings, err := s.run()
		if err != nil {
			t.Fatal(err)
		}
		winner, lucky := standings[0].cell, 0
		for cell := range truth {
			if m.first[cell] < m.first[lucky] {
				lucky = cell
			}
		}
		isClear := !slices.ContainsFunc(standings, func(f standing) bool { return s.fates[f.cell] == tied })
		count(&sum.found, truth[winner] == slices.Min(truth))
		count(&sum.foundByOneLook, truth[lucky] == slices.Min(truth))
		count(&sum.clear, isClear)
		count(&sum.wronglyClear, isClear && slices.ContainsFunc(standings[1:], func(f standing) bool { return truth[f.cell] <= truth[winner] }))
		sum.trials += float64(m.trials) / studies
		sum.bias += 100 * (standings[0].value/truth[winner] - 1) / studies
		sum.biasOfOneLook += 100 * (m.first[lucky]/truth[lucky] - 1) / studies
	}
	t.Logf("%+.1f", sum)
	return sum
}

func landscape(cells int, value func(cell float64) float64) (truth []float64) {
	for cell := range cells {
		truth = append(truth, value(float64(cell)))
	}
	return truth
}

// The figures in docs/performance.md are this test's log.
func TestTheWinnerIsNotJustLucky(t *testing.T) {
	equal := landscape(24, func(float64) float64 { return 1 })
	t.Run("all equal", func(t *testing.T) {
		if got := simulate(t, equal, 0.05, 0); got.clear > 5 || math.Abs(got.bias) > math.Abs(got.biasOfOneLook)/4 {
			t.Error("noise passes for a winner")
		}
	})
	t.Run("all equal on a machine that slows down", func(t *testing.T) {
		if got := simulate(t, equal, 0.01, 0.005); got.clear > 5 {
			t.Error("the order of the trials picks a winner")
		}
	})
	t.Run("two equal far ahead", func(t *testing.T) {
		if got := simulate(t, landscape(24, func(cell float64) float64 { return 1 + min(1, math.Floor(cell/2)) }), 0.05, 0); got.clear > 6.5 || got.found < 99.9 {
			t.Error("one of two equals is called clear more often than the confidence allows")
		}
	})
	t.Run("one ahead by twice the noise", func(t *testing.T) {
		if got := simulate(t, landscape(24, func(cell float64) float64 { return 1 + 0.1*min(1, cell) }), 0.05, 0); got.found < 90 || got.wronglyClear > 1 {
			t.Error("the best cell is lost")
		}
	})
	t.Run("each 10% behind the last", func(t *testing.T) {
		if got := simulate(t, landscape(24, func(cell float64) float64 { return math.Pow(1.1, cell) }), 0.02, 0); got.found < 99.5 || got.clear < 95 || got.trials > 50 {
			t.Error("clear losers are not dropped early, or a clear winner is not called so")
		}
	})
}

func TestFinalistsTakeTurnsAtGoingFirst(t *testing.T) {
	m := &machine{truth: []float64{1, 1.01, 1.02}, random: rand.New(rand.NewPCG(1, 2))}
	if _, err := m.search().run(); err != nil {
		t.Fatal(err)
	}
	if want := []int{0, 1, 2, 1, 2, 0, 2, 0, 1}; !slices.Equal(m.order, slices.Concat(want, want)) {
		t.Errorf("the final went %v", m.order)
	}
}

func TestReservesReplaceFinalistsThatBreakLate(t *testing.T) {
	m := &machine{truth: []float64{1, 2, 3, 4, 5}, random: rand.New(rand.NewPCG(1, 2)), fails: func(cell int, stage Stage) bool { return cell < 2 && stage == final }}
	s := m.search()
	standings, err := s.run()
	if err != nil || len(standings) != 2 || standings[0].cell != 2 || s.fates[0] != rejected || s.fates[3] != beaten || s.fates[4] != dropped {
		t.Errorf("standings %v, fates %v, error %v", standings, s.fates, err)
	}
}

func TestALargeGridIsSearchedNearItsBest(t *testing.T) {
	bowl := landscape(1000, func(cell float64) float64 { return 1 + math.Abs(cell-700)/100 })
	var missed float64
	for seed := range uint64(20) {
		m := &machine{truth: bowl, random: rand.New(rand.NewPCG(seed, 2))}
		standings, err := m.search().run()
		if err != nil || len(m.first) != defaultMaxCells {
			t.Fatalf("%d cells were tried: %v", len(m.first), err)
		}
		missed += math.Abs(float64(standings[0].cell-700)) / 20
	}
	// 64 cells picked at random would miss by 1000/(2×65), about 8.
	if missed > 5 {
		t.Errorf("the winner is %.1f cells from the best", missed)
	}
}

func TestValuesAtAndBelowZeroAreComparedByDifference(t *testing.T) {
	m := &machine{truth: []float64{0, -2, 3, -1, 5}, random: rand.New(rand.NewPCG(1, 2))}
	s := m.search()
	s.higher = true
	standings, err := s.run()
	if err != nil || standings[0].cell != 4 || s.percent(standings[1].gap, standings[0].value) != -40 {
		t.Errorf("standings %v, error %v", standings, err)
	}
}
