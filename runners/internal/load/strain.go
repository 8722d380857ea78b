package load

import (
	"fmt"
	"runtime"
	"syscall"
	"time"

	"gatehouse/warehouse/result"
)

// strain is how hard the generator itself was pressed.
type strain struct {
	delay time.Duration // how long, on average, something that was due waited for it
	busy  float64       // the share that it used of the processors that it may
}

const (
	pulse      = 5 * time.Millisecond
	timerSlack = time.Millisecond // by which Go's timers are late on an idle machine

	leastDelay = 2 * time.Millisecond
	mostBusy   = 0.9
)

// watchStrain times a goroutine that only sleeps. What holds it up holds up the
// reading of tokens as well, be it the streams or other work on the machine.
func watchStrain() (stop func() strain) {
	start, used := time.Now(), processorTime()
	done, waited := make(chan struct{}), make(chan float64)
	go func() {
		sum := 0.0
		for running := true; running; {
			due := time.Now().Add(pulse)
			select {
			case <-done:
				running = false
			case <-time.After(pulse):
			}
			// What falls due during a hold-up waits for half of it on average.
			held := max(time.Since(due)-timerSlack, 0).Seconds()
			sum += held * held / 2
		}
		waited <- sum
	}()
	return func() strain {
		close(done)
		sum, elapsed := <-waited, time.Since(start).Seconds()
		return strain{
			delay: time.Duration(sum / elapsed * float64(time.Second)),
			busy:  (processorTime() - used).Seconds() / elapsed / float64(runtime.GOMAXPROCS(0)),
		}
	}
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// complaint is empty unless the strain was enough to bend times such as these,
// which are medians in seconds. A reply of one token has a tpot of 0.
func (s strain) complaint(ttft, tpot float64) string {
	const verdict = "the load generator was the bottleneck: it %s; give it more processors, or a machine of its own"
	switch delay := s.delay.Seconds(); {
	case s.busy > mostBusy:
		return fmt.Sprintf(verdict, fmt.Sprintf("used %.0f%% of its processors", 100*min(s.busy, 1)))
	case s.delay > leastDelay && (delay > 0.05*ttft || tpot > 0 && delay > tpot/2):
		return fmt.Sprintf(verdict, "ran "+result.Format(delay, "s")+" late on average")
	}
	return ""
}
