package gpulock

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// holder is a line in a card's file.
type holder struct {
	identity
	User  string    `json:"user"`
	What  string    `json:"what"`
	Since time.Time `json:"since"`
}

// identity tells a process from a later one with its id.
type identity struct {
	PID     int    `json:"pid"`
	Started uint64 `json:"started"`
}

// ancestors is this process, its parent, and so on.
func ancestors() (line []identity) {
	for pid := os.Getpid(); pid > 0; {
		process, err := procfs.NewProc(pid)
		if err != nil {
			break
		}
		stat, err := process.Stat()
		if err != nil {
			break
		}
		line, pid = append(line, identity{pid, stat.Starttime}), stat.PPID
	}
	return line
}

func writeHolder(file *os.File, what string) {
	self := holder{identity{PID: os.Getpid()}, "user " + strconv.Itoa(os.Getuid()), what, time.Now()}
	if line := ancestors(); len(line) > 0 {
		self.identity = line[0]
	}
	if account, err := user.Current(); err == nil {
		self.User = account.Username
	}
	_ = json.NewEncoder(file).Encode(self)
}

func holders(file *os.File) (list []holder) {
	content, _ := io.ReadAll(io.NewSectionReader(file, 0, 1<<20))
	for line := range bytes.Lines(content) {
		if h := (holder{}); json.Unmarshal(line, &h) == nil {
			list = append(list, h)
		}
	}
	return list
}

// describeHolder quotes what it read, since anyone can write the file.
func describeHolder(file *os.File) string {
	list := holders(file)
	if len(list) == 0 {
		return "another gatehouse job has"
	}
	h := list[len(list)-1]
	return fmt.Sprintf("%.80q has had for %s (process %d of %.40q)", h.What, time.Since(h.Since).Round(time.Second), h.PID, h.User)
}

// underHolder reports whether an ancestor of this process holds any card. It
// does not go by a variable, which sudo and many launchers would drop.
func underHolder(folder string) bool {
	line := ancestors()
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), filePrefix) || len(line) == 0 {
			continue
		}
		file, err := open(filepath.Join(folder, entry.Name()))
		if err != nil {
			continue
		}
		list := holders(file)
		_ = file.Close()
		if slices.ContainsFunc(list, func(h holder) bool { return slices.Contains(line[1:], h.identity) }) {
			return true
		}
	}
	return false
}
