package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"strconv"
	"time"

	"gatehouse/cmd/internal/project"
	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// Preview lists the results that Store would store. Of an archive, people get only the runs.
func (r Request) Preview(ctx context.Context, p *project.Project, w io.Writer, format string) error {
	sources, sumUp, err := r.read(ctx, p, func(s *source) { readSource(p, s) })
	if err != nil {
		return err
	}
	if r.Archive && (format == "table" || format == "markdown") {
		err = listRuns(w, format, sources)
	} else {
		err = listResults(p, w, format, sources)
	}
	if err != nil {
		return err
	}
	receipt := p.ReceiptFor()
	for _, s := range sources {
		for i := range s.runs {
			receipt.Add(&s.runs[i])
		}
	}
	sumUp()
	p.WarnOfSurprises(receipt)
	p.Logf("Nothing was stored. Without --dry-run, it would store %s.", receipt)
	return nil
}

func listRuns(w io.Writer, format string, sources []source) error {
	var rows [][]any
	for _, s := range sources {
		for _, run := range s.runs {
			rows = append(rows, []any{s.path, s.format, run.Time.UTC().Format(time.RFC3339), result.ShortCommit(run.Commit), run.Testbed, len(run.Results)})
		}
	}
	return display.WriteTable(w, format, []string{"file", "format", "time", "commit", "testbed", "results"}, rows)
}

func listResults(p *project.Project, w io.Writer, format string, sources []source) error {
	var rows [][]any
	for _, s := range sources {
		for _, run := range s.runs {
			for _, res := range run.Results {
				rows = append(rows, previewRow(p, s.path, &run, &res, format == "table"))
			}
		}
		p.Logf("%s: read as %s: %s.", s.path, s.format, p.ReceiptFor(s.runs...))
	}
	columns := []string{"file", "commit", "benchmark", "params", "metric", "value", "unit", "better", "judged", "samples", "outcome", "time", "testbed"}
	return display.WriteTable(w, format, columns, rows)
}

func previewRow(p *project.Project, path string, run *result.Run, res *result.Result, forPeople bool) []any {
	better := cmp.Or(p.Policy().RuleFor(run.Testbed, res.Series).Better, res.Better)
	var value, stated any
	if !run.Time.IsZero() {
		stated = run.Time.UTC().Format(time.RFC3339)
	}
	unit, commit := res.Unit, run.Commit
	if res.Value != nil {
		value = *res.Value
	}
	if forPeople {
		commit = result.ShortCommit(commit)
		if res.Value != nil {
			scale := display.ScaleFor(res.Unit, *res.Value)
			value, unit = json.Number(strconv.FormatFloat(*res.Value/scale.Divisor, 'g', 6, 64)), scale.Label
		}
	}
	judged := res.Restates == "" && (better != "" || res.Outcome != result.OK)
	return []any{path, commit, res.Benchmark, res.Params.String(), res.Metric, value, unit, string(better), judged, len(res.Samples), string(res.Outcome), stated, run.Testbed}
}
