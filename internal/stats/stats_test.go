package stats

import (
	"math"
	"slices"
	"testing"
)

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-4*math.Abs(b) }

func TestCutoff(t *testing.T) {
	noisy := slices.Repeat([]float64{0.5}, 10)
	for _, c := range []struct {
		name           string
		pValues, risks []float64
		want           float64
	}{
		{"Bonferroni's share for one alarm", []float64{0.001, 1}, noisy, 0.005},
		{"Benjamini and Hochberg's for several", []float64{0.012, 0.013, 0.014, 0.03}, noisy, 0.014},
		{"quiet series spend nothing", nil, append(make([]float64, 1000), 0.5, 0.5), 0.025},
		{"all quiet", nil, make([]float64, 1000), 0.05},
	} {
		if got := Cutoff(c.pValues, c.risks, 0.05); !near(got, c.want) {
			t.Errorf("%s: got %g", c.name, got)
		}
	}
}

func TestTrimmedMean(t *testing.T) {
	// Winsorized, these are 3 3 3 4 5 6 7 8 8 8, whose variance is 42.5/9.
	got := TrimmedMean([]float64{-90, 2, 3, 4, 5, 6, 7, 8, 9, 500}, Noise{0.1, 2})
	if want := math.Sqrt(42.5/9) / 0.6 / math.Sqrt(10); got.Value != 5.5 || !near(got.Error, want) || got.Freedom != 5 {
		t.Errorf("got %+v, want the error %g", got, want)
	}
	if got := TrimmedMean([]float64{1, 1, 1}, Noise{1, 2}); !near(got.Error, math.Sqrt(0.5/3)) {
		t.Errorf("identical values: %+v", got)
	}
}

func TestMarginIsStudents(t *testing.T) {
	if got := (Estimate{Error: 2, Freedom: 10}).Margin(0.95); !near(got, 2*2.22814) {
		t.Errorf("got %g", got)
	}
}

func TestNoiseIgnoresAStepAndASpike(t *testing.T) {
	calm := slices.Repeat([]float64{0, 1}, 10)
	disturbed := slices.Clone(calm)
	for i := 10; i < len(disturbed); i++ {
		disturbed[i] += 50
	}
	disturbed[4] = 99
	if got, want := NoiseOf(disturbed).Sigma, NoiseOf(calm).Sigma; !near(got, want) || !slices.Equal(Steps(disturbed, got), []int{10}) {
		t.Errorf("noise %g, want %g; steps %v", got, want, Steps(disturbed, got))
	}
}

func TestUnlikeSeriesSayLittleAboutEachOther(t *testing.T) {
	alike := Typical(slices.Repeat([]Noise{{0.01, 20}}, 6))
	unlike := Typical([]Noise{{1e-4, 20}, {1e-3, 20}, {1e-2, 20}, {1e-1, 20}, {1, 20}})
	if alike.Freedom != 4 || math.Abs(alike.Sigma-0.01) > 0.001 || unlike.Freedom > 0.5 {
		t.Errorf("alike %+v, unlike %+v", alike, unlike)
	}
}
