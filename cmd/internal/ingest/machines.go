package ingest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

// Two origins differ steadily in a series if its runs go from one to the other
// this often, and the usual gap exceeds both a floor and so many times their noise.
const (
	leastTurns  = 5
	leastGap    = 0.03
	gapToNoise  = 3
	leastPoints = leastTurns + 1
)

// filedRun is a run with the folders of its file.
type filedRun struct {
	*result.Run
	folders []string
}

// point is a series' value in one run, as a logarithm.
type point struct {
	run   *filedRun
	value float64
}

// mixedMachines has a warning for each testbed whose history alternates between folders or hosts that differ steadily.
func mixedMachines(sources []source) (warnings []error) {
	byTestbed := map[string][]filedRun{}
	for _, s := range sources {
		folders := strings.Split(filepath.ToSlash(filepath.Dir(s.path)), "/")
		for i := range s.runs {
			if run := &s.runs[i]; run.Role == result.Mainline && !run.Time.IsZero() {
				byTestbed[run.Testbed] = append(byTestbed[run.Testbed], filedRun{run, folders})
			}
		}
	}
	for _, testbed := range slices.Sorted(maps.Keys(byTestbed)) {
		if found, advice := partMachines(byTestbed[testbed]); found != "" {
			warnings = append(warnings, fmt.Errorf("the testbed %q mixes %s, which will look like changes: in a warehouse that lacks these runs, %s", testbed, found, advice))
		}
	}
	return warnings
}

// partMachines tries each level of folders, and then the hosts.
func partMachines(runs []filedRun) (found, advice string) {
	if len(runs) < leastPoints {
		return "", ""
	}
	slices.SortStableFunc(runs, func(a, b filedRun) int { return a.Time.Compare(b.Time) })
	var template []string
	for level, name := range slices.MaxFunc(runs, func(a, b filedRun) int { return len(a.folders) - len(b.folders) }).folders {
		folder := func(run *filedRun) string {
			if level < len(run.folders) {
				return run.folders[level]
			}
			return ""
		}
		if found = steadyGap(runs, folder); found != "" {
			return "the folders " + found, fmt.Sprintf("give each its own with --path '%s' and no --testbed", strings.Join(append(template, "{testbed}/**/*"), "/"))
		}
		if varies(runs, folder) {
			name = "*"
		}
		template = append(template, name)
	}
	if found = steadyGap(runs, func(run *filedRun) string { return run.Host }); found != "" {
		found = "the hosts " + found
	}
	return found, "ingest each with its own --testbed, or from its own folder with --path '{testbed}/*'"
}

func varies(runs []filedRun, originOf func(*filedRun) string) bool {
	return slices.ContainsFunc(runs, func(run filedRun) bool { return originOf(&run) != originOf(&runs[0]) })
}

// steadyGap describes two origins that differ steadily in most of the series in which they take turns, or returns "".
func steadyGap(runs []filedRun, originOf func(*filedRun) string) string {
	if !varies(runs, originOf) {
		return ""
	}
	shared, steady := map[[2]string]int{}, map[[2]string][]float64{}
	for _, points := range seriesOf(runs) {
		gaps, moves := turnsIn(points, originOf)
		for pair, turns := range gaps {
			own := slices.Concat(moves[pair[0]], moves[pair[1]])
			if len(turns) < leastTurns || len(own) == 0 {
				continue
			}
			shared[pair]++
			if gap := math.Abs(stats.Median(turns)); gap > max(leastGap, gapToNoise*stats.Median(own)) {
				steady[pair] = append(steady[pair], gap)
			}
		}
	}
	for _, pair := range slices.SortedFunc(maps.Keys(steady), func(a, b [2]string) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) }) {
		if 2*len(steady[pair]) >= shared[pair] {
			return fmt.Sprintf("%s and %s, whose runs take turns and lie %.0f%% apart", pair[0], pair[1], 100*math.Expm1(stats.Median(steady[pair])))
		}
	}
	return ""
}

func seriesOf(runs []filedRun) map[string][]point {
	series := map[string][]point{}
	for i := range runs {
		for _, res := range runs[i].Results {
			if res.Value != nil && *res.Value > 0 && res.Restates == "" {
				key := res.Key()
				series[key] = append(series[key], point{&runs[i], math.Log(*res.Value)})
			}
		}
	}
	return series
}

// turnsIn returns the gaps between neighbours of different origins, and how far each origin's own values move from run to run.
func turnsIn(points []point, originOf func(*filedRun) string) (gaps map[[2]string][]float64, moves map[string][]float64) {
	gaps, moves = map[[2]string][]float64{}, map[string][]float64{}
	latest, previous := map[string]float64{}, ""
	for _, p := range points {
		origin := originOf(p.run)
		if origin == "" {
			continue
		}
		if value, seen := latest[origin]; seen {
			moves[origin] = append(moves[origin], math.Abs(p.value-value))
		}
		latest[origin] = p.value
		if previous != "" && previous != origin {
			pair := [2]string{min(previous, origin), max(previous, origin)}
			gaps[pair] = append(gaps[pair], latest[pair[1]]-latest[pair[0]])
		}
		previous = origin
	}
	return gaps, moves
}
