package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"gatehouse/cmd/internal/tables"
	"gatehouse/warehouse/result"
)

// Ingest stores the runs in these files, all of them or none.
func (p *Project) Ingest(ctx context.Context, paths []string) error {
	if handled, err := p.ingestExport(ctx, paths); handled {
		return err
	}
	var spooled []source
	defer func() { closeSpools(spooled) }()
	sources, err := p.readSourcesWith(ctx, paths, func(s *source) ([]result.Run, error) {
		defer func() { spooled = append(spooled, *s) }()
		return p.spoolSource(ctx, s)
	})
	if err != nil {
		return fmt.Errorf("%w\nNothing was stored", err)
	}
	p.warnOfArchive(sources)
	found := p.findingsOf()
	added, err := p.storeSources(ctx, sources, found)
	if err != nil {
		return err
	}
	p.logFindings(found, added)
	return nil
}

// Preview lists the results that Ingest would store.
func (p *Project) Preview(ctx context.Context, w io.Writer, format string, paths []string) error {
	sources, err := p.readSources(ctx, paths)
	if err != nil {
		return err
	}
	p.warnOfArchive(sources)
	var all []result.Run
	var rows [][]any
	for _, s := range sources {
		for _, run := range s.runs {
			for _, res := range run.Results {
				rows = append(rows, p.previewRow(s.path, &run, &res, format == "table"))
			}
		}
		p.logf("%s: read as %s: %s.", s.path, s.format, p.findingsOf(s.runs...))
		all = append(all, s.runs...)
	}
	columns := []string{"file", "commit", "benchmark", "params", "metric", "value", "unit", "better", "judged", "samples", "outcome"}
	if err := tables.Write(w, format, columns, rows); err != nil {
		return err
	}
	p.warnOfSurprises(p.findingsOf(all...))
	p.logf("Nothing was stored.")
	return nil
}

func (p *Project) previewRow(path string, run *result.Run, res *result.Result, forPeople bool) []any {
	better := cmp.Or(p.Policy().RuleFor(run.Testbed, res.Series).Better, res.Better)
	var value any
	unit, commit := res.Unit, run.Commit
	if res.Value != nil {
		value = *res.Value
	}
	if forPeople {
		if commit = fmt.Sprintf("%.7s", commit); res.Value != nil {
			display := result.DisplayFor(res.Unit, *res.Value)
			value, unit = json.Number(strconv.FormatFloat(*res.Value/display.Divisor, 'g', 6, 64)), display.Label
		}
	}
	judged := res.Restates == "" && (better != "" || res.Outcome != result.OK)
	return []any{path, commit, res.Benchmark, res.Params.String(), res.Metric, value, unit, string(better), judged, len(res.Samples), string(res.Outcome)}
}
