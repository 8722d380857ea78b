package process

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"gatehouse/warehouse/result"
)

// Ending says how a job ended.
type Ending struct {
	Outcome result.Outcome
	Reason  string // "exited with status 3"; empty if all went well
	Tail    string // the last lines of output
}

// String is the reason followed by the last lines of output.
func (e Ending) String() string {
	if e.Tail == "" {
		return e.Reason
	}
	return e.Reason + "; its output ended:\n" + e.Tail
}

// Stall is the cause with which to cancel a job whose ranks have stopped advancing.
type Stall string

func (s Stall) Error() string { return string(s) }

// Describe says how a process ended, such as "exited with status 3".
func Describe(state *os.ProcessState) string {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return DescribeStatus(-int(status.Signal()))
	}
	return DescribeStatus(state.ExitCode())
}

// DescribeStatus takes an exit status, or a signal's number negated.
func DescribeStatus(status int) string {
	if status < 0 {
		return fmt.Sprintf("was ended by signal %d (%s)", -status, syscall.Signal(-status))
	}
	return fmt.Sprintf("exited with status %d", status)
}

// killed reports whether SIGKILL may have been the cause, which a shell passes
// on as status 137 and mpiexec as status 9.
func killed(state *os.ProcessState) bool {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return status.Signal() == syscall.SIGKILL
	}
	return state.ExitCode()%128 == int(syscall.SIGKILL)
}

// memoryKills counts the processes that the kernel has killed for lack of
// memory. It is 0 where the kernel does not say.
func memoryKills() (kills int) {
	counters, _ := os.ReadFile("/proc/vmstat")
	if _, rest, found := strings.Cut(string(counters), "\noom_kill "); found {
		_, _ = fmt.Sscan(rest, &kills)
	}
	return kills
}
