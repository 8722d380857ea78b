package history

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
	"gatehouse/cmd/internal/project"
	"gatehouse/dashboards"
	"gatehouse/gate"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Week reports on the seven days before the time that was given, or before now.
func Week(ctx context.Context, p *project.Project) (week dashboards.Week, err error) {
	m, err := readMainline(ctx, p, p.Read, cmp.Or(p.Time, time.Now()))
	if err != nil {
		return week, err
	}
	if p.Testbed != "" && len(m.Runs) == 0 {
		return week, fmt.Errorf("there is no run on the testbed %q: `gatehouse sql \"SELECT DISTINCT testbed FROM runs\"` lists them", p.Testbed)
	}
	m.Repository = p.WebAddress(ctx)
	since := m.Now.AddDate(0, 0, -14)
	if err := p.FetchVerdicts(ctx, since); err != nil {
		return week, err
	}
	m.Jobs, err = jobsBetween(ctx, p, since, m.Now)
	return dashboards.NewWeek(m), err
}

// Metrics serves /metrics from the warehouse on this machine, which it never writes.
func Metrics(p *project.Project) http.Handler {
	return dashboards.Metrics(p.Warehouse(), func(ctx context.Context) (dashboards.Mainline, error) {
		// A runner whose clock is a little ahead has still run.
		m, err := readMainline(ctx, p, p.ReadHere, time.Now().Add(time.Hour))
		if m.Now = time.Now(); err != nil && !errors.Is(err, fs.ErrNotExist) {
			p.Warn(fmt.Errorf("/metrics keeps its last figures: %w", err))
		}
		return m, err
	})
}

type reader func(context.Context, func(*warehouse.Warehouse) error) error

func readMainline(ctx context.Context, p *project.Project, read reader, now time.Time) (m dashboards.Mainline, err error) {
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
		b, err := baselines.Load(ctx, past, baselines.Query{Testbed: testbed, Branch: p.Place.BaseBranch, Commits: math.MaxInt,
			Ancestry: func(commits []string) (baselines.Ancestry, error) {
				return placeMainline(ctx, p, past.runs, testbed, commits)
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
func placeMainline(ctx context.Context, p *project.Project, runs []result.Run, testbed string, commits []string) (baselines.Ancestry, error) {
	ancestry, err := p.Repo.Ancestry(ctx, p.Repo.Tip(ctx, p.Place.BaseBranch), commits)
	for _, run := range slices.Backward(runs) {
		if run.Testbed == testbed && run.Role == result.Mainline && cmp.Or(run.Branch, p.Place.BaseBranch) == p.Place.BaseBranch {
			if _, known := ancestry.Depth[run.Commit]; known {
				return ancestry, err
			}
			break
		}
	}
	return baselines.Ancestry{}, err
}

func jobsBetween(ctx context.Context, p *project.Project, start, end time.Time) (jobs []dashboards.Job, err error) {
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
	return jobs, p.ExplainAbsence(err)
}
