package collectives

// Buffer is an address in a transport's memory, which may be a GPU's.
type Buffer uintptr

const elementBytes = 4

func (b Buffer) at(element int) Buffer { return b + Buffer(element*elementBytes) }

// Transport is one rank's end of a group that sums float32 elements.
type Transport interface {
	Rank() int
	Ranks() int
	Allocate(bytes int) (Buffer, error)
	Free(Buffer)
	Upload(to Buffer, from []float32) error
	Download(to []float32, from Buffer) error
	// AllReduce sums count elements over the ranks, that many times back to
	// back, and returns when the last sum has arrived. It works in place if
	// send and receive are the same.
	AllReduce(send, receive Buffer, count, times int) error
}
