package verdicts

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/tables"
	"gatehouse/dashboards"
	"gatehouse/gate"
	"gatehouse/internal/summary"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Illustrate adds to a verdict what only its report needs: where its commits are on the web, and main's samples.
func Illustrate(ctx context.Context, p *project.Project, v *gate.Verdict) {
	v.Repository = cmp.Or(v.Repository, p.WebAddress(ctx))
	read := p.ReadHere
	if v.Outcome == gate.Fail {
		read = p.Read // raw samples are worth fetching from a store only when someone will look
	}
	err := v.AddSamples(func(ids []string) (runs []result.Run, err error) {
		err = read(ctx, func(w *warehouse.Warehouse) error {
			runs, err = w.Runs(ctx, ids...)
			return err
		})
		return runs, err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.Warn(fmt.Errorf("the report lacks main's samples: %w", err))
	}
}

// WriteFiles writes each file whole or not at all. A page gets a CSV file beside
// it, and the JSON too unless that has a place of its own.
func WriteFiles(p *project.Project, v *gate.Verdict, files Files) error {
	if files.JSON == "" {
		files.JSON = beside(p, files.HTML, ".json", ownJSON)
	}
	return errors.Join(
		p.WriteFile(files.HTML, func(w io.Writer) error { return dashboards.WriteReport(w, v) }),
		p.WriteFile(files.JSON, func(w io.Writer) error { return WriteJSON(w, v) }),
		p.WriteFile(beside(p, files.HTML, ".csv", ownCSV), func(w io.Writer) error { return writeCSV(w, v) }))
}

var (
	ownJSON = regexp.MustCompile(`^\{"version":\d+,"outcome":`)
	ownCSV  = regexp.MustCompile(`^status,severity,blocking,`)
)

// beside names a file after a page, or is empty if the page is no plain file. Nobody
// asked for it by name, so it replaces only what begins as one of ours does.
func beside(p *project.Project, page, extension string, own *regexp.Regexp) string {
	if info, err := os.Lstat(p.Abs(page)); page == "" || err == nil && !info.Mode().IsRegular() {
		return ""
	}
	stem := page
	if slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(page))) {
		stem = strings.TrimSuffix(page, filepath.Ext(page))
	}
	for _, path := range []string{stem + extension, stem + ".verdict" + extension} {
		if info, err := os.Lstat(p.Abs(path)); err != nil || info.Mode().IsRegular() && own.Match(beginningOf(p.Abs(path))) {
			return path
		}
	}
	p.Warn(fmt.Errorf("%s holds something else, and was left as it is: give the page another name", stem+extension))
	return ""
}

func beginningOf(path string) []byte {
	var beginning bytes.Buffer
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		_, _ = io.CopyN(&beginning, file, 64)
	}
	return beginning.Bytes()
}

func writeCSV(w io.Writer, v *gate.Verdict) error {
	figure := func(value *float64) any {
		if !summary.Known(value) {
			return nil
		}
		return *value
	}
	var rows [][]any
	for _, f := range summary.Of(v).Series {
		change := make([]any, 3)
		if f.Change != nil {
			change = []any{figure(&f.Change.Percent), figure(&f.Change.Low), figure(&f.Change.High)}
		}
		rows = append(rows, slices.Concat([]any{string(f.Status), string(f.Severity), f.Blocking, f.Testbed, f.Suite, f.Benchmark, f.Params.String(),
			f.Metric, f.Unit, string(f.Better), figure(f.Baseline), figure(f.Value)}, change,
			[]any{figure(&f.Threshold), len(f.Values), f.BaselineRuns, v.Commit, f.Reason}))
	}
	return tables.Write(w, "csv", []string{"status", "severity", "blocking", "testbed", "suite", "benchmark", "params", "metric", "unit", "better",
		"baseline", "value", "change_percent", "change_low_percent", "change_high_percent", "threshold_percent", "attempts", "baseline_runs", "commit", "reason"}, rows)
}

// Files names where to write a verdict. An empty path is skipped.
type Files struct{ HTML, JSON string }

// DefaultFiles are where a CI job leaves its verdict unless told otherwise.
func DefaultFiles(p *project.Project) Files {
	dir := filepath.Join(p.Root, project.OwnFolder)
	return Files{filepath.Join(dir, "report.html"), filepath.Join(dir, "verdict.json")}
}

// RemoveDefaultFiles keeps a later step, on a runner that keeps its workspace, from taking the last job's files for this one's.
func RemoveDefaultFiles(p *project.Project) {
	files := DefaultFiles(p)
	for _, stale := range []string{files.HTML, files.JSON, beside(p, files.HTML, ".csv", ownCSV)} {
		_ = os.Remove(stale)
	}
}
