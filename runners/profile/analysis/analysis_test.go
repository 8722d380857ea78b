package analysis

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gatehouse/internal/testkit/enginetest"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

// A simulated job lasts so many seconds, and is read once in each.
const duration = 300

type shape func(seconds float64) float64

type simulation struct {
	*rand.Rand
	node Node
}

func simulate(seed int, name string) *simulation {
	return &simulation{rand.New(rand.NewPCG(uint64(seed), 7)), Node{Name: name, Time: time.Unix(1e9, 0), Seconds: duration}}
}

func (s *simulation) add(source, signal string, track signals.Track) {
	readings := track.Readings(signals.Key{Source: source, Signal: signal})
	s.node.Signals = append(s.node.Signals, SignalsOf(result.Run{Telemetry: readings, Conditions: result.Summarize(readings)})...)
}

func (s *simulation) signal(source, signal string, level shape, noise float64) {
	var track signals.Track
	for second := 1.0; second <= duration; second++ {
		mean := (level(second-0.875) + level(second-0.625) + level(second-0.375) + level(second-0.125)) / 4
		track = append(track, signals.Point{Seconds: second, Value: max(0, mean+noise*s.NormFloat64())})
	}
	s.add(source, signal, track)
}

// steps take 0.4 s times a factor, with 2% of noise, and end where they end.
func (s *simulation) steps(factor shape) {
	var track signals.Track
	for now := 3.0; now < duration-2; {
		seconds := 0.4 * factor(now) * (1 + 0.02*s.NormFloat64())
		now += seconds
		track = append(track, signals.Point{Seconds: now, Value: seconds})
	}
	s.add(StepSource, signals.StepTime, track)
}

// bursts are 1 for a few seconds, so many times, and else 0.
func (s *simulation) bursts(count int) shape {
	var spans []result.Span
	for range count {
		from := 10 + s.Float64()*(duration-30)
		spans = append(spans, result.Span{From: from, To: from + 2 + 6*s.Float64()})
	}
	return func(t float64) float64 {
		if slices.ContainsFunc(spans, func(span result.Span) bool { return t >= span.From && t < span.To }) {
			return 1
		}
		return 0
	}
}

func (s *simulation) walk(stride float64) shape {
	levels := make([]float64, duration+1)
	for i := 1; i < len(levels); i++ {
		levels[i] = levels[i-1] + stride*s.NormFloat64()
	}
	return func(t float64) float64 { return levels[int(t)] }
}

func scaled(base, size float64, f shape) shape {
	return func(t float64) float64 { return base + size*f(t) }
}

func flat(level float64) shape { return func(float64) float64 { return level } }

// bystanders are signals that have nothing to do with the steps.
func (s *simulation) bystanders() {
	for i := range 4 {
		s.signal(signals.GPU(i), signals.Temperature, scaled(60, 1, s.walk(3)), 1)
		s.signal(signals.GPU(i), signals.SMClock, flat(1.9e9), 1e8)
		s.signal(fmt.Sprint("eth", i), signals.Drops, scaled(0, 500, s.bursts(1+3*i)), 0)
	}
}

func (s *simulation) suspects() []Correlation {
	return slices.DeleteFunc(Analyse("", []Node{s.node}).Nodes[0].Correlations, func(c Correlation) bool { return !c.Suspect })
}

const trials = 100

func TestALaggedCauseIsFound(t *testing.T) {
	enginetest.Slow(t)
	for _, lag := range []float64{0, 2, 5, 16} {
		found := 0
		for seed := range trials {
			s := simulate(seed, "a")
			loss := s.bursts(10)
			s.bystanders()
			s.signal(signals.TCP, signals.Retransmits, scaled(1, 200, loss), 1)
			s.steps(func(t float64) float64 { return 1 + 0.3*loss(t-lag) + t/2000 })
			if got := s.suspects(); len(got) > 0 && got[0].Signal == signals.Retransmits && math.Abs(got[0].Lag-lag) <= 1+lag/5 {
				found++
			}
		}
		t.Logf("lag %g s: found first, at its lag, in %d of %d", lag, found, trials)
		if found < 95 {
			t.Error("that is too few")
		}
	}
}

// Under loss a job stalls at random, and while it stalls it retransmits less, not more.
func TestLossThatStallsStepsIsFound(t *testing.T) {
	enginetest.Slow(t)
	found := 0
	for seed := range trials {
		s := simulate(seed, "a")
		loss := s.bursts(15)
		stalls := make([]float64, duration+1)
		for i := range stalls {
			stalls[i] = loss(float64(i)) * s.Float64()
		}
		s.bystanders()
		s.signal(signals.TCP, signals.Retransmits, func(t float64) float64 { return loss(t) * (130 - 120*stalls[int(t)]) }, 2)
		s.steps(func(t float64) float64 { return 1 + 3*stalls[int(t)] })
		if got := s.suspects(); len(got) > 0 && got[0].Signal == signals.Retransmits {
			found++
		}
	}
	if t.Logf("found in %d of %d", found, trials); found < 90 {
		t.Error("that is too few")
	}
}

func TestWhatIsNoCauseIsNotNamed(t *testing.T) {
	enginetest.Slow(t)
	warming := func(t float64) float64 { return 1 - math.Exp(-t/40) }
	for name, setUp := range map[string]func(*simulation){
		"noise":            func(s *simulation) { s.steps(flat(1)) },
		"unrelated bursts": func(s *simulation) { s.steps(scaled(1, 2, s.bursts(8))) },
		"random walks": func(s *simulation) {
			walk := s.walk(0.04)
			s.steps(func(t float64) float64 { return math.Exp(walk(t)) })
		},
		"a shared line": func(s *simulation) {
			s.signal("gpu7", signals.Temperature, func(t float64) float64 { return 40 + t/6 }, 0.3)
			s.steps(func(t float64) float64 { return 1 + t/300 })
		},
		"a shared curve": func(s *simulation) {
			s.signal("gpu7", signals.Temperature, scaled(35, 50, warming), 0.3)
			s.steps(scaled(1, 1, warming))
		},
		"an effect": func(s *simulation) {
			slow := s.bursts(10)
			s.signal(signals.Host, signals.IOPressure, func(t float64) float64 { return 0.5 * slow(t-3) }, 0.01)
			s.steps(scaled(1, 0.5, slow))
		},
	} {
		named := 0
		for seed := range trials {
			s := simulate(seed, "a")
			s.bystanders()
			if setUp(s); len(s.suspects()) > 0 {
				named++
			}
		}
		t.Logf("%s: a suspect in %d of %d", name, named, trials)
		if named > 3 {
			t.Error("that is too many")
		}
	}
}

func TestALastingFaultIsTiedToItsSlowPeriod(t *testing.T) {
	s := simulate(1, "a")
	hot := func(t float64) float64 { return min(1, math.Floor(t/100)) }
	s.signal("gpu0", signals.ThermalThrottle, hot, 0)
	s.signal("gpu0", signals.PowerThrottle, flat(1), 0)
	s.signal("gpu0", signals.Temperature, flat(70), 1)
	s.signal("eth0", signals.LinkErrors, flat(4), 0.5)
	s.steps(scaled(1, 0.4, hot))
	report := Analyse("", []Node{s.node})
	got := report.Nodes[0].Anomalies
	if len(got) != 2 || !slices.Equal(got[0].Episodes, []result.Span{{From: 100, To: 300}}) || got[1].Source != "eth0" || got[1].Episodes != nil {
		t.Errorf("anomalies: %+v", got)
	}
	slow := report.Steps.Slow
	if len(slow) != 1 || math.Abs(slow[0].From-100) > 1 || math.Abs(slow[0].Lost-57) > 3 || !slices.Equal(slow[0].With, []Place{{"a", "gpu0", signals.ThermalThrottle}}) {
		t.Errorf("slow periods: %+v", slow)
	}
}

func fleet(seed, count int) (members []*simulation) {
	for i := range count {
		s := simulate(100*seed+i, fmt.Sprint("node", i))
		s.node.Environment = map[string]string{"driver": "570.86"}
		s.signal("gpu0", signals.Temperature, flat(65+2*s.Float64()), 1)
		s.signal("gpu0", signals.SMClock, flat(1.9e9+2e7*s.NormFloat64()), 1e7)
		s.signal("mlx5_0", signals.CNPHandled, flat(100+100*s.Float64()), 20)
		s.signal("mlx5_0", signals.LinkRate, flat(50e9), 0)
		members = append(members, s)
	}
	return members
}

func TestTheOddNode(t *testing.T) {
	for want, spoil := range map[string]func(members []*simulation){
		"": func([]*simulation) {},
		"link rate on mlx5_0: 12.5 GB/s, against 50 GB/s": func(m []*simulation) { m[2].node.Signals[3].Mean = 12.5e9 },
		"driver: 550.54, against 570.86":                  func(m []*simulation) { m[2].node.Environment["driver"] = "550.54" },
		"thermal throttling on gpu3: 40%, against 0%": func(m []*simulation) {
			for i, level := range []float64{0, 0, 0.4, 0} {
				m[i].signal("gpu3", signals.ThermalThrottle, flat(level), 0)
			}
		},
		// Only the first node has a log, and the one at fault started 20 s before it.
		"link errors on mlx5_1 moves with": func(m []*simulation) {
			errors := m[0].bursts(12)
			m[0].steps(scaled(1, 0.5, errors))
			m[2].node.Time = m[2].node.Time.Add(-20 * time.Second)
			m[2].signal("mlx5_1", signals.LinkErrors, func(t float64) float64 { return 9 * errors(t-20) }, 0)
		},
	} {
		for seed := range 10 {
			members := fleet(seed, 4)
			spoil(members)
			var nodes []Node
			for _, s := range members {
				nodes = append(nodes, s.node)
			}
			report := Analyse("7", nodes)
			got := report.Nodes[2].Differences
			if want == "" && report.Odd != "" || want != "" && (report.Odd != "node2" || !strings.HasPrefix(got[0].Text, want)) {
				t.Errorf("seed %d: want %q, got %q with %+v", seed, want, report.Odd, got)
			}
		}
	}
}
