package formats_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gatehouse/warehouse/formats"
)

func TestWhatAPathTemplateSays(t *testing.T) {
	const table = "batch,latency_ms\n8,10\n"
	for _, c := range [][3]string{
		{"{testbed}/{time}/*_{commit}.csv", "old/a100/20260302-0315/x_v1.2.csv.gz", "2026-03-02 03:15:00 v1.2 a100 map[] x_v1.2 batch=8"},
		{"{time}/**/{benchmark}.csv", "/2026/03/02/a/b/train.csv", "2026-03-02 00:00:00   map[] train batch=8"},
		{"{day}.{month}.{year}/b{param.n}.csv", "02.03.26/b1.0.csv", "2026-03-02 00:00:00   map[] b1.0 batch=8 n=1"},
		{"{month}{day}_{year}/nccl-{environment.nccl}/x.csv", "mar2_2026/nccl-2.28/x.csv", "2026-03-02 00:00:00   map[nccl:2.28] x batch=8"},
		{"{time}.csv", "1772420400.csv", "2026-03-02 03:00:00"},
		{"{testbed}/a.csv", "rig/data.csv", "0001-01-01 00:00:00   map[] data batch=8"},
		{"{time}/x.csv", "02-03-2026/x.csv", "with {year}, {month} and {day}"},
		{"{year}-{month}-{day}/x.csv", "2026-13-01/x.csv", "is no date"},
		{"{comit}/x.csv", "", `did you mean "commit"?`},
		{"{day}/x.csv", "", "all of {year}, {month} and {day}"},
		{"{time}/{time}", "", "twice"},
		{"*.csv", "", "has no field"},
	} {
		var template formats.PathTemplate
		got := fmt.Sprint(template.UnmarshalText([]byte(c[0])))
		if c[1] != "" {
			runs, err := formats.Options{Imports: []formats.Import{{Path: template}}}.Read(c[1], strings.NewReader(table))
			got = fmt.Sprint(err)
			if err == nil {
				run := runs[0]
				got = fmt.Sprintln(run.Time.Format(time.DateTime), run.Commit, run.Testbed, run.Environment, run.Results[0].Benchmark, run.Results[0].Params)
			}
		}
		if !strings.Contains(got, c[2]) {
			t.Errorf("%s on %s gives %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
