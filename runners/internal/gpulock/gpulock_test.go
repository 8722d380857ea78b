package gpulock

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// TestMain lets this program be another job, which holds cards until its input ends.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "hold" {
		m.Run()
		return
	}
	syscall.Umask(0o077)
	_, _ = Take(context.Background(), Request{Folder: os.Args[2], Cards: os.Args[3:], What: "suite theirs",
		Logf: func(format string, arguments ...any) { fmt.Printf(format+"\n", arguments...) }})
	fmt.Println("holding")
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// startJob returns the first line that the job prints.
func startJob(t *testing.T, job *exec.Cmd) string {
	input, _ := job.StdinPipe()
	output, _ := job.StdoutPipe()
	if err := job.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _, _ = input.Close(), job.Process.Kill(), job.Wait() })
	line, _ := bufio.NewReader(output).ReadString('\n')
	return strings.TrimSpace(line)
}

// take calls heard with each message.
func take(ctx context.Context, folder string, shared bool, heard func(string), cards ...string) (func(), error) {
	return Take(ctx, Request{Folder: folder, Cards: cards, Shared: shared, What: "suite ours",
		Logf: func(format string, arguments ...any) { heard(fmt.Sprintf(format, arguments...)) }})
}

func TestAKilledHoldersLockIsFreed(t *testing.T) {
	folder := t.TempDir()
	job := exec.Command(os.Args[0], "hold", folder, "GPU-b")
	startJob(t, job)
	var message string
	release, err := take(t.Context(), folder, false, func(text string) {
		// While this job waits for one card, it keeps nobody from the other.
		if other, err := take(t.Context(), folder, false, func(text string) { t.Fatal(text) }, "GPU-a"); err == nil {
			other()
		}
		message = text
		_ = job.Process.Kill()
	}, "GPU-a", "GPU-b")
	if err != nil || !strings.HasPrefix(message, `waiting for GPU-b, which "suite theirs" has had`) || !strings.Contains(message, fmt.Sprint("process ", job.Process.Pid)) {
		t.Fatalf("%v; it said %q", err, message)
	}
	release()
}

func TestJobsNeitherOverlapNorDeadlock(t *testing.T) {
	folder := t.TempDir()
	users := map[string]*atomic.Int32{"a": {}, "b": {}, "c": {}}
	var jobs sync.WaitGroup
	for _, cards := range [][]string{{"a", "b"}, {"b", "a"}, {"c", "b", "a"}, {"c"}, {"b", "c"}} {
		jobs.Go(func() {
			for range 30 {
				release, _ := take(t.Context(), folder, false, func(string) {}, cards...)
				for _, card := range cards {
					if users[card].Add(1) != 1 {
						t.Errorf("%s is shared", card)
					}
				}
				ancestors() // takes a moment
				for _, card := range cards {
					users[card].Add(-1)
				}
				release()
			}
		})
	}
	jobs.Wait()
}

func TestProfilesShareAndWhatTheyRunDoesNotWait(t *testing.T) {
	folder := t.TempDir()
	for range 2 {
		release, _ := take(t.Context(), folder, true, func(text string) { t.Fatal(text) }, "GPU-a")
		defer release()
	}
	if said := startJob(t, exec.Command(os.Args[0], "hold", folder, "GPU-a")); said != "holding" {
		t.Errorf("a nested job said %q", said)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := take(ctx, folder, false, func(string) { cancel() }, "GPU-a"); !errors.Is(err, context.Canceled) {
		t.Errorf("a suite did not wait until it was cancelled: %v", err)
	}
}

func TestAnotherUsersLock(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can be two users")
	}
	folder, _ := os.MkdirTemp("/tmp", "gpulock")
	defer os.RemoveAll(folder)
	program, _ := os.ReadFile(os.Args[0])
	if err := errors.Join(os.Chmod(folder, os.ModeSticky|0o777), os.WriteFile(folder+"/job", program, 0o755)); err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"holding", "waiting for GPU-a"} {
		job := exec.Command(folder+"/job", "hold", folder, "GPU-a")
		job.Dir, job.SysProcAttr = folder, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(60_001 + i)}}
		if said := startJob(t, job); !strings.HasPrefix(said, want) {
			t.Errorf("user %d said %q", i, said)
		}
	}
}

func TestALockThatCannotBeHadIsAWarning(t *testing.T) {
	folder := t.TempDir()
	precious := filepath.Join(folder, "precious")
	if err := errors.Join(os.WriteFile(precious, []byte("data"), 0o666), os.Symlink(precious, filepath.Join(folder, filePrefix+"a.lock"))); err != nil {
		t.Fatal(err)
	}
	for _, folder := range []string{folder, filepath.Join(folder, "absent")} {
		var message string
		release, err := take(t.Context(), folder, false, func(text string) { message = text }, "a")
		release()
		if kept, _ := os.ReadFile(precious); err != nil || !strings.Contains(message, "GATEHOUSE_GPU_LOCKS") || string(kept) != "data" {
			t.Errorf("%v; it said %q, and left %q", err, message, kept)
		}
	}
}
