// Package killtest kills processes at random points of the work that a test is about.
package killtest

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"
)

// Killer learns how long the work takes, so that its kills cover all of it on any machine.
type Killer struct {
	Kills int

	t      testing.TB
	random *rand.Rand
	span   time.Duration // zero until a process has finished
}

// New returns a Killer that lets its first process finish.
func New(t testing.TB) *Killer { return &Killer{t: t, random: rand.New(rand.NewPCG(3, 4))} }

// Run starts a command, waits until it makes the file that marks the work's
// start, and sends it SIGKILL some time later. It reports whether the command
// finished first, and fails the test if that was with an error.
func (k *Killer) Run(command *exec.Cmd, mark string) (finished bool) {
	k.t.Helper()
	_ = os.Remove(mark)
	var said bytes.Buffer
	command.Stdout, command.Stderr = &said, &said
	if err := command.Start(); err != nil {
		k.t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for _, err := os.Stat(mark); err != nil && len(ended) == 0; _, err = os.Stat(mark) {
		time.Sleep(500 * time.Microsecond)
	}
	start := time.Now()
	if k.span > 0 {
		defer time.AfterFunc(time.Duration(k.random.Int64N(int64(k.span))), func() { _ = command.Process.Kill() }).Stop()
	}
	switch err := <-ended; {
	case err == nil:
		k.span = time.Since(start) + 1
		return true
	case command.ProcessState.Exited():
		k.t.Fatalf("%s: %v\n%s", command.Args, err, &said)
	}
	// Reaching a little further each time finds the end again when the work has grown.
	k.Kills, k.span = k.Kills+1, k.span+k.span/50
	return false
}
