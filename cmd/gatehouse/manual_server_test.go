package main

import (
	"bytes"
	"context"
	"os/exec"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// pageServer is a command of the manual that runs in the background.
type pageServer struct {
	step  passage
	stop  context.CancelFunc
	ended chan struct{}
	err   error // if it failed before it was stopped
	log   bytes.Buffer
}

func (r *reader) serve(ts *testscript.TestScript, step passage) {
	variables, err := r.bash(ts, "")
	ts.Check(err)
	ctx, stop := context.WithCancel(context.Background())
	s := &pageServer{step: step, stop: stop, ended: make(chan struct{})}
	command := exec.CommandContext(ctx, "bash", "-e", "-c", inBackground.ReplaceAllString(r.withPorts(step.text), "\n"))
	command.Dir, command.Env = ts.MkAbs("."), variables
	command.Stdout, command.Stderr = &s.log, &s.log
	// The whole group gets the signal, as it would from a terminal.
	command.SysProcAttr, command.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Minute
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGTERM) }
	ts.Check(command.Start())
	r.servers = append(r.servers, s)
	go func() {
		defer close(s.ended)
		if err := command.Wait(); ctx.Err() == nil {
			s.err = err
		}
	}()
}

func (s *pageServer) running() bool {
	select {
	case <-s.ended:
		return false
	default:
		return true
	}
}

// stop-servers ends what runs in the background, as the end of the scene does.
func (r *reader) stopServers(*testscript.TestScript, []string) {
	for _, s := range r.servers {
		s.stop()
		<-s.ended
		if r.t.Logf("%s: %s%s", s.step.place(), s.step.text, &s.log); s.err != nil {
			r.t.Errorf("%s: %v", s.step.place(), s.err)
		}
	}
	r.servers = nil
}
