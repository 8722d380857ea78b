package steplog

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	// Newer versions put the numbers in quotes.
	dictEntry   = regexp.MustCompile(`'([\w/@.-]+)': '?(nan|-?inf|-?\d[\d.]*(?:e[-+]?\d+)?)'?[,}]`)
	progressBar = regexp.MustCompile(`(?:^|[]Z])\s*\d+%\|[^|]*\| *(\d+)/(\d+) \[[\d:]+<[\d:?]+, *([\d.]+)(it/s|s/it)`)
)

// TrainerEntry returns the numbers in a dictionary that Hugging Face's Trainer
// printed, such as {'loss': 1.2, 'epoch': 0.5}, or nil.
func TrainerEntry(line string) map[string]float64 {
	start := strings.Index(line, "{'")
	if start < 0 || strings.LastIndexByte(line, '}') < start || !strings.Contains(line, "'epoch': ") && !strings.Contains(line, "_runtime': ") {
		return nil
	}
	entry := map[string]float64{}
	for _, match := range dictEntry.FindAllStringSubmatch(line[start:], 256) {
		if value, err := strconv.ParseFloat(match[2], 64); err == nil {
			entry[match[1]] = value
		}
	}
	return entry
}

// parseTrainer reads the line that Hugging Face's Trainer prints every logging_steps. It has no step number.
func parseTrainer(line string) (Step, bool) {
	entry := TrainerEntry(line)
	loss, ok := entry["loss"]
	if !ok {
		return Step{}, false
	}
	return Step{Number: int(entry["step"]), Figures: map[string]float64{Loss: loss}}, true
}

// ProgressBar reads the Trainer's bar. Its time is smoothed over recent steps. Bars with a
// label count something else, such as the shards of a checkpoint.
func ProgressBar(line string) (Step, bool) {
	if !strings.Contains(line, "%|") {
		return Step{}, false
	}
	match := progressBar.FindStringSubmatch(line)
	if match == nil {
		return Step{}, false
	}
	figure, err := strconv.ParseFloat(match[3], 64)
	if err != nil || figure == 0 {
		return Step{}, false
	}
	if match[4] == "it/s" {
		figure = 1 / figure
	}
	return Step{whole(match[1]), whole(match[2]), map[string]float64{Seconds: figure}}, true
}
