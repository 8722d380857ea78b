package warehouse_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "results.duckdb")

	step := result.Result{Series: result.Series{Benchmark: "train/step"}, Unit: "ms", Samples: []float64{410, 412, 460}}
	step.Normalize()
	w, err := warehouse.Open(ctx, path)
	if err != nil {
		panic(err)
	}
	if _, err := w.Store(ctx, result.Run{Testbed: "rig", Role: result.Mainline, Results: []result.Result{step}}); err != nil {
		panic(err)
	}
	w.Close()

	table, err := warehouse.Query(ctx, path, "SELECT benchmark, value, unit FROM results")
	fmt.Println(table.Rows, err)
	// Output: [[train/step 0.412 s]] <nil>
}
