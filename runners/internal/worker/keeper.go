package worker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"gatehouse/runners/internal/process"
)

// keep runs a worker where the supervisor cannot: beyond mpiexec or a remote
// shell. It relays the channel, which is the socket named in its arguments or
// else its own standard input and output. It says how the worker died before the
// launcher kills the rest, and kills even a frozen worker when the channel closes.
func keep(arguments []string) (status int, err error) {
	var down io.Reader = os.Stdin
	var up io.Writer = os.Stdout
	if len(arguments) > 0 {
		socket, err := net.Dial("unix", arguments[0])
		if err != nil {
			return 0, fmt.Errorf("reach the supervisor: %w", err)
		}
		down, up = socket, socket
	}
	// A broken channel must not end the keeper before it has killed the worker.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	program, err := os.Executable()
	if err != nil {
		return 0, err
	}
	channel, far, err := socketPair()
	if err != nil {
		return 0, err
	}
	worker := exec.Command(program)
	worker.Env = append(os.Environ(), roleVariable+"="+workerRole)
	worker.Stdin, worker.Stdout, worker.Stderr = far, os.Stderr, os.Stderr
	setTimerSlack(runtimeSlack)
	if err := errors.Join(worker.Start(), far.Close()); err != nil {
		return 0, err
	}
	go func() {
		_, _ = io.Copy(channel, down)
		_ = worker.Process.Kill()
	}()
	relayed := make(chan struct{})
	go func() {
		defer close(relayed)
		// A login script may have left a line open before, and a dying worker after.
		fmt.Fprintln(up)
		_, _ = io.Copy(up, channel)
		fmt.Fprintln(up)
	}()
	_ = worker.Wait()
	_ = channel.CloseRead()
	<-relayed

	state := worker.ProcessState
	if state.Success() {
		return 0, nil
	}
	end := death{Reason: process.Describe(state)}
	status = state.ExitCode()
	if wait, ok := state.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		end.BySignal, status = true, 128+int(wait.Signal())
	}
	return status, json.NewEncoder(up).Encode(entry{Death: &end})
}

// Go's monitor thread wakes every 20 µs for a while after each long call into C,
// and each time takes the core from a rank that is spinning on it. A worker is
// therefore started with a long slack on its timers, which that thread inherits,
// and then gives the thread that measures the usual one back.
const runtimeSlack, usualSlack = 20 * time.Millisecond, 50 * time.Microsecond

// setTimerSlack acts on the main thread, which Hijack runs on, and only on Linux.
func setTimerSlack(slack time.Duration) {
	_ = os.WriteFile("/proc/self/timerslack_ns", strconv.AppendInt(nil, slack.Nanoseconds(), 10), 0)
}

// socketPair returns two ends of a channel: one to keep, and one for a child.
func socketPair() (near *net.UnixConn, far *os.File, err error) {
	// No other child may inherit an end, or the channel would never close.
	syscall.ForkLock.RLock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, fmt.Errorf("make a channel to a worker: %w", err)
	}
	own, far := os.NewFile(uintptr(ends[0]), "channel"), os.NewFile(uintptr(ends[1]), "channel")
	defer own.Close()
	connection, err := net.FileConn(own)
	if err != nil {
		far.Close()
		return nil, nil, err
	}
	return connection.(*net.UnixConn), far, nil
}
