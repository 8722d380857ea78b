package formats_test

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"gatehouse/warehouse/formats"
)

// trainingLog has 101 steps of 0.5 s, and runs past midnight. Pause gives the seconds that come before a step's line.
func trainingLog(pause func(step int) float64, line func(step int, at time.Time, pause float64) string) string {
	var log strings.Builder
	at := time.Date(2026, 1, 2, 23, 59, 30, 3e8, time.UTC)
	for step := 1; step <= 101; step++ {
		at = at.Add(time.Duration((0.5 + pause(step)) * float64(time.Second)))
		log.WriteString(line(step, at, pause(step)) + "\n")
	}
	return log.String()
}

func TestAllOfATrainingLogsTimeCounts(t *testing.T) {
	const fine, coarse = "2006-01-02 15:04:05.000", time.DateTime
	every := func(period int, seconds float64) func(int) float64 {
		return func(step int) float64 { return map[bool]float64{true: seconds}[step%period == 0] }
	}
	megatron := func(stamp func(int, time.Time) string, timed bool) func(int, time.Time, float64) string {
		return func(step int, at time.Time, pause float64) string {
			return fmt.Sprintf("%s iteration %d/ 101 | elapsed time per iteration (ms): %.1f | global batch size: 8 |",
				stamp(step, at), step, 500+map[bool]float64{true: 1000 * pause}[timed])
		}
	}
	stamped := func(layout string) func(int, time.Time) string {
		return func(_ int, at time.Time) string { return at.Format(layout) }
	}
	// Lines reach CI's log five at a time.
	buffered := func(step int, at time.Time) string {
		return at.Add(time.Duration((101-step)%5) * time.Second / 2).Format(fine)
	}
	titan := func(step int, at time.Time, pause float64) string {
		return fmt.Sprintf("[titan] %s step: %d  loss: 1  tps: %f  mfu: 1%%", at.Format(fine), step, 8/(0.5+pause))
	}
	titanValidating := func(step int, at time.Time, pause float64) (lines string) {
		if pause > 0 {
			lines = fmt.Sprintf("[titan] %s validate step: %d  loss: 1  tps: 99\n", at.Add(-time.Second/2).Format(fine), step-1)
		}
		return lines + titan(step, at, 0)
	}
	mlperf := func(step int, at time.Time, pause float64) (lines string) {
		event := func(early int64, key, value string) string {
			return fmt.Sprintf(`:::MLLOG {"time_ms": %d, "key": %q, "value": %s, "metadata": {"status": "success"}}`+"\n", at.UnixMilli()-early, key, value)
		}
		if step == 1 {
			lines = event(500, "run_start", "null") + event(500, "global_batch_size", "8")
		} else if pause > 0 {
			lines = event(500, "tracked_stats", `{"validation_time": 5}`)
		}
		return lines + event(0, "tracked_stats", `{"train_step_time": 0.5}`) + map[bool]string{true: event(0, "run_stop", "null")}[step == 101]
	}
	for name, c := range map[string]struct {
		log     string
		seconds float64 // of a step of 8 samples or tokens
		message string
	}{
		"steady":               {trainingLog(every(10, 0), megatron(stamped(fine), false)), 0.5, "100 steps after warm-up, which show work that recurs within 50 steps."},
		"long steps":           {trainingLog(every(10, 5), megatron(stamped(""), true)), 1, "every 10 steps. The log has no time stamps"},
		"long steps, stamped":  {trainingLog(every(10, 5), megatron(stamped(fine), true)), 1, "every 10 steps."},
		"checkpoints":          {trainingLog(every(10, 5), megatron(stamped(fine), false)), 1, "every 10 steps."},
		"whole seconds":        {trainingLog(every(10, 5), megatron(stamped(coarse), false)), 1, "every 10 steps."},
		"whole seconds, even":  {trainingLog(every(10, 0), megatron(stamped(coarse), false)), 0.5, ""},
		"buffered":             {trainingLog(every(10, 0), megatron(buffered, false)), 0.5, ""},
		"a hiccup":             {trainingLog(every(60, 30), megatron(stamped(fine), false)), 0.5, "did not recur"},
		"titan's checkpoints":  {trainingLog(every(10, 5), titan), 1, "every 10 steps."},
		"titan's validation":   {trainingLog(every(10, 5), titanValidating), 1, "every 10 steps."},
		"MLPerf's validations": {trainingLog(every(10, 5), mlperf), 1, "every 10 lines."},
	} {
		runs := read(t, c.log)
		rate, step := gpuMetric(t, runs, "overall_throughput"), gpuMetric(t, runs, "mean_step_time")
		if math.Abs(*rate.Value*c.seconds/8-1) > 0.005 || rate.Restates != "" || !strings.Contains(rate.Message, c.message) {
			t.Errorf("%s: %g %s. %s", name, *rate.Value, rate.Unit, rate.Message)
		}
		if math.Abs(*step.Value/c.seconds-1) > 0.005 || step.Restates != rate.Metric {
			t.Errorf("%s: a step takes %g s, and restates %q", name, *step.Value, step.Restates)
		}
	}
}

func TestALineWeighsAsMuchAsItsSteps(t *testing.T) {
	var log string
	for _, line := range [][2]int{{1, 9000}, {2, 1200}, {10, 1000}, {20, 1000}} {
		log += fmt.Sprintf(" iteration %d/ 20 | elapsed time per iteration (ms): %d |\n", line[0], line[1])
	}
	// With no count of work, the time is judged. The median keeps the name that histories have for it.
	runs := read(t, log)
	mean, median := gpuMetric(t, runs, "mean_step_time"), gpuMetric(t, runs, "step_time")
	if math.Abs(*mean.Value-19.2/19) > 1e-9 || mean.Restates != "" || *median.Value != 1 || median.Restates != mean.Metric {
		t.Errorf("the mean is %g, and the median %g", *mean.Value, *median.Value)
	}
}

func TestAPatternsStepsAllCount(t *testing.T) {
	log := trainingLog(func(step int) float64 { return map[bool]float64{true: 5}[step%10 == 0] }, func(step int, _ time.Time, pause float64) string {
		return fmt.Sprintf("iter %d: %g ms, %f tok/s", step, 1000*(0.5+pause), 8/(0.5+pause))
	})
	for group, want := range map[string]string{
		"?P<iter>": "step_time 0.5 overall_tokens_per_sec; tokens_per_sec 16 overall_tokens_per_sec; mean_step_time 1 overall_tokens_per_sec; overall_tokens_per_sec 8 ; ",
		"?:":       "step_time 0.5 ; tokens_per_sec 16 ; ",
	} {
		pattern := regexp.MustCompile(`iter (` + group + `\d+): (?P<step_time_ms>\S+) ms, (?P<tokens_per_sec>\S+) tok/s`)
		runs, err := formats.Options{Imports: []formats.Import{{Patterns: []formats.Expression{{Regexp: pattern}}}}}.Read("train.log", strings.NewReader(log))
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, res := range runs[0].Results {
			got += fmt.Sprintf("%s %.4g %s; ", res.Metric, *res.Value, res.Restates)
		}
		if got != want {
			t.Errorf("got %s", got)
		}
	}
}

func TestAResumedTrainerGoesByItsLastLeg(t *testing.T) {
	// 1,000 steps of 32 samples with a loss of 2. The last 250 took 100 s.
	summary := func(loss float64) string {
		return fmt.Sprintf(`'train_runtime': 100.0, 'train_samples_per_second': 320.0, 'train_steps_per_second': 10.0, 'train_loss': %v`, loss)
	}
	var printed, history string
	for step := 50; step <= 1000; step += 50 {
		if history += fmt.Sprintf(`{"loss": 2, "step": %d}, `, step); step > 750 {
			printed += fmt.Sprintf("{'loss': 2.0, 'learning_rate': 1e-05, 'epoch': %v}\n", float64(step)/1000)
		}
	}
	state := func(loss float64) string {
		return `{"global_step": 1000, "max_steps": 1000, "save_steps": 250, "log_history": [` + history + "{" + strings.ReplaceAll(summary(loss), "'", `"`) + "}]}"
	}
	for name, c := range map[string]struct {
		content string
		want    float64
	}{
		"it says so":               {"  Continuing training from global step 750\n{" + summary(2) + "}\n", 80},
		"a quiet log":              {printed + "{" + summary(0.5) + "}\n", 80},
		"the end of a whole log":   {printed + "{" + summary(2) + "}\n", 320},
		"its state":                {state(0.5), 80},
		"an older version's state": {strings.Replace(state(0.5), `"save_steps": 250, `, "", 1), 80},
		"the state of a whole run": {state(2), 320},
	} {
		if res := gpuMetric(t, read(t, c.content), "sample_throughput"); math.Abs(*res.Value-c.want) > 1e-6 || strings.Contains(res.Message, "resumed") != (c.want == 80) {
			t.Errorf("%s: got %v, %q", name, *res.Value, res.Message)
		}
	}
	beside := formats.Options{Siblings: fstest.MapFS{"trainer_state.json": {Data: []byte(state(0.5))}}}
	for runtime, want := range map[string]float64{"100.0": 80, "99.0": 320} {
		runs, _ := readWithWarnings(t, beside, "train_results.json", "{"+strings.NewReplacer("'", `"`, "100.0", runtime).Replace(summary(0.5))+"}")
		if got := *gpuMetric(t, runs, "sample_throughput").Value; got != want {
			t.Errorf("the results of a run of %s s give %v", runtime, got)
		}
	}
}

func TestALoneFirstStepIsNotJudged(t *testing.T) {
	got := lines(read(t, "[titan] step: 1  loss: 9  memory: 1.0GiB  tps: 398  mfu: 1%\n"))
	if len(got) != 1 || !strings.HasSuffix(got[0], "overall_throughput: skipped") {
		t.Errorf("got %q", got)
	}
}

func TestTrainingLogsKeepWhatTheyState(t *testing.T) {
	const (
		iterations = " iteration 1/ 2 | elapsed time per iteration (ms): 900 |\n iteration 2/ 2 | elapsed time per iteration (ms): 500 |\n"
		megatron   = "  zero_stage ....... 2\n  seed ....... 7\n" + iterations + " validation loss at iteration 2 | lm loss value: 7.5E+00 | lm loss PPL: 1 |\n" +
			"[Rank 0] (after 1 iterations) memory (MB) | allocated: 1.0 | max allocated: 1024.0 | reserved: 1.0 | max reserved: 2048.0\n"
		titan = "[titan] Building device mesh with parallelism: pp=1, dp_shard=4, tp=2, ep=4\nCUDA capacity: NVIDIA L4 with 22.00GiB memory\n" +
			"Applied full activation checkpointing to the model\nstep: 1  loss: 9  tps: 1  mfu: 1%\nvalidate step: 1  loss: 7.5\nstep: 2  loss: 8  tps: 2  mfu: 1%\n"
		trainer = "gradient_checkpointing=True,\noutput_dir=run7,\n***** Running training *****\n  Instantaneous batch size per device = 4\n" +
			"  Total train batch size (w. parallel, distributed & accumulation) = 64\n  Gradient Accumulation steps = 2\n{'train_runtime': 9.0}\n"
	)
	for log, want := range map[string]string{
		megatron:                       "0 map[zero_stage:2] map[eval_loss:7.5 peak_memory:1.073741824e+09]",
		titan:                          "8 map[gpu:NVIDIA L4 activation_checkpoint:full compile:none dtype:none offload:none ranks:8] map[eval_loss:7.5]",
		trainer:                        "0 map[gradient_accumulation_steps:2 gradient_checkpointing:True ranks:8] map[]",
		gpuFixture(t, "deepspeed.log"): "0 map[zero_stage:2] map[peak_memory:2.147483648e+09]",
	} {
		run, figures := read(t, log)[0], map[string]float64{}
		for _, res := range run.Results {
			if res.Metric == "eval_loss" || res.Metric == "peak_memory" {
				figures[res.Metric] = *res.Value
			}
		}
		if got := strings.ReplaceAll(fmt.Sprint(len(run.Devices), run.Environment, figures), "setting:", ""); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
