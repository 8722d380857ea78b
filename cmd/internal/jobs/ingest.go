package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"gatehouse/cmd/internal/tables"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Ingest stores the runs in these files, all of them or none.
func (p *Project) Ingest(ctx context.Context, paths []string) error {
	if handled, err := p.ingestExport(ctx, paths); handled {
		return err
	}
	runs, sources, err := p.readFiles(ctx, paths)
	if err != nil {
		return fmt.Errorf("%w\nNothing was stored", err)
	}
	added, err := p.store(ctx, runs...)
	if conflict, ok := errors.AsType[*warehouse.ConflictError](err); ok {
		for i, run := range slices.Backward(runs) {
			if run.ID == conflict.Run {
				return fmt.Errorf("%s: %w\nNothing was stored", sources[i], err)
			}
		}
	}
	if err != nil {
		return err
	}
	p.logStored(runs, added)
	return nil
}

// Preview lists the results that Ingest would store.
func (p *Project) Preview(ctx context.Context, w io.Writer, format string, paths []string) error {
	sources, err := p.readSources(ctx, paths)
	if err != nil {
		return err
	}
	var all []result.Run
	var rows [][]any
	for _, s := range sources {
		for _, run := range s.runs {
			for _, res := range run.Results {
				rows = append(rows, p.previewRow(s.path, &run, &res, format == "table"))
			}
		}
		p.logf("%s: read as %s: %s.", s.path, s.format, describeRuns(s.runs))
		all = append(all, s.runs...)
	}
	columns := []string{"file", "commit", "benchmark", "params", "metric", "value", "unit", "better", "judged", "samples", "outcome"}
	if err := tables.Write(w, format, columns, rows); err != nil {
		return err
	}
	p.warnOfSurprises(all)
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

func describeRuns(runs []result.Run) string {
	results := 0
	for _, run := range runs {
		results += len(run.Results)
	}
	summary := fmt.Sprintf("%s with %s", count(len(runs), "run"), count(results, "result"))
	if len(runs) == 1 {
		summary += fmt.Sprintf(" (%s, on %q)", runs[0].Role, runs[0].Testbed)
	}
	return summary
}

// logStored says what went in, and what about it will surprise the user later.
func (p *Project) logStored(runs []result.Run, added int) {
	switch summary := describeRuns(runs); added {
	case 0:
		p.logf("Nothing changed: %s already holds %s.", p.shown(p.Warehouse()), summary)
	case len(runs):
		p.logf("Stored %s in %s.", summary, p.shown(p.Warehouse()))
	default:
		p.logf("Stored %s in %s; %d of the runs were there already.", summary, p.shown(p.Warehouse()), len(runs)-added)
	}
	p.warnOfSurprises(runs)
}

func (p *Project) warnOfSurprises(runs []result.Run) {
	mainline := 0
	var failed, ungated []string
	policy := p.Policy()
	for _, run := range runs {
		if run.Role == result.Mainline {
			mainline++
		}
		for _, res := range run.Results {
			switch {
			case res.Restates != "":
			case res.Outcome != result.OK:
				failed = append(failed, fmt.Sprintf("%s (%s)", res.Series, res.Outcome))
			case res.Better == "" && policy.RuleFor(run.Testbed, res.Series).Better == "":
				ungated = append(ungated, res.Series.String())
			}
		}
	}
	last := runs[len(runs)-1]
	if len(failed) > 0 {
		p.warn(fmt.Errorf("%s did not work, such as %s", count(len(failed), "judged result"), failed[0]))
	}
	if len(ungated) > 0 {
		p.warn(fmt.Errorf(`%s will not be gated, such as %s: set "better" to lower or higher, in the results, with --better, or under "benchmarks" in gatehouse.yaml`,
			count(len(ungated), "result"), ungated[0]))
	}
	if mainline == 0 && last.Commit != runs[0].Commit && p.Role == "" {
		p.warn(fmt.Errorf("none of these runs can be a baseline, since %q is not a mainline branch: if it should be, pass --base or set mainline in gatehouse.yaml", last.Branch))
	}
}

func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
