package collectives

import (
	"encoding/binary"
	"fmt"
	"time"

	"gatehouse/native/bench"
)

// group is the ranks as a whole. Every rank calls its methods in the same order.
type group struct {
	Transport
	advance func(doing string)
	scratch Buffer
	chunk   []byte // through which data passes to and from the transport
	clock   func() time.Duration
	// elapsed is rank 0's clock at the last timing. Decisions go by it, since
	// ranks that went by their own clocks would part ways and hang.
	elapsed time.Duration
}

// tally is what the ranks add up among themselves. It holds whole numbers, so
// that all get the same sums to the last bit and make the same decisions.
type tally struct{ Ranks, Amount, Clock int64 }

var tallyBytes = binary.Size(tally{})

func newGroup(transport Transport, advance func(string)) (*group, error) {
	scratch, err := transport.Allocate(tallyBytes)
	return &group{Transport: transport, advance: advance, scratch: scratch, clock: bench.Stopwatch()}, err
}

// perform makes a call and waits for it.
func (g *group) perform(call Call, name string) error {
	g.advance(name)
	err := g.Start(call)
	if err == nil {
		g.advance(name)
		err = g.Wait()
	}
	if err != nil {
		return fmt.Errorf("rank %d, in %s: %w", g.Rank(), name, err)
	}
	g.advance("the work after " + name)
	return nil
}

func (g *group) barrier() error {
	return g.perform(Call{Collective: AllReduce, Type: Int64, Send: g.scratch, Receive: g.scratch, InPlace: true,
		Count: tallyBytes / Int64.Bytes(), Times: 1, Slots: 1}, "a barrier")
}

func (g *group) sum(own tally) (total tally, err error) {
	own.Ranks = 1
	message, err := binary.Append(nil, binary.NativeEndian, own)
	if err != nil {
		return total, err
	}
	if err := g.Upload(g.scratch, message); err != nil {
		return total, err
	}
	if err := g.barrier(); err != nil {
		return total, err
	}
	if err := g.Download(message, g.scratch); err != nil {
		return total, err
	}
	if _, err = binary.Decode(message, binary.NativeEndian, &total); err == nil && total.Ranks != int64(g.Ranks()) {
		err = fmt.Errorf("%w: %d ranks each added 1 and got %d", bench.ErrWrong, g.Ranks(), total.Ranks)
	}
	return total, err
}

// place gives a call its buffers. In place, it uses only the second.
func (g *group) place(call *Call, first, second Buffer) {
	call.Send, call.Receive = first, second
	if !call.InPlace {
		return
	}
	call.Send = second
	ownShare := Buffer(g.Rank() * call.Count * call.Type.Bytes())
	switch {
	case call.Collective == AllGather:
		call.Send += ownShare
	case call.Collective == ReduceScatter && !g.Traits().ScattersToStart:
		call.Receive += ownShare
	}
}

func (c Call) once() Call {
	c.Times = 1
	return c
}

func (c Call) name() string { return fmt.Sprintf("%s of %d × %s", c.Collective, c.Count, c.Type) }

// time returns the seconds that one call takes, as nccl-tests defines them: an
// untimed call, a barrier, calls back to back, one wait, the mean over the ranks.
func (g *group) time(call Call) (float64, error) {
	name := call.name()
	if err := g.perform(call.once(), name); err != nil {
		return 0, err
	}
	if err := g.barrier(); err != nil {
		return 0, err
	}
	start := time.Now()
	if err := g.perform(call, name); err != nil {
		return 0, err
	}
	own := tally{Amount: int64(time.Since(start))}

	if g.Rank() == 0 {
		own.Clock = int64(g.clock())
	}
	total, err := g.sum(own)
	g.elapsed = time.Duration(total.Clock)
	return time.Duration(total.Amount).Seconds() / float64(g.Ranks()*call.Times), err
}

// allocate succeeds on every rank or on none.
func (g *group) allocate(bytes int) (Buffer, error) {
	buffer, refusal := g.Allocate(bytes)
	var own tally
	if refusal != nil {
		own.Amount = 1
	}
	refused, err := g.sum(own)
	if err == nil && refused.Amount == 0 {
		return buffer, nil
	}
	if refusal == nil {
		g.Free(buffer)
	}
	if err != nil {
		return 0, err
	}
	return 0, fmt.Errorf("%w: %d of %d ranks could not allocate %d bytes", bench.ErrOutOfMemory, refused.Amount, g.Ranks(), bytes)
}
