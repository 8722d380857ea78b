package runners_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"gatehouse/internal/testkit/enginetest"
	"gatehouse/runners"
)

// scraper is the address of a real Prometheus.
type scraper string

func startPrometheus(t *testing.T, live *runners.Live) scraper {
	t.Helper()
	program, dir := enginetest.Program(t, "prometheus"), t.TempDir()
	target := httptest.NewServer(live)
	t.Cleanup(target.Close)
	write(t, dir, "prometheus.yml", fmt.Sprintf(
		"scrape_configs: [{job_name: gatehouse, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]", target.Listener.Addr()))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	server := exec.CommandContext(t.Context(), program, "--config.file", "prometheus.yml", "--storage.tsdb.path", "data", "--web.listen-address", free.Addr().String())
	server.Dir = dir
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	return scraper(free.Addr().String())
}

// ask returns the values of a query, and none until Prometheus can answer.
func (s scraper) ask(query string) (values []float64) {
	response, err := http.Get("http://" + string(s) + "/api/v1/query?query=" + url.QueryEscape(query))
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	var answer struct {
		Data struct{ Result []struct{ Value [2]any } }
	}
	_ = json.NewDecoder(response.Body).Decode(&answer)
	for _, series := range answer.Data.Result {
		value, _ := strconv.ParseFloat(fmt.Sprint(series.Value[1]), 64)
		values = append(values, value)
	}
	return values
}

func TestLiveShowsOnlyTheLatestCellAndPassesPromtool(t *testing.T) {
	suite, options := ownStep(t, "def step(batch): return {'loss': 0.5, 'images': batch}")
	options.Live = runners.NewLive()
	for _, batch := range []string{"8", "16"} {
		suite.Params = map[string]string{"batch": batch}
		measure(t, suite, options)
	}
	page := httptest.NewRecorder()
	options.Live.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	text := page.Body.String()
	wantText(t, text, `gatehouse_training_images_per_second{case="mine batch=16 device=cpu",suite="mine"}`,
		`gatehouse_training_loss{case="mine batch=16 device=cpu",suite="mine"} 0.5`,
		`gatehouse_training_steps_total{suite="mine"} 16`, `gatehouse_training_restarts_total{suite="mine"} 0`)
	if strings.Contains(text, "batch=8") {
		t.Errorf("a finished cell is still shown:\n%s", text)
	}
	check := exec.CommandContext(t.Context(), enginetest.Program(t, "promtool"), "check", "metrics")
	check.Stdin = page.Body
	if complaints, err := check.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, complaints)
	}
}
