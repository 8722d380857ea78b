package collectives

import (
	"fmt"
	"time"

	"gatehouse/native/internal/bench"
)

// group is the ranks as a whole. Every rank calls its methods in the same order.
type group struct {
	Transport
	scratch Buffer
	clock   func() time.Duration
	// elapsed is rank 0's clock at the last timing. Decisions go by it, since
	// ranks that went by their own clocks would part ways and hang.
	elapsed time.Duration
}

const scratchElements = 4

func newGroup(transport Transport) (*group, error) {
	scratch, err := transport.Allocate(scratchElements * elementBytes)
	return &group{Transport: transport, scratch: scratch, clock: bench.Stopwatch()}, err
}

// sum adds up a few numbers over the ranks, and is thereby a barrier.
func (g *group) sum(numbers ...float32) ([]float32, error) {
	message := make([]float32, scratchElements)
	const headCount = scratchElements - 1
	copy(message[:headCount], numbers)
	message[headCount] = 1
	if err := g.Upload(g.scratch, message); err != nil {
		return nil, err
	}
	if err := g.AllReduce(g.scratch, g.scratch, len(message), 1); err != nil {
		return nil, err
	}
	if err := g.Download(message, g.scratch); err != nil {
		return nil, err
	}
	if message[headCount] != float32(g.Ranks()) {
		return nil, fmt.Errorf("%w: %d ranks each added 1 and got %g", bench.ErrWrong, g.Ranks(), message[headCount])
	}
	return message, nil
}

// time returns the seconds that one all-reduce takes, as nccl-tests defines
// them: an untimed call, a barrier, calls back to back, the mean over the ranks.
func (g *group) time(send, receive Buffer, count, times int) (float64, error) {
	if err := g.AllReduce(send, receive, count, 1); err != nil {
		return 0, err
	}
	if _, err := g.sum(); err != nil {
		return 0, err
	}
	start := time.Now()
	if err := g.AllReduce(send, receive, count, times); err != nil {
		return 0, err
	}
	seconds := time.Since(start).Seconds() / float64(times)

	var leaderClock float32
	if g.Rank() == 0 {
		leaderClock = float32(g.clock())
	}
	sums, err := g.sum(float32(seconds), leaderClock)
	if err != nil {
		return 0, err
	}
	g.elapsed = time.Duration(sums[1])
	return float64(sums[0]) / float64(g.Ranks()), nil
}

// allocate succeeds on every rank or on none.
func (g *group) allocate(bytes int) (Buffer, error) {
	buffer, refusal := g.Allocate(bytes)
	var refused float32
	if refusal != nil {
		refused = 1
	}
	sums, err := g.sum(refused)
	if err == nil && sums[0] == 0 {
		return buffer, nil
	}
	if refusal == nil {
		g.Free(buffer)
	}
	if err != nil {
		return 0, err
	}
	return 0, fmt.Errorf("%w: %g of %d ranks could not allocate %d bytes", bench.ErrOutOfMemory, sums[0], g.Ranks(), bytes)
}
