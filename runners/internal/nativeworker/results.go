package nativeworker

import (
	"maps"
	"time"

	"gatehouse/runners/internal/process"
	"gatehouse/warehouse/result"
)

// resultSet holds the latest state of each result, in the order of announcement.
type resultSet struct {
	run         result.Run
	began       time.Time
	places      map[string]int
	done, total int // cases
	progress    func(done, total int, latest string)
}

func newResultSet(progress func(done, total int, latest string)) *resultSet {
	return &resultSet{began: time.Now(), run: result.Run{Environment: map[string]string{}}, places: map[string]int{}, progress: progress}
}

func (s *resultSet) add(e caseReport) {
	maps.Copy(s.run.Environment, e.Versions)
	if len(e.Results) == 0 {
		return
	}
	first, latest := e.Results[0], ""
	place, announced := s.places[first.Key()]
	if !announced {
		s.total++
	}
	if first.Outcome != "" && (!announced || s.run.Results[place].Outcome == "") {
		s.done++
		latest = first.Benchmark + " " + first.Params.String()
	}
	now := time.Since(s.began).Seconds()
	for _, r := range e.Results {
		if r.Span != (result.Span{}) {
			r.Span = result.Span{From: max(0, now+r.Span.From), To: max(0, now+r.Span.To)}
		}
		if place, seen := s.places[r.Key()]; seen {
			s.run.Results[place] = r
		} else {
			s.places[r.Key()] = len(s.run.Results)
			s.run.Results = append(s.run.Results, r)
		}
	}
	s.progress(s.done, s.total, latest)
}

func (s *resultSet) finished() bool { return s.done == s.total }

// unfinished names each case by the series that it is judged on.
func (s *resultSet) unfinished() (names []string) {
	for _, r := range s.run.Results {
		if r.Outcome == "" && r.Restates == "" {
			names = append(names, r.Key())
		}
	}
	return names
}

// failUnfinished gives the results that have no outcome that of their launch.
func (s *resultSet) failUnfinished(ending process.Ending) {
	for i := range s.run.Results {
		if r := &s.run.Results[i]; r.Outcome == "" {
			r.Outcome, r.Message = ending.Outcome, "not finished: the worker "+ending.Reason
		}
	}
	s.done = s.total
}
