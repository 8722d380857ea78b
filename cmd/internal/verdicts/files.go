package verdicts

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gatehouse/cmd/internal/project"
	"gatehouse/dashboards"
	"gatehouse/gate"
	"gatehouse/gate/github"
	"gatehouse/gate/render"
	"gatehouse/internal/display"
	"gatehouse/internal/secrets"
	"gatehouse/warehouse/text"
)

// Files names where to write a verdict. An empty path is skipped.
type Files struct{ HTML, JSON string }

// DefaultFiles are where a CI job leaves its verdict unless told otherwise.
func DefaultFiles(root string) Files {
	dir := filepath.Join(root, project.OwnFolder)
	return Files{filepath.Join(dir, "report.html"), filepath.Join(dir, github.VerdictFile)}
}

// RemoveDefaultFiles keeps a later step, on a runner that keeps its workspace, from taking the last job's files for this one's.
func RemoveDefaultFiles(folder project.Folder, root string) {
	files := DefaultFiles(root)
	for _, stale := range []string{files.HTML, files.JSON, beside(folder, files.HTML, ".csv", ownCSV), beside(folder, files.HTML, ".xml", ownJUnit)} {
		_ = os.Remove(stale)
	}
}

// WriteFiles writes each file whole or not at all. A page gets CSV and JUnit XML beside
// it, and the JSON too unless that has a place of its own.
func WriteFiles(folder project.Folder, v *gate.Verdict, files Files) error {
	if files.JSON == "" {
		files.JSON = beside(folder, files.HTML, ".json", ownJSON)
	}
	return folder.WriteFiles(
		project.File{Path: files.HTML, Write: func(w io.Writer) error { return dashboards.WriteReport(w, v) }},
		project.File{Path: files.JSON, Write: func(w io.Writer) error { return WriteJSON(w, v) }},
		project.File{Path: beside(folder, files.HTML, ".csv", ownCSV), Write: func(w io.Writer) error { return writeCSV(w, v) }},
		project.File{Path: beside(folder, files.HTML, ".xml", ownJUnit), Write: func(w io.Writer) error { return render.JUnit(w, v) }})
}

var (
	ownJSON  = regexp.MustCompile(`^\{"version":\d+,"outcome":`)
	ownCSV   = regexp.MustCompile(`^status,severity,blocking,`)
	ownJUnit = regexp.MustCompile(`^<\?xml .*\n<testsuites name="gatehouse"`)
)

// beside names a file after a page, or is empty if the page is no plain file. Nobody
// asked for it by name, so it replaces only what begins as one of ours does.
func beside(folder project.Folder, page, extension string, own *regexp.Regexp) string {
	if info, err := os.Lstat(folder.Abs(page)); page == "" || err == nil && !info.Mode().IsRegular() {
		return ""
	}
	stem := page
	if slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(page))) {
		stem = strings.TrimSuffix(page, filepath.Ext(page))
	}
	for _, path := range []string{stem + extension, stem + ".verdict" + extension} {
		if info, err := os.Lstat(folder.Abs(path)); err != nil || info.Mode().IsRegular() && own.Match(beginningOf(folder.Abs(path))) {
			return path
		}
	}
	folder.Log.Warn(fmt.Errorf("%s holds something else, and was left as it is: give the page another name", stem+extension))
	return ""
}

// CheckReplaceable refuses a path for a verdict if the file there holds anything else.
func CheckReplaceable(path string) error {
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !ownJSON.Match(beginningOf(path)) {
		return fmt.Errorf("%s is not a verdict, and would be replaced by one: name another file, or to print JSON give --format json", path)
	}
	return nil
}

func beginningOf(path string) []byte {
	var beginning bytes.Buffer
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		_, _ = io.CopyN(&beginning, file, 128)
	}
	return beginning.Bytes()
}

const maxVerdictBytes = 256 << 20

// WriteJSON writes a verdict in the form that Read reads.
func WriteJSON(w io.Writer, v *gate.Verdict) error { return display.WriteJSON(w, v, "") }

// Read reads a verdict's JSON from a file, or from standard input for "-".
func Read(folder project.Folder, path string) (*gate.Verdict, error) {
	source, err := folder.OpenInput(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	content, err := text.Read(source, maxVerdictBytes)
	var v gate.Verdict
	if err == nil {
		err = json.Unmarshal([]byte(content), &v)
	}
	switch {
	case v.Version > gate.VerdictVersion:
		err = fmt.Errorf("this verdict has version %d, from a newer gatehouse: upgrade to read it", v.Version)
	case err != nil:
		err = fmt.Errorf("not a verdict (%w): write one with `gatehouse gate --format json`", err)
	case v.Version == 0 || !slices.Contains([]gate.Outcome{gate.Pass, gate.Fail, gate.Undecided, gate.Remeasure}, v.Outcome):
		err = errors.New("not a verdict: write one with `gatehouse gate --format json`")
	default:
		secrets.MaskAll(&v)
		return &v, nil
	}
	return nil, text.InFile(path, err)
}

func writeCSV(w io.Writer, v *gate.Verdict) error {
	figure := func(value *float64) any {
		if !display.Known(value) {
			return nil
		}
		return *value
	}
	var rows [][]any
	for _, f := range render.Summarize(v).Series {
		change := make([]any, 3)
		if f.Change != nil {
			change = []any{figure(&f.Change.Percent), figure(&f.Change.Low), figure(&f.Change.High)}
		}
		rows = append(rows, slices.Concat([]any{string(f.Status), string(f.Severity), f.Blocking, f.Testbed, f.Suite, f.Benchmark, f.Params.String(),
			f.Metric, f.Unit, string(f.Better), figure(f.Baseline), figure(f.Value)}, change,
			[]any{figure(&f.Threshold), len(f.Values), f.BaselineRuns, v.Commit, f.Reason, f.Undecided}))
	}
	return display.WriteTable(w, "csv", []string{"status", "severity", "blocking", "testbed", "suite", "benchmark", "params", "metric", "unit", "better",
		"baseline", "value", "change_percent", "change_low_percent", "change_high_percent", "threshold_percent", "attempts", "baseline_runs", "commit", "reason", "undecided"}, rows)
}
