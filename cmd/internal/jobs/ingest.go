package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gatehouse/warehouse"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

// Ingest stores the runs in these files, all of them or none.
func (p *Project) Ingest(ctx context.Context, paths []string) error {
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

// readFiles returns the files' runs, and the file that each came from. The path "-" is standard input.
func (p *Project) readFiles(ctx context.Context, paths []string) (runs []result.Run, sources []string, err error) {
	for _, path := range paths {
		found, err := p.readFile(path)
		if err != nil {
			return nil, nil, err
		}
		if err := p.stamp(ctx, found); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", path, err)
		}
		runs, sources = append(runs, found...), append(sources, slices.Repeat([]string{path}, len(found))...)
	}
	return runs, sources, nil
}

func (p *Project) readFile(path string) ([]result.Run, error) {
	if path == "-" {
		return formats.ReadWithWarnings("standard input", p.Stdin, p.warn)
	}
	file, err := openFile(p.abs(path), path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return formats.ReadWithWarnings(path, file, p.warn)
}

// logStored says what went in, and what about it will surprise the user later.
func (p *Project) logStored(runs []result.Run, added int) {
	results, mainline := 0, 0
	var failed, ungated []string
	policy := p.Policy()
	for _, run := range runs {
		if results += len(run.Results); run.Role == result.Mainline {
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
	summary := fmt.Sprintf("%s with %s", count(len(runs), "run"), count(results, "result"))
	if len(runs) == 1 {
		summary += fmt.Sprintf(" (%s, on %q)", last.Role, last.Testbed)
	}
	switch added {
	case 0:
		p.logf("Nothing changed: %s already holds %s.", p.shown(p.Warehouse()), summary)
	case len(runs):
		p.logf("Stored %s in %s.", summary, p.shown(p.Warehouse()))
	default:
		p.logf("Stored %s in %s; %d of the runs were there already.", summary, p.shown(p.Warehouse()), len(runs)-added)
	}
	if len(failed) > 0 {
		p.warn(fmt.Errorf("%s did not work, such as %s", count(len(failed), "judged result"), failed[0]))
	}
	if len(ungated) > 0 {
		p.warn(fmt.Errorf(`%s will not be gated, such as %s: set "better" to lower or higher, in the results or under "benchmarks" in gatehouse.yaml`,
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
