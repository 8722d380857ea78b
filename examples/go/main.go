// Command checksum gates one Go function: it measures it, judges it against the
// runs of main, stores it, and writes report.html. It exits 1 on a regression.
//
//	go run . -main      # on each commit of main
//	go run .            # on a change
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"log"
	"os"
	"time"

	"gatehouse/baselines"
	"gatehouse/dashboards"
	"gatehouse/gate"
	"gatehouse/gate/render"
	"gatehouse/runners"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

var (
	onMain = flag.Bool("main", false, "add the run to the baseline")
	commit = flag.String("commit", "", "the commit that is measured")
	passes = flag.Int("passes", 1, "hash the block this often, to see a regression")
)

func main() {
	flag.Parse()
	verdict, err := check(context.Background())
	if err == nil {
		err = report(verdict)
	}
	if err != nil {
		log.Print(err)
		os.Exit(2)
	}
	if verdict.Outcome.Red() {
		os.Exit(1)
	}
}

func check(ctx context.Context) (*gate.Verdict, error) {
	block := make([]byte, 64<<10)
	run, err := runners.MeasureFunc(ctx, runners.Func{Name: "checksum", Budget: 200 * time.Millisecond, Step: func() error {
		for range *passes {
			block[0] = sha256.Sum256(block)[0]
		}
		return nil
	}})
	if err != nil {
		return nil, err
	}
	run.Commit, run.Role = *commit, result.Candidate
	if *onMain {
		run.Role = result.Mainline
	}

	w, err := warehouse.Open(ctx, "results.duckdb")
	if err != nil {
		return nil, err
	}
	defer w.Close()
	// Loaded first, since a run must not be part of its own baseline.
	baseline, err := baselines.Load(ctx, w, baselines.Query{Testbed: run.Testbed})
	if err != nil {
		return nil, err
	}
	if _, err := w.Store(ctx, run); err != nil {
		return nil, err
	}
	return gate.Judge(gate.Input{Runs: []result.Run{run}, Baselines: []*baselines.Baseline{baseline}, Now: time.Now()})
}

func report(verdict *gate.Verdict) error {
	page, err := os.Create("report.html")
	if err != nil {
		return err
	}
	return errors.Join(dashboards.WriteReport(page, verdict), page.Close(), render.Text(os.Stdout, verdict, render.TextOptions{}))
}
