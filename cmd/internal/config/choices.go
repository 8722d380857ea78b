package config

import (
	"time"

	"gatehouse/runners"
)

// Choices are the keys that set a built-in suite's grid of cases and its timing.
type Choices struct {
	Models      []string  `yaml:"models"`
	Sizes       []string  `yaml:"sizes"`
	Types       []string  `yaml:"types"`
	Operators   []string  `yaml:"operators"`
	Batches     []Count   `yaml:"batches"`
	Lengths     []Count   `yaml:"lengths"`
	LimitVRAMGB Gibibytes `yaml:"limit_vram_gb"`

	Warmup        Count    `yaml:"warmup"`
	Iterations    Count    `yaml:"iterations"`
	MinIterations Count    `yaml:"min_iterations"`
	MaxTime       Duration `yaml:"max_time"`
}

func (c Choices) runner() runners.Choices {
	return runners.Choices{
		Models: c.Models, Sizes: c.Sizes, Types: c.Types, Operators: c.Operators,
		Batches: numbers[int](c.Batches), Lengths: numbers[int](c.Lengths), LimitVRAMGB: float64(c.LimitVRAMGB),
	}
}

func (c Choices) timing() runners.Timing {
	return runners.Timing{Warmup: int(c.Warmup), Iterations: int(c.Iterations), MinIterations: int(c.MinIterations), MaxTime: time.Duration(c.MaxTime)}
}

// Group are the keys that say which ranks work together, and how.
type Group struct {
	Transport   string   `yaml:"transport"`
	Collectives []string `yaml:"collectives"`
	Ranks       []Count  `yaml:"ranks"`
	Hosts       []string `yaml:"hosts"`
	RemoteShell string   `yaml:"remote_shell"`
	RankTimeout Duration `yaml:"rank_timeout"`
}

func (g Group) runner() runners.Group {
	return runners.Group{Transport: g.Transport, Collectives: g.Collectives, Ranks: numbers[int](g.Ranks),
		Hosts: g.Hosts, RemoteShell: g.RemoteShell, RankTimeout: time.Duration(g.RankTimeout)}
}
