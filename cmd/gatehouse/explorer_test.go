package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"gatehouse/internal/testkit/enginetest"
)

func TestServeShowsRunsAsTheyAreStored(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	dir := t.TempDir()
	gatehouse := func(args ...string) *exec.Cmd {
		command := exec.CommandContext(t.Context(), "gatehouse", args...)
		command.Dir, command.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
		return command
	}
	if said, err := gatehouse("report", "--site", "public").CombinedOutput(); err == nil || !strings.Contains(string(said), "there is no warehouse") {
		t.Errorf("a site of nothing: %v, %s", err, said)
	}

	server := gatehouse("serve", "--listen", "0")
	log, _ := server.StderrPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	address := ""
	for lines := bufio.NewScanner(log); address == "" && lines.Scan(); {
		address = regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(lines.Text())
	}
	expect := func(host, path, want string) {
		t.Helper()
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+path, nil)
		request.Host = host
		answer, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer answer.Body.Close()
		if body, _ := io.ReadAll(answer.Body); !strings.Contains(string(body), want) {
			t.Errorf("%s lacks %q: %.500s", path, want, body)
		}
	}
	expect(address, "/", "gatehouse explorer")
	expect(address, "/data/index.json", `"runs":[]`)

	ingest := gatehouse("ingest", "--commit", "abc1234", "--branch", "main", "--role", "mainline", "--testbed", "lab", "-")
	ingest.Stdin = strings.NewReader("BenchmarkSum 100 12 ns/op\n")
	if said, err := ingest.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	expect("localhost", "/data/index.json", "BenchmarkSum")
	expect(address, "/metrics", `testbed="lab"`)
	expect("rebound.example", "/data/index.json", "--allow-host")
	expect("rebound.example", "/metrics", "--allow-host")

	if said, err := gatehouse("serve", "--listen", address).CombinedOutput(); err == nil || !strings.Contains(string(said), "give a free port") {
		t.Errorf("on a port that is taken: %v, %s", err, said)
	}
	_ = server.Process.Signal(os.Interrupt)
	if err := server.Wait(); err != nil {
		t.Errorf("after Ctrl-C: %v", err)
	}
}
