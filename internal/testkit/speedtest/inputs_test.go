package speedtest

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	seriesCount = 2000
	header      = "run,commit,time,testbed,benchmark,param.size,metric,unit,value\n"
)

var firstDay = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

func (f folder) write(name string, fill func(io.Writer)) {
	file, err := os.Create(filepath.Join(f.dir, name))
	f.check(err)
	buffered := bufio.NewWriterSize(file, 1<<20)
	fill(buffered)
	f.check(buffered.Flush())
	f.check(file.Sync()) // so that no timing pays for writing it out
	f.check(file.Close())
}

// repository makes a main branch of so many commits, checks out a change on top of it, and lists them all, oldest first.
func (f folder) repository(commits int) []string {
	f.write("commits", func(w io.Writer) {
		for i := range commits + 1 {
			branch := "main"
			if i == commits {
				branch = "change"
			}
			fmt.Fprintf(w, "commit refs/heads/%s\nmark :%d\ncommitter tester <tester@example.invalid> %d +0000\ndata 5\nWork\n", branch, i+1, timeOf(i).Unix())
			if i > 0 {
				fmt.Fprintf(w, "from :%d\n", i)
			}
			fmt.Fprintf(w, "M 644 inline version\ndata 9\n%08d\n\n", i)
		}
	})
	f.run("sh", "-c", "git init -q -b main && git fast-import --quiet <commits && git checkout -q change")
	return strings.Fields(f.run("git", "rev-list", "--reverse", "change").output)
}

func timeOf(run int) time.Time { return firstDay.Add(time.Duration(run) * time.Hour) }

// writeRow gives a series 1% of noise from run to run.
func writeRow(w io.Writer, random *rand.Rand, run int, commit string, series int, slowdown float64) {
	fmt.Fprintf(w, "run-%d,%s,%s,h100,op/kernel_%d,%d,time,ms,%.6f\n", run, commit, timeOf(run).Format(time.RFC3339),
		series/10, 1024<<(series%10), float64(1+series%97)*slowdown*(1+0.01*random.NormFloat64()))
}

// history writes a run for each commit. Its rows stand run by run, or else series by series.
func (f folder) history(name string, commits []string, bySeries bool) {
	random := rand.New(rand.NewPCG(1, 2))
	f.write(name, func(w io.Writer) {
		fmt.Fprint(w, header)
		for i := range seriesCount * len(commits) {
			run, series := i/seriesCount, i%seriesCount
			if bySeries {
				run, series = i%len(commits), i/len(commits)
			}
			writeRow(w, random, run, commits[run], series, 1)
		}
	})
}

// change writes a run in which three series are 20% slower.
func (f folder) change(name string, run int, commit string) {
	random := rand.New(rand.NewPCG(3, 4))
	f.write(name, func(w io.Writer) {
		fmt.Fprint(w, header)
		for series := range seriesCount {
			slowdown := 1.0
			if series%700 == 0 {
				slowdown = 1.2
			}
			writeRow(w, random, run, commit, series, slowdown)
		}
	})
}

// goBenchmarks writes what `go test -bench . -benchmem -count 10` would.
func (f folder) goBenchmarks(name string, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	f.write(name, func(w io.Writer) {
		fmt.Fprint(w, "goos: linux\ngoarch: amd64\npkg: example.com/kernels\n")
		for i := range seriesCount * 10 {
			series := i / 10
			fmt.Fprintf(w, "BenchmarkKernel%d/size=%d-8 \t 1000000\t%10.1f ns/op\t%8d B/op\t%8d allocs/op\n",
				series/10, 1024<<(series%10), float64(100+series)*(1+0.01*random.NormFloat64()), series%7*16, series%7)
		}
		fmt.Fprint(w, "PASS\n")
	})
}
