package nativeworker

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
	"gatehouse/runners/internal/ranks"
)

// runAgent runs one worker, as package ranks describes, and returns the status to exit with.
func runAgent(arguments []string) (int, error) {
	var down io.Reader = os.Stdin
	var up io.Writer = os.Stdout
	if len(arguments) > 0 {
		socket, err := net.Dial("unix", arguments[0])
		if err != nil {
			return 0, fmt.Errorf("reach the supervisor: %w", err)
		}
		down, up = socket, socket
	}
	// A broken connection must not end the agent before it has killed the worker.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	var task json.RawMessage
	lines, start := json.NewDecoder(down), ranks.Start{Assignment: &task}
	if err := lines.Decode(&start); err != nil {
		return 0, fmt.Errorf("read the assignment: %w", err)
	}
	worker, connection, err := startWorker(start)
	if err != nil {
		return 0, err
	}
	go func() {
		_, _ = connection.Write(task)
		_, _ = io.Copy(connection, io.MultiReader(lines.Buffered(), down))
		_ = worker.Process.Kill()
	}()
	relayed := make(chan struct{})
	go func() {
		defer close(relayed)
		// A login script may have left a line open before, and a dying worker after.
		fmt.Fprintln(up)
		_, _ = io.Copy(up, connection)
		fmt.Fprintln(up)
	}()
	_ = worker.Wait()
	_ = connection.CloseRead()
	<-relayed

	status := process.Status(worker.ProcessState)
	err = json.NewEncoder(up).Encode(ranks.Message{Rank: start.Rank, Status: &status})
	if status < 0 {
		status = 128 - status
	}
	return status, err
}

func startWorker(start ranks.Start) (*exec.Cmd, *net.UnixConn, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	near, far, err := ranks.SocketPair()
	if err != nil {
		return nil, nil, err
	}
	_ = os.Chdir(start.Dir) // another host need not have the checkout
	worker := exec.Command(program, workerArgument)
	worker.Env = append(os.Environ(), start.Env...)
	// Standard output would not do for the connection, since NCCL and MPI print there.
	worker.Stdin, worker.Stdout, worker.Stderr = far, os.Stderr, os.Stderr
	// A signal that ends the agent's group must not be reported as this rank's crash.
	worker.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	setTimerSlack(runtimeSlack)
	return worker, near, errors.Join(worker.Start(), far.Close())
}

// Go's monitor thread wakes every 20 µs for a while after each long call into C,
// and each time takes the core from a rank that is spinning on it. A worker is
// therefore started with a long slack on its timers, which that thread inherits,
// and then gives the thread that measures the usual one back.
const runtimeSlack, usualSlack = 20 * time.Millisecond, 50 * time.Microsecond

// setTimerSlack acts on the main thread, which RunIfRequested runs on, and only on Linux.
func setTimerSlack(slack time.Duration) {
	_ = os.WriteFile("/proc/self/timerslack_ns", strconv.AppendInt(nil, slack.Nanoseconds(), 10), 0)
}
