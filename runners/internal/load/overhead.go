package load

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
	"time"

	"gatehouse/internal/display"
)

// overhead is how busy and how late the generator itself was.
type overhead struct {
	delay time.Duration // how long, on average, something that was due waited for it
	busy  float64       // the share that it used of the processors that it may
}

const (
	pulse      = 5 * time.Millisecond
	timerSlack = time.Millisecond // by which Go's timers are late on an idle machine

	leastDelay = 2 * time.Millisecond
	mostBusy   = 0.9
)

// watchOverhead sends a pulse through a pipe, and times its reader. That waits in
// the same queue as the readers of tokens, which a goroutine woken by a timer
// would jump, so what holds them up holds it up: the streams or other work.
func watchOverhead() (stop func() overhead, err error) {
	out, in, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("watch the load generator: %w", err)
	}
	start, used := time.Now(), processorTime()
	waited := make(chan float64)
	go func() {
		defer out.Close()
		sum := 0.0
		for beat := []byte{0}; ; {
			due := time.Now().Add(pulse)
			time.AfterFunc(pulse, func() { _, _ = in.Write([]byte{0}) })
			_, err := out.Read(beat)
			// What falls due during a hold-up waits for half of it on average.
			held := max(time.Since(due)-timerSlack, 0).Seconds()
			sum += held * held / 2
			if err != nil {
				waited <- sum
				return
			}
		}
	}()
	return func() overhead {
		_ = in.Close()
		sum, elapsed := <-waited, time.Since(start).Seconds()
		return overhead{
			delay: time.Duration(sum / elapsed * float64(time.Second)),
			busy:  (processorTime() - used).Seconds() / elapsed / float64(runtime.GOMAXPROCS(0)),
		}
	}, nil
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// warning is empty unless the overhead was enough to bend times such as these,
// which are medians in seconds. A reply of one token has a tpot of 0.
func (s overhead) warning(ttft, tpot float64) string {
	const verdict = "the load generator was the bottleneck: it %s; give it more processors, or a machine of its own"
	switch delay := s.delay.Seconds(); {
	case s.busy > mostBusy:
		return fmt.Sprintf(verdict, fmt.Sprintf("used %.0f%% of its processors", 100*min(s.busy, 1)))
	case s.delay > leastDelay && (delay > 0.05*ttft || tpot > 0 && delay > tpot/2):
		return fmt.Sprintf(verdict, "ran "+display.Value(delay, "s")+" late on average")
	}
	return ""
}
