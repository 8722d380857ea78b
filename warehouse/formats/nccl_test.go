package formats_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

const allReduce = `# nccl-tests version 2.17.8 nccl-headers=22902 nccl-library=22902
# Collective test starting: all_reduce_perf
# nThread 1 nGpus 2 minBytes 1048576 maxBytes 2097152 step: 2(factor) warmup iters: 5 iters: 20 agg iters: 1 validation: 1 graph: 0
#  Rank  0 Group  0 Pid 11 on node1 device  0 [0000:1b:00] NVIDIA H100 80GB HBM3
#  Rank  1 Group  0 Pid 11 on node1 device  1 [0000:43:00] NVIDIA H100 80GB HBM3
#       size     count   type  redop  root     time   algbw   busbw  #wrong     time   algbw   busbw  #wrong
     1048576    262144  float    sum    -1    20.00   52.43   52.43       0    21.00   49.93   49.93       0
     2097152    524288  float    sum    -1  1.8e+07    0.00    0.00       0    31.00   67.65   67.65     N/A
# Out of bounds values : 0 OK
`

const rccl = `numCycle,collective,gpus,size,type,redop,inplace,time,algbw,busbw,#wrong
0,"AllReduce",2,1048576,"float","sum",0,20.0,52.43,52.43,"0"
0,"AllReduce",2,1048576,"float","sum",1,21.0,49.93,49.93,"0"
0,"AllReduce",2,2097152,"float","sum",0,18000000,0,0,"0"
0,"AllReduce",2,2097152,"float","sum",1,31.0,67.65,67.65,"N/A"
`

func TestNCCLLog(t *testing.T) {
	runs := read(t, allReduce)
	want := []string{
		"nccl/all_reduce op=sum placement=out-of-place ranks=2 size=1048576 type=float time: 2e-05 s",
		"nccl/all_reduce op=sum placement=in-place ranks=2 size=1048576 type=float time: 2.1e-05 s",
		"nccl/all_reduce op=sum placement=out-of-place ranks=2 size=2097152 type=float time: 18 s",
		"nccl/all_reduce op=sum placement=in-place ranks=2 size=2097152 type=float time: 3.1e-05 s",
	}
	if diff := cmp.Diff(want, lines(runs)); diff != "" {
		t.Error(diff)
	}
	run, bus := runs[0], runs[0].Results[2]
	if bus.Metric != "bus_bandwidth" || *bus.Value != 52.43e9 || bus.Unit != "B/s" || bus.Better != result.Higher || bus.Restates != "time" {
		t.Errorf("got %+v", bus)
	}
	if testbed := (result.Testbed{Devices: run.Devices}).Name(); testbed != "2x H100 80GB HBM3" || run.Environment["nccl"] != "2.29.2" || run.Host != "node1" {
		t.Errorf("got %q, %v, %q", testbed, run.Environment, run.Host)
	}
	if diff := cmp.Diff(run.Results, read(t, rccl)[0].Results); diff != "" {
		t.Errorf("rccl-tests' CSV differs: %s", diff)
	}
}

func TestNCCLLogsAsClustersPrintThem(t *testing.T) {
	replaced := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(allReduce) }
	prefixed := func(prefix string) string { return prefix + replaced("\n", "\n"+prefix) }
	const info = "node1:11:11 [0] NCCL INFO Launch mode Parallel\n"
	for name, content := range map[string]string{
		"srun labels":          prefixed(" 0: "),
		"Open MPI tags":        prefixed("[1,0]<stdout>:"),
		"a CI log":             prefixed("2026-03-14T09:30:00.1234567Z "),
		"chatter between rows": replaced("     2097152  ", info+"     2097152  "),
		"chatter within a row": replaced("-1    20.00", "-1"+info+"    20.00", "0    31.00", "0"+info+info+"31.00"),
		"no closing lines":     replaced("# Out of bounds values : 0 OK\n", ""),
		"no name":              replaced("# Collective test starting: all_reduce_perf\n", ""),
		"a time stamp column":  replaced("#wrong\n", "#wrong timestamp\n", "       0\n", " 0 2026-03-14 09:30:00\n", "N/A\n", "N/A 2026-03-14 09:30:01\n"),
		"per-iteration columns": replaced("#wrong", "#wrong i_min i_max", "       0    ", " 0 19.0 22.0 ", "       0\n", " 0 1.0 2.0\n",
			"N/A\n", "N/A 1.0 2.0\n"),
		"the old error column": replaced("#wrong", "error", "       0", " 2e-07", "  root", "", "    -1", ""),
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(read(t, allReduce), read(t, content)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestNCCLFailures(t *testing.T) {
	secondRow := strings.Index(allReduce, "     2097152  ")
	for name, c := range map[string]struct{ content, want string }{
		"wrong values":          {strings.Replace(allReduce, "N/A", "48", 1), "ok ok ok wrong"},
		"wrong, size not given": {strings.Replace(allReduce, "0 OK", "1 FAILED", 1), "wrong wrong wrong wrong"},
		"cut between rows":      {allReduce[:secondRow], "ok ok failed"},
		"cut within a row":      {allReduce[:secondRow+50], "ok ok failed"},
		"out of memory":         {allReduce[:secondRow] + "node1: Test CUDA failure common.cu:1 'out of memory'\n", "ok ok oom"},
		"a time-out":            {allReduce[:secondRow] + "node1: Test timeout (9s) common.cu:1\n", "ok ok timeout"},
		"then a good test":      {"# Collective test starting: alltoall_perf\nnode1: Test NCCL failure a.cu:1 'x'\n" + allReduce, "failed ok ok ok ok"},
	} {
		var got []string
		for _, run := range read(t, c.content) {
			for _, res := range run.Results {
				if res.Metric == "time" {
					got = append(got, string(res.Outcome))
				}
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestRepeatedTestsAreSamples(t *testing.T) {
	res := read(t, allReduce+strings.Replace(allReduce, "20.00", "30.00", 1))[0].Results[0]
	if !slices.Equal(res.Samples, []float64{20e-6, 30e-6}) || *res.Value != 25e-6 {
		t.Errorf("got %v from %v", *res.Value, res.Samples)
	}
}

func TestAnUnnamedCollectiveIsWorkedOut(t *testing.T) {
	const modern, old, bare = "redop root", "redop", ""
	log := func(columns string, count int, cells string, bus float64, checks [2]string) string {
		content := "# nThread 1 nGpus 4 minBytes 4096 maxBytes 4096 step: 2(factor)\n"
		for rank := range 4 {
			content += fmt.Sprintf("#   Rank %d Pid 1 on node device %[1]d [0x00] A100\n", rank)
		}
		return content + fmt.Sprintf("# size count type %s time algbw busbw error time algbw busbw error\n4096 %d float %s 0.04 100.00 %.2f %s 0.04 100.00 %[4]g %[6]s\n",
			columns, count, cells, bus, checks[0], checks[1])
	}
	both, first, neither := [2]string{"0", "0"}, [2]string{"0", "N/A"}, [2]string{"N/A", "N/A"}
	unclear := log(modern, 256, "none -1", 75, neither)
	for _, c := range []struct{ file, content, want string }{
		{"log", log(modern, 1024, "sum -1", 150, neither), "all_reduce"},
		{"log", log(modern, 1024, "sum -1", 100, first), "sendrecv"},
		{"log", log(modern, 1024, "sum 0", 100, both), "reduce"},
		{"log", log(modern, 1024, "none 0", 100, both), "broadcast"},
		{"log", log(modern, 256, "sum -1", 75, both), "reduce_scatter"},
		{"log", log(modern, 256, "none -1", 75, both), "all_gather"},
		{"log", log(modern, 256, "none -1", 75, first), "alltoall"},
		{"log", log(bare, 256, "", 75, neither), "all_gather"},
		{"log", log(old, 256, "", 75, neither), "alltoall"},
		{"all_gather.log", "+ mpirun ./alltoall_perf -b 4K\n" + unclear, "alltoall"},
		{"AllGather-8.log", unclear, "all_gather"},
		{"log", unclear, "log:1: this version of nccl-tests does not name its collective, which could be all_gather or alltoall"},
	} {
		runs, err := formats.Read(c.file, strings.NewReader(c.content))
		if err != nil && !strings.HasPrefix(err.Error(), c.want) || err == nil && runs[0].Results[0].Benchmark != "nccl/"+c.want {
			t.Errorf("want %s, got %v, %v from\n%s", c.want, lines(runs), err, c.content)
		}
	}
}
