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

// Status is a process's exit status, or the number of the signal that ended it, negated.
func Status(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return -int(status.Signal())
	}
	return state.ExitCode()
}

// DescribeStatus says how a process ended, such as "exited with status 3".
func DescribeStatus(status int) string {
	if status < 0 {
		return fmt.Sprintf("was ended by signal %d (%s)", -status, syscall.Signal(-status))
	}
	return fmt.Sprintf("exited with status %d", status)
}

// killed reports whether SIGKILL may have been the cause, which a shell passes
// on as status 137 and mpiexec as status 9.
func killed(status int) bool {
	return status == -int(syscall.SIGKILL) || status%128 == int(syscall.SIGKILL)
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
