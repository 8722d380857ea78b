package formats

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"strings"

	"gatehouse/warehouse/formats/internal/gather"
	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/result"
)

var (
	// Settings of the harness, which do not change what is measured.
	infiniHarness = regexp.MustCompile(`iterations$|timeout|tolerance|_interval$|\.name$|^_`)
	infiniMetrics = map[string]string{"peak_memory_usage": "peak_memory", "ppl": "perplexity", "flops": "compute"}
)

func isInfiniRecord(v jsontree.Value) bool {
	return v.Has("testcase") && (v.Has("result_code") || v.Has("run_id") && (v.Has("success") || v.Has("time") || v.Unfinished()))
}

func isInfiniMetrics(in *input) bool { return in.has(`"testcase"`) && in.hasRecord(isInfiniRecord) }

func parseInfiniMetrics(in *input) ([]result.Run, error) {
	return recordFormat{suite: "infinimetrics", is: isInfiniRecord, hardware: infiniHardware, add: func(runs *gather.Runs, record jsontree.Value) error {
		test := infiniTest{in: in, setup: runs.On(infiniHardware(record)[0]), params: infiniParams(record.Get("config"))}
		test.benchmark = cmp.Or(record.Get("testcase").Text(), "infinimetrics")
		return test.read(record)
	}}.read(in)
}

func infiniHardware(record jsontree.Value) []result.Run {
	const mostPerHost = 64
	about := result.Run{Environment: map[string]string{}}
	about.Time = gather.Time(record.Get("time").Text())
	note := func(name, value string) {
		if name != "" && value != "" && !strings.EqualFold(value, "unknown") {
			about.Environment[name] = value
		}
	}
	hosts := record.Get("environment", "cluster").Items()
	for i, host := range hosts {
		note("cpu", host.Get("machine", "cpu_model").Text())
		for _, framework := range host.Get("framework").Items() {
			note(framework.Get("name").Text(), framework.Get("version").Text())
		}
		for _, card := range host.Get("machine", "accelerators").Items() {
			note("driver", card.Get("driver").Text())
			note("cuda", card.Get("cuda").Text())
			device := result.Device{Model: card.Get("model").Text()}
			if len(hosts) > 1 {
				device.Host = fmt.Sprint("host", i)
			}
			// The count is 0 where the test did not say how many it used.
			count, _ := card.Get("count").Number()
			for n := 1.0; n <= min(max(count, 1), mostPerHost) && device.Model != "" && !strings.EqualFold(device.Model, "unknown"); n++ {
				about.Devices = append(about.Devices, device)
			}
		}
	}
	return []result.Run{about}
}

func infiniParams(config jsontree.Value) result.Params {
	settings := gather.NewSettings()
	for key, value := range config.Fields() {
		switch key {
		case "infer_args", "train_args":
			settings.SetAll("", value)
		case "attributes":
			for _, attribute := range value.Items() {
				settings.SetAll(attribute.Get("name").Text(), attribute.Get("value"))
			}
		default:
			settings.SetAll(key, value)
		}
	}
	maps.DeleteFunc(settings.Params, func(name, _ string) bool { return infiniHarness.MatchString(name) })
	return settings.Params
}

// infiniTest is one test case's result.
type infiniTest struct {
	in         *input
	setup      *gather.Setup
	benchmark  string
	params     result.Params
	outcome    result.Outcome
	message    string
	hasLatency bool
	added      bool
}

func (t *infiniTest) caseOf(params result.Params) gather.Case {
	c := t.setup.Case(t.benchmark, params).Failing(t.message)
	c.Outcome, t.added = cmp.Or(t.outcome, c.Outcome), true
	return c
}

func (t *infiniTest) read(record jsontree.Value) error {
	// "success" is an exit status: 0 means that it worked.
	code, _ := record.Get("result_code").Number()
	if status, _ := record.Get("success").Number(); code != 0 || status != 0 && !record.Has("result_code") || record.Get("success").Text() == "false" {
		t.message = cmp.Or(record.Get("error_msg").Text(), "the test failed with the result code "+record.Get("result_code").Text())
	}
	metrics := record.Get("metrics").Items()
	for _, metric := range metrics {
		t.hasLatency = t.hasLatency || strings.HasSuffix(metric.Get("name").Text(), ".latency")
		if strings.EqualFold(metric.Get("value").Text(), "FAIL") && t.message == "" {
			t.outcome, t.message = result.Wrong, metric.Get("name").Text()+" failed"
		}
	}
	var absent []string
	for _, metric := range metrics {
		res := t.describe(metric)
		if value, ok := metric.Get("value").Number(); ok && res.Unit != "placeholder" {
			res.Value = &value
			t.add(t.params, res)
		} else if url := metric.Get("raw_data_url").Text(); url != "" {
			if err := t.readCurve(url, res); errors.Is(err, fs.ErrNotExist) {
				absent = append(absent, res.Metric)
			} else if err != nil {
				return err
			}
		}
	}
	if len(absent) > 0 {
		t.in.warn(fmt.Errorf("left out %.200s: put the CSV files that raw_data_url names beside this file", strings.Join(absent, ", ")))
	}
	if !t.added {
		t.message = cmp.Or(t.message, "the result has no metric with a value")
		t.caseOf(t.params).Absent("latency", "s")
	}
	return nil
}

// describe returns a metric's name, unit and role.
func (t *infiniTest) describe(metric jsontree.Value) result.Result {
	name := metric.Get("name").Text()
	name = name[strings.IndexByte(name, '.')+1:]
	res := result.Result{Series: result.Series{Metric: cmp.Or(infiniMetrics[name], name)}, Unit: metric.Get("unit").Text()}
	switch {
	case name == "duration": // of the whole process
		res.Restates = "latency"
	case t.hasLatency && (name == "bandwidth" || name == "flops"):
		res.Restates = "latency"
	case name == "loss" || name == "ppl":
		res.Better, res.Restates = result.Lower, "throughput"
	case name == "success_rate" || strings.HasPrefix(name, "accuracy"):
		res.Better = result.Higher
	}
	return res
}

func (t *infiniTest) add(params result.Params, res result.Result) {
	c := t.caseOf(params)
	if res.Value != nil && *res.Value <= 0 && res.Restates == "" && c.Outcome == "" && result.ParseUnit(res.Unit).Base == "s" {
		c = c.Failing("the test reported no time above zero")
	}
	c.Add(res)
}
