package bench

import (
	"fmt"
	"slices"

	"gatehouse/internal/display"
)

// Choices narrow or widen a suite's grid of cases. An empty field leaves the
// suite's own.
type Choices struct {
	Models, Sizes, Types, Operators []string
	Batches, Lengths                []int
	LimitVRAMGB                     float64 // the most that tensors may hold, in GiB
	Timing                          Timing
}

// The sizes that every model and operator comes in.
const (
	Tiny   = "tiny"
	Small  = "small"
	Medium = "medium"
	Large  = "large"
)

// Sizes lists them in order.
func Sizes() []string { return []string{Tiny, Small, Medium, Large} }

// Chosen returns the user's choice, each value once, or the suite's own if there is none.
func Chosen[T comparable](choice []T, own ...T) []T {
	if len(choice) == 0 {
		return own
	}
	var distinct []T
	for _, value := range choice {
		if !slices.Contains(distinct, value) {
			distinct = append(distinct, value)
		}
	}
	return distinct
}

// Among returns an error if a setting names something that is not known.
func Among(setting string, choice []string, known ...string) error {
	for _, name := range choice {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s has %q: %s", setting, name, display.Hint(name, known))
		}
	}
	return nil
}
