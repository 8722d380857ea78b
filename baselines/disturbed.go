package baselines

import (
	"slices"

	"gatehouse/baselines/fitting"
	"gatehouse/baselines/symptoms"
	"gatehouse/warehouse/result"
)

// blame says who is behind the trouble that a run's conditions show.
type blame int

const (
	nobody blame = iota
	outside
	itsCode
)

// troubledRuns holds each run's conditions against those of its suite's runs
// around it. The answer is by index into the history's runs, and nil without conditions.
func troubledRuns(history result.History) map[int]blame {
	bySuite := map[string][]int{}
	for i := range history.Runs {
		if run := &history.Runs[i]; symptoms.Watched(run) {
			bySuite[run.Suite] = append(bySuite[run.Suite], i)
		}
	}
	if len(bySuite) == 0 {
		return nil
	}
	marked, troubled := make([]bool, len(history.Runs)), map[int]blame{}
	for _, track := range history.Tracks {
		for _, run := range track.Disturbed {
			marked[run] = true
		}
	}
	for _, runs := range bySuite {
		for ; len(runs) > 0; runs = runs[:max(len(runs)-fitting.Window, 0)] {
			blameAmong(history.Runs, fitting.Recent(runs, fitting.Window), marked, troubled)
		}
	}
	return troubled
}

func blameAmong(all []result.Run, runs []int, marked []bool, troubled map[int]blame) {
	var views, calm []symptoms.View
	for _, i := range runs {
		views = append(views, symptoms.SceneOf(&all[i]).Whole())
		if !marked[i] {
			calm = append(calm, views[len(views)-1])
		}
	}
	if habitual(len(runs)-len(calm), len(runs)) {
		calm = views
	}
	norm := symptoms.NormOf(calm...)
	for k, i := range runs {
		troubles := symptoms.Comparison{View: views[k], Norm: norm}.Troubles()
		if slices.ContainsFunc(troubles, func(s symptoms.Symptom) bool { return s.Disturbs }) {
			troubled[i] = outside
		} else if len(troubles) > 0 {
			troubled[i] = itsCode
		}
	}
}

// habitual says that too few runs were calm to make a baseline of their own.
func habitual(disturbed, runs int) bool { return 4*disturbed > 3*runs }

// leaveOutDisturbed drops the runs whose conditions stand out, and then the
// results that were marked when they were stored.
func (s *Series) leaveOutDisturbed(troubled map[int]blame) {
	marked := s.Disturbed
	s.Disturbed = nil
	if len(troubled) > 0 && symptoms.Timed(s.Unit) {
		s.leaveOut(func(run int) bool { return troubled[run] == outside })
	}
	if len(marked) > 0 {
		s.AlwaysDisturbed = !s.leaveOut(func(run int) bool {
			_, found := slices.BinarySearch(marked, run)
			return found && troubled[run] != itsCode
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
	if habitual(count, len(latest)) {
		return false
	}
	if slices.ContainsFunc(s.Runs, disturbed) {
		before := len(s.Runs)
		s.drop(func(i int) bool { return disturbed(s.Runs[i]) })
		s.LeftOut += before - len(s.Runs)
	}
	return true
}
