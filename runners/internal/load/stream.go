package load

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	longestEvent = 1 << 20
	lingering    = 100 * time.Millisecond // how long a reply may stay open after its last event
)

var errStalled = errors.New("the stream stalled")

// reply is what became of one request. If it has an error, its times mean nothing.
type reply struct {
	chunks       []time.Duration // when each arrived, since the request was sent
	inputTokens  int             // 0 if the server does not say
	outputTokens int
	err          error
}

// stream is a reply that is being read.
type stream struct {
	reply
	client *Client
	shape  Shape
	sent   time.Time
	latest atomic.Int64 // its last chunk, as a duration since the client's epoch; 0: none yet

	body    io.Reader
	arrived time.Time // the bytes that were read last

	announced bool          // an event has had a choice
	closing   time.Duration // when an empty event gave the finish reason
	reason    string
	counted   bool // the server gave its usage
	done      bool
}

func (c *Client) send(ctx context.Context, shape Shape) reply {
	path, body, err := shape.request()
	if err != nil {
		return reply{err: err}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s := &stream{client: c, shape: shape, sent: time.Now()}
	go s.watch(ctx, cancel)
	response, err := c.do(ctx, http.MethodPost, path, body)
	if err == nil {
		defer response.Body.Close()
		err = s.read(response.Body)
	}
	if err != nil {
		return reply{err: cmp.Or(context.Cause(ctx), err)}
	}
	// Reading to the end keeps the connection for the next request.
	defer time.AfterFunc(lingering, func() { cancel(nil) }).Stop()
	_, _ = io.Copy(io.Discard, response.Body)
	return s.reply
}

// watch ends a stream that has stalled. One without a first token may be in the
// server's queue, so it is left alone for as long as other streams get tokens.
func (s *stream) watch(ctx context.Context, cancel context.CancelCauseFunc) {
	limit := s.shape.StallTimeout
	for wait := limit; wait > 0; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		last := cmp.Or(s.latest.Load(), max(s.client.lastToken.Load(), int64(s.sent.Sub(s.client.epoch))))
		wait = time.Duration(last) + limit - time.Since(s.client.epoch)
	}
	cancel(fmt.Errorf("%w: no token came for %s (load.stall_timeout)", errStalled, limit))
}

// Read notes when bytes arrive, so that parsing them is not timed.
func (s *stream) Read(buffer []byte) (int, error) {
	n, err := s.body.Read(buffer)
	s.arrived = time.Now()
	return n, err
}

func (s *stream) read(body io.Reader) error {
	s.body = body
	lines := bufio.NewScanner(s)
	lines.Buffer(nil, longestEvent)
	var data []byte
	for !s.done {
		more := lines.Scan()
		if err := lines.Err(); err != nil {
			return fmt.Errorf("the stream broke after %d chunks: %w", len(s.chunks), err)
		}
		switch field, value, _ := bytes.Cut(lines.Bytes(), []byte(":")); {
		case len(data) > longestEvent:
			return fmt.Errorf("the stream has an event of more than %d bytes", longestEvent)
		case string(field) == "data":
			data = append(append(data, value...), '\n')
		case string(field) == "error":
			return fmt.Errorf("the stream reported an error: %s", s.client.excerpt(value))
		case len(lines.Bytes()) == 0:
			if err := s.take(bytes.TrimSpace(data)); err != nil {
				return err
			}
			data = data[:0]
		}
		if !more {
			break
		}
	}
	return s.finish()
}

type event struct {
	Choices []struct {
		Text  string
		Delta struct {
			Role, Content, Reasoning string
			ReasoningContent         string     `json:"reasoning_content"`
			ToolCalls                []struct{} `json:"tool_calls"`
		}
		FinishReason string `json:"finish_reason"`
	}
	Usage *struct {
		Input  int `json:"prompt_tokens"`
		Output int `json:"completion_tokens"`
	}
	Error  any
	Object string
}

func (s *stream) take(data []byte) error {
	if s.done = string(data) == "[DONE]"; s.done || len(data) == 0 {
		return nil
	}
	var e event
	if err := json.Unmarshal(data, &e); err != nil {
		return fmt.Errorf("the stream has an event that is not a completion: %s", s.client.excerpt(data))
	}
	if e.Error != nil || e.Object == "error" {
		return fmt.Errorf("the stream reported an error: %s", s.client.excerpt(data))
	}
	if e.Usage != nil {
		s.counted, s.inputTokens, s.outputTokens = true, e.Usage.Input, e.Usage.Output
	}
	if len(e.Choices) == 0 {
		return nil
	}
	choice, first := e.Choices[0], !s.announced
	delta := choice.Delta
	empty := choice.Text == "" && delta.Content == "" && delta.Reasoning == "" && delta.ReasoningContent == "" && len(delta.ToolCalls) == 0
	s.announced, s.reason = true, cmp.Or(choice.FinishReason, s.reason)
	switch {
	case empty && s.reason != "":
		s.closing = cmp.Or(s.closing, s.arrived.Sub(s.sent))
	case empty && first && delta.Role != "":
		// Some servers announce the role before they have read the prompt.
	case len(s.chunks) > 2*s.shape.OutputTokens+16:
		return fmt.Errorf("the stream ran on past the %d tokens asked for", s.shape.OutputTokens)
	default:
		s.chunks = append(s.chunks, s.arrived.Sub(s.sent))
		now := int64(s.arrived.Sub(s.client.epoch))
		s.latest.Store(now)
		s.client.lastToken.Store(now)
	}
	return nil
}

// finish accepts only a stream that is known to be whole.
func (s *stream) finish() error {
	asked := s.shape.OutputTokens
	// The empty closing event is a token from a server without a tokenizer, and none from llama.cpp.
	if s.closing > 0 && len(s.chunks) < s.outputTokens {
		s.chunks = append(s.chunks, s.closing)
	}
	switch {
	case !s.announced:
		return errors.New("the reply holds no streamed completion")
	case s.reason == "abort" || s.reason == "error" || s.reason == "content_filter":
		return fmt.Errorf("the server gave the request up (finish_reason %s)", s.reason)
	case s.reason == "" && (!s.done || s.shape.AllowEOS):
		return fmt.Errorf("the stream ended early, after %d chunks and without a finish_reason", len(s.chunks))
	case !s.counted && len(s.chunks) < asked:
		return fmt.Errorf("the stream has %d chunks for %d tokens, and no usage to tell whether it is whole", len(s.chunks), asked)
	case !s.counted:
		s.outputTokens = asked
	case len(s.chunks) == 0 || s.outputTokens < 1:
		return errors.New("the stream ended without a token")
	case s.outputTokens < asked && s.reason == "length":
		return fmt.Errorf("the stream ended early, after %d of %d tokens (is the server's context long enough?)", s.outputTokens, asked)
	case s.outputTokens < asked && !s.shape.AllowEOS:
		return fmt.Errorf("the stream ended early, after %d of %d tokens (if the server lacks ignore_eos, set load.ignore_eos to false)", s.outputTokens, asked)
	}
	return nil
}
