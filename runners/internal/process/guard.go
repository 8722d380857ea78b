package process

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// guard ends a command's processes if this process is killed before it can. It is
// a shell asleep on a pipe, which costs a measurement nothing. If the pipe
// closes before its last line, the shell becomes this program and runs CleanUpIfRequested.
type guard struct {
	processTree
	shell *exec.Cmd
	pipe  io.WriteCloser
}

const (
	markPrefix    = "GATEHOUSE_STARTED_"
	sweepVariable = "GATEHOUSE_SWEEP"
	guardScript   = `read -r leader; read -r over || exec "$0" "$leader"`
)

// lifeline is a pipe that this process and its guards hold open, so its end means that they and all their commands are gone.
// Both ends are nil where no pipe can be had.
var lifeline = sync.OnceValues(func() (watched, held *os.File) {
	watched, held, _ = os.Pipe()
	return watched, held
})

// detachedShell is out of reach of a signal to our group.
func detachedShell(script string, args ...string) *exec.Cmd {
	shell := exec.Command("/bin/sh", append([]string{"-c", script}, args...)...)
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return shell
}

// AfterKill runs a shell script, with arguments from $0 on, if this process dies before cancel is called.
// The script starts once the commands that this process left are gone too. It does not where no shell can be started.
func AfterKill(script string, args ...string) (cancel func()) {
	shell := detachedShell("read -r never; "+script, args...)
	watched, _ := lifeline()
	if shell.Stdin = watched; watched == nil || shell.Start() != nil {
		return func() {}
	}
	return func() {
		_ = shell.Process.Kill()
		_ = shell.Wait()
	}
}

// newGuard returns a guard that only marks, where no shell can be started.
func newGuard() *guard {
	// The name differs, so that the marks of a gatehouse within a gatehouse add up.
	g := &guard{processTree: processTree{mark: markPrefix + rand.Text() + "=1"}}
	program, err := os.Executable()
	if err != nil {
		return g
	}
	_, held := lifeline()
	shell := detachedShell(guardScript, program)
	shell.Env, shell.Dir, shell.ExtraFiles = append(os.Environ(), sweepVariable+"="+g.mark), "/", []*os.File{held}
	if pipe, err := shell.StdinPipe(); err == nil && shell.Start() == nil {
		g.shell, g.pipe, g.since = shell, pipe, startOf(shell.Process.Pid)
	}
	return g
}

func (g *guard) watch(leader int) {
	g.leader = leader
	if g.shell != nil {
		fmt.Fprintln(g.pipe, leader)
	}
}

func (g *guard) release() {
	if g.shell != nil {
		fmt.Fprint(g.pipe, "\n\n")
		_ = g.shell.Wait()
	}
}

// CleanUpIfRequested returns at once unless a guard started this process. Then it ends the
// orphaned processes and exits.
func CleanUpIfRequested() {
	mark := os.Getenv(sweepVariable)
	if !strings.HasPrefix(mark, markPrefix) || len(os.Args) != 2 {
		return
	}
	orphans := processTree{mark: mark, since: startOf(os.Getpid())}
	orphans.leader, _ = strconv.Atoi(os.Args[1])
	ended := make(chan struct{})
	go func() {
		for orphans.leader > 1 && syscall.Kill(-orphans.leader, 0) == nil {
			time.Sleep(20 * time.Millisecond)
		}
		close(ended)
	}()
	orphans.terminate(ended)
	os.Exit(0)
}
