package dashboards_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"time"

	"gatehouse/dashboards"
	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

func ExampleWriteReport() {
	verdict := &gate.Verdict{Outcome: gate.Pass, Branch: "main"}

	var page strings.Builder // usually a file
	if err := dashboards.WriteReport(&page, verdict); err != nil {
		log.Fatal(err)
	}
	fmt.Println(regexp.MustCompile(`<title>.*</title>`).FindString(page.String()))
	// Output: <title>No baseline yet: nothing was compared · gatehouse · main</title>
}

func ExampleNewWeek() {
	week := dashboards.NewWeek(dashboards.Mainline{Now: time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)}) // usually with baselines and runs
	fmt.Println(strings.Split(week.Markdown(60_000), "\n")[0])
	// Output: ## Performance from 2026-05-25 to 2026-06-01
}

func ExampleMetrics() {
	metrics := dashboards.Metrics("results.duckdb", func(context.Context) (dashboards.Mainline, error) {
		run := result.Run{Testbed: "8x H100", Role: result.Mainline, Time: time.Unix(1000, 0)}
		return dashboards.Mainline{Now: time.Now(), Runs: []result.Run{run}}, nil // usually read from that warehouse, with its baselines
	})

	answer := httptest.NewRecorder()
	metrics.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	fmt.Println(regexp.MustCompile(`gatehouse_testbed_last_run\w+{.*`).FindString(answer.Body.String()))
	// Output: gatehouse_testbed_last_run_timestamp_seconds{testbed="8x H100"} 1000
}

func ExampleExplorer() {
	explorer := dashboards.Explorer{Warehouse: "results.duckdb", Repository: "https://git.example/team/project"}
	routes := http.NewServeMux()
	routes.Handle("/benchmarks/", http.StripPrefix("/benchmarks", explorer.Handler()))

	answer := httptest.NewRecorder()
	routes.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/benchmarks/", nil))
	fmt.Println(answer.Code, answer.Header().Get("Content-Type"))
	// Output: 200 text/html; charset=utf-8
}
