package runners

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gatehouse/internal/display"
	"gatehouse/runners/internal/load"
	"gatehouse/warehouse/result"
)

// servingPlan is the serving suite's settings, with its cell's parameters and the defaults filled in.
type servingPlan struct {
	Server
	levels  []load.Level
	scoring load.Scoring
}

const (
	servingRevision = "1"

	quickInputTokens, quickOutputTokens = 32, 16

	mostRequests, mostTokens = 1_000_000, 2_000_000
	leastRate, mostRate      = 0.001, 100_000
)

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (t servingEngine) plan() (servingPlan, error) {
	plan, asked := servingPlan{Server: t.Serving.Server}, t.Serving.Load
	plan.Command = strings.TrimSpace(plan.Command)
	if t.Quick {
		asked.InputTokens = min(cmp.Or(asked.InputTokens, quickInputTokens), quickInputTokens)
		asked.OutputTokens = min(cmp.Or(asked.OutputTokens, quickOutputTokens), quickOutputTokens)
		asked.Requests = 0
	}
	if err := cmp.Or(t.takeCell(&asked, &plan.GPUs), t.checkServer(plan.Server), asked.check()); err != nil {
		return plan, err
	}
	shape := load.Shape{Model: plan.Model, Chat: asked.Chat, TokenIDs: asked.TokenIDs, AllowEOS: asked.IgnoreEOS != nil && !*asked.IgnoreEOS,
		InputTokens: cmp.Or(asked.InputTokens, 512), OutputTokens: cmp.Or(asked.OutputTokens, 128), StallTimeout: cmp.Or(asked.StallTimeout, time.Minute)}
	if strings.TrimSpace(asked.Body) != "" && json.Unmarshal([]byte(asked.Body), &shape.Extra) != nil {
		return plan, errors.New(`load.body is not a JSON object: write it like {temperature: 0.7}`)
	}
	for _, own := range []string{"model", "prompt", "messages", "n", "stream", "ignore_eos"} {
		if shape.Extra[own] != nil {
			return plan, fmt.Errorf("load.body sets %q, which is the load generator's own: leave it out", own)
		}
	}
	plan.levels = asked.levels(shape, t.Quick)
	plan.scoring = load.Scoring{Judge: asked.Judge, Goodput: asked.Goodput}
	return plan, nil
}

// takeCell lets the parameters of a grid's cell stand for the settings of the same names.
func (t servingEngine) takeCell(l *Load, gpus *int) (err error) {
	whole := func(name string, into *int) {
		if written, given := t.Params[name]; given {
			if *into, _ = strconv.Atoi(written); *into < 1 {
				err = fmt.Errorf("the parameter %s is %q: give a whole number from 1 up", name, written)
			}
		}
	}
	whole("tensor_parallel", gpus)
	whole("gpus", gpus)
	whole("requests", &l.Requests)
	whole("input_tokens", &l.InputTokens)
	whole("output_tokens", &l.OutputTokens)

	var streams int
	if len(l.Concurrency)+len(l.Rates) == 0 && t.Params["rate"] == "" {
		whole("batch", &streams)
	}
	whole("concurrency", &streams)
	if streams > 0 {
		l.Concurrency, l.Rates = []int{streams}, nil
	}
	if written, given := t.Params["rate"]; given {
		rate, bad := strconv.ParseFloat(written, 64)
		if bad != nil || streams > 0 {
			return fmt.Errorf("the parameter rate is %q: give requests a second, in a cell without a concurrency", written)
		}
		l.Concurrency, l.Rates = nil, []float64{rate}
	}
	return err
}

func (t servingEngine) checkServer(s Server) error {
	switch {
	case s.Command == "" && s.URL == "":
		return errors.New("it has no server: give server.command to start one, or server.url for one that is running (see examples/suites/llama-cpp.yaml)")
	case s.Command == "" && s.Stop != "":
		return errors.New("server.stop applies to a server that server.command starts: leave it out")
	case s.Command == "" && t.P2P != nil:
		return errors.New("p2p cannot be switched in a server that is running: give server.command")
	case s.APIKeyEnv != "" && !variableName.MatchString(s.APIKeyEnv):
		return errors.New("server.api_key_env takes the name of a variable, such as OPENAI_API_KEY, without a $ and never the key itself")
	case s.Ready != "" && !strings.HasPrefix(s.Ready, "/"):
		return fmt.Errorf("server.ready is %q: give a path, such as /health", s.Ready)
	case s.StartTimeout < 0:
		return errors.New("server.start_timeout is negative")
	case t.Device != "" && t.Device != "cpu" && t.Device != "cuda":
		return fmt.Errorf("device is %q: the server chooses its own, so set CUDA_VISIBLE_DEVICES in env", t.Device)
	case len(t.Choices.Models)+len(t.Choices.Batches)+len(t.Choices.Lengths)+len(t.Choices.Sizes)+len(t.Choices.Types)+len(t.Group.Ranks) > 0:
		return errors.New("keys such as models, batches and lengths do not apply to serving: use server.model, load.concurrency and load.input_tokens")
	case s.URL != "":
		_, err := t.serverURL(s.URL, 1)
		return err
	}
	return nil
}

var endpointSuffix = regexp.MustCompile(`(/v1(/chat/completions|/completions)?)?/*$`)

// serverURL takes the address as people have it: with or without a scheme, /v1 or an endpoint.
func (t servingEngine) serverURL(written string, freePort int) (*url.URL, error) {
	var unset error
	expanded := os.Expand(strings.TrimSpace(written), func(name string) string {
		if name == "PORT" && strings.TrimSpace(t.Serving.Server.Command) != "" {
			return strconv.Itoa(freePort)
		}
		if t.variable(name) == "" {
			unset = fmt.Errorf("server.url uses $%s, which is not set", name)
		}
		return t.variable(name)
	})
	if !strings.Contains(expanded, "://") {
		expanded = "http://" + expanded
	}
	address, err := url.Parse(expanded)
	switch {
	case unset != nil:
		return nil, unset
	case err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https":
		return nil, errors.New("server.url is not an address such as http://127.0.0.1:8000")
	case address.User != nil || address.RawQuery != "" || address.Fragment != "":
		return nil, errors.New("server.url has a user, a query or a fragment: leave it out, and give a key through server.api_key_env")
	}
	address.Path = endpointSuffix.ReplaceAllString(address.Path, "")
	return address, nil
}

func (l Load) check() error {
	switch {
	case slices.ContainsFunc(l.Concurrency, func(n int) bool { return n < 1 || n > load.MostStreams }):
		return fmt.Errorf("load.concurrency takes numbers from 1 to %d", load.MostStreams)
	case slices.ContainsFunc(l.Rates, func(rate float64) bool { return !(rate >= leastRate && rate <= mostRate) }):
		return fmt.Errorf("load.rate takes numbers from %g to %d; to send all at once, use load.concurrency", leastRate, mostRate)
	case l.Requests < 0 || l.Requests > mostRequests:
		return fmt.Errorf("load.requests takes a number from 1 to %d", mostRequests)
	case min(l.InputTokens, l.OutputTokens) < 0 || max(l.InputTokens, l.OutputTokens) > mostTokens:
		return fmt.Errorf("load.input_tokens and load.output_tokens take numbers from 1 to %d", mostTokens)
	case !(l.MaxErrors >= 0 && l.MaxErrors <= 100):
		return errors.New("load.max_errors takes a percentage up to 100%")
	case min(l.StallTimeout, l.Goodput.TTFT, l.Goodput.TPOT, l.Goodput.Latency) < 0:
		return errors.New("load has a negative length of time")
	case l.Chat && l.TokenIDs:
		return errors.New("the chat endpoint takes no token ids: leave out load.chat or load.token_ids")
	}
	for _, metric := range l.Judge {
		if !slices.Contains(load.Metrics(), metric) {
			return fmt.Errorf("load.judge has no metric %q: %s", metric, display.Hint(metric, load.Metrics()))
		}
	}
	return nil
}

func (l Load) levels(shape load.Shape, quick bool) (levels []load.Level) {
	if len(l.Concurrency)+len(l.Rates) == 0 {
		l.Concurrency = []int{1, 10, 50, 100}
	}
	least, rounds, seconds := 32, 8, 60.0
	if quick {
		least, rounds, seconds = 4, 2, 1
	}
	for _, streams := range slices.Compact(slices.Sorted(slices.Values(l.Concurrency))) {
		requests := max(cmp.Or(l.Requests, max(least, rounds*streams)), streams)
		levels = append(levels, load.Level{Shape: shape, MaxErrors: l.MaxErrors, Concurrency: streams, Requests: requests})
	}
	for _, rate := range slices.Compact(slices.Sorted(slices.Values(l.Rates))) {
		requests := cmp.Or(l.Requests, min(max(least, int(math.Ceil(seconds*rate))), mostRequests))
		levels = append(levels, load.Level{Shape: shape, MaxErrors: l.MaxErrors, Rate: rate, Requests: requests})
	}
	return levels
}

// seriesOf names a level by its settings alone, so that the name is known even if the server never starts.
func (t servingEngine) seriesOf(level load.Level) result.Series {
	params := result.Params{"requests": strconv.Itoa(level.Requests), "rev": servingRevision,
		"input_tokens": strconv.Itoa(level.InputTokens), "output_tokens": strconv.Itoa(level.OutputTokens)}
	if level.Rate > 0 {
		params["rate"] = strconv.FormatFloat(level.Rate, 'f', -1, 64)
	} else {
		params["concurrency"] = strconv.Itoa(level.Concurrency)
	}
	if level.Chat {
		params["endpoint"] = "chat"
	}
	for name := range params {
		params[name] = cmp.Or(t.Params[name], params[name]) // as the cell spells it
	}
	return result.Series{Benchmark: strings.TrimSuffix(servingSuite+"/"+t.Serving.Server.Model, "/"), Params: params}
}

func (t servingEngine) wants(level load.Level) bool {
	own := t.seriesOf(level)
	return t.Only == nil || slices.ContainsFunc(t.Only, func(series result.Series) bool {
		params := result.Params{}
		maps.Copy(params, t.Params)
		maps.Copy(params, series.Params)
		return series.Benchmark == own.Benchmark && params.Includes(own.Params)
	})
}
