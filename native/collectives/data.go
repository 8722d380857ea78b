package collectives

import (
	"math/rand/v2"
	"slices"
)

// period is the number of elements after which inputs repeat. It is prime, so
// that a block in the wrong place does not line up.
const period = 1021

// data makes inputs that look random and differ by rank, yet are whole numbers
// so small that the type sums them exactly in any order.
type data struct {
	elementType Type
	inputs      [][]int // one period for each rank
}

func newData(elementType Type, ranks int) data {
	limit := elementType.exactUpTo()
	// Where even ones would add up to too much, the ranks take turns.
	largest, turns := max(limit/ranks, 1), (ranks+limit-1)/limit
	d := data{elementType, make([][]int, ranks)}
	for rank := range ranks {
		random := rand.New(rand.NewPCG(uint64(rank), period))
		d.inputs[rank] = make([]int, period)
		for i := range period {
			if (rank+i)%turns == 0 {
				d.inputs[rank][i] = random.IntN(largest + 1)
			}
		}
	}
	return d
}

// pattern encodes one period of a rank's input, or of the sum of everyone's,
// starting at an offset.
func (d data) pattern(source, offset int) []byte {
	terms := d.inputs
	if source != everyone {
		terms = terms[source : source+1]
	}
	var encoded []byte
	for i := range period {
		var sum int
		for _, input := range terms {
			sum += input[(offset+i)%period]
		}
		encoded = d.elementType.appendWhole(encoded, sum)
	}
	return encoded
}

// chunkBytes bounds the host's memory that a rank needs for any size.
const chunkBytes = 1 << 20

// tile repeats a pattern a whole number of times, to cover that many bytes or a chunk.
func tile(pattern []byte, bytes int) []byte {
	return slices.Repeat(pattern, min(bytes, chunkBytes)/len(pattern)+1)
}
