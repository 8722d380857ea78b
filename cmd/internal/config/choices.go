package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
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

	Warmup     Count    `yaml:"warmup"`
	Iterations Count    `yaml:"iterations"`
	MinSamples Count    `yaml:"min_samples"`
	MaxTime    Duration `yaml:"max_time"`
}

func (c Choices) runner() runners.Choices {
	return runners.Choices{
		Models: c.Models, Sizes: c.Sizes, Types: c.Types, Operators: c.Operators,
		Batches: numbers(c.Batches), Lengths: numbers(c.Lengths), LimitVRAMGB: float64(c.LimitVRAMGB),
		Timing: runners.Timing{Warmup: int(c.Warmup), Iterations: int(c.Iterations), MinSamples: int(c.MinSamples), MaxTime: time.Duration(c.MaxTime)},
	}
}

// Group are the keys of the collectives suite.
type Group struct {
	Transport   string   `yaml:"transport"`
	Collectives []string `yaml:"collectives"`
	Ranks       []Count  `yaml:"ranks"`
	Hosts       []string `yaml:"hosts"`
	RemoteShell string   `yaml:"remote_shell"`
	RankTimeout Duration `yaml:"rank_timeout"`
}

func (g Group) runner() runners.Group {
	return runners.Group{Transport: g.Transport, Collectives: g.Collectives, Ranks: numbers(g.Ranks),
		Hosts: g.Hosts, RemoteShell: g.RemoteShell, RankTimeout: time.Duration(g.RankTimeout)}
}

func numbers(counts []Count) (plain []int) {
	for _, count := range counts {
		plain = append(plain, int(count))
	}
	return plain
}

// Gibibytes is an amount of memory, written as a bare number.
type Gibibytes float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (g *Gibibytes) UnmarshalText(text []byte) error {
	value, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	if err != nil || !(value > 0) || math.IsInf(value, 0) {
		return fmt.Errorf("%q is not a number of GiB above 0: write it like 24 or 0.5", text)
	}
	*g = Gibibytes(value)
	return nil
}
