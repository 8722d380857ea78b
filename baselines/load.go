package baselines

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gatehouse/baselines/fitting"
	"gatehouse/warehouse/result"
)

// Source holds runs and decisions. A *warehouse.Warehouse is one.
type Source interface {
	Catalog(ctx context.Context) ([]result.Run, error)
	History(ctx context.Context, ids []string) (result.History, error)
	Decisions(ctx context.Context) ([]result.Decision, error)
}

// Query says whose baseline to load.
type Query struct {
	Testbed string
	Without []string // ids of the runs being judged, which cannot be their own baseline
	// Ancestry is asked about the stored commits. Where it is nil or knows
	// none of them, the baseline is the runs of Branch up to the time Before.
	Ancestry func(commits []string) (Ancestry, error)
	Branch   string
	Before   time.Time // zero for no limit
	Ahead    bool      // adds the newer runs whose commits git does not have yet
	Commits  int       // how far back to read for each suite; 0 for 60
	// Rules, if given, has Load look for open regressions that are older than that too.
	Rules Rules
}

// Load picks the mainline runs on one testbed that came before the query's commit.
func Load(ctx context.Context, source Source, q Query) (*Baseline, error) {
	catalog, decisions, err := readCatalog(ctx, source)
	if err != nil {
		return nil, err
	}
	l, err := newLoader(source, catalog, InForce(decisions), q)
	if err != nil {
		return nil, err
	}
	if q.Rules != nil {
		return l.recentAndOld(ctx)
	}
	b, _, err := l.recent(ctx, nil)
	return b, err
}

func readCatalog(ctx context.Context, source Source) ([]result.Run, []result.Decision, error) {
	catalog, err := source.Catalog(ctx)
	if err != nil {
		return nil, nil, err
	}
	decisions, err := source.Decisions(ctx)
	return catalog, decisions, err
}

// loader reads parts of one testbed's line of runs.
type loader struct {
	Query
	source    Source
	decisions []result.Decision // in force
	ancestry  Ancestry
	line      []*result.Run // with the excluded runs
	counted   []*result.Run // without them
	window    []*result.Run // the newest of those
	byTime    bool
	unused    Unused
}

// Unused counts the stored runs that are not in the baseline, to explain an empty one.
type Unused struct {
	Testbeds    []string // others that have mainline runs
	Branches    []string // on this testbed, whose runs are not mainline
	NotBefore   int      // mainline runs that are not ancestors, or came later
	NotMainline int
	Excluded    int  // mainline runs on a host or card that is excluded
	Judged      bool // a mainline run is among those being judged
}

func newLoader(source Source, catalog []result.Run, decisions []result.Decision, q Query) (_ *loader, err error) {
	l := &loader{Query: q, source: source, decisions: decisions}
	var mainline []*result.Run
	var commits []string
	for i := range catalog {
		switch run := &catalog[i]; {
		case slices.Contains(q.Without, run.ID):
			l.unused.Judged = l.unused.Judged || run.Role == result.Mainline && run.Testbed == q.Testbed
		case run.Role == result.Mainline && run.Testbed == q.Testbed:
			if mainline = append(mainline, run); run.Commit != "" {
				commits = append(commits, run.Commit)
			}
		case run.Role == result.Mainline:
			l.unused.Testbeds = withName(l.unused.Testbeds, run.Testbed)
		case run.Testbed == q.Testbed && run.PullRequest == 0 && run.Role != result.Reference:
			l.unused.NotMainline, l.unused.Branches = l.unused.NotMainline+1, withName(l.unused.Branches, run.Branch)
		}
	}
	if q.Ancestry != nil && len(mainline) > 0 {
		if l.ancestry, err = q.Ancestry(slices.Compact(commits)); err != nil {
			return nil, err
		}
	}
	l.line, l.byTime = lineUp(mainline, l.ancestry, q)
	l.unused.NotBefore = len(mainline) - len(l.line)
	for _, run := range l.line {
		if d := ExclusionOf(run, decisions); d == nil {
			l.counted = append(l.counted, run)
		} else if d.Run == "" {
			l.unused.Excluded++
		}
	}
	l.window = newest(l.counted, cmp.Or(q.Commits, fitting.Window))
	return l, nil
}

// withName keeps a list of names sorted, and each in it once.
func withName(names []string, name string) []string {
	if at, found := slices.BinarySearch(names, name); !found && name != "" {
		return slices.Insert(names, at, name)
	}
	return names
}

// recent reads the baseline. With it, since a second read would take longer, it reads some older runs and returns them apart.
func (l *loader) recent(ctx context.Context, older []*result.Run) (*Baseline, []result.Track, error) {
	history, err := l.source.History(ctx, idsOf(slices.Concat(older, l.window)))
	if err != nil {
		return nil, nil, err
	}
	b := New(l.Testbed, withoutFirst(history, len(older)), l.decisions)
	b.Branch, b.ByTime, b.Shallow, b.Unused = l.Branch, l.byTime, l.ancestry.Shallow, l.unused
	if len(l.counted) > 0 {
		depth, placed := l.ancestry.Depth[l.counted[len(l.counted)-1].Commit]
		b.Behind, b.Unplaced = depth, !placed
	}
	return b, history.Tracks, l.anchor(ctx, b)
}

// anchor notes where each series stood at the last tag and at its pin.
func (l *loader) anchor(ctx context.Context, b *Baseline) error {
	at := func(line []*result.Run, name string, pin *result.Decision) error {
		history, err := l.source.History(ctx, idsOf(newest(line, fitting.MostLevelRuns)))
		b.anchor(New(l.Testbed, history, l.decisions), name, pin)
		return err
	}
	if released := upToRelease(l.counted, l.ancestry); len(released) > 0 && len(released) < len(l.counted) {
		if err := at(released, l.ancestry.Release, nil); err != nil {
			return err
		}
	}
	for i, decision := range l.decisions {
		if decision.Kind != result.Pin {
			continue
		}
		if err := at(upToCommit(l.counted, decision.Commit), decision.Commit, &l.decisions[i]); err != nil {
			return err
		}
	}
	return nil
}

// withoutFirst cuts so many runs from the start of a history.
func withoutFirst(history result.History, runs int) result.History {
	if runs == 0 {
		return history
	}
	rest := result.History{Runs: history.Runs[runs:]}
	for _, track := range history.Tracks {
		from, _ := slices.BinarySearch(track.Runs, runs)
		if from == len(track.Runs) {
			continue
		}
		track.Values, track.CVs = track.Values[from:], track.CVs[min(from, len(track.CVs)):]
		track.Runs, track.Disturbed = countedFrom(track.Runs, runs), countedFrom(track.Disturbed, runs)
		rest.Tracks = append(rest.Tracks, track)
	}
	return rest
}

func countedFrom(indexes []int, first int) []int {
	from, _ := slices.BinarySearch(indexes, first)
	rest := slices.Clone(indexes[from:])
	for i := range rest {
		rest[i] -= first
	}
	return rest
}
