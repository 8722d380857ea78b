package nccl

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"

	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/result"
)

// IsRecord reports whether v is the file that nccl-tests' -J writes, or a row of rccl-tests' JSON.
func IsRecord(v jsontree.Value) bool {
	return v.Has("nccl_version", "args") || v.Has("name", "inPlace", "busBw")
}

// ParseJSON reads such records into the same series as the printed table.
func ParseJSON(fileName string, records []jsontree.Value, cutOff bool) ([]result.Run, error) {
	p := logParser{environment: map[string]string{}}
	for _, record := range records {
		t := p.begin(1)
		if record.Has("nccl_version") {
			p.readVersions("nccl-library=" + record.Get("nccl_version").Text())
			p.readVariables(record.Get("env"))
			t.readReport(record)
		} else if !record.Unfinished() {
			t.readRCCLRow(record)
		}
	}
	if last := p.current; cutOff && last != nil {
		last.finished, last.failure = false, "the file is cut off"
	}
	return p.runs(fileName)
}

// readVariables keeps NCCL's own. The list is the job's whole environment, secrets and all.
func (p *logParser) readVariables(variables jsontree.Value) {
	for _, variable := range variables.Items() {
		if name, value, _ := strings.Cut(variable.Text(), "="); strings.HasPrefix(name, "NCCL_") && name != "NCCL_COMM_ID" {
			p.environment[name] = value
		}
	}
}

func (t *test) readReport(report jsontree.Value) {
	if match := command.FindStringSubmatch(path.Base(report.Get("args").First().Text())); match != nil {
		t.collective = Collective(match[1])
	}
	config := report.Get("config")
	t.readSettings(fmt.Sprintf("agg iters: %s graph: %s", config.Get("aggregated_iterations").Text(), config.Get("graph").Text()))
	if config.Get("blocking_collectives").Text() == "true" {
		t.settings["blocking"] = "true"
	}
	for _, device := range config.Get("devices").Items() {
		t.devices = append(t.devices, result.Device{Host: device.Get("hostname").Text(), ID: device.Get("device_hex").Text(), Model: device.Get("device_info").Text()})
		t.groups[device.Get("group").Text()] = true
	}
	for _, row := range report.Get("results").Items() {
		for _, placement := range []string{"out_of_place", "in_place"} {
			half, clock := row.Get(placement), "time"
			if half.Has("cpu_time") {
				clock, t.columns = "cpu_time", []string{"cputime"}
			}
			if half.Has(clock, "nwrong") {
				t.addJSONRow(row, placement == "in_place", half.Get(clock), half.Get("alg_bw"), half.Get("bus_bw"), half.Get("nwrong"))
			}
		}
	}
	if t.finished = report.Has("out_of_bounds"); !t.finished {
		t.failure = cmp.Or(report.Get("errors").First().Text(), "the test did not run to its end")
	} else if report.Get("out_of_bounds", "okay").Text() == "false" {
		t.failCheck()
	}
}

func (t *test) readRCCLRow(row jsontree.Value) {
	t.collective, t.finished = Collective(row.Get("name").Text()), true
	if ranks := cmp.Or(row.Get("gpus").Text(), row.Get("ranks").Text()); ranks != "" {
		t.settings["ranks"] = ranks
	}
	t.addJSONRow(row, row.Get("inPlace").Text() == "1", row.Get("time"), row.Get("algBw"), row.Get("busBw"), row.Get("wrong"))
}

func (t *test) addJSONRow(row jsontree.Value, inPlace bool, time, algorithm, bus, wrong jsontree.Value) {
	m := Measurement{Type: row.Get("type").Text(), Op: row.Get("redop").Text(), Root: -1, InPlace: inPlace}
	m.Size, _ = strconv.ParseInt(row.Get("size").Text(), 10, 64)
	m.count, _ = strconv.ParseInt(row.Get("count").Text(), 10, 64)
	if root, err := strconv.Atoi(strings.TrimSpace(row.Get("root").Text())); err == nil {
		m.Root = root
	}
	m.AlgBW, _ = algorithm.Number()
	m.BusBW, _ = bus.Number()
	var timed bool
	if m.Microseconds, timed = time.Number(); !timed {
		m.Wrong = "the time is not a number"
	}
	var count float64
	if count, m.Checked = wrong.Number(); count > 0 {
		m.Wrong = fmt.Sprintf("%.0f values were wrong", count)
	}
	t.rows = append(t.rows, m)
}
