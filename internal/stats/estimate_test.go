package stats

import (
	"math"
	"testing"
)

func TestChanceIsStudents(t *testing.T) {
	// With one degree of freedom it is Cauchy's, whose quartiles are at one scale.
	if got := (Estimate{Error: 2, Freedom: 1}).Chance(2); !near(got, 0.25) {
		t.Errorf("got %g", got)
	}
}

func TestWelch(t *testing.T) {
	// The means' variances are 1/3 and 4, so the freedom is (13/3)² / ((1/3)²/2 + 4²/1) = 338/289.
	if got := Welch([]float64{1, 2, 3}, []float64{10, 14}, 0); got.Value != 10 || !near(got.Error, math.Sqrt(13.0/3)) || !near(got.Freedom, 338.0/289) {
		t.Errorf("got %+v", got)
	}
	if got := Welch([]float64{1, 1}, []float64{1, 1}, 0.001); !near(got.Error, 0.001) {
		t.Errorf("identical values: %+v", got)
	}
}

func TestCentreIsTheMeanUntilAValueStrays(t *testing.T) {
	if got := Centre([]float64{1, 1, 2}, 1); !near(got, 4.0/3) {
		t.Errorf("got %g", got)
	}
	// Huber's equation for nine at 10 and one far above is 9(10 − c) + 1.5 = 0.
	if got := Centre([]float64{10, 10, 10, 10, 10, 10, 10, 10, 10, 1000}, 1); !near(got, 10+1.5/9) {
		t.Errorf("with a stray: %g", got)
	}
}

func TestNoisesPoolByTheirFreedom(t *testing.T) {
	if got := (Noise{1, 6}).With(Noise{3, 2}); !near(got.Sigma, math.Sqrt(3)) || got.Freedom != 8 {
		t.Errorf("got %+v", got)
	}
	if got := NoiseOf([]float64{5}).With(Typical([]Noise{{1, 20}})); got != (Noise{}) || Steps([]float64{1, 1, 9, 9, 9}, 0.1) != nil {
		t.Errorf("one value and one other series say %+v", got)
	}
}

func TestTheLooksLastToTheDefaultLimitOfPairs(t *testing.T) {
	pairs := 5
	for range Looks - 1 {
		pairs = NextPairs(pairs)
	}
	if pairs < 120 {
		t.Errorf("the last look is at %d pairs", pairs)
	}
}
