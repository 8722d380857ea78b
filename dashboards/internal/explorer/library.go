package explorer

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"gatehouse/baselines"
	"gatehouse/warehouse/result"
)

// library is what is kept in memory of every run: enough to find it, and its values for the trends.
type library struct {
	runs    map[string]*entry // by key
	tracks  map[trackID]*track
	latest  map[caseID]caseInRun
	tags    map[string]*tags  // most runs have the same as many others
	renames []result.Decision // in force
	// revision changes with the runs and the decisions.
	revision string
	listed   *listing // nil after a change
}

type entry struct {
	header
	order     int // in the catalog, which is oldest first
	tags      *tags
	file      string // that it was ingested from
	tuning    bool
	exclusion *result.Decision // from baselines, if there is one
	results   int
	absent    int // results without a value
}

// tags are what a run can be found by.
type tags struct {
	Name       string   `json:"name"`
	Benchmarks []string `json:"benchmarks,omitempty"`
	Pages      []string `json:"pages,omitempty"`
	Frameworks []string `json:"frameworks,omitempty"`
	Models     []string `json:"models,omitempty"`
	Devices    []int    `json:"devices,omitempty"`
	Cards      []string `json:"cards,omitempty"`

	loads []string
}

func newLibrary() *library {
	return &library{runs: map[string]*entry{}, tracks: map[trackID]*track{}, latest: map[caseID]caseInRun{}, tags: map[string]*tags{}}
}

// within is false once runs have been pruned, or the file has been replaced.
func (l *library) within(catalog []result.Run) bool {
	kept := 0
	for i := range catalog {
		if known := l.runs[keyOf(catalog[i].ID)]; known != nil && known.header == headerOf(&catalog[i]) {
			kept++
		}
	}
	return kept == len(l.runs)
}

func (l *library) add(history result.History, order map[string]int) {
	entries, found := make([]*entry, len(history.Runs)), make([]tags, len(history.Runs))
	for i := range history.Runs {
		run := &history.Runs[i]
		entries[i] = &entry{header: headerOf(run), order: order[run.ID], file: run.Environment[result.FileKey], tuning: run.Environment["tune:stage"] != ""}
		l.runs[entries[i].Key] = entries[i]
		found[i].Frameworks = frameworksIn(append(slices.Collect(maps.Keys(run.Environment)), run.Suite)...)
	}

	cases := map[string][]*result.Track{}
	for i := range history.Tracks {
		track := &history.Tracks[i]
		key := caseKey(track.Series)
		cases[key] = append(cases[key], track)
		l.extendTracks(track, entries)
	}
	for _, tracks := range cases {
		var measures []measure
		worked := map[int]bool{} // by the runs that hold the case
		for _, track := range tracks {
			measures = append(measures, measure{track.Metric, track.Unit})
			for i, run := range track.Runs {
				absent := math.IsNaN(track.Values[i])
				worked[run] = worked[run] || !absent
				entries[run].results++
				if absent {
					entries[run].absent++
				}
			}
		}
		own, lineage := tagsOf(tracks[0].Series, measures), lineageOf(tracks[0].Series)
		for run := range worked {
			found[run].include(own)
			at := caseID{entries[run].Suite, entries[run].Testbed, lineage}
			if entries[run].supersedes(l.latest[at].run) {
				l.latest[at] = caseInRun{entries[run], tracks[0].Series, worked[run]}
			}
		}
	}

	for i, t := range found {
		run := &history.Runs[i]
		ranks, _ := strconv.Atoi(run.Environment[result.SettingPrefix+"ranks"])
		if n := cmp.Or(ranks, len(run.Devices)); t.Devices == nil && n > 0 {
			t.Devices = []int{n}
		}
		for _, device := range run.Devices {
			t.Cards = append(t.Cards, device.Model)
		}
		entries[i].tags = l.share(run.Suite, t)
	}
}

func (t *tags) include(more tags) {
	t.Benchmarks = append(t.Benchmarks, more.Benchmarks...)
	t.Pages = append(t.Pages, more.Pages...)
	t.Frameworks = append(t.Frameworks, more.Frameworks...)
	t.Models = append(t.Models, more.Models...)
	t.Devices = append(t.Devices, more.Devices...)
	t.loads = append(t.loads, more.loads...)
}

func (l *library) share(suite string, t tags) *tags {
	t = tags{"", distinct(t.Benchmarks), distinct(t.Pages), distinct(t.Frameworks), distinct(t.Models), distinct(t.Devices), distinct(t.Cards), distinct(t.loads)}
	t.Name = nameOf(suite, t)
	key := fmt.Sprintf("%q%q%q%q%q%d%q", t.Name, t.Benchmarks, t.Pages, t.Frameworks, t.Models, t.Devices, t.Cards)
	if l.tags[key] == nil {
		l.tags[key] = &t
	}
	return l.tags[key]
}

func distinct[T cmp.Ordered](values []T) []T {
	slices.Sort(values)
	return slices.Clone(slices.Compact(values))
}

func newestFirst(a, b *entry) int { return cmp.Compare(b.order, a.order) }

// decide puts the library under a warehouse's decisions. It has to hold all of the catalog.
func (l *library) decide(catalog []result.Run, decisions []result.Decision) {
	inForce := baselines.InForce(decisions)
	ids := []string{strconv.Itoa(len(decisions))}
	for i := range catalog {
		l.runs[keyOf(catalog[i].ID)].exclusion = baselines.ExclusionOf(&catalog[i], inForce)
		ids = append(ids, catalog[i].ID)
	}
	l.revision = keyOf(ids...)
	l.renames = slices.DeleteFunc(slices.Clone(inForce), func(d result.Decision) bool { return d.Kind != result.Rename })
}
