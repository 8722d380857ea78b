package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gatehouse/baselines/fitting"
	"gatehouse/internal/testkit/actionstest"
	"gatehouse/internal/testkit/enginetest"
	"gatehouse/internal/testkit/storetest"
)

func TestEightRunnersOutlastARestartOfTheStore(t *testing.T) {
	enginetest.Slow(t)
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
	enginetest.Slow(t)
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

func TestHostedRunnersDoTheNightlyAndWeeklyJobs(t *testing.T) {
	s, store := newSite(t, ""), filepath.Join(t.TempDir(), "store")
	s.Git("rm", "-r", "--quiet", ".github/workflows")
	s.gatehouse("init", "--action", actionstest.Action, "--store", "s3://perf/team")
	s.Env = append(s.Env, "GATEHOUSE_STORE="+store)
	s.exited(s.PushMain("version=1"), 0)
	s.exited(s.PushMain("version=2"), 0)
	for _, job := range s.Schedule("gatehouse nightly") {
		s.exited([]*actionstest.Job{job}, 0)
	}
	heads, _ := filepath.Glob(store + "/v1/runs/*/*/*.parquet")
	s.is(len(heads) < 3, true)
	s.has(s.exited(s.Schedule("gatehouse weekly"), 0).Summary, "own")
	s.has(s.gatehouse("sync", "--store", store), "Fetched 3 runs")
}

func TestKeepingIssuesFetchesRecentHistoryAlone(t *testing.T) {
	s, store := newSite(t, "gpu"), filepath.Join(t.TempDir(), "store")
	s.giveInputs("store: " + store)
	rows := "commit,time,benchmark,unit,value\n"
	for i := range 2 * fitting.Window {
		s.Git("commit", "--quiet", "--allow-empty", "--message", "old")
		rows += fmt.Sprintf("%s,%s,step,us,10000\n", s.Git("rev-parse", "HEAD"), time.Now().AddDate(0, -2, i-200).Format(time.RFC3339))
	}
	history := filepath.Join(s.work, "history.csv")
	if err := os.WriteFile(history, []byte(rows), 0o666); err != nil {
		t.Fatal(err)
	}
	s.gatehouse("ingest", "--db", filepath.Join(s.work, "old"), "--store", store, "--suite", "own", history)
	s.exited(s.PushMain("step.cost=150"), 0)
	s.issuesAre(false)
	s.is(s.sql("SELECT count(*) FROM runs"), fmt.Sprint(fitting.Window+1))
}

// serve starts the explorer, and returns its address.
func (d depot) serve(args ...string) string {
	server := d.command(append([]string{"serve", "--listen=127.0.0.1:0"}, args...)...)
	log, err := server.StderrPipe()
	if err != nil || server.Start() != nil {
		d.t.Fatal(err)
	}
	d.t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if address := regexp.MustCompile(`http://\S+/`).FindString(lines.Text()); address != "" {
			return address
		}
	}
	d.t.Fatal("serve ended")
	return ""
}

// await asks for a page until it has this text.
func (d depot) await(address, text string) {
	var page []byte
	for deadline := time.Now().Add(2 * time.Minute); !strings.Contains(string(page), text); time.Sleep(50 * time.Millisecond) {
		response, err := http.Get(address)
		if err != nil || time.Now().After(deadline) {
			d.t.Errorf("%s never had %q: %v: %.300s", address, text, err, page)
			return
		}
		page, _ = io.ReadAll(response.Body)
		if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
			d.t.Errorf("%s: %s: %.300s", address, response.Status, page)
			return
		}
	}
}

func TestServeFollowsTheStoreAndBlocksNoJob(t *testing.T) {
	enginetest.Slow(t)
	const jobs = 6
	d := newDepot(t, "GATEHOUSE_STORE=store", "GATEHOUSE_DB=w")
	d.run("ingest", "--db=other", d.file("elsewhere", 3))
	address := d.serve()
	d.await(address+"data/index.json", "elsewhere")

	// One visitor asks and never reads, and others keep asking, while jobs use the same file.
	stalled, err := net.Dial("tcp", strings.Trim(strings.TrimPrefix(address, "http://"), "/"))
	if err != nil {
		t.Fatal(err)
	}
	defer stalled.Close()
	go fmt.Fprint(stalled, strings.Repeat("GET /data/index.json HTTP/1.1\r\nHost: localhost\r\n\r\n", 1000))
	var visitors, all sync.WaitGroup
	visitors.Go(func() { d.await(address+"data/index.json", "the-last") })
	for i := range jobs {
		all.Go(func() {
			d.run("ci", "--results", d.file(fmt.Sprint("main", i), 3))
			d.await(address+"metrics", "gatehouse_")
			d.run("gate", "--save", "--role=candidate", d.file(fmt.Sprint("change", i), 3))
		})
	}
	all.Wait()
	d.run("ingest", d.file("the-last", 3))
	if visitors.Wait(); d.wholeRuns("w") != 2*jobs+2 {
		t.Errorf("%d runs are there", d.wholeRuns("w"))
	}
}
