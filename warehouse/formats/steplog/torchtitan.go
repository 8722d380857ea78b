package steplog

import (
	"regexp"
	"strings"
)

var (
	titanStep  = regexp.MustCompile(`(validate )?step: *(\d+) +loss:`)
	titanField = regexp.MustCompile(`\b(loss|memory|tps|wps|tflops|mfu): *(-?nan|-?inf|-?[\d,.]+)`)
	// "wps" is the name that tps had at first.
	titanFields = map[string]string{"loss": Loss, "memory": MemoryGiB, "tps": TokensPerGPU, "wps": TokensPerGPU, "tflops": TFLOPsPerGPU, "mfu": MFU}
)

// Torchtitan reads a line of torchtitan, which gives rates but no time.
func Torchtitan(line string) (Step, bool) {
	// mfu follows the rates, so a line that has it was not cut within them.
	if !strings.Contains(line, "mfu:") {
		return Step{}, false
	}
	match := titanStep.FindStringSubmatch(line)
	if match == nil || match[1] != "" {
		return Step{}, false
	}
	step := Step{Number: whole(match[2]), Figures: map[string]float64{}}
	for _, field := range titanField.FindAllStringSubmatch(line, 16) {
		step.set(titanFields[field[1]], field[2])
	}
	_, rated := step.Figures[TokensPerGPU]
	return step, rated
}
