package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"gatehouse/runners"
)

// Serving are the keys of the serving suite.
type Serving struct {
	Server Server `yaml:"server"`
	Load   Load   `yaml:"load"`
}

// Server says how the server is reached.
type Server struct {
	Command      string   `yaml:"command"`
	Stop         string   `yaml:"stop"`
	URL          string   `yaml:"url"`
	Model        string   `yaml:"model"`
	APIKeyEnv    string   `yaml:"api_key_env"`
	Ready        string   `yaml:"ready"`
	StartTimeout Duration `yaml:"start_timeout"`
	Needs        []string `yaml:"needs"`
	GPUs         Count    `yaml:"gpus"`
}

// Load says what is sent to the server.
type Load struct {
	Concurrency  []Count       `yaml:"concurrency"`
	Rate         []RequestRate `yaml:"rate"`
	Requests     Count         `yaml:"requests"`
	InputTokens  Count         `yaml:"input_tokens"`
	OutputTokens Count         `yaml:"output_tokens"`
	Chat         bool          `yaml:"chat"`
	TokenIDs     bool          `yaml:"token_ids"`
	IgnoreEOS    *bool         `yaml:"ignore_eos"`
	Body         Body          `yaml:"body"`
	Goodput      Goodput       `yaml:"goodput"`
	StallTimeout Duration      `yaml:"stall_timeout"`
	MaxErrors    Tolerance     `yaml:"max_errors"`
	Judge        []string      `yaml:"judge"`
}

// Goodput holds the limits within which a request counts as good.
type Goodput struct {
	TTFT    Duration `yaml:"ttft"`
	TPOT    Duration `yaml:"tpot"`
	Latency Duration `yaml:"latency"`
}

func (s Serving) runner() runners.Serving {
	server, load := s.Server, s.Load
	var rates []float64
	for _, rate := range load.Rate {
		rates = append(rates, float64(rate))
	}
	return runners.Serving{
		Server: runners.Server{Command: server.Command, Stop: server.Stop, URL: server.URL, Model: server.Model, APIKeyEnv: server.APIKeyEnv,
			Ready: server.Ready, StartTimeout: time.Duration(server.StartTimeout), Needs: server.Needs, GPUs: int(server.GPUs)},
		Load: runners.Load{Concurrency: numbers(load.Concurrency), Rates: rates, Requests: int(load.Requests),
			InputTokens: int(load.InputTokens), OutputTokens: int(load.OutputTokens),
			Chat: load.Chat, TokenIDs: load.TokenIDs, AllowEOS: load.IgnoreEOS != nil && !*load.IgnoreEOS, Body: string(load.Body),
			GoodTTFT: time.Duration(load.Goodput.TTFT), GoodTPOT: time.Duration(load.Goodput.TPOT), GoodLatency: time.Duration(load.Goodput.Latency),
			StallTimeout: time.Duration(load.StallTimeout), MaxErrors: float64(load.MaxErrors), Judge: load.Judge},
	}
}

type (
	// RequestRate is in requests a second, written "2.5" or "2.5/s".
	RequestRate float64
	// Tolerance is a share of the requests, written "0" or like "1%".
	Tolerance float64
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *RequestRate) UnmarshalText(text []byte) error {
	value, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(word(text), "/s")), 64)
	if err != nil || !(value > 0) || math.IsInf(value, 0) {
		return fmt.Errorf("%q is not a number of requests a second above 0: write it like 20 or 0.5", text)
	}
	*r = RequestRate(value)
	return nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Tolerance) UnmarshalText(text []byte) error {
	// A bare number could be a count, a fraction or a percentage.
	number, signed := strings.CutSuffix(word(text), "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(value >= 0 && value <= 100) || value > 0 && !signed {
		return fmt.Errorf("%q is not a share of the requests: write it like 1%%", text)
	}
	*t = Tolerance(value)
	return nil
}
