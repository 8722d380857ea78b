package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gatehouse/gate"
	"gatehouse/internal/testkit/enginetest"
	"gatehouse/internal/testkit/githubtest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"gatehouse": main})
}

type githubKey struct{}

// quickScripts need no engine and take a second or two, so -short runs them.
var quickScripts = []string{"advice", "ci", "compare", "errors", "export", "paired", "progress", "prune", "runners", "secrets", "steps", "suites", "tune"}

// The scripts drive the real command, in real git repositories, with a real warehouse.
func TestScripts(t *testing.T) {
	params := scriptParams(t)
	params.Dir = "testdata/scripts"
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		if test := env.T().(testing.TB); !slices.Contains(quickScripts, filepath.Base(test.Name())) {
			enginetest.Slow(test)
		}
		return setUp(env)
	}
	testscript.Run(t, params)
}

func scriptParams(t *testing.T) testscript.Params {
	files, err := filepath.Abs("testdata/files")
	if err != nil {
		t.Fatal(err)
	}
	return testscript.Params{
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "FILES="+files, "HOME="+env.WorkDir, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES="+filepath.Dir(env.WorkDir))
			env.Setenv("GATEHOUSE_TELEMETRY", "off") // the scripts' figures are fixed, whatever else the machine is doing
			env.Values[githubKey{}] = githubtest.New(env.T().(testing.TB))
			return os.WriteFile(filepath.Join(env.WorkDir, ".gitconfig"),
				[]byte("[user]\nname = tester\nemail = tester@example.invalid\n[init]\ndefaultBranch = main\n[advice]\ndetachedHead = false\n"), 0o666)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "status": status, "commit": commit, "capture": capture, "pull-request": pullRequest, "github": githubState,
			"actionlint": actionlint,
		},
	}
}

// exits CODE ARG... runs gatehouse and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec("gatehouse", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// status BENCHMARK=STATUS... checks the JSON verdict that was last printed.
func status(ts *testscript.TestScript, _ bool, args []string) {
	var v gate.Verdict
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &v))
	for _, arg := range args {
		benchmark, want, _ := strings.Cut(arg, "=")
		got := "absent"
		for _, f := range v.Series {
			if f.Benchmark == benchmark {
				got = string(f.Status)
			}
		}
		if got != want {
			ts.Fatalf("%s is %s, want %s", benchmark, got, want)
		}
	}
}

// commit [FILE=CONTENT]... writes files, commits everything, and sets $HEAD.
func commit(ts *testscript.TestScript, _ bool, args []string) {
	for _, arg := range args {
		name, content, _ := strings.Cut(arg, "=")
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(content+"\n"), 0o666))
	}
	ts.Check(ts.Exec("git", "add", "--all"))
	ts.Check(ts.Exec("git", "commit", "--quiet", "--allow-empty", "--message", "set "+strings.Join(args, " ")))
	ts.Check(ts.Exec("git", "rev-parse", "HEAD"))
	capture(ts, false, []string{"HEAD"})
}

// actionlint ARG... checks the workflows, if it is installed or GATEHOUSE_REQUIRE_ENGINES=1.
func actionlint(ts *testscript.TestScript, _ bool, args []string) {
	if _, err := exec.LookPath("actionlint"); err != nil && !enginetest.Required() {
		ts.Logf("skipped: %v", err)
		return
	}
	ts.Check(ts.Exec("actionlint", args...))
}

// capture NAME puts the last standard output into a variable.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

// pull-request HEAD BASE RUN sets the variables of an Actions job for pull request 7.
func pullRequest(ts *testscript.TestScript, _ bool, args []string) {
	server := ts.Value(githubKey{}).(*githubtest.Server)
	server.SetHead(7, args[0])
	event := filepath.Join(ts.Getenv("WORK"), "event.json")
	ts.Check(os.WriteFile(event, fmt.Appendf(nil, `{"number": 7, "repository": {"default_branch": "main"}, "pull_request": {"number": 7,
		"head": {"sha": %q, "ref": "feature", "repo": {"full_name": "team/project"}}, "base": {"sha": %q, "ref": "main"}}}`, args[0], args[1]), 0o666))
	for name, value := range map[string]string{"ACTIONS": "true", "EVENT_NAME": "pull_request", "EVENT_PATH": event, "REPOSITORY": "team/project",
		"API_URL": server.URL, "TOKEN": "test-token", "RUN_ID": args[2], "JOB": "bench", "STEP_SUMMARY": filepath.Join(ts.Getenv("WORK"), "summary.md")} {
		ts.Setenv("GITHUB_"+name, value)
	}
}

// github COMMIT prints what GitHub holds for pull request 7 and that commit.
func githubState(ts *testscript.TestScript, _ bool, args []string) {
	server := ts.Value(githubKey{}).(*githubtest.Server)
	for _, comment := range server.Comments(7) {
		fmt.Fprintf(ts.Stdout(), "comment: %q\n", comment.Body)
	}
	if statuses := server.Statuses(args[0]); len(statuses) > 0 {
		fmt.Fprintf(ts.Stdout(), "status: %s\n", statuses[len(statuses)-1].State)
	}
	for _, run := range server.CheckRuns(args[0]) {
		fmt.Fprintf(ts.Stdout(), "check: %s\n", run.Conclusion)
	}
}
