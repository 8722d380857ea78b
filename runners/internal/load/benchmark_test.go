package load

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const (
	pacedVariable        = "LOAD_TEST_PACED_SERVER"
	pacedTTFT, pacedStep = 200 * time.Millisecond, 20 * time.Millisecond
	pacedTokens          = 100
)

// The paced server has a process of its own, as a real one does.
func TestMain(m *testing.M) {
	if os.Getenv(pacedVariable) == "" {
		os.Exit(m.Run())
	}
	fmt.Println(httptest.NewServer(http.HandlerFunc(pace)).URL)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// pace keeps to a schedule that counts from the request's arrival. Its events are as long as vLLM's.
func pace(w http.ResponseWriter, r *http.Request) {
	const event = `data: {"id":"cmpl-0123456789abcdef0123456789abcdef","object":"text_completion","created":1700000000,"model":"paced",` +
		`"choices":[{"index":0,"text":" word","logprobs":null,"finish_reason":%s,"stop_reason":null}],"usage":null}` + "\n\n"
	due := time.Now().Add(pacedTTFT)
	var request struct {
		Tokens int `json:"max_tokens"`
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	for i := range request.Tokens {
		reason := "null"
		if i == request.Tokens-1 {
			reason = `"length"`
		}
		time.Sleep(time.Until(due.Add(time.Duration(i) * pacedStep)))
		flush(w, fmt.Sprintf(event, reason))
	}
	fmt.Fprintf(w, `data: {"choices":[],"usage":{"prompt_tokens":512,"completion_tokens":%d}}`+"\n\n"+done, request.Tokens)
}

func startPaced(b *testing.B) *Client {
	server := exec.CommandContext(b.Context(), os.Args[0])
	server.Env = append(os.Environ(), pacedVariable+"=1")
	input, _ := server.StdinPipe()
	output, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _ = input.Close(), server.Wait() })
	address, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		b.Fatal(err)
	}
	return NewClient(strings.TrimSpace(address), "", true)
}

// measurePaced reports how far each median is from the server's schedule.
func measurePaced(b *testing.B, client *Client) (worst float64, disturbed string) {
	shape := Shape{InputTokens: 512, OutputTokens: pacedTokens, StallTimeout: time.Minute}
	level := Level{Shape: shape, Concurrency: 256, Requests: 1024}
	trial := client.Run(b.Context(), level)
	results := byMetric(Scoring{}.Results(level, trial))
	for metric, want := range map[string]time.Duration{"ttft_p50": pacedTTFT, "tpot_p50": pacedStep, "itl_p50": pacedStep,
		"latency_p50": pacedTTFT + (pacedTokens-1)*pacedStep} {
		if results[metric].Value == nil {
			b.Fatal(results[metric].Message)
		}
		off := 100 * (*results[metric].Value/want.Seconds() - 1)
		b.ReportMetric(off, metric+"-error-%")
		worst = max(worst, math.Abs(off))
	}
	b.ReportMetric(trial.overhead.busy*float64(runtime.GOMAXPROCS(0)), "cores")
	b.ReportMetric(trial.overhead.delay.Seconds()*1000, "late-ms")
	return worst, results["ttft_p50"].Disturbed
}

func Benchmark256Streams(b *testing.B) {
	client := startPaced(b)
	for b.Loop() {
		if worst, disturbed := measurePaced(b, client); worst > 2 || disturbed != "" {
			b.Errorf("a median is off by %.2f%%, against a target of 2%%. %s", worst, disturbed)
		}
	}
}

// Other goroutines take the generator's one processor, while the server keeps time.
func BenchmarkStarvedGenerator(b *testing.B) {
	client := startPaced(b)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var over atomic.Bool
	defer over.Store(true)
	for range 4 {
		go func() {
			for !over.Load() {
				continue
			}
		}()
	}
	for b.Loop() {
		if worst, disturbed := measurePaced(b, client); disturbed == "" {
			b.Errorf("a median is off by %.2f%%, and the generator did not say so", worst)
		}
	}
}
