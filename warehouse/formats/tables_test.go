package formats_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"

	"gatehouse/warehouse/formats"
)

// judgedAndShown lists the judged results, and then the names of the metrics that are only shown.
func judgedAndShown(t *testing.T, content string) string {
	t.Helper()
	runs := read(t, content)
	listed, seen := strings.Join(lines(runs), "|"), map[string]bool{}
	for _, run := range runs {
		for _, res := range run.Results {
			if res.Restates != "" && !seen[res.Metric] {
				listed, seen[res.Metric] = listed+" +"+res.Metric, true
			}
		}
	}
	return strings.ReplaceAll(listed, "file ", "")
}

func expectJudged(t *testing.T, cases map[string]string) {
	t.Helper()
	for content, want := range cases {
		if got := judgedAndShown(t, content); got != want {
			t.Errorf("%.300q:\n got %s\nwant %s", content, got, want)
		}
	}
}

func warningsOf(t *testing.T, content string) string {
	t.Helper()
	var warnings []error
	if _, err := (formats.Options{Warn: func(w error) { warnings = append(warnings, w) }}).Read("file", strings.NewReader(content)); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(errors.Join(warnings...))
}

func TestCellsSettleWhatAHeadingLeavesOpen(t *testing.T) {
	expectJudged(t, map[string]string{
		"d_ff,Num of Cards,time_s\n3072,1,5\n":                 "d_ff=3072 num_of_cards=1 time: 5 s",
		"B,H,S,time_s\n1,12,197,5\n":                           "b=1 h=12 s=197 time: 5 s",
		"dropout,time_s\n0.1,5\n":                              "dropout=0.1 time: 5 s",
		"grad_acc_steps,time_s\n4,5\n":                         "grad_acc_steps=4 time: 5 s",
		"model,time_s,batch,stages\na,5,8,2\n":                 "batch=8 model=a stages=2 time: 5 s",
		"model,avgLatencyMs,t/s (total)\na,5,20\n":             "model=a avg_latency: 0.005 s|model=a t/s_total: 20 tokens/s",
		"model,speedup,time_s\na,1.5x,5\n":                     "model=a speedup: 1.5 |model=a time: 5 s",
		"model,cuda,time_s\na,12.4,5\n":                        "model=a time: 5 s",
		"n,time_s,n\n8,5,8\n":                                  "n=8 time: 5 s",
		"op,mlx_gpu,precision,time_s\na,0.72,0.9,5\n":          "op=a time: 5 s +mlx_gpu +precision",
		"Params (M),Input Tokens,time_s\n7,512,5\n":            "input_tokens=512 params: 7 M|input_tokens=512 time: 5 s",
		"Time,Delta (fp16),fwd_s\n12:01:05,2.5%,5\n":           "delta: 2.5 %|fwd: 5 s",
		"model,gmacs,time_s\na,0.04,5\n":                       "model=a time: 5 s +gmacs",
		"model,time_s,evictions\na,5,16\n":                     "model=a time: 5 s +evictions",
		"model,evictions,time_s\na,18233,5\n":                  "model=a time: 5 s +evictions",
		"model,kernelId,retries,hit,time_s\na,6,0,45%,5\n":     "model=a time: 5 s +kernelid +retries +hit",
		"batch,gpu_power,avg_batch_size,time_s\n8,310,7.5,5\n": "batch=8 time: 5 s +gpu_power +avg_batch_size",
		"batch,time_s,quality\n8,4,0.91234\n8,6,0.91301\n":     "batch=8 time: 5 s +quality",
		"batch,time_s,quality\n8,5,1.5\n16,,1.5\n":             "batch=8 time: 5 s|batch=16 time: failed +quality",
	})
	const said = "went by the headings for d_ff=param, time_s=s lower, and will show but not judge gmacs"
	if got := warningsOf(t, "d_ff,time_s,gmacs\n64,5,0.5\n"); !strings.Contains(got, said) {
		t.Errorf("the warnings are %s", got)
	}
}

func TestStampsLengthsAndSharesAreNotJudged(t *testing.T) {
	expectJudged(t, map[string]string{
		"time,fwd_s\n1773480600,5\n":                                    "fwd: 5 s +time",
		"start_time,end_time,wall_time,fwd_s\n1,2,1773480600.5,5\n":     "fwd: 5 s +start_time +end_time +wall_time",
		"timestamp_ms,fwd_s\n1773480600000,5\n":                         "fwd: 5 s +timestamp",
		"op,Time (%),time_fraction,Time (s)\na,40,0.4,5\n":              "op=a time_s: 5 s +time_% +time_fraction",
		"duration_s,tokens/s\n60,900\n":                                 "tokens/s: 900 tokens/s +duration",
		"test_duration,fwd_s\n60,5\n":                                   "fwd: 5 s +test_duration",
		"metric,value\nBenchmark duration (s),60\nlatency_s,5\n":        "latency_s: 5 s +Benchmark duration (s)",
		"duration_s,memory_mb\n60,1\n":                                  "duration: 60 s|memory: 1e+06 B",
		"duration_ms,end_latency,time_ns,tokens/s\n5,2,1773480600,10\n": "duration: 0.005 s|end_latency: 2 |time: 1.7734806 s|tokens/s: 10 tokens/s",
	})
}

func TestAHeadingsUnitOutranksItsWords(t *testing.T) {
	for title, want := range map[string]string{
		"BW (ms)": "s lower", "Speed (s/it)": "s/it lower", "Mem@BW (MiB)": "B lower", "Peak (MiB)": "B lower", "fwd_ms_mean": "s lower", "延迟（ms）": "s lower",
		"time_per_token_s": "s lower", "first_token_s": "s lower", "step_s": "s lower", "frames_s": "frames/s higher", "tokens_s_p50": "tokens/s higher",
		"TTFT speedup": " higher", "free_memory_gb": "B higher", "bw_gb": "B higher",
	} {
		res := read(t, "model,"+title+"\na,1.5\n")[0].Results[0]
		if got := res.Unit + " " + string(res.Better); got != want || res.Restates != "" {
			t.Errorf("%s: got %+v", title, res)
		}
	}
}

func TestWhatWasFoundNamesNoSeries(t *testing.T) {
	expectJudged(t, map[string]string{
		"M,kernelId,splitK,time_s,kernelName\n8,6,2,5,a\n16,7,2,6,b\n":        "m=8 time: 5 s|m=16 time: 6 s +kernelid +splitk",
		"M,kernelId,time_s,kernelName\n8,6,5,a\n8,7,6,b\n":                    "kernelname=a m=8 time: 5 s|kernelname=b m=8 time: 6 s +kernelid",
		"batch,time_s,answer\n8,5,\"" + strings.Repeat("word\n", 30) + "\"\n": "batch=8 time: 5 s",
		"batch,time_s,avg_output_len\n8,5,1024\n":                             "batch=8 time: 5 s +avg_output_len",
		"batch,time_s,check\n8,5,pass\n16,1,FAIL\n":                           "batch=8 check=pass time: 5 s|batch=16 time: failed",
		"batch,time_s,error_messages\n8,5,\n16,1,no answer\n":                 "batch=8 time: 5 s|batch=16 time: failed",
		"batch,time_s,status\n8,5,SUCCESS\n16,1,Benchmark Failed\n":           "batch=8 time: 5 s|batch=16 time: failed",
		"elapsed_s,mem_gb\n1,2\n2,2\n3,2\n4,2\n5,2\n6,2\n7,2\n8,2\n":          "mem: 2e+09 B +elapsed",
	})
}

func TestCellsAsScriptsPrintThem(t *testing.T) {
	expectJudged(t, map[string]string{
		"| op | MFU |\n|---|---|\n| a | 45% |\n| b | nan% |\n":   "op=a mfu: 45 %|op=b mfu: failed",
		"op,time_s\na,inf\nb,nan ± nan\nc,５\nd,2 s (40%)\n":      "op=a time: failed|op=b time: failed|op=c time: 5 s|op=d time: 2 s",
		"op,speedup,power [W]\na,2×,300 W\n":                     "op=a speedup: 2 |op=a power: 300 W",
		"forward,step\n2 s,5 s\n":                                "forward: 2 s|step: 5 s",
		"qps,ttft_s\n1,5\ninf,9\n":                               "qps=1 ttft: 5 s|qps=inf ttft: 9 s",
		"Results\n\n| op | chunks=2 |\n|---|---|\n| a | 5 s |\n": "op=a chunks_2: 5 s",
	})
	for _, content := range []string{"benchmark,unit,value\na,Âµs,1\n", "op,latency_Âµs\na,1\n", `{"results": [{"benchmark": "a", "unit": "?s", "value": 1}]}`} {
		if _, err := formats.Read("file", strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), "after a wrong encoding") {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

func TestTablesPrintedForPeople(t *testing.T) {
	const want = "batch=8 model=gpt 2 step_time: 5 s|batch=16 model=gpt 2 step_time: oom"
	expectJudged(t, map[string]string{
		"Warming up\nmodel  batch  Step time (s)\n---------------------------\ngpt 2      8              5\ngpt 2     16            OOM\n\nDone\n": want,
		"model  batch  Step time (s)\n-----  -----  -------------\ngpt 2      8              5\ngpt 2     16            OOM\n":                     want,
		"   model  batch  step_time_s\n0  gpt 2      8            5\n1  gpt 2     16          OOM\n":                                               want,
		"┏━━┳━━┳━━┓\n┃ model ┃ batch ┃ Step ┃\n┃ ┃ ┃ time (s) ┃\n┡━━╇━━╇━━┩\n│ gpt │ 8 │ 5 │\n│ 2 │ │ │\n│ gpt 2 │ 16 │ OOM │\n└──┴──┴──┘\n":       want,
		"batch  fwd_s  bwd_s\n    8      1      2\n   16             4\n":                                                                          "batch=8 fwd: 1 s|batch=8 bwd: 2 s|batch=16 bwd: 4 s",
	})
	for _, content := range []string{"USER   PID  %MEM\nroot     1   0.5\n", "op  time_s\na   5\nb   soon\n"} {
		if _, err := formats.Read("file", strings.NewReader(content)); !errors.Is(err, formats.ErrUnknownFormat) {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

func TestAPagesHeadingsTellItsTablesApart(t *testing.T) {
	const table = "### Latency\n| batch | time_s |\n|---|---|\n| 8 | %d |\n\n"
	expectJudged(t, map[string]string{
		fmt.Sprintf("# Report\n## Prefill\n"+table+"## Decode\n"+table, 5, 3): "batch=8 table=Prefill/Latency time: 5 s|batch=8 table=Decode/Latency time: 3 s",
	})
}

func TestOneQuestionHasAllTheFlags(t *testing.T) {
	for content, want := range map[string]string{
		"N,Triton,Torch\n256.0,12.345,9.871\n":                             "pass --column 'Triton=UNIT' --column 'Torch=UNIT', with",
		"kernel,y_unit,y_50,y_80\na,ms,0.2381,0.2401\n":                    "pass --column 'y_unit=unit' --column 'y_50=metric' --column 'y_80=metric', with",
		"op,Time (%)\na,40\n":                                              "pass --column 'Time (%)=UNIT', with",
		"m,time_s,stages,chunks\n1,5,1,1\n1,6,2,1\n2,7,1,1\n2,8,1,2\n":     "pass --column 'stages=param' --column 'chunks=param', with",
		"delay_ms,batch,time_s\n0,8,5\n50,8,6\n":                           "pass --column 'delay_ms=param', with",
		"qps,ttft_ms\n1,50\n2,60\n":                                        "pass --column 'qps=param', with",
		"package,torch_version,o'neil\na,2.4,0.12345\n":                    `pass --column 'o'\''neil=UNIT', with`,
		"m,time_s,stages\n1,5,1\n1,6,2\n\nn,time_s,chunks\n1,5,1\n1,6,2\n": "pass --column 'stages=param' --column 'chunks=param', with",
	} {
		if _, err := formats.Read("file", strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "=ms") {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestTheFlagsOfAQuestionAreEnough(t *testing.T) {
	expectListing(t, formats.Options{Imports: []formats.Import{{Columns: roles(t, "y_unit=unit", "y_50=metric")}}},
		"y_unit,x_value,y_50\nms,1024,2.5\n", "\nfile x_value=1024 y_50: 0.0025 s lower")
}

func TestEveryTableOfAFileIsRead(t *testing.T) {
	const first, both = "batch,time_s\n8,5\n", "batch=8 time: 5 s|model=a tokens/s: 9 tokens/s"
	expectJudged(t, map[string]string{
		first + "\nmodel,tokens/s\na,9\n":                                            both,
		first + "model,tokens/s\na,9\n":                                              both,
		first + ",\nDecoding,\nmodel,tokens/s\na,9\n":                                both,
		first + "\n| model | tokens/s |\n|---|---|\n| a | 9 |\n":                     both,
		first + "\nsetting,value\nseed,1\nhost,a\n\nmodel;tokens/s\na;9\n":           both,
		first + "\nbenchmark,unit,value\nload,s,2\n":                                 "batch=8 time: 5 s|load time: 2 s",
		"# A100\n" + first + "\n# H100\nbatch,time_s\n8,3\n":                         "batch=8 table=A100 time: 5 s|batch=8 table=H100 time: 3 s",
		"A100,\n" + first + ",\nH100,\nbatch,time_s\n8,3\n":                          "batch=8 table=A100 time: 5 s|batch=8 table=H100 time: 3 s",
		first + "\nop,Time (%)\na,40\n":                                              "batch=8 time: 5 s",
		"Run 1\n" + first + "Run 2\nbatch,time_s\n8,3\n":                             "batch=8 time: 4 s",
		"# small\n" + first + "# large\nbatch,time_s\n64,3\n":                        "batch=8 time: 5 s|batch=64 time: 3 s",
		"benchmark,unit,value\na,s,1\n\nlatency,ms,oom\n\nlatency 2,ms,-\nb,s,2\n":   "a time: 1 s|latency time: oom|latency 2 time: skipped|b time: 2 s",
		"model,time_s\na,1\nb,\nmodel,time_s\nc,2\n":                                 "model=a time: 1 s|model=b time: failed|model=c time: 2 s",
		"| GPU | driver |\n|---|---|\n| H100 | new |\n\n" + first + "\nx,y\n1,2.5\n": "batch=8 time: 5 s",
	})
	const said = "file:4: left out a table whose headings name no measurement: to read it, pass --column 'fwd=UNIT'"
	if got := warningsOf(t, first+"\nop,fwd\na,2.5\n"); !strings.Contains(got, said) {
		t.Errorf("the warnings are %s", got)
	}
}

// workbookOf takes each sheet's name and rows.
func workbookOf(t *testing.T, edit func(*excelize.File) error, sheets ...any) string {
	t.Helper()
	file := excelize.NewFile()
	var errs []error
	for i := 0; i < len(sheets); i += 2 {
		name := sheets[i].(string)
		_, err := file.NewSheet(name)
		errs = append(errs, err)
		for y, row := range sheets[i+1].([][]any) {
			errs = append(errs, file.SetSheetRow(name, fmt.Sprint("A", y+1), &row))
		}
	}
	if edit != nil {
		errs = append(errs, edit(file))
	}
	data, err := file.WriteToBuffer()
	if err := errors.Join(append(errs, err)...); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

func TestASheetReadsAsItsCSV(t *testing.T) {
	day := time.Date(2026, 3, 14, 9, 30, 0, 0, time.UTC)
	book := workbookOf(t, func(f *excelize.File) error {
		errs := []error{f.MergeCell("a", "B3", "B4"), f.MergeCell("a", "D1", "E1")}
		for cell, format := range map[string]string{"D3": "#,##0", "E3": `0.0 "s"`, "D4": `#,##0.0,"s"`, "F3": "0%", "F4": "0%"} {
			style, err := f.NewStyle(&excelize.Style{CustomNumFmt: &format})
			errs = append(errs, err, f.SetCellStyle("a", cell, cell, style))
		}
		return errors.Join(errs...)
	}, "a", [][]any{{nil, nil, nil, "Latency (ms)"}, {"time", "model", "amp", "p50", "p99", "MFU"}, {day, "3.10", true, 1412.56, 1.625, 0.455}, {day, nil, false, 20, "OOM", 0.07}})
	const csv = "time,model,amp,Latency p50 (ms),Latency p99 (ms),MFU\n2026-03-14 09:30,3.10,TRUE,1412.56,1.625 s,45.5%\n2026-03-14 09:30,3.10,FALSE,0.02 s,OOM,7%\n"
	if diff := cmp.Diff(read(t, csv), read(t, book)); diff != "" {
		t.Error(diff)
	}
}

func TestAMergedTitleIsNoHeading(t *testing.T) {
	expectJudged(t, map[string]string{
		workbookOf(t, func(f *excelize.File) error { return f.MergeCell("a", "B1", "C1") }, "a", [][]any{{nil, "Latency"}, {nil, "batch", "time_s"}, {nil, 8, 5}}): "batch=8 time: 5 s",
	})
}

func TestEverySheetIsRead(t *testing.T) {
	head := []any{"batch", "time_s"}
	withNotes := workbookOf(t, nil, "notes", [][]any{{"Ask the lab first"}}, "a", [][]any{head, {8, 5}}, "b", [][]any{{"model", "tokens/s"}, {"a", 9}})
	expectJudged(t, map[string]string{
		withNotes: "batch=8 time: 5 s|model=a tokens/s: 9 tokens/s",
		workbookOf(t, nil, "A100", [][]any{head, {8, 5}}, "H100", [][]any{head, {8, 3}}): "batch=8 table=A100 time: 5 s|batch=8 table=H100 time: 3 s",
	})
	if got := warningsOf(t, withNotes); !strings.Contains(got, `left out sheet "notes"`) || len(read(t, withNotes)) != 1 {
		t.Errorf("the warnings are %s", got)
	}
}

func TestBadWorkbooksAreRefused(t *testing.T) {
	rows := [][]any{{"batch", "time_s", "loss"}, {8, 5, 1}, {16, "soon", 1}}
	var large bytes.Buffer
	archive := zip.NewWriter(&large)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", UncompressedSize64: 1 << 30})
	if err := errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	good := workbookOf(t, nil, "a", rows[:2])
	for content, want := range map[string]string{
		workbookOf(t, nil, "a", rows[:2], "b", rows): `file:3: sheet "b": the value "soon" is not a number`,
		good[:len(good)-100]:                         "file: the workbook is damaged",
		large.String():                               "file: the workbook is larger than the limit of 32 MiB",
		workbookOf(t, func(f *excelize.File) error { return f.SetCellFormula("a", "C2", "B2*2") }, "a", [][]any{rows[0], {8, 5}}): `file:2: sheet "a": the formula in C2 has no stored result`,
	} {
		if _, err := formats.Read("file", strings.NewReader(content)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
