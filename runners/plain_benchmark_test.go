package runners_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gatehouse/native/bench"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

const plainPairs, plainSamples = 15, 19

var plainMiB = []int{1, 4, 16}

// BenchmarkCollectivesAgainstPlainC reports, for each size, the median ratio of
// the suite's time to that of testdata/plain_mpi.c. The two are started in turn.
func BenchmarkCollectivesAgainstPlainC(b *testing.B) {
	suite := onMPI(2)
	if err := runners.Check(b.Context(), suite, runners.Options{}); err != nil {
		b.Skip(err)
	}
	plain := plainLoop{program: filepath.Join(b.TempDir(), "plain_mpi"), env: append(os.Environ(),
		"MPICH_CC=cc", "OMPI_CC=cc", "HYDRA_IFACE=lo", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1")}
	for name, value := range suite.Env {
		plain.env = append(plain.env, name+"="+value)
	}
	compile := []string{"mpicc", "-O2", "testdata/plain_mpi.c", "-o", plain.program}
	for word := range strings.FieldsSeq(plain.output(b, "mpicc", "-show")) {
		if folder, found := strings.CutPrefix(word, "-L"); found {
			compile = append(compile, "-Wl,-rpath,"+folder)
		}
	}
	plain.output(b, compile...)
	suite.Choices.Timing = bench.Timing{Warmup: 2, Iterations: plainSamples}
	for _, mib := range plainMiB {
		suite.Choices.Sizes = append(suite.Choices.Sizes, strconv.Itoa(mib<<20))
	}

	for _, collective := range []string{"all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce", "alltoall", "sendrecv"} {
		b.Run(collective, func(b *testing.B) {
			suite.Group.Collectives = []string{collective}
			own, only := suiteSeconds(b, suite, nil)
			ratios := make([][]float64, len(plainMiB))
			for pair := range plainPairs * b.N {
				var theirs []float64
				turns := []func(){func() { own, _ = suiteSeconds(b, suite, only) }, func() { theirs = plain.seconds(b, suite) }}
				turns[pair%2]()
				turns[1-pair%2]()
				for i := range ratios {
					ratios[i] = append(ratios[i], own[i]/theirs[i])
				}
			}
			b.ReportMetric(0, "ns/op")
			for i, mib := range plainMiB {
				slices.Sort(ratios[i])
				b.ReportMetric(ratios[i][len(ratios[i])/2], fmt.Sprintf("suite/C@%dMiB", mib))
			}
		})
	}
}

// suiteSeconds returns the times in the placement that the plain loop has, and their series.
func suiteSeconds(b *testing.B, suite runners.Suite, only []result.Series) (seconds []float64, series []result.Series) {
	run, err := runners.Measure(b.Context(), suite, runners.Options{Only: only})
	if err != nil || failures(run) != nil {
		b.Fatal(err, failures(run))
	}
	for _, r := range run.Results {
		if r.Metric == "time" && (r.Params["placement"] == "in-place") == (r.Benchmark == "mpi/broadcast") {
			seconds, series = append(seconds, *r.Value), append(series, r.Series)
		}
	}
	return seconds, series
}

type plainLoop struct {
	program string
	env     []string
}

func (p plainLoop) output(b *testing.B, command ...string) string {
	cmd := exec.CommandContext(b.Context(), command[0], command[1:]...)
	cmd.Env, cmd.Stderr = p.env, b.Output()
	printed, err := cmd.Output()
	if err != nil {
		b.Fatal(err)
	}
	return string(printed)
}

func (p plainLoop) seconds(b *testing.B, suite runners.Suite) (seconds []float64) {
	command := []string{"mpiexec", "-n", "2"}
	if runtime.NumCPU() < 4 { // where the suite's ranks take a core each
		command = append(command, "--bind-to", "hwthread")
	}
	command = append(command, p.program, suite.Group.Collectives[0], strconv.Itoa(plainSamples))
	for word := range strings.FieldsSeq(p.output(b, append(command, suite.Choices.Sizes...)...)) {
		value, err := strconv.ParseFloat(word, 64)
		if err != nil {
			b.Fatal(err)
		}
		seconds = append(seconds, value)
	}
	return seconds
}
