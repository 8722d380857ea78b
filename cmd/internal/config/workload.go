package config

import (
	"time"

	"gatehouse/runners"
)

// Workload are the keys of the suites that run in Python.
type Workload struct {
	Modes        []string `yaml:"modes"`
	LearningRate Amount   `yaml:"learning_rate"`
	BucketMB     Amount   `yaml:"bucket_mb"`
	Rendezvous   string   `yaml:"rendezvous"`

	SlowRank        *Rank    `yaml:"slow_rank"`
	SlowBy          Duration `yaml:"slow_by"`
	KillRank        *Rank    `yaml:"kill_rank"`
	KillAtStep      Count    `yaml:"kill_at_step"`
	CheckpointEvery Count    `yaml:"checkpoint_every"`
	CheckpointDir   string   `yaml:"checkpoint_dir"`

	ImageSizes []Count  `yaml:"image_sizes"`
	Phases     []string `yaml:"phases"`
	Executions []string `yaml:"executions"`
	Threads    Count    `yaml:"threads"`

	Methods    []string  `yaml:"methods"`
	Bits       []Count   `yaml:"bits"`
	Sparsities []Percent `yaml:"sparsities"`

	Frameworks   []string          `yaml:"frameworks"`
	Pythons      map[string]string `yaml:"pythons"`
	Scenarios    []string          `yaml:"scenarios"`
	LatencyBound Duration          `yaml:"latency_bound"`
	MinDuration  Duration          `yaml:"min_duration"`
}

func (w Workload) runner() runners.Workload {
	return runners.Workload{Modes: words(w.Modes), LearningRate: float64(w.LearningRate), BucketMB: float64(w.BucketMB), Rendezvous: w.Rendezvous,
		SlowRank: (*int)(w.SlowRank), SlowBy: time.Duration(w.SlowBy), KillRank: (*int)(w.KillRank), KillAtStep: int(w.KillAtStep),
		CheckpointEvery: int(w.CheckpointEvery), CheckpointDir: w.CheckpointDir,
		ImageSizes: numbers[int](w.ImageSizes), Phases: words(w.Phases), Executions: words(w.Executions), Threads: int(w.Threads),
		Methods: words(w.Methods), Bits: numbers[int](w.Bits), Sparsities: numbers[float64](w.Sparsities),
		Frameworks: words(w.Frameworks), Pythons: w.Pythons, Scenarios: words(w.Scenarios),
		LatencyBound: time.Duration(w.LatencyBound), MinDuration: time.Duration(w.MinDuration)}
}

func words(written []string) (plain []string) {
	for _, text := range written {
		plain = append(plain, word([]byte(text)))
	}
	return plain
}
