package history

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"gatehouse/cmd/internal/project"
	"gatehouse/dashboards"
	"gatehouse/gate"
	"gatehouse/warehouse"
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
		outcome, _ := row[2].(string)
		if p.Testbed == "" || row[5] == p.Testbed {
			jobs = append(jobs, dashboards.Job{Time: time.UnixMicro(number(0)), PullRequest: int(number(1)), Outcome: gate.Outcome(outcome),
				Suspects: int(number(3)), Cleared: int(number(4))})
		}
	}
	return jobs, p.ExplainAbsence(err)
}
