package ingest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"gatehouse/cmd/internal/project"
)

func TestLongJSONIsNotHeldWholeFromAPipeOrGzip(t *testing.T) {
	const runs = 1100
	line := `{"results": [{"benchmark": "a", "unit": "s", "value": 1}, {"benchmark": "b", "unit": "s", "value": 2}]}` + strings.Repeat(" ", 1000) + "\n"
	long := strings.Repeat(line, runs)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	fmt.Fprint(zipper, long)
	folder := project.Folder{Dir: t.TempDir()}
	if err := errors.Join(zipper.Close(), os.WriteFile(folder.Abs("r.json.gz"), zipped.Bytes(), 0o666)); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ path, piped, want string }{
		"a gzipped file": {"r.json.gz", "", "2200 results, in bulk: true"},
		"a pipe":         {"-", long, "2200 results, in bulk: true"},
		"a gzipped pipe": {"-", zipped.String(), "2200 results, in bulk: true"},
		"a short pipe":   {"-", line, "2 results, in bulk: false"},
		"a late mistake": {"-", long + `{"results": [{"benchmark": "a", "value": 1,}]}`, "standard input:1101: not valid JSON"},
		"cut off":        {"-", zipped.String()[:zipped.Len()-4], "standard input: cannot unzip: the file is cut off"},
		"cut off early":  {"-", zipped.String()[:100], "standard input: cannot unzip: the file is cut off"},
	} {
		folder.Stdin = strings.NewReader(c.piped)
		s, results := source{path: c.path, named: true}, 0
		(&Reader{folder: folder}).readInBulk(t.Context(), &s)
		for run, err := range s.wholeRuns() {
			results, s.err = results+len(run.Results), errors.Join(s.err, err)
		}
		closeTables([]source{s})
		if got := fmt.Sprintf("%d results, in bulk: %t, %v", results, s.table != nil, s.err); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
