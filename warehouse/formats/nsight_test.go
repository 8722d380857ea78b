package formats_test

import (
	"slices"
	"strings"
	"testing"
)

func TestNsysReports(t *testing.T) {
	const (
		spread  = "Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns)"
		kernels = "Time (%),Total Time (ns),Instances," + spread + ",Name\n75.0,3000,2,0,0,0,0,0,\"gemm<1, 2>\"\n"
		add     = "25.0,1000,1,0,0,0,0,0,add\n"
		gemm    = "nsys/kernels name=gemm<1, 2> total_time: 3e-06 s"
		whole   = gemm + "|nsys/kernels name=add total_time: 1e-06 s|nsys/kernels total_time: 4e-06 s"
		calls   = "Time (%),Total Time (us),Num Calls," + spread + ",Name\n100.0,9.5,3,0,0,0,0,0,poll\n"
		sizes   = "Total (MB),Count,Avg (MB),Med (MB),Min (MB),Max (MB),StdDev (MB),Operation\n1.500,3,0,0,0,0,0,[CUDA memset]\n"
		between = "\nProcessing [r.sqlite] with [reports/next.py]...\n"
	)
	expectJudged(t, map[string]string{
		kernels + add:         whole + " +count +mean_time",
		kernels:               gemm + " +count +mean_time",
		kernels + "25.0,10":   "nsys suite: failed|" + gemm + " +count +mean_time",
		calls + kernels + add: "nsys/calls name=poll count: 3 |" + whole + " +total_time +mean_time +count",
		between + kernels + add + between + "SKIPPED: r.sqlite does not contain NVTX data.\n" + between + sizes: whole +
			"|nsys/transfers name=[CUDA memset] total_bytes: 1.5e+06 B|nsys/transfers total_bytes: 1.5e+06 B +count +mean_time +mean_bytes",
		"NVTX Range,Style,PID,TID,NVTX Inst,Kern Inst,Total Time (ns),Kernel Name\n:fwd,PushPop,7,7,1,2,500,add\n:fwd,PushPop,8,8,1,2,500,add\n": "nsys/range_kernels name=add range=fwd total_time: 1e-06 s +count +mean_time",
		"Start (ns),Duration (ns),CorrId,GrdX,Name\n100,400,1,8,add\n900,600,2,8,add\n":                                                          "nsys/gpu_trace name=add total_time: 1e-06 s|nsys/gpu_trace total_time: 1e-06 s +count +mean_time",
	})
}

func TestNCUPages(t *testing.T) {
	const (
		launch  = `"ID","Process ID","Process Name","Host Name","Kernel Name","Grid Size",`
		details = "==PROF== Connected to process 7\n" + launch + `"Section Name","Metric Name","Metric Unit","Metric Value","Rule Name"` + "\n"
		first   = `"0","7","app","h","add","(8, 1, 1)",`
		second  = `"1","7","app","h","add","(9, 1, 1)",`
		timed   = details + first + `"SOL","Duration","nsecond","1,000",` + "\n"
	)
	expectJudged(t, map[string]string{
		timed + first + `"SOL","Memory Throughput","%","21.5",` + "\n" + first + `"Memory","Memory Throughput","Gbyte/second","3.5",` + "\n" +
			first + `"SOL","","","","Bottleneck"` + "\nloss 1, step 2\n" + second + `"SOL","Duration","usecond","3.00",` + "\n": "ncu/kernels name=add time: 2e-06 s +memory_throughput_pct +memory_throughput",
		launch + `"dram__bytes_read.sum","gpu__time_duration.sum"` + "\n" + `"","","","","","","Kbyte","us"` + "\n" +
			first + `"1,024","2.5"` + "\n": "ncu/kernels name=add time: 2.5e-06 s +dram_bytes_read_sum",
		timed + "==ERROR== The application returned an error code (11).\n": "ncu/kernels name=add time: 1e-06 s|ncu suite: failed",
		timed + `"1","7","ap`:                            "ncu/kernels name=add time: 1e-06 s|ncu suite: failed",
		details + first + `"SOL","Duration","ns","nan",`: "ncu/kernels name=add time: failed",
	})
	if got := warningsOf(t, details+first+`"SOL","Elapsed Cycles","cycle","5",`+"\n"); !strings.Contains(got, "nothing is judged") {
		t.Errorf("the warnings are %s", got)
	}
}

func TestNVBenchCSV(t *testing.T) {
	const csv = `Benchmark,Device,Device Name,Elements (pow2),Elements,Skipped,Samples,CPU Time (sec),Noise,GPU Time (sec),Noise,BWUtil,Samples,Batch GPU (sec),T,Block,Bins
copy,0,NVIDIA H100,2^4,16,No,90,0.3,0.01,0.25,0.01,0.5,95,0.2,,,
copy,0,NVIDIA H100,2^5,32,Yes,,,,,,,,,,,
sum,0,NVIDIA H100,,,No,90,0.6,0.01,0.5,0.01,,,,F32,64,128
sum,0,NVIDIA H100,,,No,90,0.8,0.01,0.75,0.01,,,,F32,96,192
`
	const want = "nvbench/copy Elements=16 device=0 time: 0.25 s|nvbench/copy Elements=16 device=0 batch_time: 0.2 s|nvbench/copy Elements=32 device=0 time: skipped|" +
		"nvbench/sum Block=64 T=F32 device=0 time: 0.5 s|nvbench/sum Block=96 T=F32 device=0 time: 0.75 s"
	const shown = " +cpu_time +bandwidth_utilization +bins"
	expectJudged(t, map[string]string{csv: want + shown, csv + "Total,,,,48,,,1.7,,1.5,,,,,,160,\n": want + shown,
		csv + "sum,0,NVIDIA H100,,,No,90,0.8,0.01,0.7": want + "|nvbench suite: failed" + shown})
	if got := read(t, csv)[0].Devices; len(got) != 1 || got[0].Model != "NVIDIA H100" {
		t.Errorf("the devices are %v", got)
	}
}

func TestNsysPrintsWhatItSaves(t *testing.T) {
	const saved = "Time (%),Total Time (ns),Instances,Name\n100.0,500,2,\"gemm<float, 8>\"\n"
	const printed = " ** CUDA GPU Kernel Summary (cuda_gpu_kern_sum):\n\n Time (%)  Total Time (ns)  Instances        Name     \n" +
		" --------  ---------------  ---------  ---------------\n    100.0              500          2  gemm<float, 8>\n"
	if got, want := lines(read(t, printed)), lines(read(t, saved)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
