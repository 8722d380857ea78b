package profile

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// tee stands between the command and one of this process's streams.
type tee struct {
	near, far *os.File // this process reads the one, and the command writes the other
	stream    *os.File
	draining  atomic.Bool
}

// teeOutput makes one tee where both streams go to one place, which keeps their order.
func teeOutput(command *exec.Cmd) ([]*tee, error) {
	output, err := newTee(os.Stdout)
	if err != nil {
		return nil, err
	}
	command.Stdout, command.Stderr = output.far, output.far
	first, _ := os.Stdout.Stat()
	if second, _ := os.Stderr.Stat(); os.SameFile(first, second) {
		return []*tee{output}, nil
	}
	stderr, err := newTee(os.Stderr)
	if err != nil {
		return nil, errors.Join(err, output.near.Close(), output.far.Close())
	}
	command.Stderr = stderr.far
	return []*tee{output, stderr}, nil
}

// newTee is a terminal where the stream is one, so that colours and progress bars stay.
func newTee(stream *os.File) (t *tee, err error) {
	t = &tee{stream: stream}
	if term.IsTerminal(int(stream.Fd())) {
		if t.near, t.far, err = openTerminal(); err == nil {
			t.resize()
			return t, nil
		}
	}
	t.near, t.far, err = os.Pipe()
	return t, err
}

func openTerminal() (near, far *os.File, err error) {
	master, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	near = os.NewFile(uintptr(master), "terminal")
	number, err := unix.IoctlGetUint32(master, unix.TIOCGPTN)
	if err = errors.Join(err, unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0)); err == nil {
		far, err = os.OpenFile("/dev/pts/"+strconv.Itoa(int(number)), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		return nil, nil, errors.Join(err, near.Close())
	}
	_, _ = term.MakeRaw(int(far.Fd())) // the real terminal turns newlines into two characters; this one must not as well
	return near, far, nil
}

func (t *tee) resize() {
	size, err := unix.IoctlGetWinsize(int(t.stream.Fd()), unix.TIOCGWINSZ)
	if raw, rawErr := t.near.SyscallConn(); err == nil && rawErr == nil {
		_ = raw.Control(func(near uintptr) { _ = unix.IoctlSetWinsize(int(near), unix.TIOCSWINSZ, size) })
	}
}

// grace is how long output is waited for from whatever the command left running.
const grace = 2 * time.Second

// drain has copy end soon, though not before what was written has been passed on, however slowly that is taken.
func (t *tee) drain() {
	t.draining.Store(true)
	_ = t.near.SetReadDeadline(time.Now().Add(grace))
}

func (t *tee) copy(reader io.Writer) {
	defer t.near.Close()
	buffer := make([]byte, 64<<10)
	for patience, room := grace, 4<<20; room > 0; {
		began, draining := time.Now(), t.draining.Load()
		if draining {
			_ = t.near.SetReadDeadline(began.Add(patience))
		}
		size, err := t.near.Read(buffer)
		if draining {
			patience, room = patience-time.Since(began), room-size
		}
		_, _ = reader.Write(buffer[:size])
		if _, broken := t.stream.Write(buffer[:size]); broken != nil || err != nil {
			return
		}
	}
}
