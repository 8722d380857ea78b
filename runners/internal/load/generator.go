package load

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Level is one intensity of load. Either Concurrency or Rate is set.
type Level struct {
	Shape
	Concurrency int     // requests kept open
	Rate        float64 // Poisson arrivals a second
	Requests    int
	MaxErrors   float64 // the percent of Requests that may fail
}

// Trial is what became of a level's requests.
type Trial struct {
	From, To time.Time
	replies  []reply
	overhead overhead
}

// The warm-up opens the connections and lets the server meet the batch size, which takes few tokens.
const warmupTokens, warmupStreams = 16, 8

// Run warms the server up and then measures it. If ctx ends first, the trial is of no use.
func (c *Client) Run(ctx context.Context, level Level) Trial {
	warmup := level
	warmup.Rate = 0
	if level.Rate > 0 {
		warmup.Concurrency = min(warmupStreams, level.Requests)
	}
	warmup.Requests, warmup.OutputTokens = warmup.Concurrency, min(level.OutputTokens, warmupTokens)
	if trial := c.try(ctx, warmup); !slices.ContainsFunc(trial.replies, func(r reply) bool { return r.err == nil }) {
		return trial
	}
	return c.try(ctx, level)
}

func (c *Client) try(ctx context.Context, level Level) Trial {
	var (
		trial   Trial
		mutex   sync.Mutex
		stalls  atomic.Int64
		streams sync.WaitGroup
	)
	send := func() {
		r := c.send(ctx, level.Shape)
		if errors.Is(r.err, errStalled) {
			stalls.Add(1)
		}
		mutex.Lock()
		defer mutex.Unlock()
		trial.replies = append(trial.replies, r)
	}
	// Once stalls have failed the level, each further request would only cost another wait.
	worthSending := func() bool { return ctx.Err() == nil && level.tolerates(int(stalls.Load())) }

	stopWatching, err := watchOverhead()
	trial.From = time.Now()
	if err != nil {
		return Trial{From: trial.From, To: trial.From, replies: []reply{{err: err}}}
	}
	var late time.Duration
	if level.Rate > 0 {
		// No arrival waits for a reply, or a slow server would be sent less and look faster.
		for _, offset := range arrivals(level.Requests, level.Rate) {
			due := trial.From.Add(offset)
			sleepUntil(ctx, due)
			if !worthSending() {
				break
			}
			late += max(time.Since(due)-timerSlack, 0)
			streams.Go(send)
		}
	}
	var taken atomic.Int64
	for range level.Concurrency {
		streams.Go(func() {
			for worthSending() && int(taken.Add(1)) <= level.Requests {
				send()
			}
		})
	}
	streams.Wait()
	trial.To, trial.overhead = time.Now(), stopWatching()
	trial.overhead.delay = max(trial.overhead.delay, late/time.Duration(level.Requests))
	return trial
}

func (l Level) tolerates(failures int) bool {
	return 100*float64(failures) <= l.MaxErrors*float64(l.Requests)
}

// arrivals are the same in every run, so that their bursts add no noise. As in
// vLLM, they are stretched to end at count/rate.
func arrivals(count int, rate float64) []time.Duration {
	random := rand.New(rand.NewPCG(1, 1))
	times, total := make([]float64, count), 0.0
	for i := range times {
		total += random.ExpFloat64()
		times[i] = total
	}
	offsets := make([]time.Duration, count)
	for i, at := range times {
		offsets[i] = time.Duration(at / total * float64(count) / rate * float64(time.Second))
	}
	return offsets
}

func sleepUntil(ctx context.Context, moment time.Time) {
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(moment)):
	}
}
