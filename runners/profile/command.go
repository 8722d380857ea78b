package profile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// ignoredAtStart are the signals that nohup, or a shell's &, told this process
// to ignore. That has to be asked before main listens for them.
var ignoredAtStart = slices.DeleteFunc([]os.Signal{unix.SIGHUP, unix.SIGINT}, func(s os.Signal) bool { return !signal.Ignored(s) })

// passThrough runs a command as if this process were not between it and its
// caller, and copies its output to writers. It calls exited before it waits for
// the last of the output.
func passThrough(words []string, newWriter func() io.Writer, exited func()) (exitCode int, err error) {
	command := exec.Command(words[0], words[1:]...)
	if errors.Is(command.Err, exec.ErrDot) {
		command.Err = nil // a shell would run it
	}
	command.Stdin = os.Stdin
	if _, set := os.LookupEnv("PYTHONUNBUFFERED"); !set {
		command.Env = append(os.Environ(), "PYTHONUNBUFFERED=1") // or its lines would come late, and in bursts
	}
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL}
	runtime.LockOSThread() // that signal comes when the starting thread ends
	defer runtime.UnlockOSThread()

	tees, err := teeOutput(command)
	if err != nil {
		return 0, err
	}
	groupListener := newGroupListener()
	defer groupListener.stop()
	received := make(chan os.Signal, 16)
	signal.Notify(received, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM, unix.SIGWINCH, unix.SIGPIPE)
	if len(ignoredAtStart) > 0 {
		signal.Ignore(ignoredAtStart...)
	}
	defer signal.Stop(received)

	err = command.Start()
	groupListener.signals() // any until now may have missed the command
	var copying sync.WaitGroup
	defer copying.Wait()
	for _, t := range tees {
		_ = t.far.Close()
		copying.Go(func() { t.copy(newWriter()) })
		defer t.drain()
	}
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return 127, fmt.Errorf("there is no program %q: check its name and PATH, or for a shell's syntax write: -- sh -c 'COMMAND'", words[0])
	} else if err != nil {
		return 126, fmt.Errorf("cannot run %q (%w): check that it is executable", words[0], err)
	}

	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	var arrived []os.Signal
	var gathered <-chan time.Time
	for {
		select {
		case s := <-received:
			switch {
			case s == unix.SIGPIPE: // the tee closes, and the command gets its own
			case s == unix.SIGWINCH: // always, since the command may have asked for the size before its tee had it
				for _, t := range tees {
					t.resize()
				}
				_ = command.Process.Signal(s)
			case arrived == nil:
				arrived, gathered = []os.Signal{s}, time.After(gathering)
			case !slices.Contains(arrived, s):
				arrived = append(arrived, s)
			}
		case <-gathered:
			relay(arrived, command.Process, groupListener)
			arrived = nil
		case err := <-ended:
			exited()
			if command.ProcessState == nil {
				return 0, err
			}
			if status, ok := command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return 128 + int(status.Signal()), nil
			}
			return command.ProcessState.ExitCode(), nil
		}
	}
}

// gathering is how long a sender gets to reach all of a job's processes one by one, as Slurm does.
const gathering = 100 * time.Millisecond

// relay passes on the signals that the command did not get itself: a second one often means "do not save".
func relay(arrived []os.Signal, to *os.Process, w *groupListener) {
	shared := w.signals()
	if group, err := unix.Getpgid(to.Pid); err != nil || group != unix.Getpgrp() {
		shared = nil // it has left the group, as timeout does
	}
	for _, s := range arrived {
		if !slices.Contains(shared, s) {
			_ = to.Signal(s)
		}
	}
}
