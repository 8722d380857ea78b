package telemetry

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// text returns a small file without the space around it, or "". It makes half
// the system calls of os.ReadFile, and there are hundreds of files to a reading.
func text(path ...string) string {
	file, err := unix.Open(filepath.Join(path...), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(file)
	var buffer [4096]byte
	size, _ := unix.Read(file, buffer[:])
	return strings.TrimSpace(string(buffer[:max(size, 0)]))
}

// number reads a file that holds one. The kernel writes -1 or "N/A" for unknown.
func number(path ...string) (uint64, bool) {
	value, err := strconv.ParseUint(text(path...), 10, 64)
	return value, err == nil
}

// entry finds a number in lines of names and numbers.
func entry(lines, name string) (uint64, bool) {
	for line := range strings.Lines(lines) {
		if rest, found := strings.CutPrefix(line, name+" "); found {
			value, err := strconv.ParseUint(strings.TrimSpace(rest), 10, 64)
			return value, err == nil
		}
	}
	return 0, false
}

// names lists a folder in no order.
func names(path ...string) []string {
	folder, err := os.Open(filepath.Join(path...))
	if err != nil {
		return nil
	}
	defer folder.Close()
	list, _ := folder.Readdirnames(0)
	return list
}

func exists(path ...string) bool {
	_, err := os.Lstat(filepath.Join(path...))
	return err == nil
}

func target(path ...string) string {
	link, _ := os.Readlink(filepath.Join(path...))
	return link
}

func ratio(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
