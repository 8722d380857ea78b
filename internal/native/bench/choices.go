package bench

// Choices narrow or widen a suite's grid of cases. An empty field leaves the
// suite's own.
type Choices struct {
	Models, Sizes, Types, Operators []string
	Batches, Lengths                []int
	LimitVRAMGB                     float64 // the most that tensors may hold, in GiB
	Timing                          Timing
}
