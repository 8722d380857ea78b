package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/http"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/dashboards"
	"gatehouse/gate"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Week reports on the seven days before the time that was given, or before now.
func (p *Project) Week(ctx context.Context) (week dashboards.Week, err error) {
	m, err := p.readMainline(ctx, p.read, cmp.Or(p.Time, time.Now()))
	if err != nil {
		return week, err
	}
	if p.Testbed != "" && len(m.Runs) == 0 {
		return week, fmt.Errorf("there is no run on the testbed %q: `gatehouse sql \"SELECT DISTINCT testbed FROM runs\"` lists them", p.Testbed)
	}
	m.Repository = p.webAddress(ctx)
	since := m.Now.AddDate(0, 0, -14)
	if err := p.fetchVerdicts(ctx, since); err != nil {
		return week, err
	}
	m.Jobs, err = p.jobsBetween(ctx, since, m.Now)
	return dashboards.NewWeek(m), err
}

// Metrics serves /metrics from the warehouse on this machine, which it never writes.
func (p *Project) Metrics() http.Handler {
	return dashboards.Metrics(p.Warehouse(), func(ctx context.Context) (dashboards.Mainline, error) {
		// A runner whose clock is a little ahead has still run.
		m, err := p.readMainline(ctx, p.readHere, time.Now().Add(time.Hour))
		if m.Now = time.Now(); err != nil && !errors.Is(err, fs.ErrNotExist) {
			p.warn(fmt.Errorf("/metrics keeps its last figures: %w", err))
		}
		return m, err
	})
}

func (p *Project) webAddress(ctx context.Context) string {
	if event, _ := p.GitHub(); event.ServerURL != "" && event.Repository != "" {
		return event.ServerURL + "/" + event.Repository
	}
	return p.repo.WebAddress(ctx)
}

type reader func(context.Context, func(*warehouse.Warehouse) error) error

func (p *Project) readMainline(ctx context.Context, read reader, now time.Time) (m dashboards.Mainline, err error) {
	past := &pastSource{read: read}
	err = read(ctx, func(w *warehouse.Warehouse) (err error) {
		if past.runs, err = w.Catalog(ctx); err == nil {
			past.decisions, err = w.Decisions(ctx)
		}
		return err
	})
	if err != nil {
		return m, err
	}
	past.runs = slices.DeleteFunc(past.runs, func(run result.Run) bool { return run.Time.After(now) || p.Testbed != "" && run.Testbed != p.Testbed })
	past.decisions = slices.DeleteFunc(past.decisions, func(d result.Decision) bool { return d.Time.After(now) })
	m = dashboards.Mainline{Now: now, Runs: past.runs, Policy: p.Policy()}
	var testbeds []string
	for _, run := range past.runs {
		if run.Role == result.Mainline && !slices.Contains(testbeds, run.Testbed) {
			testbeds = append(testbeds, run.Testbed)
		}
	}
	slices.Sort(testbeds)
	for _, testbed := range testbeds {
		b, err := baselines.Load(ctx, past, baselines.Query{Testbed: testbed, Branch: p.baseBranch, Commits: math.MaxInt,
			Ancestry: func(commits []string) (baselines.Ancestry, error) {
				return p.placeMainline(ctx, past.runs, testbed, commits)
			}})
		if err != nil {
			return m, err
		}
		m.Baselines = append(m.Baselines, b)
	}
	return m, nil
}

// placeMainline goes by git only if this clone has main's newest measured commit.
// One that has not been pulled would make every later run vanish.
func (p *Project) placeMainline(ctx context.Context, runs []result.Run, testbed string, commits []string) (baselines.Ancestry, error) {
	ancestry, err := p.repo.Ancestry(ctx, p.repo.Tip(ctx, p.baseBranch), commits)
	for _, run := range slices.Backward(runs) {
		if run.Testbed == testbed && run.Role == result.Mainline && cmp.Or(run.Branch, p.baseBranch) == p.baseBranch {
			if _, known := ancestry.Depth[run.Commit]; known {
				return ancestry, err
			}
			break
		}
	}
	return baselines.Ancestry{}, err
}

// pastSource reads a long history in parts, and lets go of the warehouse between
// them, so that a job with results to store never waits for all of it.
type pastSource struct {
	read      reader
	runs      []result.Run
	decisions []result.Decision
}

const runsAtOnce = 250

func (s *pastSource) Catalog(context.Context) ([]result.Run, error) { return s.runs, nil }

func (s *pastSource) Decisions(context.Context) ([]result.Decision, error) { return s.decisions, nil }

func (s *pastSource) History(ctx context.Context, ids []string) (whole result.History, err error) {
	places := map[[2]string]int{}
	for some := range slices.Chunk(ids, runsAtOnce) {
		var part result.History
		if err := s.read(ctx, func(w *warehouse.Warehouse) (err error) {
			part, err = w.History(ctx, some)
			return err
		}); err != nil {
			return whole, err
		}
		for _, track := range part.Tracks {
			key := [2]string{track.Key(), track.Unit}
			if _, known := places[key]; !known {
				places[key], whole.Tracks = len(whole.Tracks), append(whole.Tracks, result.Track{Series: track.Series, Unit: track.Unit})
			}
			extend(&whole.Tracks[places[key]], track, len(whole.Runs))
		}
		whole.Runs = append(whole.Runs, part.Runs...)
	}
	return whole, nil
}

// extend adds a track whose runs come after so many others.
func extend(whole *result.Track, later result.Track, after int) {
	whole.Better, whole.Restates = cmp.Or(later.Better, whole.Better), later.Restates
	whole.Values, whole.CVs = append(whole.Values, later.Values...), append(whole.CVs, later.CVs...)
	for _, run := range later.Runs {
		whole.Runs = append(whole.Runs, after+run)
	}
	for _, run := range later.Disturbed {
		whole.Disturbed = append(whole.Disturbed, after+run)
	}
}

func (p *Project) jobsBetween(ctx context.Context, start, end time.Time) (jobs []dashboards.Job, err error) {
	table, err := warehouse.Query(ctx, p.Warehouse(), fmt.Sprintf(`
		SELECT epoch_us(time), pull_request, outcome, try_cast(f[1] AS BIGINT), try_cast(f[2] AS BIGINT), f[3]
		FROM (SELECT time, pull_request, outcome, verdict ->> ['$.suspects', '$.cleared', '$.testbeds[0]'] AS f
			FROM verdicts WHERE time > make_timestamp(%d) AND time <= make_timestamp(%d))`, start.UnixMicro(), end.UnixMicro()))
	for _, row := range table.Rows {
		number := func(column int) int64 {
			n, _ := row[column].(int64)
			return n
		}
		if outcome, _ := row[2].(string); p.Testbed == "" || row[5] == p.Testbed {
			jobs = append(jobs, dashboards.Job{Time: time.UnixMicro(number(0)), PullRequest: int(number(1)), Outcome: gate.Outcome(outcome),
				Suspects: int(number(3)), Cleared: int(number(4))})
		}
	}
	return jobs, p.explainAbsence(err)
}
