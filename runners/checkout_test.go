package runners_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gatehouse/internal/testkit/enginetest"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

func runIn(t *testing.T, dir, script string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir, command.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// twoCommits returns a workspace that has the change, named through a symlink, and a checkout of its base.
func twoCommits(t *testing.T, base, change map[string]string) (workspace, checkout string) {
	dir := t.TempDir()
	workspace, checkout = filepath.Join(dir, "link"), filepath.Join(dir, "checkout")
	runIn(t, dir, "git init -q own; ln -s own link")
	writeTree(t, workspace, base)
	runIn(t, workspace, "git add .; git -c user.name=a -c user.email=a@example.invalid commit -qm base; git worktree add -q --detach ../checkout")
	writeTree(t, workspace, change)
	runIn(t, workspace, "git add .")
	return workspace, checkout
}

func TestSearchPathsLeadToTheCheckoutsOwnCode(t *testing.T) {
	workspace, checkout := twoCommits(t, map[string]string{"bin/tool": "echo base", "bench/file": ""}, map[string]string{"bin/tool": "echo change"})
	writeTree(t, workspace, map[string]string{"bin/built": "echo built", "bench/env/bin/installed": "echo installed"})
	t.Setenv("PATH", workspace+"/bin:env/bin:"+os.Getenv("PATH"))
	suite := runners.Suite{Name: "s", Command: `echo $(tool) $(built) $(installed) $DATA_PATH ${LD_LIBRARY_PATH%%:*} > found; ` + oneResult,
		Env: map[string]string{"DATA_PATH": workspace + "/bin", "LD_LIBRARY_PATH": workspace + "/unbuilt"}}
	for dir, code := range map[string]string{checkout: "base", workspace: "change"} {
		measure(t, suite, runners.Options{Dir: dir + "/bench", Workspace: workspace + "/bench"})
		if got, want := read(t, dir, "bench/found"), code+" built installed "+workspace+"/bin "+dir+"/unbuilt\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// importsEverything writes what each kind of module gave it.
const importsEverything = `import builtins, os, pkg.part, pkg.built, pkg.removed
try:
    from pkg.added import WHOSE as added
except ImportError:
    added = "absent"
with open("found", "w") as found:
    print(pkg.WHOSE, pkg.part.WHOSE, pkg.built.WHOSE, added, builtins.customized, file=found)
def step(): pass
if __name__ == "__main__":
    print("benchmark,unit,value\na,ms,1")
`

func TestPythonImportsTheCheckoutsOwnCode(t *testing.T) {
	enginetest.Slow(t)
	const python = "python3"
	if err := exec.CommandContext(t.Context(), python, "-c", "import pip, setuptools, venv").Run(); err != nil {
		enginetest.Missing(t, fmt.Errorf("an editable install needs Python with pip and setuptools: %w", err))
	}
	const install = "PYTHONPATH=$tools .venv/bin/python -m pip install -q --no-build-isolation --no-index --no-deps -e ."
	for name, c := range map[string]struct{ folder, layout, install, leaves string }{
		"PYTHONPATH": {"src/pkg", "", "", ""},
		"path file":  {"src/pkg", `package_dir={"": "src"}`, install, "*/*/*/__editable__.pkg*.pth"},
		"finder":     {"lib", `package_dir={"pkg": "lib"}`, install, "*/*/*/__editable___pkg*_finder.py"},
	} {
		t.Run(name, func(t *testing.T) {
			in := func(file string) string { return c.folder + "/" + file }
			workspace, checkout := twoCommits(t, map[string]string{
				in("__init__.py"): "WHOSE = 'base'", in("part.py"): "WHOSE = 'base'", in("removed.py"): "", "bench/mine.py": importsEverything,
				"pyproject.toml": "", "setup.py": "import setuptools\nsetuptools.setup(name='pkg', version='1', packages=['pkg'], " + c.layout + ")",
			}, map[string]string{in("__init__.py"): "WHOSE = 'change'", in("part.py"): "WHOSE = 'change'", in("added.py"): "WHOSE = 'change'"})
			writeTree(t, workspace, map[string]string{in("built.py"): "WHOSE = 'built'", "site/sitecustomize.py": "import builtins\nbuiltins.customized = 'customized'"})
			runIn(t, workspace, "git rm -q "+in("removed.py")+"; "+python+" -m venv --without-pip .venv\n"+
				"tools=$("+python+" -c 'import setuptools; print(setuptools.__path__[0])')/..\n"+c.install+"\nls .venv/"+c.leaves)
			env := map[string]string{"PYTHONPATH": workspace + "/site"}
			if c.install == "" {
				env["PYTHONPATH"] += ":" + workspace + "/src"
			}
			for _, suite := range []runners.Suite{{Command: "python3 mine.py"}, {Function: "mine.py:step", Quick: true}} {
				suite.Name, suite.Env, suite.Python = "s", env, workspace+"/.venv/bin/python3"
				run := measure(t, suite, runners.Options{Dir: checkout + "/bench", Workspace: workspace + "/bench"})
				if failed := failures(run); len(failed) > 0 {
					t.Fatal(failed)
				}
				if got := read(t, checkout, "bench/found"); got != "base base built absent customized\n" {
					t.Errorf("%s%s imported %q", suite.Command, suite.Function, got)
				}
				if run.Environment["python"] == "" || strings.Contains(run.Environment[result.PackagesKey], "pkg==") {
					t.Errorf("the environment is %v", run.Environment)
				}
				runIn(t, checkout, `rm bench/found; test -z "$(git status --porcelain | grep gatehouse)"`)
			}
		})
	}
}
