package telemetry

import (
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// adoptOrphans makes this process the parent of any descendant that loses its
// own. Otherwise such a process, and the CPU time it used, would pass for someone else's.
var adoptOrphans = sync.OnceFunc(func() {
	self, err := os.FindProcess(os.Getpid())
	if err != nil {
		return
	}
	defer func() { _ = self.Release() }()
	canReap := self.WithHandle(func(uintptr) {}) == nil && exists("/proc/thread-self/children")
	if !canReap || unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != nil {
		return
	}
	deaths := make(chan os.Signal, 1)
	signal.Notify(deaths, unix.SIGCHLD)
	go func() {
		for range deaths {
			reapOrphans()
		}
	}()
})

// reapOrphans leaves alone the children that package os started and will wait
// for. It knows them by the descriptor that os keeps for each.
func reapOrphans() {
	var dead []string
	for _, thread := range names("/proc/self/task") {
		for child := range strings.FieldsSeq(text("/proc/self/task", thread, "children")) {
			if stat := text("/proc", child, "stat"); strings.HasPrefix(stat[strings.LastIndexByte(stat, ')')+1:], " Z") {
				dead = append(dead, child)
			}
		}
	}
	if dead == nil {
		return
	}
	descriptors := names("/proc/self/fdinfo")
	if descriptors == nil {
		return
	}
	for _, descriptor := range descriptors {
		if _, rest, found := strings.Cut(text("/proc/self/fdinfo", descriptor), "\nPid:\t"); found {
			awaited, _, _ := strings.Cut(rest, "\n")
			dead = slices.DeleteFunc(dead, func(child string) bool { return child == awaited })
		}
	}
	for _, child := range dead {
		if pid, err := strconv.Atoi(child); err == nil {
			_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil)
		}
	}
}
