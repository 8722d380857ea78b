package runners

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// TestAFileThatWasSetAsideComesBackAfterAKill runs itself again, as the process that is killed.
func TestAFileThatWasSetAsideComesBackAfterAKill(t *testing.T) {
	const variable, name = "KILLED_IN", "it's mine.json"
	if dir := os.Getenv(variable); dir != "" {
		// The command writes to the file even as it is ended.
		const command = `exec 2>/dev/null; trap 'sleep 0.3; echo late > "it'\''s mine.json"; echo > ../ended; exit' TERM; kill -9 -$PPID; sleep 60 & wait`
		_, _ = Measure(t.Context(), Suite{Name: "s", Command: command, Output: "*.json"}, Options{Dir: dir})
		return
	}
	files := outputFiles{t.TempDir(), "*.json"}
	path := filepath.Join(files.dir, name)
	isBack := func() bool {
		content, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(files.dir)
		return string(content) == "mine" && len(entries) == 1
	}
	hasEnded := func() bool {
		_, err := os.Stat(filepath.Join(files.dir, "..", "ended"))
		return err == nil
	}
	if err := os.WriteFile(path, []byte("mine"), 0o666); err != nil {
		t.Fatal(err)
	}
	job := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	job.Env, job.SysProcAttr = append(os.Environ(), variable+"="+files.dir), &syscall.SysProcAttr{Setpgid: true}
	if err := job.Run(); fmt.Sprint(err) != "signal: killed" {
		t.Fatalf("the job ended with %v", err)
	}
	for deadline := time.Now().Add(time.Minute); !hasEnded() || !isBack(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the file did not come back")
		}
	}

	// Where the shell that puts it back was killed too, the next job does that.
	moved := os.Rename(path, path+asideSuffix)
	restore, err := files.setAside()
	if err == nil {
		restore()
	}
	if err = errors.Join(moved, err); err != nil || !isBack() {
		t.Errorf("the next job left it aside: %v", err)
	}
}
