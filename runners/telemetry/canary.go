package telemetry

import (
	"math"
	"sync"
	"time"
)

// The canary's times are compared with those that earlier releases stored, so its work must never change.
// It calls no library, and its loops wait for the multiplier and for memory, which no compiler can alter.
const (
	canaryRounds = 400_000
	canaryWords  = 4 << 20 / 8
	cacheLine    = 64 / 8 // in words
)

const (
	canaryTries = 4
	// canaryBudget cuts the tries short on a slow host.
	canaryBudget = 3 * time.Millisecond
)

var canary struct {
	sync.Mutex
	memory [canaryWords]uint64
}

// timeCanary returns the best of a few tries, which an interruption does not spoil.
func timeCanary() time.Duration {
	canary.Lock()
	defer canary.Unlock()
	sweep(&canary.memory, 1) // so that no try pays for page faults
	best, began := time.Duration(math.MaxInt64), time.Now()
	for try := 0; try < canaryTries && (try < 2 || time.Since(began) < canaryBudget); try++ {
		start := time.Now()
		sweep(&canary.memory, multiply())
		best = min(best, time.Since(start))
	}
	return best
}

// multiply keeps several products under way, so that it feels a neighbour on the core's other thread.
func multiply() uint64 {
	const factor = 6364136223846793005
	a, b, c, d := uint64(3), uint64(5), uint64(7), uint64(11)
	for range canaryRounds {
		a, b, c, d = a*factor+1, b*factor+1, c*factor+1, d*factor+1
	}
	return a ^ b ^ c ^ d
}

// sweep writes to each cache line.
func sweep(memory *[canaryWords]uint64, value uint64) {
	for i := 0; i < len(memory); i += cacheLine {
		memory[i] = value
	}
}
