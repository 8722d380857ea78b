package formats

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gatehouse/warehouse/formats/internal/gather"
	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/formats/steplog"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

var (
	trainerTableRow = regexp.MustCompile(`^\s*((?:train|eval|predict|test)_\w+) += +(?:(\d+):(\d\d):)?([\d.]+)\s*$`)
	trainerBatch    = regexp.MustCompile(`(Instantaneous batch size per device|Total train batch size|Total optimization steps|Gradient Accumulation steps).* = ([\d,]+)`)
)

func isTrainerRecord(v jsontree.Value) bool {
	return v.Has("log_history") || v.Has("train_runtime") || v.Has("eval_runtime") || v.Has("predict_runtime") || v.Has("test_runtime")
}

func isTrainer(in *input) bool {
	return in.has(`_runtime"`, `"log_history"`) && in.hasRecord(isTrainerRecord) ||
		in.has("'train_runtime': ", "'eval_runtime': ", "***** train metrics *****", "***** eval metrics *****") ||
		// Other scripts print the same banner, but not the count of parameters.
		in.has("***** Running training *****") && in.has("Number of trainable parameters") ||
		in.has("{'loss': ") && in.has("'learning_rate': ") && in.has("'epoch': ")
}

// trainerRun is what one Trainer logged: losses, evaluations, and a summary at the end.
type trainerRun struct {
	params     result.Params
	losses     gather.Steps
	phases     map[string]map[string][]float64 // such as "eval", then "runtime"
	unfinished string                          // why there may be no summary
	arguments  gather.Arguments
	// In steps, and 0 where the file does not say.
	total, resumedAt float64
	saveEvery        int
}

func newTrainerRun() *trainerRun {
	return &trainerRun{params: result.Params{}, arguments: gather.Arguments{}, phases: map[string]map[string][]float64{}}
}

func parseTrainer(in *input) ([]result.Run, error) {
	benchmark := (&namer{input: in}).name("training", "", "huggingface")
	if !in.hasRecord(isTrainerRecord) {
		return parseTrainerLog(in, benchmark), nil
	}
	return recordFormat{suite: "huggingface", is: isTrainerRecord, add: func(runs *gather.Runs, record jsontree.Value) error {
		run := trainerRunIn(record)
		if run.unfinished == "" && record.Has("log_history") && run.phases["train"] == nil {
			in.warn(text.Errorf(1, "a checkpoint's state does not time the training: ingest train_results.json, or the state that save_state() writes"))
		}
		if !record.Has("log_history") && run.phases["train"] != nil {
			run.resumeAsInState(in)
		}
		run.record(runs, benchmark)
		return nil
	}}.read(in)
}

func trainerRunIn(record jsontree.Value) *trainerRun {
	run := newTrainerRun()
	for _, logged := range append(record.Get("log_history").Items(), record) {
		entry := map[string]float64{}
		for key, value := range logged.Fields() {
			if number, err := strconv.ParseFloat(value.Text(), 64); err == nil {
				entry[key] = number
			}
		}
		run.add(entry)
	}
	if batch := record.Get("train_batch_size").Text(); batch != "" {
		run.params["batch"] = batch
	}
	step, _ := record.Get("global_step").Number()
	run.total = step
	if run.saveEvery, _ = strconv.Atoi(record.Get("save_steps").Text()); record.Has("log_history") && !record.Has("save_steps") {
		run.saveEvery = 1 // older versions do not say, so any logged step may be the checkpoint
	}
	if total, _ := record.Get("max_steps").Number(); step < total {
		run.unfinished = "this state was saved at step " + record.Get("global_step").Text() + " of " + record.Get("max_steps").Text()
	}
	return run
}

func parseTrainerLog(in *input, benchmark string) []result.Run {
	var (
		runs  gather.Runs
		crash gather.Crash
	)
	run, table, started := newTrainerRun(), map[string]float64{}, false
	finish := func() {
		// The table at the end repeats the dictionaries with fewer digits.
		maps.DeleteFunc(table, func(key string, _ float64) bool {
			phase, _, _ := strings.Cut(key, "_")
			return run.phases[phase] != nil
		})
		run.add(table)
		if started || len(run.losses) > 0 {
			run.unfinished = crash.Or("the log ends before the training's summary")
		}
		run.record(&runs, benchmark)
		run, table, started, crash = newTrainerRun(), map[string]float64{}, false, ""
	}
	// A last line with no end may have lost digits.
	whole := strings.LastIndexByte(in.log(), '\n') + 1
	content, last := in.log()[:whole], in.log()[whole:]
	cut := strings.Contains(last, "_runtime ") || strings.Contains(last, "_samples_per_second ")
	if !cut {
		content = in.log()
	}
	for _, line := range text.Lines(content) {
		entry, starts := steplog.TrainerEntry(line), strings.Contains(line, "***** Running training")
		_, hasLoss := entry["loss"]
		if (starts || hasLoss) && run.phases["train"] != nil || starts && len(run.losses) > 0 {
			finish()
		}
		started = started || starts
		run.add(entry)
		crash.Read(line)
		if len(run.losses) == 0 {
			run.arguments.Read(line)
		}
		if _, step, ok := strings.Cut(line, "Continuing training from global step "); ok {
			run.resumedAt, _ = gather.Number(step)
		}
		if !strings.Contains(line, "= ") {
			continue
		}
		if match := trainerTableRow.FindStringSubmatch(line); match != nil {
			hours, _ := gather.Number(match[2])
			minutes, _ := gather.Number(match[3])
			rest, _ := gather.Number(match[4])
			table[match[1]] = hours*3600 + minutes*60 + rest
		} else if match := trainerBatch.FindStringSubmatch(line); match != nil {
			run.readBanner(match[1], strings.ReplaceAll(match[2], ",", ""))
		}
	}
	if cut {
		clear(table)
	}
	finish()
	if runs.Empty() || cut {
		runs.Last().FailSuite("huggingface", "the log ends before its figures do")
	}
	return runs.List(in.warn)
}

func (r *trainerRun) readBanner(label, value string) {
	switch gather.Word(label) {
	case "total_optimization_steps":
		r.total, _ = gather.Number(value)
	case "gradient_accumulation_steps":
		r.arguments["gradient_accumulation_steps"] = value
		all, _ := strconv.Atoi(r.params["global_batch"])
		each, _ := strconv.Atoi(r.params["batch"])
		if steps, _ := strconv.Atoi(value); each*steps > 0 && all > 0 {
			r.arguments["ranks"] = strconv.Itoa(all / (each * steps))
		}
	case "total_train_batch_size":
		r.params["global_batch"] = value
	default:
		r.params["batch"] = value
	}
}

func (r *trainerRun) add(entry map[string]float64) {
	if loss, ok := entry["loss"]; ok {
		number := cmp.Or(int(entry["step"]), r.losses.Last()+1)
		r.losses = append(r.losses, steplog.Step{Number: number, Figures: map[string]float64{steplog.Loss: loss}})
		if epoch, ok := entry["epoch"]; ok {
			r.losses[len(r.losses)-1].Figures[steplog.Epoch] = epoch
		}
	}
	// Each data set that is evaluated has its own prefix, such as eval_squad.
	for key, value := range entry {
		for end := len(key); end > 0; {
			end = strings.LastIndexByte(key[:end], '_')
			if end <= 0 || end > 100 || math.IsNaN(value) || math.IsInf(value, 0) {
				break
			}
			phase := key[:end]
			if _, timed := entry[phase+"_runtime"]; timed {
				if r.phases[phase] == nil {
					r.phases[phase] = map[string][]float64{}
				}
				r.phases[phase][key[end+1:]] = append(r.phases[phase][key[end+1:]], value)
				break
			}
		}
	}
}

func (r *trainerRun) record(runs *gather.Runs, benchmark string) {
	setup := runs.On(r.arguments.About())
	training := r.losses.Checked(setup.Case(benchmark, gather.With(r.params, "phase", "train")))
	if r.phases["train"] == nil && r.unfinished != "" {
		training = training.Failing(r.unfinished)
		training.Absent("sample_throughput", "samples/s")
	}
	r.losses.RecordLoss(training, result.LossMetric, "sample_throughput")
	for _, phase := range slices.Sorted(maps.Keys(r.phases)) {
		if phase == "train" {
			recordTrainerPhase(training, r.phases[phase], r.correctForResume())
		} else {
			recordTrainerPhase(setup.Case(benchmark, gather.With(r.params, "phase", phase)), r.phases[phase], "")
		}
	}
}

func recordTrainerPhase(c gather.Case, figures map[string][]float64, caveat string) {
	judged := ""
	for _, m := range []struct{ key, metric, unit string }{{"samples_per_second", "sample_throughput", "samples/s"}, {"runtime", "time", "s"},
		{"steps_per_second", "step_throughput", "steps/s"}, {"tokens_per_second", "total_throughput", "tokens/s"}} {
		values := figures[m.key]
		delete(figures, m.key)
		// With three decimals, a slow job's rate is too coarse to judge.
		if len(values) == 0 || judged == "" && m.key != "runtime" && slices.Min(values) < 0.1 {
			continue
		}
		if judged == "" && slices.Min(values) <= 0 {
			c = c.Failing("the Trainer reported no time above zero")
		}
		res := result.Result{Series: result.Series{Metric: m.metric}, Unit: m.unit, Value: &values[0], Restates: judged, Message: caveat}
		if len(values) > 1 {
			res.Value, res.Samples = nil, values
		}
		c.Add(res)
		judged = cmp.Or(judged, m.metric)
	}
	// What is left are counts, and scores of the model as it was last.
	for _, key := range slices.Sorted(maps.Keys(figures)) {
		if judged != "" && key != "samples" && key != "batch_size" && key != "time" && !strings.HasSuffix(key, "throughput") {
			metric, unit := key, ""
			if key == "loss" {
				metric = "mean_loss"
			} else if strings.HasPrefix(key, "mem_") {
				unit = "B"
			}
			c.Show(metric, unit, figures[key][len(figures[key])-1], judged)
		}
	}
}
