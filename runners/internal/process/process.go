// Package process runs child processes that may crash or hang, says how they
// ended, and leaves none of them behind.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"gatehouse/warehouse/result"
)

// Command is one process of a Job.
type Command struct {
	Args          []string
	Name          string   // to blame it by, where a job has several
	Env           []string // nil: the job's
	Stdin, Stdout *os.File // nil: nothing, and the job's
}

// Quote makes one word of text for a POSIX shell.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Job is one or more processes that succeed or fail together.
type Job struct {
	Commands []Command
	Dir      string
	Env      []string
	Timeout  time.Duration
	Started  time.Time // from when Timeout counts; zero: the call to Run
	Freezer  *Freezer  // may be nil; the time that it has spent frozen does not count
	Stdout   io.Writer // takes the data that the commands print; nil: it is chatter
	Log      io.Writer // takes the chatter; may be nil
}

// grace is how long a process gets to end by itself, and a pipe to drain.
const grace = 2 * time.Second

var refusedMemory = regexp.MustCompile(`(?i)out of memory|(cannot|can't) allocate memory|\bMemoryError\b|std::bad_alloc`)

// TimeLeft is what remains of the Timeout of a job that has Started.
func (j Job) TimeLeft() time.Duration {
	return j.Timeout - (time.Since(j.Started) - j.Freezer.Frozen())
}

// Run waits for the job's commands. The first to fail ends the others. An
// error means that one could not be started, or that ctx was cancelled.
func (j Job) Run(ctx context.Context) (Ending, error) {
	if ctx.Err() != nil {
		return Ending{}, context.Cause(ctx)
	}
	j.Started = cmp.Or(j.Started, time.Now())
	running, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		defer stop()
		for j.TimeLeft() > 0 && running.Err() == nil {
			select {
			case <-time.After(max(j.TimeLeft(), time.Millisecond)):
			case <-running.Done():
			}
		}
	}()
	output := newTranscript(j.Log)
	killsBefore := memoryKills()

	type exit struct {
		index int
		state *os.ProcessState
		err   error
	}
	exits := make(chan exit)
	for i, command := range j.Commands {
		go func() {
			state, err := j.runOne(running, command, output)
			exits <- exit{i, state, err}
		}()
	}
	var failure *exit
	var timedOut bool
	for range j.Commands {
		if e := <-exits; failure == nil && (e.err != nil || !e.state.Success()) {
			failure, timedOut = &e, running.Err() != nil
			stop()
		}
	}

	ending := Ending{Outcome: result.OK, Tail: output.tail()}
	switch {
	case failure == nil:
	case ctx.Err() != nil:
		ending.Outcome, ending.Reason = result.Failed, "was interrupted"
		return ending, context.Cause(ctx)
	case timedOut:
		ending.Outcome, ending.Reason = result.TimedOut, fmt.Sprintf("timed out after %s", j.Timeout)
	case failure.err != nil:
		return Ending{}, failure.err
	default:
		ending.Outcome, ending.Reason = result.Failed, DescribeStatus(Status(failure.state))
		if killed(Status(failure.state)) && memoryKills() > killsBefore || refusedMemory.MatchString(ending.Tail) {
			ending.Outcome, ending.Reason = result.OutOfMemory, "ran out of memory and "+ending.Reason
		}
		if name := j.Commands[failure.index].Name; name != "" {
			ending.Reason += " on " + name
		}
		if raised := exceptionIn(string(output.kept.end), j.Dir); raised != "" {
			ending.Reason += ": " + raised
		}
	}
	return ending, nil
}

// runOne returns an error if the command did not start or had to be stopped.
func (j Job) runOne(ctx context.Context, command Command, output *transcript) (*os.ProcessState, error) {
	cmd := exec.Command(command.Args[0], command.Args[1:]...)
	cmd.Dir, cmd.Env = j.Dir, j.Env
	cmd.Stdout, cmd.Stderr = output, output
	if j.Stdout != nil {
		cmd.Stdout = j.Stdout
	}
	if command.Env != nil {
		cmd.Env = command.Env
	}
	if command.Stdin != nil {
		cmd.Stdin = command.Stdin
	}
	if command.Stdout != nil {
		cmd.Stdout = command.Stdout
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = grace
	guard := newGuard()
	defer guard.release()
	if cmd.Env == nil {
		cmd.Env = os.Environ()
	}
	cmd.Env = append(slices.Clip(cmd.Env), guard.mark)
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", command.Args[0], err)
	}
	guard.watch(cmd.Process.Pid)
	defer j.Freezer.follow(guard.processTree)()
	var err error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err = cmd.Wait()
	}()
	select {
	case <-ended:
		// Whatever it left running would disturb the next measurement.
		guard.kill()
	case <-ctx.Done():
		guard.terminate(ended)
		<-ended
		return nil, ctx.Err()
	}
	if _, exited := errors.AsType[*exec.ExitError](err); err == nil || exited || errors.Is(err, exec.ErrWaitDelay) {
		return cmd.ProcessState, nil
	}
	return nil, err
}
