package baselines

import (
	"math"
	"slices"

	"gatehouse/baselines/fitting"
	"gatehouse/baselines/symptoms"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

// origin says where the symptoms in a run's conditions came from.
type origin int

const (
	noSymptom origin = iota
	fromOutside
	fromItsCode
)

// symptomOrigins compares each run's conditions with those of its suite's runs
// around it. The answer is by index into the history's runs, and nil without conditions.
func symptomOrigins(history result.History) map[int]origin {
	bySuite := map[string][]int{}
	for i := range history.Runs {
		if run := &history.Runs[i]; symptoms.HasTelemetry(run) {
			bySuite[run.Suite] = append(bySuite[run.Suite], i)
		}
	}
	if len(bySuite) == 0 {
		return nil
	}
	marked, origins := make([]bool, len(history.Runs)), map[int]origin{}
	for _, track := range history.Tracks {
		for _, run := range track.Disturbed {
			marked[run] = true
		}
	}
	for _, runs := range bySuite {
		for ; len(runs) > 0; runs = runs[:max(len(runs)-fitting.Window, 0)] {
			findOrigins(history.Runs, fitting.Recent(runs, fitting.Window), marked, origins)
		}
	}
	return origins
}

func findOrigins(all []result.Run, runs []int, marked []bool, origins map[int]origin) {
	var views, calm []symptoms.View
	for _, i := range runs {
		views = append(views, symptoms.TelemetryOf(&all[i]).Whole())
		if !marked[i] {
			calm = append(calm, views[len(views)-1])
		}
	}
	if mostlyDisturbed(len(runs)-len(calm), len(runs)) {
		calm = views
	}
	norm := symptoms.NormOf(calm...)
	for k, i := range runs {
		harmful := symptoms.Comparison{View: views[k], Norm: norm}.Harmful()
		if slices.ContainsFunc(harmful, func(s symptoms.Symptom) bool { return s.Disturbs }) {
			origins[i] = fromOutside
		} else if len(harmful) > 0 {
			origins[i] = fromItsCode
		}
	}
}

// mostlyDisturbed says that too few runs were calm to make a baseline of their own.
func mostlyDisturbed(disturbed, runs int) bool { return 4*disturbed > 3*runs }

// leaveOutDisturbed drops the runs whose conditions stand out, and then the
// results that were marked when they were stored.
func (s *Series) leaveOutDisturbed(origins map[int]origin) {
	marked := s.Disturbed
	s.Disturbed = nil
	if len(origins) > 0 && symptoms.Timed(s.Unit) {
		s.leaveOut(func(run int) bool { return origins[run] == fromOutside })
	}
	if len(marked) > 0 {
		s.AlwaysDisturbed = !s.leaveOut(func(run int) bool {
			_, found := slices.BinarySearch(marked, run)
			return found && origins[run] != fromItsCode
		})
	}
}

// leaveOut drops some runs, unless nearly all the recent ones are like that.
func (s *Series) leaveOut(disturbed func(run int) bool) bool {
	latest, count := fitting.Recent(s.Runs, fitting.MostLevelRuns), 0
	for _, run := range latest {
		if disturbed(run) {
			count++
		}
	}
	if mostlyDisturbed(count, len(latest)) {
		return false
	}
	s.LeftOut += s.omit(Disturbed, func(i int) bool { return disturbed(s.Runs[i]) })
	return true
}

// SlowWhileDisturbed returns the change in the runs that were left out as disturbed since the last that counts,
// and how many they are. That is 0 unless they are worse than the level by the threshold.
func (s *Standing) SlowWhileDisturbed() (percent float64, runs int) {
	var values []float64
	for _, o := range s.Past.omitted {
		if o.why == Disturbed && o.run > s.Past.Runs[len(s.Past.Runs)-1] {
			values = append(values, o.value)
		}
	}
	if len(values) == 0 || !s.Gated() || s.mute != nil || s.Level == 0 {
		return 0, 0
	}
	percent = 100 * (stats.Median(values) - s.Level) / math.Abs(s.Level)
	if worse := (percent < 0) == (s.Better == result.Higher); !worse || math.Abs(percent) < s.Threshold {
		return 0, 0
	}
	return percent, len(values)
}
