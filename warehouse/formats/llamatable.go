package formats

import (
	"cmp"
	"regexp"
	"strings"

	"gatehouse/warehouse/formats/internal/gather"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

var (
	llamaHeader  = regexp.MustCompile(`(?i)\| *test *\| *t/s *\|`)
	llamaName    = regexp.MustCompile(`^(?:pp ?(\d+))?\+?(?:tg ?(\d+))?(?: @ d(\d+))?$`)
	llamaBuild   = regexp.MustCompile(`^build: (\w+) \((\d+)\)`)
	llamaDevice  = regexp.MustCompile(`^(?:Device (\d+): ([^,]+),|ggml_vulkan: (\d+) = (.+) \([^()]*\) \| uma)`)
	llamaColumns = map[string]string{"model": "model_type", "size": "weights", "params": "model_n_params", "backend": "backends", "ngl": "n_gpu_layers",
		"sm": "split_mode", "threads": "n_threads", "nkvo": "no_kv_offload", "fa": "flash_attn", "mmap": "use_mmap", "dio": "use_direct_io", "lm": "load_mode",
		"embd": "embeddings", "nopo": "no_op_offload", "noh": "no_host", "dev": "devices", "ts": "tensor_split", "ot": "tensor_buft_overrides",
		"fitt": "fit_target", "fitc": "fit_min_ctx", "t/s": "avg_ts"}
)

func isLlamaTable(in *input) bool {
	return in.hasFolded("t/s") && in.has("|") && llamaHeader.MatchString(in.content)
}

// llamaTable is what one execution of llama-bench printed.
type llamaTable struct {
	runs    gather.Runs
	devices []string
	columns []string
	tests   []llamaTest
	crash   gather.Crash
}

func parseLlamaTable(in *input) ([]result.Run, error) {
	var t llamaTable
	for _, line := range text.Lines(in.log()) {
		t.read(strings.TrimSpace(line))
	}
	t.finish("", "")
	return t.runs.List(in.warn), nil
}

func (t *llamaTable) read(line string) {
	if strings.HasPrefix(line, "|") && llamaHeader.MatchString(line) {
		t.finish("", "")
		t.columns, t.crash = strings.Split(strings.ToLower(line), "|"), ""
	} else if strings.HasPrefix(line, "|") && t.columns != nil {
		t.readRow(strings.Split(line, "|"))
	} else if match := llamaBuild.FindStringSubmatch(line); match != nil {
		t.finish(match[1], match[2])
	} else if match := llamaDevice.FindStringSubmatch(line); match != nil {
		if match[1]+match[3] == "0" {
			// Some builds list the devices below the header.
			if len(t.tests) > 0 {
				t.finish("", "")
			}
			t.devices = nil
		}
		t.devices = append(t.devices, match[2]+match[4])
	} else if llamaFailure(line) {
		t.crash = gather.Crash(line)
	} else {
		t.crash.Read(line)
	}
}

func (t *llamaTable) readRow(cells []string) {
	if len(cells) != len(t.columns) {
		// A whole row of another width belongs to some other table in a report.
		if len(cells) < len(t.columns) && cells[len(cells)-1] != "" || len(t.tests) == 0 {
			t.crash = cmp.Or(t.crash, "a row is cut off")
		}
		return
	}
	fields := map[string]string{}
	for i, column := range t.columns {
		column = strings.TrimSpace(column)
		fields[cmp.Or(llamaColumns[column], column)] = strings.Trim(cells[i], " *`")
	}
	name := llamaName.FindStringSubmatch(fields["test"])
	if name == nil || name[0] == "" {
		return
	}
	fields["test"], fields["n_prompt"], fields["n_gen"], fields["n_depth"] = "", name[1], name[2], name[3]
	fields["avg_ts"], _, _ = strings.Cut(fields["avg_ts"], " ") // before the deviation
	fields["weights"] = strings.ReplaceAll(fields["weights"], " ", "")
	t.tests = append(t.tests, llamaTest{fields: fields})
}

// finish records the table. The line with the build stands below it.
func (t *llamaTable) finish(commit, number string) {
	if t.columns == nil {
		return
	}
	const mostDevices = 64
	about := llamaTest{fields: map[string]string{"build_commit": commit, "build_number": number,
		"gpu_info": strings.Join(t.devices[:min(len(t.devices), mostDevices)], ", ")}}.about()
	setup := t.runs.On(about)
	for _, test := range t.tests {
		test.record(setup, nil)
	}
	if len(t.tests) == 0 || t.crash != "" && commit == "" {
		setup.FailSuite("llama-bench", t.crash.Or("the table has no rows"))
	}
	t.columns, t.tests = nil, nil
}
