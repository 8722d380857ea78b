package killtest

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// tearing is a library that stops its process after the first page of one pwrite, as SIGKILL can.
const tearing = `#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pwrite(int file, const void *bytes, size_t size, off_t at) {
  static _Atomic int calls;
  int tear = ++calls == atoi(getenv("TORN_WRITE"));
  ssize_t written = syscall(SYS_pwrite64, file, bytes, tear && size > 4096 ? 4096 : size, at);
  if (tear) kill(getpid(), SIGKILL);
  return written;
}

ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t at) { return pwrite(file, bytes, size, at); }
`

// TearEachWrite kills one command amid the first block that DuckDB writes, the next amid the second, and so on until
// one finishes. A random kill would seldom land there. It calls check after each, and returns how many it killed.
func TearEachWrite(t testing.TB, next func() *exec.Cmd, check func()) (kills int) {
	t.Helper()
	library := filepath.Join(t.TempDir(), "tear.so")
	compile := exec.Command("cc", "-shared", "-fPIC", "-o", library, "-x", "c", "-")
	compile.Stdin = strings.NewReader(tearing)
	if said, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	for ; ; kills++ {
		command := next()
		command.Env = append(command.Env, "LD_PRELOAD="+library, fmt.Sprint("TORN_WRITE=", kills+1))
		said, err := command.CombinedOutput()
		if err != nil && (command.ProcessState == nil || command.ProcessState.Exited()) {
			t.Fatalf("%s: %v\n%s", command.Args, err, said)
		}
		if check(); err == nil {
			return kills
		}
	}
}
