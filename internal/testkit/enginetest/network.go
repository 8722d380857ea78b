package enginetest

import (
	"os/exec"
	"testing"
)

// OwnNetwork returns the start of a shell command that runs a program in a new
// network namespace: as root, or else in a user namespace. It skips the test if
// the script works in neither, which is the kernel's to allow and no package's.
func OwnNetwork(t testing.TB, script string) (prefix string) {
	t.Helper()
	Program(t, "unshare")
	Program(t, "ip")
	var refusals []byte
	for _, prefix := range []string{"unshare --net", "unshare --map-root-user --net"} {
		output, err := exec.CommandContext(t.Context(), "sh", "-c", prefix+` sh -ec "$0"`, script).CombinedOutput()
		if err == nil {
			return prefix
		}
		refusals = append(refusals, output...)
	}
	t.Skipf("%q cannot run in a network namespace here: %s", script, refusals)
	return ""
}
