package config

import (
	"bytes"
	"strings"
	"testing"
)

func TestABodyIsTheSameAsAMappingAndInQuotes(t *testing.T) {
	const want = `{"extra":{"think":false},"min_p":1e-2,"stop":["1","end"],"temperature":null,"top_k":5}`
	for _, body := range []string{"'" + want + "'", want,
		"\n    top_k: 5\n    min_p: 1e-2\n    temperature:\n    stop: ['1', end]\n    extra: {think: False}"} {
		content := []byte("builtin: serving\nmatrix: {rate: [1]}\nload:\n  body: " + body)
		if err := validator(t)(content); err != nil {
			t.Error(err)
		}
		// The second time it is read from the file that tune would write.
		for range 2 {
			suites, err := ReadSuites("s.yaml", bytes.NewReader(content))
			if err != nil {
				t.Fatal(err)
			}
			if got := suites[0].Serving.Load.Body; got != want || !strings.Contains(suites[0].Shaping()["load.body"], "top_k") {
				t.Errorf("%s\ngives %s, recorded as %q", content, got, suites[0].Shaping()["load.body"])
			}
			cells, _ := suites[0].Cells()
			content, _ = suites[0].Only(cells[0])
		}
	}
}
