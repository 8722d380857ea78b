package collectives

// Collective is a pattern of communication. The C side of each transport
// numbers them in the same order.
type Collective int

// The collectives of nccl-tests that gatehouse measures.
const (
	AllReduce Collective = iota
	AllGather
	ReduceScatter
	Broadcast
	Reduce
	AllToAll
	SendReceive
)

// The names are those of nccl-tests, so that its logs and ours read alike.
var collectiveNames = []string{"all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce", "alltoall", "sendrecv"}

func (c Collective) String() string { return collectiveNames[c] }

func (c Collective) sums() bool      { return c == AllReduce || c == ReduceScatter || c == Reduce }
func (c Collective) rooted() bool    { return c == Broadcast || c == Reduce }
func (c Collective) exchanges() bool { return c == AllToAll || c == SendReceive }
func (c Collective) sharesOut() bool { return c == AllGather || c == ReduceScatter || c == AllToAll }

// busFactor is how often each byte crosses a rank's link in the best algorithm.
func (c Collective) busFactor(ranks int) float64 {
	others := float64(ranks-1) / float64(ranks)
	switch {
	case c == AllReduce:
		return 2 * others
	case c.sharesOut():
		return others
	}
	return 1
}

// fit returns the count to call with and the size to report. As in nccl-tests,
// a rank's share is rounded down to 16 bytes.
func (c Collective) fit(bytes int, t Type, ranks int) (count, size int) {
	if !c.sharesOut() {
		return bytes / t.Bytes(), bytes - bytes%t.Bytes()
	}
	share := bytes / ranks / 16 * 16
	return share / t.Bytes(), share * ranks
}

// block is Count elements of output: a copy of one rank's input from an offset,
// or the sum of everyone's.
type block struct{ source, offset int }

const everyone = -1

// output lists the blocks that a rank must receive, in order.
func (c Collective) output(rank, ranks, count int) []block {
	var blocks []block
	switch c {
	case AllReduce:
		blocks = []block{{everyone, 0}}
	case ReduceScatter:
		blocks = []block{{everyone, rank * count}}
	case Reduce:
		if rank == Root {
			blocks = []block{{everyone, 0}}
		}
	case Broadcast:
		blocks = []block{{Root, 0}}
	case SendReceive:
		blocks = []block{{(rank + ranks - 1) % ranks, 0}}
	case AllGather:
		for source := range ranks {
			blocks = append(blocks, block{source, 0})
		}
	case AllToAll:
		for source := range ranks {
			blocks = append(blocks, block{source, rank * count})
		}
	}
	return blocks
}

// inputCount is how many elements each rank puts in.
func (c Collective) inputCount(ranks, count int) int {
	if c == ReduceScatter || c == AllToAll {
		return ranks * count
	}
	return count
}
