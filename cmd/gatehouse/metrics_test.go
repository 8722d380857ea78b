package main

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"gatehouse/internal/testkit/enginetest"
	"gatehouse/runners/profile"
	"gatehouse/runners/profile/analysis"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

// Alerts and dashboards depend on these names. Lines may be added to the list, but never changed or removed.
func TestMetricsKeepTheirNamesAndLabels(t *testing.T) {
	t.Parallel()
	enginetest.Program(t, "python3")
	h := gpuHost{t, t.TempDir()}
	got := slices.Concat(familiesIn(t, "serve", servedMetrics(h)), familiesIn(t, "live", liveMetrics(h)), familiesIn(t, "profile", profileMetrics(t)))
	if diff := cmp.Diff(strings.Split(strings.TrimSpace(readText(t, "testdata/metrics.txt")), "\n"), got); diff != "" {
		t.Errorf("-testdata/metrics.txt +got:\n%s", diff)
	}
}

var signalName = regexp.MustCompile(`^gatehouse_(host|gpu|nic|tcp)_.*`)

// familiesIn has a line for each name. Which signals a job has depends on the machine, so
// they share one line there, and the profile, which is given them all, lists their names.
func familiesIn(t *testing.T, from, text string) (lines []string) {
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	for name, family := range families {
		if from == "live" {
			name = signalName.ReplaceAllString(name, "SIGNAL")
		}
		var labels []string
		for _, label := range family.GetMetric()[0].GetLabel() {
			labels = append(labels, label.GetName())
		}
		lines = append(lines, fmt.Sprintf("%s %s %s{%s}", from, strings.ToLower(family.GetType().String()), name, strings.Join(labels, ",")))
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// servedMetrics are those of a main that has regressed.
func servedMetrics(h gpuHost) string {
	h.ingestRegressedPast()
	address := freeAddress(h.T)
	h.background(h.command("serve", "--listen", address))
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if answer, err := http.Get("http://" + address + "/metrics"); err == nil {
			text, _ := io.ReadAll(answer.Body)
			_ = answer.Body.Close()
			if strings.Contains(string(text), "gatehouse_warehouse_read_timestamp_seconds") {
				return string(text)
			}
		}
	}
	h.Fatal("/metrics never had a reading of the warehouse")
	return ""
}

// liveMetrics are scraped by a job's last suite, after one for each thing that a step may count.
func liveMetrics(h gpuHost) string {
	address, suites := freeAddress(h.T), "sample_interval: 50ms\nsuites:\n"
	for _, counted := range []string{"tokens", "images", "samples"} {
		suites += fmt.Sprintf("  %s: {function: 'job:step', params: {counted: %[1]s}, device: cpu}\n", counted)
	}
	h.write("gatehouse.yaml", suites+"  scrape: {command: python3 job.py "+address+"}\n")
	h.write("job.py", `import sys, time, urllib.request

def step(counted):
    return {"loss": 1.0, counted: 8}

if __name__ == "__main__":
    text = b""
    while b"gatehouse_host_" not in text:
        time.sleep(0.05)
        text = urllib.request.urlopen(f"http://{sys.argv[1]}/metrics").read()
    open("live.prom", "wb").write(text)
    print("benchmark,unit,value\nscrape,B,", len(text))
`)
	h.output("run", "--quick", "--metrics-listen", address, "tokens", "images", "samples", "scrape")
	return readText(h.T, filepath.Join(h.dir, "live.prom"))
}

// profileMetrics are those of a profile that has everything, which promtool must take too.
func profileMetrics(t *testing.T) string {
	node := analysis.Node{Name: "a\xff", Correlations: []analysis.Correlation{{Source: "tcp", Signal: signals.Retransmits}}}
	for _, signal := range signals.Names() {
		for _, source := range []string{"gpu0", "eth0"} {
			node.Signals = append(node.Signals, analysis.Signal{Condition: result.Condition{Source: source, Signal: signal}})
		}
	}
	var text strings.Builder
	if err := profile.WriteMetrics(&text, analysis.JobProfile{Nodes: []analysis.Node{node}, Odd: node.Name, Steps: &analysis.Steps{Node: node.Name}}); err != nil {
		t.Fatal(err)
	}
	check := exec.Command(enginetest.Program(t, "promtool"), "check", "metrics")
	check.Stdin = strings.NewReader(text.String())
	if output, err := check.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, output)
	}
	return text.String()
}
