package bench

import (
	"fmt"
	"slices"

	"gatehouse/internal/display"
)

// Choices narrow or widen a suite's grid of cases. An empty field leaves the
// suite's own.
type Choices struct {
	Models    []string `yaml:"models" suites:"training inference distributed models frameworks" help:"The models to measure, such as gpt-mini. The suites in Python also take bert and other families, a name in torchvision, or the path of a config.json."`
	Sizes     []string `yaml:"sizes" suites:"operators training inference collectives distributed models compression frameworks" help:"tiny, small, medium or large; for collectives, bytes such as 64M."`
	Types     []string `yaml:"types" suites:"operators training inference collectives distributed models" help:"Number formats, such as fp32 or bf16."`
	Operators []string `yaml:"operators" suites:"operators" help:"Operators, or families of them."`
	Batches   []int    `yaml:"batches" suites:"training inference distributed models compression frameworks" help:"Texts or images in a batch; for distributed, of all ranks together."`
	Lengths   []int    `yaml:"lengths" suites:"training inference distributed models frameworks" help:"Tokens in a training text or a prompt."`

	LimitVRAMGB float64 `yaml:"limit_vram_gb" as:"gibibytes" help:"The GiB of memory that each device is left with."`
	Timing      Timing  `yaml:",inline"`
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
