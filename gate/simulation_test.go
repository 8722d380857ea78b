package gate_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gatehouse/gate"
	"gatehouse/internal/testkit/enginetest"
	"gatehouse/warehouse/result"
)

var effort = flag.Int("effort", 1, "how many times as many simulations to run")

// A noise returns the successive log deviations of one series from its start.
type noise func(r *rand.Rand, sigma float64) (next func() float64)

func normal(r *rand.Rand, sigma float64) func() float64 {
	return func() float64 { return sigma * r.NormFloat64() }
}

// heavyTailed is Student's t with three degrees of freedom.
func heavyTailed(r *rand.Rand, sigma float64) func() float64 {
	return func() float64 {
		a, b, c := r.NormFloat64(), r.NormFloat64(), r.NormFloat64()
		return sigma * r.NormFloat64() / math.Sqrt((a*a+b*b+c*c)/3)
	}
}

// twoModes is eight sigmas slower in a share of the runs.
func twoModes(share float64) noise {
	return func(r *rand.Rand, sigma float64) func() float64 {
		return func() float64 {
			if r.Float64() < share {
				return sigma * (8 + r.NormFloat64())
			}
			return sigma * r.NormFloat64()
		}
	}
}

// wandering adds a random walk whose steps are half the noise.
func wandering(r *rand.Rand, sigma float64) func() float64 {
	level := 0.0
	return func() float64 {
		level += sigma / 2 * r.NormFloat64()
		return level + sigma*r.NormFloat64()
	}
}

// creeping rises by a tenth of the noise in every run.
func creeping(r *rand.Rand, sigma float64) func() float64 {
	level := 0.0
	return func() float64 {
		level += sigma / 10
		return level + sigma*r.NormFloat64()
	}
}

// simulate returns so many runs of so many series, whose noises lie between low and high.
func simulate(r *rand.Rand, kind noise, runs, series int, low, high float64) [][]float64 {
	rows := make([][]float64, runs)
	for range series {
		next := kind(r, low*math.Pow(high/low, r.Float64()))
		for i := range rows {
			rows[i] = append(rows[i], 100*math.Exp(next()))
		}
	}
	return rows
}

func TestIntervalsCoverTheTruth(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	const truth = 10.0
	samples := 3000 * *effort
	for _, c := range []struct {
		name        string
		kind        noise
		runs        []int
		least, most float64
	}{
		{"normal", normal, []int{10, 20, 60}, 93, 97},
		{"heavy-tailed", heavyTailed, []int{20, 60}, 90, 99},
		{"two modes, 10%", twoModes(0.1), []int{20, 60}, 90, 99},
		{"two modes, 30%", twoModes(0.3), []int{20, 60}, 90, 99.9},
		{"wandering", wandering, []int{20, 60}, 90, 99},
		{"creeping", creeping, []int{20, 60}, 90, 99},
	} {
		for _, runs := range c.runs {
			for _, series := range []int{1, 50} {
				t.Run(fmt.Sprintf("%s/%d runs/%d series", c.name, runs, series), func(t *testing.T) {
					r, covered := rand.New(rand.NewPCG(uint64(runs), uint64(series))), 0
					for range samples / series {
						rows := simulate(r, c.kind, runs+1, series, 0.005, 0.05)
						for i := range rows[runs] {
							rows[runs][i] *= 1 + truth/100
						}
						for _, f := range judged(t, gridOf(rows[:runs]...), gridOf(rows[runs]), gate.Policy{}).Series {
							if f.Change.Low <= truth && truth <= f.Change.High {
								covered++
							}
						}
					}
					share := 100 * float64(covered) / float64(samples)
					t.Logf("covered %.1f%%", share)
					if share < c.least || share > c.most {
						t.Errorf("want %g%% to %g%%", c.least, c.most)
					}
				})
			}
		}
	}
}

// redShare plays pull requests that slow nothing, and returns the share that went red.
// jobShare is the part of the variance that a change's attempts have in common.
func redShare(t *testing.T, kind noise, series, attempts int, jobShare float64) (share float64, changes int) {
	const runs, changesPerHistory = 30, 10
	histories := min(20, 4000/series) * *effort
	r, red := rand.New(rand.NewPCG(uint64(series), uint64(attempts))), 0
	for range histories {
		rows := simulate(r, kind, runs+changesPerHistory*(attempts+1), series, 0.01, 0.05)
		history := baselineOf(gridOf(rows[:runs]...))
		for rows = rows[runs:]; len(rows) > 0; rows = rows[attempts+1:] {
			for _, row := range rows[1 : attempts+1] {
				for i := range row {
					row[i] = 100 * math.Pow(rows[0][i]/100, math.Sqrt(jobShare)) * math.Pow(row[i]/100, math.Sqrt(1-jobShare))
				}
			}
			v, err := gate.Judge(gate.Input{Runs: gridOf(rows[1 : attempts+1]...), Baselines: history, Policy: gate.Policy{MaxAttempts: attempts}})
			if err != nil {
				t.Fatal(err)
			}
			if v.Outcome == gate.Fail {
				red++
			}
		}
	}
	return 100 * float64(red) / float64(histories*changesPerHistory), histories * changesPerHistory
}

func TestFalseRedsDoNotGrowWithTheSuite(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	for _, c := range []struct {
		name     string
		kind     noise
		attempts int
		jobShare float64
		most     float64
	}{
		{"normal, 1 attempt", normal, 1, 0, 5},
		{"heavy-tailed, 1 attempt", heavyTailed, 1, 0, 10},
		{"normal, 3 attempts", normal, 3, 0, 1},
		{"heavy-tailed, 3 attempts", heavyTailed, 3, 0, 1},
		{"normal, 3 attempts that share all their noise", normal, 3, 1, 5},
	} {
		for _, series := range []int{10, 200, 2000} {
			t.Run(fmt.Sprintf("%s/%d series", c.name, series), func(t *testing.T) {
				share, changes := redShare(t, c.kind, series, c.attempts, c.jobShare)
				// Two standard errors of so few changes; -effort tightens it.
				slack := 2 * math.Sqrt(c.most*(100-c.most)/float64(changes))
				t.Logf("red %.1f%% of %d", share, changes)
				if share > c.most+slack {
					t.Errorf("want at most %g%%", c.most)
				}
			})
		}
	}
}

// sharedRunner makes runs in which all 12 series move with the machine's speed.
func sharedRunner(r *rand.Rand, speeds ...float64) (rows [][]float64) {
	for _, speed := range speeds {
		row := make([]float64, 12)
		for i := range row {
			row[i] = 100 * speed * math.Exp(0.01*r.NormFloat64())
		}
		rows = append(rows, row)
	}
	return rows
}

func TestPeersTellASlowMachineFromSlowCode(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	speeds := make([]float64, 40)
	for i := range speeds {
		speeds[i] = math.Exp(0.15 * r.NormFloat64())
	}
	history, policy := gridOf(sharedRunner(r, speeds...)...), gate.Policy{MaxAttempts: 3}
	attempts := func(speed float64, change func(row []float64)) []result.Run {
		rows := sharedRunner(r, speed, speed, speed)
		for _, row := range rows {
			change(row)
		}
		return gridOf(rows...)
	}

	if v := judged(t, history, attempts(1.2, func([]float64) {}), policy); v.Outcome != gate.Pass || v.Counts[gate.Unchanged] > 0 {
		t.Errorf("a slow machine: %s with %v, want a pass that can't tell", v.Outcome, v.Counts)
	}

	slowed := attempts(1.1, func(row []float64) { row[0] *= 1.15 })
	first, again := judged(t, history, slowed[:1], policy), 0
	for _, f := range first.Series {
		if f.Remeasure {
			again++
		}
	}
	if finding(t, first, "b0").Status != gate.Suspect || again != 6 {
		t.Errorf("first attempt: %v and %d to measure again, want one suspect and five controls", first.Counts, again)
	}
	v := judged(t, history, slowed, policy)
	if f := finding(t, v, "b0"); v.Counts[gate.Regressed] != 1 || f.Basis != gate.FromPeers || math.Abs(f.Change.Percent-15) > 3 {
		t.Errorf("one slow series: %v, by %s, %+v; want it alone at about 15%%", v.Counts, f.Basis, f.Change)
	}

	othersFaster := attempts(1, func(row []float64) {
		for i := 1; i < len(row); i++ {
			row[i] /= 1.3
		}
	})
	if v := judged(t, history, othersFaster, policy); v.Outcome != gate.Pass {
		t.Errorf("making the peers faster gave %s", v.Outcome)
	}
	if v := judged(t, history, attempts(2, func([]float64) {}), policy); v.Counts[gate.Regressed] != 12 {
		t.Errorf("everything twice as slow: %v, want all regressed", v.Counts)
	}
}
