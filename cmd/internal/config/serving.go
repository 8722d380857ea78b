package config

import (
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
	return runners.Serving{
		Server: runners.Server{Command: server.Command, Stop: server.Stop, URL: server.URL, Model: server.Model, APIKeyEnv: server.APIKeyEnv,
			Ready: server.Ready, StartTimeout: time.Duration(server.StartTimeout), Needs: server.Needs, GPUs: int(server.GPUs)},
		Load: runners.Load{Concurrency: numbers[int](load.Concurrency), Rates: numbers[float64](load.Rate), Requests: int(load.Requests),
			InputTokens: int(load.InputTokens), OutputTokens: int(load.OutputTokens),
			Chat: load.Chat, TokenIDs: load.TokenIDs, AllowEOS: load.IgnoreEOS != nil && !*load.IgnoreEOS, Body: string(load.Body),
			GoodTTFT: time.Duration(load.Goodput.TTFT), GoodTPOT: time.Duration(load.Goodput.TPOT), GoodLatency: time.Duration(load.Goodput.Latency),
			StallTimeout: time.Duration(load.StallTimeout), MaxErrors: float64(load.MaxErrors), Judge: load.Judge},
	}
}
