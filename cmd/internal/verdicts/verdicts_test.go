package verdicts

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse/result"
)

func TestFilesBesideAPageReplaceOnlyOurOwn(t *testing.T) {
	for _, c := range []struct{ there, want string }{
		{"status,severity,blocking,testbed", "report.csv"},
		{"benchmark,value", "report.verdict.csv"},
	} {
		folder := project.NewFolder(t.TempDir(), nil, project.Log{Writer: io.Discard})
		if err := os.WriteFile(folder.Abs("report.csv"), []byte(c.there), 0o666); err != nil {
			t.Fatal(err)
		}
		if got := beside(folder, "report.HTML", ".csv", ownCSV); got != c.want {
			t.Errorf("beside %q it writes %q", c.there, got)
		}
	}
}

func TestOnlyAVerdictIsReadAsOne(t *testing.T) {
	for content, want := range map[string]string{
		`{"version":1,"outcome":"pass"}`:      "<nil>",
		`{"version":1,"outcome":"undecided"}`: "<nil>",
		`{"version":999,"outcome":"pass"}`:    "a newer gatehouse",
		`{"version":1,"outcome":"fine"}`:      "not a verdict",
		`benchmark,value`:                     "not a verdict",
	} {
		if _, err := Read(project.Folder{Stdin: strings.NewReader(content)}, "-"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

func TestARunComesWithTheBaseRunsOfItsOwnJob(t *testing.T) {
	catalog := []result.Run{
		{ID: "base", Job: "1", Role: result.Reference}, {ID: "other job", Job: "2", Role: result.Reference},
		{ID: "other suite", Job: "1", Suite: "b", Role: result.Reference}, {ID: "no job", Role: result.Reference},
		{ID: "change", Job: "1"}, {ID: "local"}}
	if got := withReferences(catalog, catalog[4:]); !slices.Equal(got, []string{"base", "change", "local"}) {
		t.Errorf("got %q", got)
	}
}
