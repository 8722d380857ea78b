package dashboards_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"gatehouse/dashboards"
)

func ExampleExplorer() {
	explorer := dashboards.Explorer{Warehouse: "results.duckdb", Repository: "https://git.example/team/project"}
	routes := http.NewServeMux()
	routes.Handle("/benchmarks/", http.StripPrefix("/benchmarks", explorer.Handler()))

	answer := httptest.NewRecorder()
	routes.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/benchmarks/", nil))
	fmt.Println(answer.Code, answer.Header().Get("Content-Type"))
	// Output: 200 text/html; charset=utf-8
}
