package collectives

import (
	"bytes"
	"fmt"
	"slices"

	"gatehouse/native/bench"
)

// poison is no valid output in any type: a NaN, −1 or the largest unsigned number.
var poison = []byte{0xff}

// verify makes one untimed call on fresh inputs, and checks every element that
// any rank receives. All ranks get the same answer.
func (g *group) verify(p point, output Buffer, d data) error {
	width := p.Type.Bytes()
	if err := g.fill(output, p.size, poison); err != nil {
		return err
	}
	if err := g.fill(p.Send, p.Collective.inputCount(g.Ranks(), p.Count)*width, d.pattern(g.Rank(), 0)); err != nil {
		return err
	}
	if err := g.perform(p.once(), p.name()); err != nil {
		return err
	}
	var own tally
	for i, b := range p.Collective.output(g.Rank(), g.Ranks(), p.Count) {
		wrong, err := g.mismatches(p.Receive+Buffer(i*p.Count*width), p.Count*width, d.pattern(b.source, b.offset), width)
		if err != nil {
			return err
		}
		own.Amount += wrong
	}
	wrong, err := g.sum(own)
	if err == nil && wrong.Amount != 0 {
		return fmt.Errorf("%w: %d of the elements that the ranks received differ from what their inputs give", bench.ErrWrong, wrong.Amount)
	}
	return err
}

func (g *group) fill(buffer Buffer, size int, pattern []byte) error {
	chunk := tile(pattern, size)
	for start := 0; start < size; start += len(chunk) {
		if err := g.Upload(buffer+Buffer(start), chunk[:min(len(chunk), size-start)]); err != nil {
			return err
		}
	}
	return nil
}

// mismatches counts the elements of a buffer that do not follow a pattern.
func (g *group) mismatches(buffer Buffer, size int, pattern []byte, width int) (wrong int64, err error) {
	want := tile(pattern, size)
	g.chunk = slices.Grow(g.chunk, len(want))
	for start := 0; start < size; start += len(want) {
		got := g.chunk[:min(len(want), size-start)]
		if err := g.Download(got, buffer+Buffer(start)); err != nil {
			return 0, err
		}
		if bytes.HasPrefix(want, got) {
			continue
		}
		for i := 0; i < len(got); i += width {
			if !bytes.Equal(got[i:i+width], want[i:i+width]) {
				wrong++
			}
		}
	}
	return wrong, nil
}
