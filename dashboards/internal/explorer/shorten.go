package explorer

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"gatehouse/warehouse/result"
)

// A site holds every run and every trend, so it leaves out of them what they repeat.
// web/src/explorer/site.ts puts it back.

// shapedRun is a run's document, with its cases divided into a shape and what is the run's own.
type shapedRun struct {
	Run   runDocument `json:"run"`   // without cases
	Shape string      `json:"shape"` // the name of a document
	// Values has one for each result. Those that differ from the shape in more than that are in Whole.
	Values figures                `json:"values"`
	Whole  map[int]resultDocument `json:"whole,omitempty"`
}

// shape is the cases of the runs that measured the same series. A result's value in it is its index in the run.
type shape struct {
	name    string
	results []result.Result
	bare    []resultDocument // without values
}

// shapes remembers the last shape of each kind of run, since working one out takes far longer than comparing it.
type shapes struct {
	packer *packer
	last   map[runKind]*shape
	packed map[string]bool
}

type runKind struct {
	suite, testbed string
	results        int
}

func newShapes(p *packer) *shapes { return &shapes{p, map[runKind]*shape{}, map[string]bool{}} }

func (s *shapes) divide(run *result.Run) (shapedRun, error) {
	known, err := s.of(run)
	if err != nil {
		return shapedRun{}, err
	}
	rest := *run
	rest.Results = nil
	shaped := shapedRun{documentOf(&rest, true), known.name, make(figures, len(run.Results)), map[int]resultDocument{}}
	for i := range run.Results {
		whole := resultOf(&run.Results[i], true)
		bare := whole
		if bare.Value = nil; bare == known.bare[i] && whole.Value != nil {
			shaped.Values[i] = *whole.Value
		} else {
			shaped.Whole[i] = whole
		}
	}
	return shaped, nil
}

func (s *shapes) of(run *result.Run) (*shape, error) {
	kind := runKind{run.Suite, run.Testbed, len(run.Results)}
	if last := s.last[kind]; last != nil && last.fits(run) {
		return last, nil
	}
	fresh := &shape{}
	for i, r := range run.Results {
		plain := result.Result{Series: r.Series, Unit: r.Unit, Better: r.Better, Restates: r.Restates, Outcome: result.OK}
		fresh.bare = append(fresh.bare, resultOf(&plain, true))
		plain.Value = new(float64(i))
		fresh.results = append(fresh.results, plain)
	}
	cases, err := json.Marshal(documentOf(&result.Run{Results: fresh.results}, true).Cases)
	if err != nil {
		return nil, err
	}
	if fresh.name, s.last[kind] = "shapes/"+hashOf(cases), fresh; s.packed[fresh.name] {
		return fresh, nil
	}
	s.packed[fresh.name] = true
	return fresh, s.packer.add(fresh.name, json.RawMessage(cases))
}

// fits takes a run with as many results as the shape.
func (s *shape) fits(run *result.Run) bool {
	for i := range s.results {
		a, b := &s.results[i], &run.Results[i]
		sameSeries := a.Benchmark == b.Benchmark && a.Metric == b.Metric && maps.Equal(a.Params, b.Params)
		if !sameSeries || a.Unit != b.Unit || a.Better != b.Better || a.Restates != b.Restates {
			return false
		}
	}
	return true
}

// roughFigures have the six digits that a chart can show. A trend repeats its runs' values, and in full would double them.
type roughFigures figures

func (f roughFigures) MarshalJSON() ([]byte, error) { return figuresWith(figures(f), 6), nil }

// differences are written each as its distance from the one before, so that a stretch of neighbours compresses to nothing.
type differences []int

func (d differences) MarshalJSON() ([]byte, error) {
	last := 0
	return listOf(d, func(text []byte, n int) []byte {
		text, last = strconv.AppendInt(text, int64(n-last), 10), n
		return text
	}), nil
}

// shortTrend's fields hide those of the same name in the document.
type shortTrend struct {
	*trendDocument
	Runs   differences  `json:"runs"`  // places among the index's runs, or -1
	Times  []int64      `json:"times"` // less the time in the index
	Tracks []shortTrack `json:"tracks"`
}

type shortTrack struct {
	*trackDocument
	Runs   differences  `json:"runs"`
	Values roughFigures `json:"values"`
}

// places counts the index's runs from the oldest, so that a new run moves no other.
type places struct {
	runs  []listedRun
	byKey map[string]int
}

func placesOf(all index) places {
	p := places{slices.Clone(all.Runs), map[string]int{}}
	slices.Reverse(p.runs)
	for i, run := range p.runs {
		p.byKey[run.Key] = i
	}
	return p
}

func (p places) shorten(t *trendDocument) shortTrend {
	short := shortTrend{t, make(differences, len(t.Runs)), slices.Clone(t.Times), make([]shortTrack, len(t.Tracks))}
	for i, key := range t.Runs {
		short.Runs[i] = -1 // stored while the site was being written
		if place, listed := p.byKey[key]; listed {
			short.Runs[i], short.Times[i] = place, t.Times[i]-p.runs[place].Time
		}
	}
	for i := range t.Tracks {
		short.Tracks[i] = shortTrack{&t.Tracks[i], t.Tracks[i].Runs, roughFigures(t.Tracks[i].Values)}
	}
	return short
}
