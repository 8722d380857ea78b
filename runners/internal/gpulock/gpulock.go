// Package gpulock keeps the gatehouse processes of a host from using a GPU at the same time.
//
// Each card has a file that every user can lock, so the kernel frees a card
// however its holder dies. No job holds one card while it waits for another, so
// there is no deadlock. A job that runs under a holder never waits, since the
// holder is waiting for it.
package gpulock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Request asks for some cards.
type Request struct {
	Folder string
	Cards  []string // UUIDs
	// Shared locks keep out only those that are not, so that the ranks of one job can all have one.
	Shared bool
	What   string // the work, for those who wait for it
	Logf   func(format string, arguments ...any)
}

const filePrefix = "gatehouse-gpu-"

// Take waits for all the cards. Its only error is ctx's: where a lock cannot be
// had, it warns and goes on.
func Take(ctx context.Context, r Request) (release func(), err error) {
	cards := slices.Compact(slices.Sorted(slices.Values(r.Cards)))
	nested := len(cards) > 0 && underHolder(r.Folder)
	var held []*os.File
	release = func() {
		for _, file := range held {
			if !r.Shared {
				_ = file.Truncate(0)
			}
			// A child that is being started has a copy of the descriptor, so closing is not enough.
			_ = lock(file, unix.LOCK_UN)
			_ = file.Close()
		}
		held = nil
	}
	for i := 0; i < len(cards); {
		file, err := r.take(ctx, cards[i], len(held) == 0 && !nested)
		switch busy := errors.Is(err, unix.EWOULDBLOCK); {
		case err == nil:
			held, i = append(held, file), i+1
		case ctx.Err() != nil:
			release()
			return nil, context.Cause(ctx)
		case busy && !nested:
			release()
			cards[0], cards[i], i = cards[i], cards[0], 0
		default:
			if !busy {
				r.Logf("warning: not taking turns on %s: %v; set GATEHOUSE_GPU_LOCKS to a folder that every runner of this host can write to", cards[i], err)
			}
			cards = slices.Delete(cards, i, i+1)
		}
	}
	return release, nil
}

func (r Request) take(ctx context.Context, card string, mayWait bool) (*os.File, error) {
	path := filepath.Join(r.Folder, filePrefix+url.PathEscape(card)+".lock")
	mode := unix.LOCK_EX
	if r.Shared {
		mode = unix.LOCK_SH
	}
	for {
		file, err := open(path)
		if err != nil {
			return nil, err
		}
		if r.Shared && lock(file, unix.LOCK_EX|unix.LOCK_NB) == nil {
			_ = file.Truncate(0) // those named in it have gone
		}
		if err = lock(file, mode|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) && mayWait {
			err = r.wait(ctx, file, mode, card)
		}
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		// Whatever cleans the folder may have removed the file meanwhile.
		opened, _ := file.Stat()
		if present, err := os.Lstat(path); err == nil && os.SameFile(opened, present) {
			if !r.Shared {
				_ = file.Truncate(0)
			}
			writeHolder(file, r.What)
			return file, nil
		}
		_ = file.Close()
	}
}

func lock(file *os.File, mode int) error {
	for {
		if err := unix.Flock(int(file.Fd()), mode); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// wait blocks in the kernel and does not poll, or a job that takes one lock after another would never be got past.
func (r Request) wait(ctx context.Context, file *os.File, mode int, card string) error {
	descriptor, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	locked := make(chan error, 1)
	go func() {
		twin := os.NewFile(uintptr(descriptor), file.Name())
		defer twin.Close()
		locked <- lock(twin, mode)
	}()
	for reminders := time.Tick(5 * time.Minute); ; {
		r.Logf("waiting for %s, which %s", card, describeHolder(file))
		select {
		case err := <-locked:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-reminders:
		}
	}
}

// open does not ask to create a file that is there, which Linux refuses in /tmp
// if it is another user's. A new one appears with its permissions already set.
func open(path string) (*os.File, error) {
	const flags = os.O_RDWR | os.O_APPEND | unix.O_NOFOLLOW | unix.O_NONBLOCK
	file, err := os.OpenFile(path, flags, 0)
	if errors.Is(err, fs.ErrNotExist) {
		if err := create(path); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		file, err = os.OpenFile(path, flags, 0)
	}
	if err != nil {
		return nil, err
	}
	var info unix.Stat_t
	// A second name for one of this user's files must not get it emptied.
	if unix.Fstat(int(file.Fd()), &info) != nil || info.Mode&unix.S_IFMT != unix.S_IFREG || info.Mode&0o666 != 0o666 {
		return nil, errors.Join(fmt.Errorf("%s is not a plain file that everyone can write", path), file.Close())
	}
	return file, nil
}

func create(path string) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".gatehouse-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(file.Chmod(0o666), file.Close()); err != nil {
		return err
	}
	return os.Link(file.Name(), path)
}
