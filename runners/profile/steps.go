package profile

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"sync"

	"gatehouse/runners/profile/analysis"
	"gatehouse/warehouse/formats/steplog"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

// stepLog notes when a training program says that it has done a step.
type stepLog struct {
	clock func() float64

	mutex sync.Mutex
	// A program may print several kinds of line. The first of these that has any steps is used.
	numbered, bar, unnumbered course
}

type course struct {
	steps []loggedStep
	// Of the latest line:
	seen          bool
	number, total int
	at            float64
}

type loggedStep struct {
	number      int
	at, seconds float64
}

var colours = regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]")

func (l *stepLog) take(line []byte) {
	if bytes.IndexByte(line, 0x1b) >= 0 {
		line = colours.ReplaceAll(line, nil)
	}
	text := string(line)
	parsed, isStep := steplog.Parse(text)
	if !isStep {
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	seconds := parsed.Figures[steplog.Seconds]
	switch _, isBar := steplog.ProgressBar(text); {
	case isBar:
		// A bar's rate is smoothed, and one with another total is an evaluation's.
		if !l.bar.seen || parsed.Total == l.bar.total {
			l.bar.total = parsed.Total
			l.bar.advance(parsed.Number, l.clock(), 0)
		}
	case parsed.Number > 0:
		l.numbered.advance(parsed.Number, l.clock(), seconds)
	default:
		l.unnumbered.advance(l.unnumbered.number+1, l.clock(), seconds)
	}
}

// advance goes by the time between lines where the log gives none.
func (c *course) advance(number int, now, seconds float64) {
	restarted := number < c.number-10
	if c.seen && number <= c.number && !restarted {
		return // another rank's word on the same step
	}
	if seconds == 0 && c.seen && !restarted {
		seconds = (now - c.at) / float64(number-c.number)
	}
	if seconds > 0 {
		c.steps = append(c.steps, loggedStep{number, now, seconds})
	}
	c.seen, c.number, c.at = true, number, now
}

// A run keeps so many steps as samples, and so many as telemetry.
const mostSamples, mostReadings = 10_000, 2048

// addTo gives a run the step times, as a result and as a signal.
func (l *stepLog) addTo(run *result.Run) {
	courses := []course{l.numbered, l.bar, l.unnumbered}
	chosen := slices.IndexFunc(courses, func(c course) bool { return len(c.steps) > 0 })
	if chosen < 0 {
		return
	}
	steps := courses[chosen].steps
	times := result.Result{Series: result.Series{Benchmark: run.Suite, Metric: "step_time"}, Unit: "s",
		Curve: result.Curve{Axis: "step"}, Span: result.Span{From: steps[0].at, To: steps[len(steps)-1].at}}
	if chosen == len(courses)-1 {
		times.Message = "the log does not number its steps, so each of its lines counts as one"
	}
	key := signals.Key{Source: analysis.StepSource, Signal: signals.StepTime}
	var track signals.Track
	for i, s := range steps {
		track = append(track, signals.Point{Seconds: s.at, Value: s.seconds})
		if i%(len(steps)/mostSamples+1) == 0 {
			times.Samples = append(times.Samples, s.seconds)
			times.Curve.X, times.Curve.Y = append(times.Curve.X, float64(s.number)), append(times.Curve.Y, s.seconds)
		}
	}
	timed := track
	if len(times.Samples) > 1 {
		times.Warmup, times.Samples, timed = times.Samples[:1], times.Samples[1:], track[1:]
	}
	if len(track) > mostReadings {
		track = track.Coarsen(times.Span.To / mostReadings)
	}
	run.Results = append(run.Results, times)
	run.Telemetry = append(run.Telemetry, track.Readings(key)...)
	run.Conditions = append(run.Conditions, result.Summarize(timed.Readings(key))...)
}

// writer takes one stream.
func (l *stepLog) writer() io.Writer { return &lines{take: l.take} }

// lines cuts a stream at newlines and carriage returns, and passes on the start of each line.
type lines struct {
	take    func([]byte)
	pending []byte
}

const longestLine = 8 << 10

func (l *lines) Write(chunk []byte) (int, error) {
	for rest := chunk; len(rest) > 0; {
		end := bytes.IndexAny(rest, "\r\n")
		part := rest
		if end >= 0 {
			part = rest[:end]
		}
		l.pending = append(l.pending, part[:min(len(part), longestLine-len(l.pending))]...)
		if end < 0 {
			// A progress bar ends its line only when it draws the next, a step too late.
			if bytes.HasSuffix(bytes.TrimRight(l.pending, " "), []byte("]")) && bytes.Contains(l.pending, []byte("%|")) {
				l.take(l.pending)
			}
			break
		}
		if len(l.pending) > 0 {
			l.take(l.pending)
		}
		l.pending, rest = l.pending[:0], rest[end+1:]
	}
	return len(chunk), nil
}
