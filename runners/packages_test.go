package runners_test

import (
	"os"
	"path/filepath"
	"testing"

	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

const oneResult = `printf 'benchmark,unit,value\na,ms,1\n'`

// writeTree makes executable files, and the folders that they are in.
func writeTree(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o777); err != nil {
			t.Fatal(err)
		}
	}
}

func TestACommandThatUsesPythonRecordsItsPackages(t *testing.T) {
	dir := t.TempDir()
	writeTree(t, dir, map[string]string{
		"env/bin/python3":  "#!/bin/sh\n[ \"$1\" = -c ] || exit 0\necho >> started\nprintf '\\000%s' 3.12.1 \"$PWD/site\" \"$PWD/system\"\n",
		"env/bin/torchrun": "#!/bin/sh\n", "env/bin/activate": "", "bench.sh": "# not /usr/bin/python\n\"$ENV/bin/python3\" x.py\n",
		"pyproject.toml": "[project]\nversion = '1'\nname = \"Own.Wheel\"\n",

		"site/numpy-2.1.dist-info/METADATA": "", "system/numpy-1.0.dist-info/METADATA": "", "system/Py_YAML-6.0-py3.12.egg-info": "",
		"site/own_wheel-1.dist-info/METADATA":        "",
		"site/mine-0.1.dist-info/direct_url.json":    `{"url": "file:///src", "dir_info": {"editable": true}}`,
		"site/fork-2+cu12.dist-info/direct_url.json": `{"url": "https://me:secret@example.invalid/fork"}`,
		"site/scipy-1.9.dist-info/direct_url.json":   `{"url": "file:///feedstock"}`, "site/scipy-1.9.dist-info/INSTALLER": "conda\n",
	})
	packagesOf := func(command string) string {
		suite := runners.Suite{Name: "s", Command: command + "; " + oneResult, Env: map[string]string{"ENV": dir + "/env"}}
		return measure(t, suite, runners.Options{Dir: dir}).Environment[result.PackagesKey]
	}
	const all = "fork==2+cu12 numpy==2.1 py-yaml==6.0 scipy==1.9"
	for command, want := range map[string]string{"env/bin/python3 x.py": all, "env/bin/torchrun x.py": all, ". env/bin/activate": all, "sh bench.sh": all, "true": ""} {
		if got := packagesOf(command); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
	writeTree(t, dir, map[string]string{"site/zarr-3.dist-info/METADATA": ""})
	if got := packagesOf("env/bin/python3 x.py"); got != all+" zarr==3" {
		t.Errorf("after an install: %q", got)
	}
	if started := read(t, dir, "started"); started != "\n" {
		t.Errorf("the interpreter was asked %d times", len(started))
	}
}
