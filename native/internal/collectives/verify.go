package collectives

import (
	"fmt"

	"gatehouse/native/internal/bench"
)

// Data passes through the host in chunks, so that a rank needs little memory there.
const chunkElements = 1 << 18

// Inputs are small whole numbers, which float32 sums exactly in any order. They
// differ by rank, and repeat with a prime period, so that a rank left out or a
// block in the wrong place changes the sum.
const period = 1021

func input(rank, index int) float32 { return float32(index%period + rank + 1) }

func expected(ranks, index int) float32 { return float32(ranks*(index%period) + ranks*(ranks+1)/2) }

func (g *group) fill(buffer Buffer, count int, value func(index int) float32) error {
	chunk := make([]float32, min(count, chunkElements))
	for start := 0; start < count; start += len(chunk) {
		part := chunk[:min(len(chunk), count-start)]
		for i := range part {
			part[i] = value(start + i)
		}
		if err := g.Upload(buffer.at(start), part); err != nil {
			return err
		}
	}
	return nil
}

// load writes fresh inputs, over an output that no correct sum leaves standing.
func (g *group) load(send, receive Buffer, count int) error {
	if err := g.fill(receive, count, func(int) float32 { return -1 }); err != nil {
		return err
	}
	return g.fill(send, count, func(index int) float32 { return input(g.Rank(), index) })
}

// verify makes one untimed all-reduce of fresh inputs, and checks every element
// on every rank. All ranks get the same answer.
func (g *group) verify(send, receive Buffer, count int) error {
	if err := g.load(send, receive, count); err != nil {
		return err
	}
	if err := g.AllReduce(send, receive, count, 1); err != nil {
		return err
	}
	wrong, ranks := 0, g.Ranks()
	chunk := make([]float32, min(count, chunkElements))
	for start := 0; start < count; start += len(chunk) {
		part := chunk[:min(len(chunk), count-start)]
		if err := g.Download(part, receive.at(start)); err != nil {
			return err
		}
		for i, got := range part {
			if got != expected(ranks, start+i) {
				wrong++
			}
		}
	}
	sums, err := g.sum(float32(wrong))
	if err == nil && sums[0] != 0 {
		return fmt.Errorf("%w: %.0f of %d elements are not the sum of the inputs", bench.ErrWrong, sums[0], count*ranks)
	}
	return err
}
