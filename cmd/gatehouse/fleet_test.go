package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gatehouse/internal/enginetest"
	"gatehouse/internal/storetest"
)

func TestEightRunnersOutlastARestartOfTheStore(t *testing.T) {
	const runners, rounds = 8, 3
	d := newDepot(t)
	server := storetest.New(t)
	d.variables = []string{"GATEHOUSE_STORE=s3://" + storetest.Bucket + "/fleet", "AWS_ENDPOINT_URL=" + server.Endpoint}
	d.write(".aws/credentials", fmt.Sprintf("[default]\naws_access_key_id = %s\naws_secret_access_key = %s\n", storetest.AccessKey, storetest.SecretKey))
	each := func(work func(db string, i int)) {
		var all sync.WaitGroup
		for i := range runners {
			all.Go(func() { work(fmt.Sprint("runner", i), i) })
		}
		all.Wait()
	}
	var waited atomic.Int32
	round := func(n int, after func()) {
		each(func(db string, i int) {
			if strings.Contains(d.run("ci", "--db", db, "--results", d.file(fmt.Sprintf("r%d-%d", n, i), 3)), "The results wait in") {
				waited.Add(1)
			}
			after()
		})
	}
	// The server is killed as soon as one runner is through, while the others upload.
	round(0, sync.OnceFunc(server.Stop))
	round(1, func() {})
	change := d.file("change", 3)
	gate := d.command("gate", "--db=empty", "--role=candidate", change)
	if said, _ := gate.CombinedOutput(); gate.ProcessState.ExitCode() != 2 || !strings.Contains(string(said), "could not get its baseline") {
		t.Errorf("without the store, the gate said: %s", said)
	}
	server.Start()
	if waited.Swap(0) < runners {
		t.Error("not every runner missed the store")
	}
	round(2, sync.OnceFunc(func() { d.run("sync", "--compact", "--db=empty") }))
	if waited.Load() > 0 {
		t.Error("the store was missed after its restart")
	}

	if said := d.run("gate", "--db=empty", "--role=candidate", "--format=json", change); !strings.Contains(said, fmt.Sprintf(`"runs":%d`, runners*rounds)) {
		t.Errorf("the baseline lacks runs: %.500s", said)
	}
	d.run("sync", "--compact", "--db=empty")
	each(func(db string, _ int) { d.run("sync", "--db", db) })
	for i := range runners {
		if runs := d.wholeRuns(fmt.Sprint("runner", i)); runs != runners*rounds {
			t.Errorf("runner %d has %d runs", i, runs)
		}
	}

	// Measured code gets the credentials only if the settings say so.
	d.variables = append(d.variables, "AWS_ACCESS_KEY_ID="+storetest.AccessKey, "AWS_SECRET_ACCESS_KEY="+storetest.SecretKey)
	for _, share := range []bool{false, true} {
		d.write("gatehouse.yaml", fmt.Sprintf("share_credentials: %t\nsuites:\n  own:\n    command: env >seen; printf 'benchmark,unit,value\\nb,ms,1\\n'\n", share))
		d.run("run", "own", "--db=empty")
		if seen, _ := os.ReadFile(d.path("seen")); strings.Contains(string(seen), storetest.SecretKey) != share {
			t.Errorf("with share_credentials: %t, the suite saw\n%s", share, seen)
		}
	}
	d.variables = append(d.variables, "AWS_SECRET_ACCESS_KEY=mistaken")
	if said, err := d.command("sync", "--db=empty").CombinedOutput(); err == nil || !strings.Contains(string(said), "access was refused") {
		t.Errorf("with a wrong key: %s", said)
	}
}

// The query is the one in the manual.
func TestDuckDBReadsAStoreWithDoublesAndHalfAnUpload(t *testing.T) {
	d := newDepot(t, "GATEHOUSE_STORE=store")
	manual, err := os.ReadFile("../../docs/fleet.md")
	_, query, _ := strings.Cut(string(manual), "```sql\n")
	if query, _, _ = strings.Cut(query, "```"); err != nil {
		t.Fatal(err)
	}
	d.run("ingest", "--db=a", d.file("half", 3))
	if err := os.RemoveAll(d.path("store/v1/runs")); err != nil {
		t.Fatal(err)
	}
	d.run("ingest", "--db=a", d.file("twice", 3), d.file("once", 3))
	d.run("ingest", "--db=b", "twice.json")
	duckdb := exec.Command(enginetest.Program(t, "duckdb"), "-no-init", "-csv", "-noheader", "-c",
		"SET autoinstall_known_extensions = false;"+query+"SELECT run, testbed, count(*) FROM results GROUP BY ALL ORDER BY run")
	duckdb.Dir = d.path("store")
	if said, err := duckdb.CombinedOutput(); string(said) != "once,\"8x H100, Xeon\",100\ntwice,\"8x H100, Xeon\",100\n" {
		t.Errorf("got %s, %v", said, err)
	}
}

func TestHostedRunnersKeepAHistoryInAStore(t *testing.T) {
	s, p := newSite(t, ""), &pull{Number: 7}
	store := filepath.Join(t.TempDir(), "mount", "store")
	s.giveInputs("store: " + store)
	s.has(s.exited(s.PushMain("version=0"), 2, 0).Log, "will end with this runner")
	if err := os.Mkdir(filepath.Dir(store), 0o777); err != nil {
		t.Fatal(err)
	}
	s.is(s.exited(s.PushMain("version=1"), 0).Outputs["outcome"], "stored")
	s.exited(s.Push(p, "step.cost=300"), 1, 0)
	s.commentsAre(p, "(1 run)")
}
