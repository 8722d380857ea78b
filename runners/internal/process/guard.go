package process

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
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

// newGuard returns a guard that only marks, where no shell can be started.
func newGuard() *guard {
	// The name differs, so that the marks of a gatehouse within a gatehouse add up.
	g := &guard{processTree: processTree{mark: markPrefix + rand.Text() + "=1"}}
	program, err := os.Executable()
	if err != nil {
		return g
	}
	shell := exec.Command("/bin/sh", "-c", guardScript, program)
	shell.Env, shell.Dir = append(os.Environ(), sweepVariable+"="+g.mark), "/"
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of a signal to our group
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
