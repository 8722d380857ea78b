package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"gatehouse/internal/testkit/enginetest"
	"gatehouse/internal/testkit/killtest"
	"gatehouse/warehouse"
)

// depot is a folder in which real processes load runs that all have the same size.
type depot struct {
	t         *testing.T
	dir       string
	variables []string
}

const resultsPerRun = 100

func newDepot(t *testing.T, variables ...string) depot {
	enginetest.Slow(t)
	t.Parallel()
	return depot{t, t.TempDir(), variables}
}

func (d depot) path(name string) string { return filepath.Join(d.dir, name) }

func (d depot) command(args ...string) *exec.Cmd {
	command := exec.Command("gatehouse", args...)
	command.Dir = d.dir
	command.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + d.dir, "GIT_CEILING_DIRECTORIES=" + filepath.Dir(d.dir)}, d.variables...)
	return command
}

func (d depot) run(args ...string) string {
	d.t.Helper()
	said, err := d.command(args...).CombinedOutput()
	if err != nil {
		d.t.Errorf("gatehouse %s: %v\n%s", args, err, said)
	}
	return string(said)
}

// file writes a run with this id, and returns the file's name.
func (d depot) file(id string, samples int) string {
	var results []string
	random := rand.New(rand.NewPCG(1, 2))
	for i := range resultsPerRun {
		values := make([]string, samples)
		for j := range values {
			values[j] = fmt.Sprint(100 + random.Float64())
		}
		results = append(results, fmt.Sprintf(`{"benchmark": "b%d", "unit": "ms", "samples": [%s]}`, i, strings.Join(values, ",")))
	}
	content := fmt.Sprintf(`{"id": %q, "commit": %[1]q, "branch": "main", "testbed": "8x H100, Xeon", "results": [%s],
		"telemetry": [{"seconds": 1, "source": "host", "signal": "cpu_busy_ratio", "value": 0.5}]}`, id, strings.Join(results, ","))
	d.write(id+".json", content)
	return id + ".json"
}

func (d depot) write(name, content string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(d.path(name)), 0o777), os.WriteFile(d.path(name), []byte(content), 0o666)); err != nil {
		d.t.Error(err)
	}
}

// wholeRuns counts a warehouse's runs, and fails unless each is there whole and once.
func (d depot) wholeRuns(db string) int64 {
	d.t.Helper()
	table, err := warehouse.Query(d.t.Context(), d.path(db), fmt.Sprintf(`SELECT count(*), count(DISTINCT id), (SELECT count(*) FROM storage.results) / %d,
		(SELECT count(*) FROM storage.samples) / %[1]d, (SELECT count(*) FROM telemetry), (SELECT count(*) FROM conditions) FROM storage.runs`, resultsPerRun))
	if errors.Is(err, fs.ErrNotExist) {
		return 0
	} else if err != nil {
		d.t.Fatal(err)
	}
	if runs := table.Rows[0][0]; fmt.Sprint(table.Rows[0]) != fmt.Sprint([]any{runs, runs, runs, runs, runs, runs}) {
		d.t.Fatalf("%s has parts of runs: %v", db, table.Rows[0])
	}
	return table.Rows[0][0].(int64)
}

func TestKillsDuringAnIngest(t *testing.T) {
	d := newDepot(t)
	d.run("ingest", "--db=w", d.file("first", 3))
	killer, stored := killtest.New(t), int64(1)
	for i := 0; killer.Kills < 200; i++ {
		finished := killer.Run(d.command("ingest", "--db=w", d.file(fmt.Sprint("a", i), 3), d.file(fmt.Sprint("b", i), 3)), d.path("w.queue"))
		now := d.wholeRuns("w")
		if now != stored+2 && (finished || now != stored) {
			t.Fatalf("the runs went from %d to %d; finished: %t", stored, now, finished)
		}
		stored = now
	}
	t.Logf("%d runs got in", stored)
}

func TestKillsDuringCreation(t *testing.T) {
	d := newDepot(t)
	file, killer := d.file("first", 3), killtest.New(t)
	for i := 0; killer.Kills < 15; i++ {
		db := fmt.Sprint("w", i)
		killer.Run(d.command("ingest", "--db", db, file), d.path(db+".new"))
		d.wholeRuns(db)
		d.run("ingest", "--db", db, file)
		if d.wholeRuns(db) != 1 {
			t.Fatal("the run is not there")
		}
	}
}

func TestKillsDuringASync(t *testing.T) {
	d := newDepot(t, "GATEHOUSE_STORE=store")
	d.variables = append(d.variables, "TMPDIR="+d.dir)
	steps := []struct {
		killer *killtest.Killer
		db     string
		flags  []string
	}{{killtest.New(t), "a", []string{"--upload-only"}}, {killtest.New(t), "b", nil}, {killtest.New(t), "c", []string{"--compact"}}}
	const rounds = 10
	for i := range rounds {
		d.run("ingest", "--db=a", "--store=none", d.file(fmt.Sprint("r", i), 3))
		for _, step := range steps {
			step.killer.Run(d.command(append([]string{"sync", "--db", step.db}, step.flags...)...), d.path(step.db+".sync.lock"))
			d.wholeRuns(step.db)
		}
	}
	for _, step := range steps {
		d.run("sync", "--db", step.db)
		if d.wholeRuns(step.db) != rounds {
			t.Errorf("%s has %d runs", step.db, d.wholeRuns(step.db))
		}
	}
}

func TestKillsAmidEachWrite(t *testing.T) {
	for _, args := range [][]string{{"ingest", "third.json"}, {"sync", "--fetch-only", "--store=store"}, {"delete", "first"}} {
		t.Run(args[0], func(t *testing.T) {
			d := newDepot(t)
			d.run("ingest", "--db=before/w", d.file("first", 3), d.file("second", 3))
			d.run("ingest", "--db=other", d.file("third", 3))
			d.run("sync", "--db=other", "--store=store")
			args = append(args, "--db=now/w")
			kills := killtest.TearEachWrite(t, func() *exec.Cmd {
				if err := errors.Join(os.RemoveAll(d.path("now")), os.CopyFS(d.path("now"), os.DirFS(d.path("before")))); err != nil {
					t.Fatal(err)
				}
				return d.command(args...)
			}, func() {
				if d.wholeRuns("now/w") == 0 {
					t.Fatal("the runs are gone")
				}
			})
			if want := map[bool]int64{true: 1, false: 3}[args[0] == "delete"]; kills < 3 || d.wholeRuns("now/w") != want {
				t.Errorf("after %d kills there are %d runs", kills, d.wholeRuns("now/w"))
			}
		})
	}
}

// squeezed runs gatehouse with $1 KiB left on a file system of its own.
const squeezed = `mount -t tmpfs -o size=32m tmpfs small && cp -R disk/. small || exit 9
	head -c $(($(df -k --output=avail small | tail -1) - $1))K /dev/zero >small/filler
	shift; gatehouse "$@"; code=$?
	rm -r small/filler disk; cp -R small disk; exit $code`

func TestAFullDisk(t *testing.T) {
	d := newDepot(t)
	if err := exec.Command("unshare", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "tmpfs", d.dir).Run(); err != nil {
		t.Skip("cannot mount a file system in a namespace:", err)
	}
	if err := errors.Join(os.Mkdir(d.path("small"), 0o777), os.Mkdir(d.path("disk"), 0o777)); err != nil {
		t.Fatal(err)
	}
	stored, refused := int64(0), 0
	for i, left := range []int{0, 200, 20_000, 0, 100, 700, 1500, 2500} {
		command := d.command("ingest", "--db=small/w", d.file(fmt.Sprint("r", i), 1000))
		command.Args = append([]string{"unshare", "--map-root-user", "--mount", "sh", "-c", squeezed, "sh", fmt.Sprint(left)}, command.Args[1:]...)
		command.Path, _ = exec.LookPath("unshare")
		said, err := command.CombinedOutput()
		if err == nil {
			stored++
		} else {
			refused++
			if command.ProcessState.ExitCode() != 2 || !strings.Contains(string(said), "the disk is full") {
				t.Errorf("with %d KiB: %v: %s", left, err, said)
			}
		}
		if now := d.wholeRuns("disk/w"); now != stored {
			t.Fatalf("with %d KiB: %d runs are there, and %d were stored: %s", left, now, stored, said)
		}
	}
	d.run("ingest", "--db=disk/w", d.file("last", 3))
	if refused < 4 || d.wholeRuns("disk/w") != stored+1 {
		t.Errorf("%d were refused, and %d are there", refused, d.wholeRuns("disk/w"))
	}
}

func TestManyJobsShareOneWarehouse(t *testing.T) {
	const jobs = 32
	d := newDepot(t, "GATEHOUSE_DB=w")
	prompt := d.command("sql")
	typed, err := prompt.StdinPipe()
	if err != nil || prompt.Start() != nil {
		t.Fatal(err)
	}
	shared := d.file("shared", 3)
	var all sync.WaitGroup
	for i := range jobs {
		all.Go(func() {
			d.run("ingest", d.file(fmt.Sprint("main", i), 3), shared)
			fmt.Fprintln(typed, "SELECT count(*) FROM results;")
			d.run("gate", "--save", "--role=candidate", d.file(fmt.Sprint("change", i), 3))
			d.run("sql", "SELECT count(*) FROM samples")
		})
	}
	all.Wait()
	if err := errors.Join(typed.Close(), prompt.Wait()); err != nil {
		t.Error(err)
	}
	if runs, verdicts := d.wholeRuns("w"), d.run("sql", "--format=csv", "SELECT count(*) AS n FROM verdicts"); runs != 2*jobs+1 || verdicts != "n\n32\n" {
		t.Errorf("%d runs and %q verdicts", runs, verdicts)
	}
}
