package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"gatehouse/internal/testkit/enginetest"
	"gatehouse/internal/testkit/storetest"
)

// TestManual runs each page's commands and queries, in order, in the scene that
// testdata/manual has under the page's name. A scene is a script that has the
// commands of TestScripts and those of a reader. It starts in a folder with a
// copy of examples, and must take its reader to the end of the page.
//
// A command must exit 0, unless its comment says "exits N".
func TestManual(t *testing.T) {
	enginetest.Slow(t)
	var scenes []string
	pages := map[string]manualPage{}
	for _, page := range readManual(t) {
		scene := filepath.Join("testdata/manual", page.name()+".txtar")
		if _, err := os.Stat(scene); err != nil {
			t.Run(page.name(), func(t *testing.T) { t.Errorf("%s needs the scene %s", page.path, scene) })
			continue
		}
		scenes, pages[page.name()] = append(scenes, scene), page
	}
	params := scriptParams(t)
	setUp := params.Setup
	params.Files = scenes
	params.Setup = func(env *testscript.Env) error {
		test := env.T().(testing.TB)
		return errors.Join(setUp(env), newReader(test, pages[filepath.Base(test.Name())], env))
	}
	for name, command := range map[string]func(*reader, *testscript.TestScript, []string){
		"follow": (*reader).follow, "start": (*reader).start, "omit": (*reader).omit, "save": (*reader).save,
		"port": (*reader).port, "await": (*reader).await, "stop-servers": (*reader).stopServers,
		"needs": (*reader).needs, "framework-python": (*reader).frameworkPython, "s3": (*reader).s3,
	} {
		params.Cmds[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf(`%s cannot be negated: have the page's comment say "exits N"`, name)
			}
			command(ts.Value(readerKey{}).(*reader), ts, args)
		}
	}
	testscript.Run(t, params)
}

type readerKey struct{}

// reader does what one page says.
type reader struct {
	t       testing.TB
	page    manualPage
	ahead   []passage         // the steps not yet taken
	ports   map[string]string // the free port that stands for each of the page's
	servers []*pageServer
}

// servePort is where gatehouse serve listens by default.
const servePort = "8080"

func newReader(t testing.TB, page manualPage, env *testscript.Env) error {
	r := &reader{t: t, page: page, ahead: page.steps(), ports: map[string]string{}}
	env.Values[readerKey{}] = r
	env.Defer(func() { r.stopServers(nil, nil) })
	t.Cleanup(func() {
		if len(r.ahead) > 0 && !t.Failed() && !t.Skipped() {
			t.Errorf("%s: the scene ends before %s", r.ahead[0].place(), r.ahead[0].text)
		}
	})
	root, err := filepath.Abs(checkout)
	cache, _ := os.UserCacheDir() // without one, the shims are compiled anew
	env.Vars = append(env.Vars, "ROOT="+root, "GATEHOUSE_LISTEN="+r.freePort(servePort), "CUDA_VISIBLE_DEVICES=", "GATEHOUSE_GPU_LOCKS=off",
		"GATEHOUSE_CACHE="+cmp.Or(os.Getenv("GATEHOUSE_CACHE"), filepath.Join(cmp.Or(cache, env.WorkDir), "gatehouse")))
	return errors.Join(err, os.CopyFS(filepath.Join(env.WorkDir, "examples"), os.DirFS(filepath.Join(root, "examples"))))
}

// follow [TEXT] takes the steps up to and including the next that holds TEXT, or all that remain.
// stdout and stderr are then those of the last.
func (r *reader) follow(ts *testscript.TestScript, args []string) {
	if len(args) > 0 {
		r.take(ts, r.reach(ts, args[0]))
	}
	for len(args) == 0 && len(r.ahead) > 0 {
		r.take(ts, r.reach(ts, ""))
	}
}

// reach takes the steps before the next that holds text, and returns that one.
func (r *reader) reach(ts *testscript.TestScript, text string) passage {
	i := slices.IndexFunc(r.ahead, func(step passage) bool { return strings.Contains(step.text, text) })
	if i < 0 {
		ts.Fatalf("no step that remains in %s holds %q", r.page.path, text)
	}
	steps := r.ahead
	r.ahead = steps[i+1:]
	for _, step := range steps[:i] {
		r.take(ts, step)
	}
	return steps[i]
}

var (
	statedExit   = regexp.MustCompile(`\s#.*?\bexits (\d+)`)
	inBackground = regexp.MustCompile(`\s&\s*(#.*)?\n$`)
)

// take runs a step, and keeps its variables and its folder for the next.
// A query goes to the command in $SQL, by default gatehouse sql.
func (r *reader) take(ts *testscript.TestScript, step passage) {
	ts.Logf("%s: %s", step.place(), step.text)
	command, want := r.withPorts(step.text), "0"
	if step.language == "sql" {
		command = cmp.Or(ts.Getenv("SQL"), "gatehouse sql") + " <<'END-OF-QUERY'\n" + step.text + "END-OF-QUERY\n"
	} else if inBackground.MatchString(command) {
		r.serve(ts, step)
		return
	} else if stated := statedExit.FindStringSubmatch(command); stated != nil {
		want = stated[1]
	}
	code := 0
	variables, err := r.bash(ts, command)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != want {
		ts.Fatalf("%s: exit code %d, want %s", step.place(), code, want)
	}
	for _, variable := range variables {
		if name, value, ok := strings.Cut(variable, "="); ok && name != "SHLVL" && ts.Getenv(name) != value {
			ts.Setenv(name, value)
		}
	}
	ts.Check(ts.Chdir(ts.Getenv("PWD")))
}

// bash runs a command, and returns the variables that it ends with.
func (r *reader) bash(ts *testscript.TestScript, command string) ([]string, error) {
	file := filepath.Join(r.t.TempDir(), "variables")
	err := ts.Exec("bash", "-c", fmt.Sprintf("set -aeo pipefail; trap 'env -0 >%q' EXIT\n%s", file, command))
	return strings.Split(strings.TrimSuffix(ts.ReadFile(file), "\x00"), "\x00"), err
}

// start TEXT is follow for a command that runs until it is stopped. One that ends in & needs no start.
func (r *reader) start(ts *testscript.TestScript, args []string) { r.serve(ts, r.reach(ts, args[0])) }

// omit TEXT REASON is follow for a command that cannot run in a test. What it names must still exist.
func (r *reader) omit(ts *testscript.TestScript, args []string) {
	if len(args) != 2 {
		ts.Fatalf("usage: omit TEXT REASON")
	}
	step := r.reach(ts, args[0])
	if err := checkCommand(step.text); err != nil {
		ts.Fatalf("%s: %v", step.place(), err)
	}
}

// save TEXT FILE writes the page's first block that holds TEXT, and is not commands, to a file.
func (r *reader) save(ts *testscript.TestScript, args []string) {
	i := slices.IndexFunc(r.page.blocks, func(b passage) bool { return b.language != "sh" && strings.Contains(b.text, args[0]) })
	if i < 0 {
		ts.Fatalf("no block in %s holds %q", r.page.path, args[0])
	}
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[1])), 0o777))
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(r.withPorts(r.page.blocks[i].text)), 0o777))
}

// port NUMBER [FILE...] puts a free port in that one's place: in these files, and in what the reader does from now on.
func (r *reader) port(ts *testscript.TestScript, args []string) {
	r.freePort(args[0])
	for _, file := range args[1:] {
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(r.withPorts(ts.ReadFile(file))), 0o666))
	}
}

func (r *reader) freePort(inPlaceOf string) string {
	if r.ports[inPlaceOf] == "" {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			r.t.Fatal(err)
		}
		defer listener.Close()
		r.ports[inPlaceOf] = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	}
	return r.ports[inPlaceOf]
}

func (r *reader) withPorts(text string) string {
	numbers := regexp.MustCompile(`\b(` + strings.Join(slices.Collect(maps.Keys(r.ports)), "|") + `)\b`)
	return numbers.ReplaceAllStringFunc(text, func(port string) string { return r.ports[port] })
}

// await PORT/PATH PATTERN asks a server on loopback for a page until the page matches.
func (r *reader) await(ts *testscript.TestScript, args []string) {
	port, path, _ := strings.Cut(args[0], "/")
	if r.ports[port] == "" {
		ts.Fatalf("say `port %s` before the server starts", port)
	}
	var page []byte
	for pattern, deadline := regexp.MustCompile(args[1]), time.Now().Add(3*time.Minute); ; time.Sleep(100 * time.Millisecond) {
		response, err := http.Get("http://127.0.0.1:" + r.ports[port] + "/" + path)
		if err == nil {
			page, err = io.ReadAll(response.Body)
			if _ = response.Body.Close(); response.StatusCode == http.StatusOK && pattern.Match(page) {
				return
			}
		}
		if time.Now().After(deadline) || !slices.ContainsFunc(r.servers, (*pageServer).running) {
			ts.Fatalf("the page never matched (%v): %.1000s", err, page)
		}
	}
}

// needs COMMAND [ARG...] skips the page where that command fails, as enginetest does for a missing engine.
func (r *reader) needs(ts *testscript.TestScript, args []string) {
	if err := ts.Exec(args[0], args[1:]...); err != nil {
		enginetest.Missing(r.t, fmt.Errorf("%s: %w", args, err))
	}
}

// framework-python ENVIRONMENT VARIABLE names a Python that scripts/frameworks.sh installs.
func (r *reader) frameworkPython(ts *testscript.TestScript, args []string) {
	ts.Setenv(args[1], enginetest.Python(r.t, args[0]))
}

// s3 starts an S3 server with the bucket perf, and sets the AWS variables that lead to it.
func (r *reader) s3(ts *testscript.TestScript, _ []string) {
	ts.Setenv("AWS_ENDPOINT_URL", storetest.New(r.t).Endpoint)
	ts.Setenv("AWS_ACCESS_KEY_ID", storetest.AccessKey)
	ts.Setenv("AWS_SECRET_ACCESS_KEY", storetest.SecretKey)
}
