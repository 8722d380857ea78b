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

// adopters counts the recordings that want orphans, since the kernel has one switch for the process.
var adopters struct {
	sync.Mutex
	count int
}

// adoptOrphans makes this process the parent of any descendant that loses its
// own. Otherwise such a process, and the CPU time it used, would pass for someone
// else's. A daemon that git or a build leaves between recordings is just that.
func adoptOrphans() (stop func()) {
	if !startReaping() {
		return func() {}
	}
	change := func(by int) {
		adopters.Lock()
		defer adopters.Unlock()
		adopters.count += by
		_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, uintptr(min(adopters.count, 1)), 0, 0, 0)
	}
	change(1)
	return func() { change(-1) }
}

// startReaping reports whether it could. It never stops, since an orphan may outlive its recording.
var startReaping = sync.OnceValue(func() bool {
	self, err := os.FindProcess(os.Getpid())
	if err != nil {
		return false
	}
	defer func() { _ = self.Release() }()
	if self.WithHandle(func(uintptr) {}) != nil || !exists("/proc/thread-self/children") {
		return false
	}
	deaths := make(chan os.Signal, 1)
	signal.Notify(deaths, unix.SIGCHLD)
	go func() {
		for range deaths {
			reapOrphans()
		}
	}()
	return true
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
