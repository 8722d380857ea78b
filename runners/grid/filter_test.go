package grid

import (
	"testing"

	"gatehouse/runners/suitefile"
)

func TestAFilterPicksCellsOrNamesItsSlip(t *testing.T) {
	suites := []suitefile.Suite{suiteOf(t, `command: x
matrix:
  model: [org/small, "big[2]"]
  lr: [0.001, 0.01]
  exclude: [{model: "big[2]", lr: 0.01}]`)}
	all, _ := suites[0].Cells()
	for term, want := range map[string]string{
		"lr=1e-2":               "model=org/small lr=0.01;",
		"model=*small lr!=0.01": "model=org/small lr=0.001;",
		"model=big[2]":          "model=big[2] lr=0.001;",
		"model!=org*":           "model=big[2] lr=0.001;",
		"lr=0.01, 0.1":          `--filter: the axis "lr" has no value "0.1": use any of 0.001, 0.01`,
		"model!=bgi*":           `--filter: the axis "model" has no value "bgi*": use any of org/small, big[2]`,
		"model=big* lr=0.01":    "--filter picks no cell: leave it out and pass --dry-run, which lists them",
		"lr=":                   `"lr=" is not a filter: write it like batch=8,16 or mode!=ddp`,
	} {
		got := ""
		filter, err := ParseFilter([]string{term})
		if err == nil {
			_, err = filter.Suites(suites)
		}
		if err != nil {
			got = err.Error()
		} else {
			for _, cell := range filter.Pick(suites[0], all) {
				got += cell.String() + ";"
			}
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", term, got, want)
		}
	}
}
