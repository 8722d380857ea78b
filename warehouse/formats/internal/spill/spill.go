// Package spill sorts records into numbered groups, in a fixed amount of memory.
package spill

import (
	"bufio"
	"fmt"
	"os"
	"slices"
)

// Groups keeps each group's bytes in the order added.
type Groups struct {
	// Memory is how many bytes are held before they move to a temporary file.
	Memory int

	groups  []group
	held    int
	file    *os.File
	written int64
}

type group struct {
	spilled []extent
	held    []byte
}

type extent struct {
	offset int64
	length int
}

// Add appends a record to a group.
func (g *Groups) Add(number int, record []byte) error {
	for len(g.groups) <= number {
		g.groups = append(g.groups, group{})
	}
	g.groups[number].held = append(g.groups[number].held, record...)
	if g.held += len(record); g.held < g.Memory {
		return nil
	}
	if err := g.spill(); err != nil {
		return fmt.Errorf("cannot keep its rows in a temporary file (%w): make room there, or set TMPDIR to another folder", err)
	}
	return nil
}

func (g *Groups) spill() (err error) {
	if g.file == nil {
		if g.file, err = os.CreateTemp("", "gatehouse-rows-"); err != nil {
			return err
		}
		// With no name, it is gone however the process ends.
		if err := os.Remove(g.file.Name()); err != nil {
			return err
		}
	}
	writer := bufio.NewWriterSize(g.file, min(g.held, 1<<20))
	for i := range g.groups {
		if group := &g.groups[i]; len(group.held) > 0 {
			_, _ = writer.Write(group.held) // Flush reports a failure
			group.spilled = append(group.spilled, extent{g.written, len(group.held)})
			g.written, group.held = g.written+int64(len(group.held)), nil
		}
	}
	g.held = 0
	return writer.Flush()
}

// Append appends a group's records to buffer.
func (g *Groups) Append(buffer []byte, number int) ([]byte, error) {
	for _, part := range g.groups[number].spilled {
		start := len(buffer)
		buffer = slices.Grow(buffer, part.length)[:start+part.length]
		if _, err := g.file.ReadAt(buffer[start:], part.offset); err != nil {
			return nil, fmt.Errorf("cannot read its rows back from a temporary file: %w", err)
		}
	}
	return append(buffer, g.groups[number].held...), nil
}

// Close frees the temporary file.
func (g *Groups) Close() error {
	if g.file == nil {
		return nil
	}
	return g.file.Close()
}
