package dashboards_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"gatehouse/dashboards"
)

func ExampleExplorer() {
	routes := http.NewServeMux()
	routes.Handle("/benchmarks/", http.StripPrefix("/benchmarks", dashboards.Explorer("results.duckdb")))

	answer := httptest.NewRecorder()
	routes.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/benchmarks/", nil))
	fmt.Println(answer.Code, answer.Header().Get("Content-Type"))
	// Output: 200 text/html; charset=utf-8
}
