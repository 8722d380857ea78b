package render

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gatehouse/gate"
	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// Row is one series, the sizes of one sweep that share a status, or the metrics of one case that failed together.
type Row struct {
	Name   string          // users' text
	Series []*gate.Finding // worst first
}

// Lead is the series whose figures the row shows.
func (r Row) Lead() *gate.Finding { return r.Series[0] }

// Rows returns the folded rows whose series match, worst first.
func (s *Summary) Rows(match func(*gate.Finding) bool) []Row {
	var rows []Row
	for _, row := range s.rows {
		if match(row.Lead()) {
			rows = append(rows, row)
		}
	}
	return rows
}

// Unfolded returns a row for each series that matches, worst first.
func (s *Summary) Unfolded(match func(*gate.Finding) bool) []Row {
	var rows []Row
	for i, f := range s.Series {
		if match(f) {
			rows = append(rows, Row{s.Name(f), s.Series[i : i+1 : i+1]})
		}
	}
	return rows
}

// outputAfterException matches a reason that names an exception, to which a traceback on one line would add nothing.
var outputAfterException = regexp.MustCompile(`^(.*: (?:\w+ at \S+:\d+|\w+Error:).*?)\.?; its output ended:\n(?s:.*)`)

// Remarks are the sentences that a row needs beside its figures.
func (s *Summary) Remarks(r Row, quote display.Quote) []string {
	var remarks []string
	lead := r.Lead()
	size, swept := display.SizeOf(lead.Series)
	if swept && len(r.Series) > 1 {
		which, at := "Worst", s.names.Bytes(lead.Benchmark, size)
		if lead.Change == nil {
			which = "First"
		} else if !Pressing(lead) {
			which = "Largest change"
		}
		placement := lead.Params[display.PlacementParam]
		if slices.ContainsFunc(r.Series, func(f *gate.Finding) bool { return f.Params[display.PlacementParam] != placement }) {
			at = strings.TrimSpace(at + " " + quote(placement))
		}
		remarks = append(remarks, fmt.Sprintf("%s of %s series shown: %s.", which, display.Number(len(r.Series)), at))
	}
	lost, why := r.Series[1:], lead.Reason
	if last := len(lost) - 1; last >= 0 && lost[last].Metric == result.SuiteMetric {
		lost, why = lost[:last], lost[last].Reason // which has the output too
	}
	if reason := quote(outputAfterException.ReplaceAllString(why, "$1.")); reason != "" {
		remarks = append(remarks, reason)
	} else if lead.Status == gate.Unstable && lead.Detectable > 0 && display.Finite(lead.Detectable) {
		remarks = append(remarks, "Its noise hides changes under "+display.Percent(lead.Detectable)+".")
	}
	if !swept && len(lost) > 0 {
		var metrics []string
		for _, f := range lost {
			metrics = append(metrics, display.Metric(f.Metric))
		}
		remarks = append(remarks, "Also lost: "+quote(list(metrics))+".")
	}
	if lead.Message != "" {
		remarks = append(remarks, quote(display.Sentence(lead.Message)))
	}
	if lead.Status == gate.Regressed && !lead.Blocking && lead.Excuse == "" && !s.verdict.ReportOnly {
		remarks = append(remarks, "Does not block: under the tier that fails the gate.")
	}
	return remarks
}

// sweep is the series that differ in size and placement alone.
type sweep struct{ testbed, series string }

// rowState is what the series of one row have in common.
type rowState struct {
	sweep
	status   gate.Status
	blocking bool
	pressing bool
	failure  string // so that a row never gives one size's reason for another
}

// failedCase is what the metrics that one crash took with it have in common.
type failedCase struct {
	testbed, benchmark, params, reason string
	blocking                           bool
}

type sizeSet map[uint64]bool

func (s sizeSet) sorted() []uint64 { return slices.Sorted(maps.Keys(s)) }

// byPlacement holds some sizes for each placement.
type byPlacement map[string]sizeSet

func addSize[K comparable](to map[K]byPlacement, key K, placement string, size uint64) {
	if to[key] == nil {
		to[key] = byPlacement{}
	}
	if to[key][placement] == nil {
		to[key][placement] = sizeSet{}
	}
	to[key][placement][size] = true
}

// agree reports whether all the placements have the same sizes.
func (b byPlacement) agree() bool {
	sets := slices.Collect(maps.Values(b))
	return !slices.ContainsFunc(sets, func(set sizeSet) bool { return !maps.Equal(set, sets[0]) })
}

func rowStateOf(f *gate.Finding) rowState {
	rest := result.Series{Benchmark: f.Benchmark, Metric: f.Metric, Params: maps.Clone(f.Params)}
	delete(rest.Params, display.SizeParam)
	delete(rest.Params, display.PlacementParam)
	common := rowState{sweep: sweep{f.Testbed, rest.Key()}, status: f.Status, blocking: f.Blocking, pressing: Pressing(f)}
	if f.Status == gate.Failed {
		common.failure = f.Reason
	}
	return common
}

func (s *Summary) fold() []Row {
	measured, shared, states := map[sweep]byPlacement{}, map[rowState]byPlacement{}, map[*gate.Finding]rowState{}
	for _, f := range s.Series {
		if size, ok := display.SizeOf(f.Series); ok {
			common := rowStateOf(f)
			states[f] = common
			addSize(measured, common.sweep, f.Params[display.PlacementParam], size)
			addSize(shared, common, f.Params[display.PlacementParam], size)
		}
	}
	together := map[rowState]bool{}
	for common, placements := range shared {
		together[common] = len(placements) == len(measured[common.sweep]) && placements.agree()
	}

	type rowKey struct {
		rowState
		placement string
	}
	var rows []Row
	index, failures := map[rowKey]int{}, map[failedCase]int{}
	for _, f := range s.Series {
		common, swept := states[f]
		if !swept {
			if f.Status == gate.Failed {
				key := failedCase{f.Testbed, f.Benchmark, f.Params.String(), f.Reason, f.Blocking}
				if at, started := failures[key]; started {
					rows[at].Series = append(rows[at].Series, f)
					continue
				}
				failures[key] = len(rows)
			}
			rows = append(rows, Row{s.Name(f), []*gate.Finding{f}})
			continue
		}
		placement := f.Params[display.PlacementParam]
		key := rowKey{common, placement}
		if together[common] {
			key.placement = ""
		}
		if _, started := index[key]; !started {
			all := sizeSet{}
			for other, sizes := range measured[common.sweep] {
				if together[common] || other == placement {
					maps.Copy(all, sizes)
				}
			}
			ranges := s.ranges(f.Benchmark, shared[common][placement], all.sorted())
			index[key] = len(rows)
			rows = append(rows, Row{Name: s.names.Sweep(f.Testbed, f.Series, key.placement, ranges)})
		}
		row := &rows[index[key]]
		row.Series = append(row.Series, f)
	}
	return joinSuiteFailures(rows, slices.Sorted(maps.Values(failures)))
}

// joinSuiteFailures moves a suite's failure to the end of the row of the case that it crashed in. Failed indexes the rows.
func joinSuiteFailures(rows []Row, failed []int) []Row {
	for _, from := range failed {
		suite := rows[from].Lead()
		if suite.Metric != result.SuiteMetric {
			continue
		}
		_, cause, said := strings.Cut(suite.Reason, "he suite ")
		cause, _, _ = strings.Cut(cause, "; its output ended:")
		at := slices.IndexFunc(failed, func(i int) bool {
			if len(rows[i].Series) == 0 {
				return false
			}
			f := rows[i].Series[len(rows[i].Series)-1]
			sameRun := f.Testbed == suite.Testbed && f.Suite == suite.Suite && result.InCell(f.Series, suite.Params)
			return sameRun && f.Metric != result.SuiteMetric && f.Blocking == suite.Blocking && strings.Contains(f.Reason, cause)
		})
		if said && at >= 0 {
			rows[failed[at]].Series, rows[from].Series = append(rows[failed[at]].Series, rows[from].Series...), nil
		}
	}
	return slices.DeleteFunc(rows, func(r Row) bool { return len(r.Series) == 0 })
}

const maxRanges = 6

// ranges names the chosen sizes. A range never spans one that was not chosen.
func (s *Summary) ranges(benchmark string, chosen sizeSet, all []uint64) string {
	var ranges []string
	unnamed := len(chosen)
	for i := 0; i < len(all) && len(ranges) < maxRanges; i++ {
		if !chosen[all[i]] {
			continue
		}
		first := i
		for i+1 < len(all) && chosen[all[i+1]] {
			i++
		}
		name := s.names.Bytes(benchmark, all[first])
		if i > first {
			name += " to " + s.names.Bytes(benchmark, all[i])
		}
		ranges = append(ranges, name)
		unnamed -= i - first + 1
	}
	if unnamed > 0 {
		ranges = append(ranges, display.Count(unnamed, "more size", "more sizes"))
	}
	return list(ranges)
}

// list joins items as a sentence does: "a, b and c".
func list(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}
