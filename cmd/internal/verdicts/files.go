package verdicts

import (
	"bytes"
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
)

// Files names where to write a verdict. An empty path is skipped.
type Files struct{ HTML, JSON string }

// DefaultFiles are where a CI job leaves its verdict unless told otherwise.
func DefaultFiles(p *project.Project) Files {
	dir := filepath.Join(p.Root, project.OwnFolder)
	return Files{filepath.Join(dir, "report.html"), filepath.Join(dir, github.VerdictFile)}
}

// RemoveDefaultFiles keeps a later step, on a runner that keeps its workspace, from taking the last job's files for this one's.
func RemoveDefaultFiles(p *project.Project) {
	files := DefaultFiles(p)
	for _, stale := range []string{files.HTML, files.JSON, beside(p, files.HTML, ".csv", ownCSV)} {
		_ = os.Remove(stale)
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
		_, _ = io.CopyN(&beginning, file, 64)
	}
	return beginning.Bytes()
}
