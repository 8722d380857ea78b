package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gatehouse/internal/testkit/enginetest"
	"gatehouse/warehouse/result/signals"
)

const monitoring = "../../examples/monitoring/"

func readText(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func (h gpuHost) write(name, content string) {
	if err := os.WriteFile(filepath.Join(h.dir, name), []byte(content), 0o666); err != nil {
		h.Fatal(err)
	}
}

func (h gpuHost) background(command *exec.Cmd) {
	command.Dir = h.dir
	if command.Start() != nil {
		h.Fatal("cannot start", command)
	}
	h.Cleanup(func() { _ = command.Wait() })
}

// ingestRegressedPast makes up forty days of main, of which the last four are 30% slower.
func (h gpuHost) ingestRegressedPast() {
	past := "benchmark,unit,value,commit,timestamp\n"
	for ago := 40; ago > 0; ago-- {
		past += fmt.Sprintf("step,ms,%d,c%d,%s\n", map[bool]int{true: 100, false: 130}[ago > 4], ago, time.Now().AddDate(0, 0, -ago).Format(time.RFC3339))
	}
	h.write("past.csv", past)
	h.output("ingest", "--testbed", "past", "--role", "mainline", "past.csv")
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// prometheusSince asks a real Prometheus about all the time since it began.
type prometheusSince struct {
	address string
	began   time.Time
}

func (p prometheusSince) ask(query string) (labels []map[string]string, err error) {
	seconds := func(t time.Time) []string { return []string{fmt.Sprintf("%.3f", float64(t.UnixMilli())/1000)} }
	response, err := http.PostForm("http://"+p.address+"/api/v1/query_range",
		url.Values{"query": {query}, "start": seconds(p.began), "end": seconds(time.Now()), "step": {"0.2"}})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answer struct {
		Error string
		Data  struct {
			Result []struct{ Metric map[string]string }
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || len(answer.Data.Result) == 0 {
		return nil, fmt.Errorf("no data for %s %s", query, answer.Error)
	}
	for _, series := range answer.Data.Result {
		labels = append(labels, series.Metric)
	}
	return labels, nil
}

func (p prometheusSince) await(t *testing.T, query string) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		if _, err := p.ask(query); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func TestTheAlertRulesPassTheirTests(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"check", "config", monitoring + "prometheus.yml"}, {"test", "rules", monitoring + "alerts_test.yml"}} {
		if output, err := exec.Command(enginetest.Program(t, "promtool"), args...).CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
	}
}

// The training, the NICs and the scrapes are real. The card is a stand-in, and main's past is made up.
func TestEveryGrafanaPanelHasDataFromARealPrometheus(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	program := enginetest.Program(t, "prometheus")
	if err := exec.Command("python3", "-c", "import importlib.util as u; exit(not u.find_spec('torch'))").Run(); err != nil {
		enginetest.Missing(t, "python3 has no PyTorch")
	}
	h, served, live := newGPUHost(t, ""), freeAddress(t), freeAddress(t)
	h.ingestRegressedPast()

	settings := strings.NewReplacer("127.0.0.1:8080", served, "127.0.0.1:9400", live, ": 30s", ": 1s", ": 5s", ": 400ms")
	h.write("prometheus.yml", settings.Replace(readText(t, monitoring+"prometheus.yml")))
	h.write("alerts.yml", readText(t, monitoring+"alerts.yml"))
	h.write("live.yaml", readText(t, "../../examples/suites/live.yaml"))
	p := prometheusSince{freeAddress(t), time.Now()}
	h.background(h.command("serve", "--listen", served))
	h.background(exec.CommandContext(t.Context(), program, "--config.file", "prometheus.yml", "--storage.tsdb.path", "data", "--web.listen-address", p.address))
	p.await(t, `up{job="gatehouse-live"}`)
	h.output("run", "--quick", "--role", "mainline", "--testbed", "here", "--metrics-listen", live, "live.yaml")
	p.await(t, `gatehouse_result{testbed="here", benchmark="distributed/gpt-mini", metric="step_time"}`)
	p.await(t, `ALERTS{alertname="GatehouseSevereRegression", testbed="past"}`)

	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct {
			Type, Title string
			Targets     []struct{ Expr, LegendFormat string }
		}
	}
	text := readText(t, monitoring+"grafana.json")
	if err := json.Unmarshal([]byte(text), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatal("no panels:", err)
	}
	chosen := strings.NewReplacer("$runner", ".*", "$testbed", ".*", "$benchmark", "distributed/gpt-mini")
	wantData := func(what, query string, labels [][]string) {
		found, err := p.ask(chosen.Replace(query))
		if err != nil {
			t.Errorf("%s: %v", what, err)
		}
		for _, label := range labels {
			if err == nil && !slices.ContainsFunc(found, func(series map[string]string) bool { return series[label[1]] != "" }) {
				t.Errorf("%s: no series has the label %s", what, label[1])
			}
		}
	}
	for _, panel := range dashboard.Panels {
		if panel.Type != "row" && len(panel.Targets) == 0 {
			t.Errorf("%s has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			wantData(panel.Title, target.Expr, regexp.MustCompile(`\{\{(\w+)\}\}`).FindAllStringSubmatch(target.LegendFormat, -1))
		}
	}
	for _, variable := range dashboard.Templating.List[1:] {
		parts := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).FindStringSubmatch(variable.Query)
		wantData(variable.Query, parts[1], [][]string{parts[1:]})
	}
	// A name must be served, or be a signal that other hardware has.
	for _, name := range regexp.MustCompile(`gatehouse_([a-z]+)_(\w+)`).FindAllStringSubmatch(text+readText(t, monitoring+"alerts.yml"), -1) {
		if about, known := signals.Describe(name[2]); !known || about.Part != name[1] {
			wantData("a metric's name", name[0], nil)
		}
	}
}
