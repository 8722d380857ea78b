package formats_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatehouse/warehouse/formats"
)

func TestSheetsAsPeopleKeepThem(t *testing.T) {
	const (
		head  = "date,model,batch,latency_ms,tokens/s\n"
		rows  = "2026-03-14,gpt,1024,1412.5,8100\n2026-03-14,vit,8,20,950\n"
		clean = head + rows
		bare  = "date,model,batch,latency,tokens/s\n"
	)
	replaced := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(rows) }
	for name, content := range map[string]string{
		"a total":             clean + "Total,,1032,1432.5,9050\n",
		"statistics":          clean + ",Mean,,716,4525\n,max,,1412.5,8100\n",
		"a subtotal":          strings.Replace(clean, "8100\n", "8100\n,Subtotal,,1412.5,8100\n", 1),
		"a note":              clean + ",,,,\nNote: warm cache,,,,\n",
		"a note with commas":  clean + "\nMeasured on the old rack, which has since been moved\n",
		"a note of many":      clean + "These are slow, we think, as the fans, the pumps, the racks, and so on were off\n",
		"a row of units":      bare + ",,-,ms,-\n" + rows,
		"units in brackets":   bare + "[date],,[samples],[ms],[tokens/s]\n" + rows,
		"units in cells":      bare + replaced("1412.5", "1.4125 s", ",20,", ",20ms,"),
		"units in both":       head + replaced("1412.5", "1.4125 s", "950", "950 tokens/s"),
		"spreads":             head + replaced("1412.5", "1412.5 ± 3.1", ",20,", ",20 ms +/- 1 ms,"),
		"thousands":           head + replaced("1024", `"1,024"`, "8100", `"8,100"`),
		"spaced thousands":    head + replaced("1024", "1 024"),
		"thousands by points": strings.NewReplacer(",", ";", "1412.5", "1.412,5", "1024", "1.024").Replace(clean),
		"serial dates":        head + replaced("2026-03-14", "46095"),
		"emphasis":            strings.NewReplacer(",", " | ", "gpt", "`gpt`", "8100", "**8100**").Replace(clean),
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(read(t, clean), read(t, content)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestWhatASheetsRowsMean(t *testing.T) {
	for content, want := range map[string]string{
		// Benchmarks that look like margins.
		"benchmark,unit,value\nadd,s,1\nsum,s,2\nmax,s,3\ntotal,s,6\n":                          "add time: 1 s|sum time: 2 s|max time: 3 s|total time: 6 s",
		"benchmark,unit,value\nadd,s,1\nsum,s,2\nTotal,s,3\n":                                   "add time: 1 s|sum time: 2 s",
		"commit,benchmark,unit,value\na,Total,s,1\nb,Total,s,2\n":                               "Total time: 1 s|Total time: 2 s",
		"model,time_s\ngpt,1\nllama 3,\n":                                                       "file model=gpt time: 1 s|file model=llama 3 time: failed",
		"model,time_s\ns,OOM\n":                                                                 "file model=s time: oom",
		"shape,time_s\n\"128,256\",1\n":                                                         "file shape=128,256 time: 1 s",
		"model,tokens/s\na,\"12,500\"\nb,980\n":                                                 "file model=a tokens/s: 12500 tokens/s|file model=b tokens/s: 980 tokens/s",
		"model,forward,MFU\na,12.5 ms,45.5%\n":                                                  "file model=a forward: 0.0125 s|file model=a mfu: 45.5 %",
		"model,timeout,time_s\n7B,30 s,1\n":                                                     "file model=7B timeout=30 s time: 1 s",
		"batch,metric,value\n8,latency_ms,5\n8,num_tokens,7\n":                                  "file batch=8 latency_ms: 0.005 s|file batch=8 num_tokens: 7 ",
		"gpu_memory_utilization,torch_version,run_id,time_s\n1,2.4,a,3":                         "file gpu_memory_utilization=1 time: 3 s",
		"torch_version,time_s\n2.4,3\n2.5,2\n":                                                  "file torch_version=2.4 time: 3 s|file torch_version=2.5 time: 2 s",
		"run,start_time,batch,time_s\n1,2026-03-14T09:30:00Z,8,2\n2,2026-03-14T09:31:00Z,8,4\n": "file batch=8 time: 3 s",
		// Failures that look like fast benchmarks.
		"batch,success,time_s,error\n1,True,5,\n2,False,0.1,CUDA out of memory\n3,False,0.1,\n": "file batch=1 time: 5 s|file batch=2 time: oom|file batch=3 time: failed",
		"batch,exit_code,time_s\n1,0,5\n2,137,1\n":                                              "file batch=1 time: 5 s|file batch=2 time: failed",
		"batch,latency_s\n1,0\n2,-1\n3,None\n4,#DIV/0!\n5,OOM (80 GB)\n6,Timeout: 600 s\n": "file batch=1 latency: failed|file batch=2 latency: failed|" +
			"file batch=3 latency: failed|file batch=4 latency: failed|file batch=5 latency: oom|file batch=6 latency: timeout",
		"batch,wait_s\n1,0\n":                          "file batch=1 wait: 0 s",
		"benchmark,unit,value\na,s,-\n":                "a time: skipped",
		"test up ... bench: 1911 MB/s (+/- 420)\n":     "up B/s: 1.911e+09 B/s",
		"benchmark,unit,message,value\na,s,# OSU x,1 ": "a time: 1 s",
	} {
		if got := strings.Join(lines(read(t, content)), "|"); got != want {
			t.Errorf("%q:\n got %s\nwant %s", content, got, want)
		}
	}
	if got := read(t, "batch,torch_version,time_s\n1,2.4.1,3\n")[0].Environment["torch"]; got != "2.4.1" {
		t.Errorf("the version is %q", got)
	}
}

func TestUnclearSheetsAreRefused(t *testing.T) {
	for content, want := range map[string]string{
		"model,batch,time_s\ngpt,8,5\n,16,9\nvit,8,3\n,16,7\n":    `file:5: "model" is empty here and on line 3, which stand under "vit" and "gpt"`,
		"batch,time_s,,model,tokens/s\n8,5,,a,300\n16,9,,b,600\n": `file:1: two tables seem to stand side by side, with column 3 empty`,
		"batch,latency\n8,5 ms\n16,7\n":                           `file:3: the value "7" has no unit`,
		"batch,latency_ms\n8,5 GB\n":                              `file:2: the value "5 GB" is said to be in ms`,
		"batch,tokens/s\n8,\"1,234\"\n16,980\n":                   `file:2: cannot tell whether "1,234"`,
	} {
		if _, err := formats.Read("file", strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestAFileThatStopsInALineHasFailed(t *testing.T) {
	const rccl = "numCycle,collective,size,inplace,time,algbw,busbw\n0,AllReduce,8,0,5,1,1\n"
	for content, want := range map[string]string{
		"batch,time_s,loss\n8,410,2\n16,8":                        "file batch=16 time: failed",
		"BenchmarkA 1 5 user-ns/op\nBenchmarkB 1 5 use":           "BenchmarkB time: failed",
		"BenchmarkA 1 5 ns/op\nBenchmarkB      100     ":          "BenchmarkB time: failed",
		"a time:   [1.0 ns 2.0 ns 3.0 ns]\nb time:   [1.0 ns 2.0": "cargo bench suite: failed",
		rccl + "0,AllReduce,16,0,1":                               "rccl-tests suite: failed",
	} {
		if got := lines(read(t, content)); !slices.Contains(got, want) {
			t.Errorf("%q gives %q", content, got)
		}
	}
	if runs, err := formats.Read("file", strings.NewReader("ok  \tone\t0.173s\nok  \ttwo\t0.184s\n")); err == nil {
		t.Errorf("a list of tested packages gives %q", lines(runs))
	}
}

func TestAnAssumedDirectionIsReported(t *testing.T) {
	var warned error
	options := formats.Options{Warn: func(warning error) { warned = warning }}
	expectListing(t, options, `[{"name": "free", "unit": "MB", "value": 1}]`, "\nfree bytes: 1e+06 B lower")
	if warned == nil || !strings.Contains(warned.Error(), "--better higher") {
		t.Errorf("got %v", warned)
	}
}

func TestALogOfSeveralToolsGivesEachOnesResults(t *testing.T) {
	var logs []string
	for _, path := range []string{"gpu/osu.log", "gpu/perftest.log", "gpu/nvbandwidth.log", "gpu/llama-bench.md", "general/go.txt", "general/cargo.txt", "general/google.txt"} {
		content, err := os.ReadFile("testdata/" + path)
		if err != nil {
			t.Fatal(err)
		}
		logs = append(logs, string(content))
	}
	for i, first := range logs {
		for _, second := range slices.Concat(logs[:i], logs[i+1:]) {
			want, got := slices.Concat(lines(read(t, first)), lines(read(t, second))), lines(read(t, first+"\n"+second))
			if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
				t.Errorf("%.40q, then %.40q: %s", first, second, diff)
			}
		}
	}
}

func TestABenchmarkNamedLikeChatterIsKept(t *testing.T) {
	const chatter = "srun: error: n1: tasks 0,1,2: Killed\n##[group]Run bench\nn1:7:7 [0] NCCL INFO rings,all,2\n"
	for _, name := range []string{"NCCL version check", "parse NCCL INFO lines", "srun: start", "##[error]x"} {
		for _, value := range []string{"12.5", "oom"} {
			runs, err := formats.Read("a.csv", strings.NewReader("benchmark,unit,value\nload,ms,3\n"+chatter+name+",ms,"+value+"\n"))
			if err != nil || len(runs[0].Results) != 2 || runs[0].Results[1].Benchmark != name {
				t.Errorf("%s, %s: got %+v, %v", name, value, runs, err)
			}
		}
	}
}
