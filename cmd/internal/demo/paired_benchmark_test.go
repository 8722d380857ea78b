package demo

import (
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"gatehouse/cmd/internal/jobs"
	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
)

// BenchmarkPaired counts how often `ci --paired` goes red on a real matrix
// product: against the same code, and with a tenth more rows.
func BenchmarkPaired(b *testing.B) {
	const comparisons = 40
	source, err := os.ReadFile("testdata/matmul.c.txt")
	if err != nil {
		b.Fatal(err)
	}
	filesFor := func(rows int) map[string]string {
		return map[string]string{"bench.c": fmt.Sprintf("#define ROWS %d\n%s", rows, source), "gatehouse.yaml": settings}
	}
	for _, c := range []struct {
		name string
		rows int
	}{{"same", 400}, {"slower", 440}} {
		b.Run(c.name, func(b *testing.B) {
			d := demo{Options: Options{Dir: b.TempDir(), Log: io.Discard}}
			check := func(err error) {
				if err != nil {
					b.Fatal(err)
				}
			}
			check(d.create(b.Context()))
			check(d.commit(b.Context(), "base", filesFor(400)))
			_, err := d.repo.Run(b.Context(), "checkout", "--quiet", "-b", "change")
			check(err)
			red, undecided, pairs := 0, 0, 0
			for i := range comparisons {
				// A commit each, or later comparisons would build on the earlier ones' pairs.
				files := filesFor(c.rows)
				files["NOTES"] = fmt.Sprint(i)
				check(d.commit(b.Context(), "change", files))
				folder, flags := project.NewFolder(d.Dir, nil, project.Log{Writer: io.Discard}), project.Overrides{Paired: new(true), PairBudget: time.Hour}
				settings, place, err := project.Open(b.Context(), folder, func(string) string { return "" }, flags, project.Labels{})
				check(err)
				measurer := jobs.NewMeasurer(folder.Log, settings, place, project.NewStorage(project.StorageFlags{}, settings, place), jobs.Options{})
				done, err := measurer.CI(b.Context(), jobs.CIRequest{})
				v := done.Verdict
				check(err)
				red, undecided, pairs = red+v.Counts[gate.Regressed], undecided+v.Counts[gate.Unstable], pairs+v.Series[0].Pairs
			}
			b.ReportMetric(float64(red), "red-of-40")
			b.ReportMetric(float64(undecided), "undecided-of-40")
			b.ReportMetric(float64(pairs)/comparisons, "pairs")
		})
	}
}
