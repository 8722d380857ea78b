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
	"gatehouse/internal/secrets"
	"gatehouse/warehouse/result"
)

// Preview lists the results that Store would store. Of an archive, people get only the runs.
func (rd *Reader) Preview(ctx context.Context, r Request, w io.Writer, format string) error {
	rd.previewing = true
	sources, logPlacing, err := rd.readStrictly(ctx, r, func(s *source) { rd.readSource(s) })
	if err != nil {
		return err
	}
	if r.Archive && (format == "table" || format == "markdown") {
		err = listRuns(w, format, sources)
	} else {
		err = rd.listResults(w, format, sources)
	}
	if err != nil {
		return err
	}
	summary := project.Summarize(rd.policy)
	for _, s := range sources {
		for i := range s.runs {
			summary.Add(&s.runs[i])
		}
	}
	logPlacing()
	rd.storage.WarnOfSurprises(summary)
	rd.log.Printf("Nothing was stored. Without --dry-run, it would store %s.", summary)
	return nil
}

func listRuns(w io.Writer, format string, sources []source) error {
	var rows [][]any
	for _, s := range sources {
		for _, run := range s.runs {
			rows = append(rows, []any{secrets.Mask(s.path), s.format, run.Time.UTC().Format(time.RFC3339), result.ShortCommit(run.Commit), run.Testbed, len(run.Results)})
		}
	}
	return display.WriteTable(w, format, []string{"file", "format", "time", "commit", "testbed", "results"}, rows)
}

func (rd *Reader) listResults(w io.Writer, format string, sources []source) error {
	var rows [][]any
	for _, s := range sources {
		for _, run := range s.runs {
			for _, res := range run.Results {
				rows = append(rows, rd.previewRow(secrets.Mask(s.path), &run, &res, format == "table"))
			}
		}
		rd.log.Printf("%s: read as %s: %s.", s.path, s.format, project.Summarize(rd.policy, s.runs...))
	}
	columns := []string{"file", "commit", "benchmark", "params", "metric", "value", "unit", "better", "judged", "samples", "outcome", "time", "testbed"}
	return display.WriteTable(w, format, columns, rows)
}

func (rd *Reader) previewRow(path string, run *result.Run, res *result.Result, forPeople bool) []any {
	better := cmp.Or(rd.policy.RuleFor(run.Testbed, res.Series).Better, res.Better)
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
