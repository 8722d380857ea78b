package ranks

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"gatehouse/native/bench"
)

// supervisor is the state of a running launch.
type supervisor struct {
	sync.Mutex
	launch   Launch
	watchdog *watchdog
	rule     bench.Rule
	outboxes []chan any // by agent
}

// outboxSize is ample: the ranks move together, so none is more than a reply behind.
const outboxSize = 16

// Run starts the ranks and waits until all have ended. It passes their reports
// to onReport, one at a time, and the zero R for a message without one. An error
// means that they could not be started, that a setting is wrong, or that ctx was cancelled.
func Run[R any](ctx context.Context, l Launch, onReport func(R)) (Ending, error) {
	if err := l.Side.Launching(ctx); err != nil {
		return Ending{}, err
	}
	defer l.Side.Ended(ctx)
	var a agents
	if err := a.prepare(l); err != nil {
		a.close()
		return Ending{}, fmt.Errorf("prepare the workers: %w", err)
	}
	s := &supervisor{launch: l}
	s.watchdog = newWatchdog(l, s.now())
	for index := range l.Assignments {
		s.outboxes = append(s.outboxes, make(chan any, outboxSize))
		s.outboxes[index] <- l.start(index)
	}
	receive := func(line []byte) {
		var report R
		// Other lines are a login script's, or were cut short by their writer's death.
		if m := (Message{Rank: -1, Report: &report}); json.Unmarshal(line, &m) == nil {
			s.Lock()
			defer s.Unlock()
			onReport(report)
			s.take(m)
		}
	}
	running, stop := context.WithCancelCause(ctx)
	over := make(chan struct{})
	var tasks sync.WaitGroup
	for index, connect := range a.connect {
		tasks.Go(func() {
			if connection, err := connect(); err == nil {
				defer connection.Close()
				go send(connection, s.outboxes[index], over)
				listen(connection, receive)
			}
		})
	}
	if !l.Unwatched {
		tasks.Go(func() { s.watch(running, stop) })
	}

	l.Job.Commands = a.commands
	end, err := l.Job.Run(running)
	stop(nil)
	a.close()
	close(over)
	tasks.Wait()
	if stalled, ok := errors.AsType[stall](err); ok {
		return stalled.ending(end), nil
	}
	if err != nil && !errors.Is(err, errDeadRank) {
		return Ending{Ending: end}, err
	}
	return s.watchdog.explain(end, l.Finished())
}

// send writes to an agent until the launch is over, and then ends the
// connection once what is in it has been read. A remote shell's master process
// may hold the other end for ever.
func send(connection *net.UnixConn, outbox <-chan any, over <-chan struct{}) {
	go func() {
		<-over
		_ = connection.CloseRead()
	}()
	for lines := json.NewEncoder(connection); ; {
		select {
		case line := <-outbox:
			_ = lines.Encode(line) // an agent that cannot be written to has ended, which its job reports
		case <-over:
			return
		}
	}
}

func listen(connection *net.UnixConn, receive func(line []byte)) {
	for lines := bufio.NewReader(connection); ; {
		line, err := lines.ReadBytes('\n')
		if receive(line); err != nil {
			return
		}
	}
}

// now stands still while the ranks are frozen.
func (s *supervisor) now() time.Time { return time.Now().Add(-s.launch.Job.Freezer.Frozen()) }

func (s *supervisor) take(m Message) {
	s.watchdog.note(m, s.now())
	order := func(o bench.Order) { s.reply(Reply{Shared: m.Shared, Order: o, Alone: m.Alone}) }
	switch {
	case m.Progress != nil && s.launch.Side != nil:
		s.launch.Side.Next(*m.Progress, s.launch.Unfinished, order)
	case m.Progress != nil:
		order(s.rule.Next(*m.Progress))
	case m.Shared != nil:
		order(bench.Order{})
	}
}

func (s *supervisor) reply(reply Reply) {
	for _, outbox := range s.outboxes {
		select {
		case outbox <- reply:
		default: // the agent is stuck, which is for the watchdog to say
		}
	}
}

func (s *supervisor) watch(ctx context.Context, stop context.CancelCauseFunc) {
	for ticks := time.Tick(checkInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			s.Lock()
			if err := s.watchdog.check(s.now()); err != nil {
				stop(err)
			}
			s.Unlock()
		}
	}
}
