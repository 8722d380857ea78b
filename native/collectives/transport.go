package collectives

// Buffer is an address in a transport's memory, which may be a GPU's.
type Buffer uintptr

// Root is the rank that broadcasts, and that a reduction ends at.
const Root = 0

// Call is one collective, to be made a number of times back to back.
// Reductions are sums. In a send/receive, each rank sends to the next.
type Call struct {
	Collective    Collective
	Type          Type
	Send, Receive Buffer
	Count         int // elements: of one share, where the buffer is shared out among the ranks
	InPlace       bool
	Times         int
	// Call i uses the buffers (i mod Slots) × Stride bytes further on, so that it
	// does not find them in the cache.
	Slots, Stride int
}

// Transport is one rank's end of a group.
type Transport interface {
	Rank() int
	Ranks() int
	Traits() Traits
	Allocate(bytes int) (Buffer, error)
	Free(Buffer)
	Upload(to Buffer, from []byte) error
	Download(to []byte, from Buffer) error
	// Start may return before the work is done; Wait returns once it is.
	Start(Call) error
	Wait() error
}

// Traits are the ways in which libraries differ.
type Traits struct {
	Library string // the first part of a benchmark's name

	Types   []Type // of the full sweep
	Largest int    // the size at which it ends
	// BatchBytes is how much one sample moves, within 1 to 100 calls. It has to be
	// enough to hide the cost of starting and awaiting the batch.
	BatchBytes, QuickBatchBytes int
	RotateBytes                 int // how much memory a batch's calls are spread over

	Unsummable       []Type
	MostElements     int  // in one call
	ExchangesInPlace bool // has all-to-all and send/receive in place
	ScattersToStart  bool // a reduce-scatter in place ends at the buffer's start, not at the rank's share
}
